from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from poker_run.checker import check
from poker_run.deal import generate
from poker_run.formats import format_moves
from poker_run.match import MODES, Match
from poker_run.rules import RULESETS
from poker_run.sim import IllegalMove


def turns(match, *moves):
    """Make each move for whoever is to move, and return those seats."""
    seats = []
    for move in moves:
        seats.append(match.to_move()[0])
        match.apply(seats[-1], move)
    return seats


def test_in_a_race_everyone_may_move(easy_deal):
    match = Match(easy_deal(), "race", 3)
    for seat in (2, 0):
        match.apply(seat, "end")
        match.apply(seat, "buy low_road")
    assert match.to_move() == [0, 1, 2]


def test_a_race_reveals_a_round_once_the_viewer_has_finished_it(easy_deal):
    match = Match(easy_deal(), "race", 2, log=[(1, move) for move in ("end", "next") * 2])
    assert (len(match.revealed(0, 1)), len(match.revealed(1, 1))) == (0, 3)
    turns(match, "end")
    assert len(match.revealed(0, 1)) == 1
    turns(match, "next")
    assert len(match.revealed(0, 1)) == 1
    match.leave(0)
    assert len(match.revealed(0, 1)) == 3


def test_in_rounds_a_turn_is_a_round_and_its_shop(easy_deal):
    match = Match(easy_deal(2), "rounds", 2)
    moves = ["end", "buy low_road", "next"] * 2 + ["end"] * 2
    assert turns(match, *moves) == [0, 0, 0, 1, 1, 1, 0, 1]
    assert match.finished


def test_in_a_draft_the_lowest_total_shops_first(easy_deal):
    match = Match(easy_deal(plays=1), "draft", 3)
    assert turns(match, "play 5", "play 7", "play 0", *["next"] * 3) == [0, 1, 2, 2, 0, 1]


def test_draft_ties_start_one_seat_later_each_round(easy_deal):
    match = Match(easy_deal(5), "draft", 3)
    shoppers = [turns(match, *["end"] * 3, *["next"] * 3)[3:] for _ in range(4)]
    assert shoppers == [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]]


def test_a_drafted_modifier_keeps_its_slot_until_it_is_sold(easy_deal):
    match = Match(easy_deal(4), "draft", 2)
    turns(match, "end", "end", "buy low_road", "next")
    assert match.games[1].window() == ["rose_tint", "coal_seam", "low_road"]
    assert (match.drafted(0), match.drafted(1)) == ({}, {"low_road": 0})
    with pytest.raises(IllegalMove, match="drafted"):
        match.apply(1, "buy low_road")
    turns(match, "next", "end", "end", "next", "sell low_road", "next", "end", "end", "next")
    assert turns(match, "buy low_road") == [1]


def test_a_player_who_leaves_keeps_score_and_modifiers_and_is_skipped(easy_deal):
    match = Match(easy_deal(plays=1), "draft", 2)
    turns(match, "play 0", "play 1", "buy low_road")
    match.leave(0)
    match.leave(0)
    assert (match.to_move(), match.games[0].total, len(match.log)) == ([1], 7, 4)
    assert "left" in match.why_illegal(0, "next")
    assert "drafted" in match.why_illegal(1, "buy low_road")


def test_a_player_who_is_out_is_skipped(easy_deal):
    match = Match(easy_deal(plays=1, targets=(10, 0, 0)), "draft", 2)
    assert turns(match, "play 0", "play 7", "next", "end") == [0, 1, 1, 1]
    assert match.why_illegal(0, "end") == "the run is over"


def test_a_move_out_of_turn_changes_nothing(easy_deal):
    match = Match(easy_deal(), "rounds", 2)
    with pytest.raises(IllegalMove, match="not your turn"):
        match.apply(1, "end")
    assert (match.log, match.games[1].moves) == ([], [])


def test_places_go_by_total_then_rounds_cleared(easy_deal):
    log = [(0, "play 0"), (1, "play 0"), (1, "end"), (2, "play 0"), (3, "play 1")]
    assert Match(easy_deal(), "race", 4, log=log).places() == [3, 2, 3, 1]


@pytest.mark.parametrize(
    ("mode", "seats", "log"),
    [("solo", 2, []), ("race", 1, []), ("race", 5, []), ("race", 2, [(-1, None)])],
)
def test_impossible_matches_are_refused(mode, seats, log):
    with pytest.raises(ValueError, match=r"mode|seat"):
        Match(generate(1), mode, seats, log=log)


@pytest.fixture(scope="session")
def random_match(easy_deal, random_move):
    """Yields a match after each attempt at a move. Every shop has the same offers to fight over."""

    def play(mode, seats, rules, seed):
        rng = Random(seed)
        match = Match(easy_deal(5, plays=2), mode, seats, rules)
        while not match.finished:
            seat = rng.choice([*match.to_move() * 9, rng.randrange(seats)])
            move = random_move(rng, match.games[seat])
            if rng.random() < 0.003:
                match.leave(seat)
            elif not match.why_illegal(seat, move):
                match.apply(seat, move)
            yield match

    return play


def doubly_owned(match):
    owned = [name for game in match.games for name in game.modifiers]
    return len(owned) != len(set(owned))


quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
setups = st.tuples(st.integers(2, 4), st.sampled_from(list(RULESETS)), st.integers(0, 10**6))


@quick
@given(setup=setups)
def test_no_modifier_has_two_owners_in_a_draft(random_match, setup):
    assert not any(map(doubly_owned, random_match("draft", *setup)))


def test_the_same_players_do_share_modifiers_without_the_draft(random_match):
    assert any(map(doubly_owned, random_match("rounds", 3, "classic", 0)))


@quick
@given(setup=setups)
def test_every_draft_move_list_is_a_valid_solo_list(random_match, setup):
    *_, match = random_match("draft", *setup)
    for seat, game in enumerate(match.games):
        moves = [move for mover, move in match.log if mover == seat and move]
        verdict = check(game.inst, format_moves(moves), game.rules)
        assert (verdict["valid"], verdict["score"]) == (True, game.total)


@pytest.mark.parametrize("mode", MODES)
def test_a_match_is_rebuilt_from_its_log(random_match, mode):
    *_, match = random_match(mode, 4, "balanced", 1)
    rebuilt = Match(match.games[0].inst, mode, 4, "balanced", match.log)
    assert [g.snapshot() for g in rebuilt.games] == [g.snapshot() for g in match.games]
    assert (rebuilt.left, rebuilt.log, rebuilt.finished) == (match.left, match.log, True)

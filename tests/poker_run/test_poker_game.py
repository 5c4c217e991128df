import pytest

from poker_run.deal import generate
from poker_run.sim import Game, IllegalMove


def after(game, *moves):
    for move in moves:
        game.apply(move)
    return game


def assert_refused(game, move, reason):
    before = game.snapshot()
    assert reason in game.why_illegal(move)
    with pytest.raises(IllegalMove) as refusal:
        game.apply(move)
    assert str(refusal.value) == game.why_illegal(move)
    assert game.snapshot() == before


def test_the_worked_opening_of_deal_7():
    game = after(Game(generate(7)), "discard 26 16 17 45")
    assert game.preview([33, 8, 9, 23, 50]) == game.apply("play 33 8 9 23 50")
    assert (game.total, game.phase, game.plays_left, game.discards_left) == (316, "round", 3, 2)


def test_kept_cards_keep_their_order_and_draws_follow_them(easy_deal):
    game = after(Game(easy_deal()), "discard 5 1", "play 0")
    assert (game.hand, game.pile[0]) == ([2, 3, 4, 6, 7, 8, 9, 10], 11)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("", "is not a move"),
        ("Play 24", "is not a move"),
        ("play", "1 to 5 cards"),
        ("play 24 44 23 10 43 31", "1 to 5 cards"),
        ("play 024", "not a card id"),
        ("play \u0662\u0664", "not a card id"),
        ("play 24\n", "not a card id"),
        ("play\u00a024", "is not a move"),
        ("play 24 24", "named twice"),
        ("discard 52", "not in your hand"),
        ("end", "0 of the 300 points"),
        ("end now", "write this move as: end"),
        ("next", "shop move"),
    ],
)
def test_illegal_round_moves(move, reason):
    assert_refused(Game(generate(1)), move, reason)


@pytest.mark.parametrize(
    ("earlier", "move", "reason"),
    [
        ([], "play 0", "round move"),
        ([], "buy mirror", "not on offer"),
        ([], "buy joker", "not a modifier"),
        (["buy low_road"], "buy low_road", "already own"),
        (["buy low_road", "sell low_road"], "buy low_road", "not on offer"),
        (["reroll"], "buy low_road", "not on offer"),
        (["buy low_road", "buy rose_tint"], "buy coal_seam", "no free modifier slot"),
        ([], "sell mirror", "do not own"),
        ([], "level XX", "not a hand type"),
        ([], "paint 3 X", "not a suit"),
        ([], "paint 3", "paint ID SUIT"),
        (["remove 3"], "paint 3 S", "not in your deck"),
        (["promote 11"], "promote 11", "ace"),
        ([f"remove {card}" for card in range(32)], "remove 40", "below 20"),
        (["handsize"] * 2, "handsize", "above 10"),
        (["reroll"] * 5, "reroll", "no more offers"),
    ],
)
def test_illegal_shop_moves(shop, earlier, move, reason):
    assert_refused(after(shop(slots=2), *earlier), move, reason)


def test_a_move_needs_its_whole_price(shop):
    assert_refused(shop(money=3), "level FH", "costs $4 and you have $3")
    assert after(shop(money=4), "level FH").money == 0


@pytest.mark.parametrize(
    ("rules", "moves", "prices"),
    [
        ("classic", ["level PR", "level PR", "level HC"], [4, 6, 4]),
        ("classic", ["reroll", "reroll", "next", "end", "reroll"], [2, 3, 0, 0, 2]),
        ("classic", ["discards", "next", "end", "discards"], [8, 0, 0, 16]),
        ("classic", ["handsize", "handsize"], [10, 20]),
        ("classic", ["buy rose_tint", "sell rose_tint"], [5, -2]),
        ("classic", ["remove 0", "paint 1 S", "promote 1"], [3, 3, 3]),
        ("balanced", ["remove 0", "paint 1 S", "promote 1"], [2, 2, 2]),
    ],
)
def test_shop_prices(shop, rules, moves, prices):
    game = shop(rules)
    for move, price in zip(moves, prices, strict=True):
        expected = game.money - price
        assert game.price(move) == price
        game.apply(move)
        assert move == "end" or game.money == expected


def test_purchases_take_effect_in_later_rounds(shop):
    game = after(shop(), "remove 0", "paint 1 H", "promote 1", "discards", "handsize", "next")
    assert (game.hand, game.discards_left) == (list(range(1, 10)), 4)
    assert game.apply("play 1 2").faces == ("4H", "4S")


def test_a_window_shows_empty_slots_and_may_be_short(shop):
    game = shop(queue_length=4, queues=(("mirror", "savings", "low_road", "odd_job"),) * 2)
    assert after(game, "buy savings").window() == ["mirror", None, "low_road"]
    assert after(game, "reroll").window() == ["odd_job"]
    assert after(game, "next").window() == []
    assert after(game, "end").window() == ["mirror", "savings", "low_road"]


def test_a_failed_round_keeps_its_points_and_ends_the_run():
    game = after(Game(generate(1)), "play 24", "play 44", "play 23", "play 10")
    assert (game.total, game.cleared, game.money, game.history[0].result) == (57, 0, 4, "failed")
    assert_refused(game, "next", "the run is over")


def test_discards_run_out(easy_deal):
    assert_refused(after(Game(easy_deal(discards=1)), "discard 0"), "discard 1", "no discards")


def test_an_empty_hand_stops_the_round(easy_deal):
    game = Game(easy_deal(discards=10))
    while game.phase == "round":
        verb = "discard" if game.discards_left else "play"
        game.apply(f"{verb} {' '.join(map(str, game.hand[:5]))}")
    assert (game.plays_left, game.money) == (3, 11)


def test_only_classic_may_end_the_last_round(easy_deal):
    game = after(Game(easy_deal(1)), "end")
    assert (game.finished, game.cleared, game.money) == (True, 1, 12)
    assert_refused(Game(easy_deal(1), "balanced"), "end", "last round")


def test_interest_counts_dividends_but_not_the_reward(shop):
    game = after(shop(money=8, owned=["ace_dividend"], hand_size=10), "next", "discard 0 1 2")
    assert after(game, "play 12", "end").history[1].reward.interest == 2


def test_momentum_counts_the_run_of_plays_before_this_one(shop):
    game = after(shop(owned=["momentum"]), "next")
    moves = ["play 0", "play 1", "end", "next", "play 0", "discard 7", "play 1 2 3 4 5", "play 6"]
    plays = [play for log in after(game, *moves).history for play in log.plays]
    assert [sum(effect.amount for effect in play.effects) for play in plays] == [0, 2, 4, 0, 0]


def test_counters_see_only_plays_since_the_purchase_and_die_with_a_sale(shop):
    game = after(shop(rounds=4), "next", "play 0 1 2 3 4", "end", *["reroll"] * 3)
    after(game, "buy momentum", "buy collector", "next", "play 0 1 2 3 4", "end")
    assert game.counters == ("SF", 1, 1)
    assert after(game.copy(), "sell momentum").counters == (None, 0, 1)
    assert after(game.copy(), "sell collector").counters == ("SF", 1, 0)


def test_last_call_triples_only_the_final_play(shop):
    game = after(shop(owned=["last_call"], plays=2), "next")
    assert [game.apply(move).factor for move in ("play 0", "play 1")] == [1, 3]


def test_a_copy_is_independent(shop):
    game = shop()
    before = game.snapshot()
    after(game.copy(), "remove 9", "level HC", "buy low_road", "next", "play 0")
    assert game.snapshot() == before


def test_history_files_each_shop_under_the_round_before_it(shop):
    game = after(shop(), "buy  low_road\t", "sell low_road", "next")
    assert game.history[0].moves == tuple(game.moves)
    assert game.moves == ["end", "buy low_road", "sell low_road", "next"]
    assert (game.history[0].bought, game.history[0].sold) == (("low_road",), ("low_road",))

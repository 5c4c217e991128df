"""The Easy, Normal and Hard bots. `web/bot.js` makes the same moves."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from poker_run.cards import MAX_PLAY, Card, classify
from poker_run.deal import Instance
from poker_run.moves import Move
from poker_run.rules import Ruleset
from poker_run.scoring import Score
from poker_run.sim import Game
from poker_run.solver_io import run_solver, solver_parser

LEVELS = ("easy", "normal", "hard")
_WISH_LIST = (
    *("tricolor", "last_call", "twin_engine", "mirror", "short_hand", "rose_tint", "coal_seam"),
    *("high_court", "full_spread", "odd_job", "even_split", "low_road", "momentum", "collector"),
    *("thin_deck", "savings", "spare_hands", "ace_dividend"),
)


def choose_move(game: Game, level: str, drafted: Collection[str] = ()) -> str:
    """The bot's next move. It keeps no memory, and never buys a `drafted` modifier."""
    if level not in LEVELS:
        raise ValueError(f"unknown bot level {level!r}: choose easy, normal or hard")
    if game.finished:
        raise ValueError("the run is over")
    return _round_move(game, level) if game.phase == "round" else _shop_move(game, level, drafted)


def play_run(inst: Instance, level: str, rules: str | Ruleset = "classic") -> Game:
    """Play a whole solo run and return the finished game."""
    game = Game(inst, rules)
    while not game.finished:
        game.apply(choose_move(game, level))
    return game


def best_play(game: Game, ids: Sequence[int]) -> Score:
    """The most points from these cards now. Ties go to more cards, then to earlier ones."""
    scorer = game.scorer()
    faces = [game.deck[card] for card in ids]
    best_points = -1
    best: tuple[int, ...] = ()
    for size in range(MAX_PLAY, 0, -1):
        # Plays of one size that differ only in their idle cards score alike.
        seen: set[tuple[Card, ...]] = set()
        for play, cards in zip(combinations(ids, size), combinations(faces, size), strict=True):
            code, ranks = classify(cards)
            scoring = tuple([card for card in cards if card[0] in ranks])
            if scoring not in seen:
                seen.add(scoring)
                if (points := scorer.points(code, scoring, size)) > best_points:
                    best_points, best = points, play
    return scorer.score(best)


def _round_move(game: Game, level: str) -> str:
    best = best_play(game, game.hand)
    behind = best.points * game.plays_left < game.target - game.round_points
    discard: Sequence[int] = ()
    if behind and game.discards_left and level != "easy":
        junk = _cheapest_outside(game, best.scoring)[:MAX_PLAY]
        discard = junk if level == "normal" else _best_discard(game, junk, best.points)
    return str(Move("discard", tuple(discard)) if discard else Move("play", best.cards))


def _cheapest_outside(game: Game, kept: Collection[int]) -> list[int]:
    others = (card for card in game.hand if card not in kept)
    return sorted(others, key=lambda card: game.deck[card].chips)


def _best_discard(game: Game, junk: list[int], points_now: int) -> list[int]:
    best_points = points_now
    best: list[int] = []
    for discard in _discard_candidates(game, junk):
        hand = [card for card in game.hand if card not in discard] + game.pile[: len(discard)]
        if hand and (points := best_play(game, hand).points) > best_points:
            best_points, best = points, discard
    return best


def _discard_candidates(game: Game, junk: list[int]) -> Iterator[list[int]]:
    for count in range(1, len(junk) + 1):
        yield junk[:count]
    for count in range(1, min(MAX_PLAY, len(game.hand), len(game.pile)) + 1):
        spare = _cheapest_outside(game, best_play(game, game.hand + game.pile[:count]).cards)
        if len(spare) >= count:
            yield spare[:count]


def _shop_move(game: Game, level: str, drafted: Collection[str]) -> str:
    offers = [name for name in game.window() if name and name not in drafted]
    if level == "hard":
        offers.sort(key=_WISH_LIST.index)
    wishes = [f"buy {name}" for name in offers]
    if level != "easy":
        played = Counter(play.type for log in game.history for play in log.plays)
        wishes += [f"level {code}" for code, _ in played.most_common(1)]
    elif game.history[-1].bought:
        return "next"
    return next((move for move in wishes if game.why_illegal(move) is None), "next")


def main(argv: Sequence[str] | None = None) -> int:
    parser = solver_parser("poker_run.bot", "Play a deal as one of the bots.")
    parser.add_argument("level", type=str.lower, choices=LEVELS)
    args = parser.parse_args(argv)
    return run_solver(args.rules, lambda inst, rules: play_run(inst, args.level, rules).moves)


if __name__ == "__main__":
    sys.exit(main())

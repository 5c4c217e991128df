"""A beam search over the whole run. It carries many builds and purses through every round and
shop, so a saving or a purchase survives if the queues that follow reward it."""

import sys
from collections.abc import Sequence
from functools import partial

from poker_run.deal import Instance
from poker_run.rules import Ruleset
from poker_run.solvers.finishing import finish
from poker_run.solvers.planbook import Planbook, Position
from poker_run.solvers.program import OutOfTime, never, run_search, search_parser
from poker_run.solvers.shopping import Shopper
from poker_run.solvers.weights import Weights

WIDTH = 48
_BUILDS_STUDIED = 3
_FINALISTS = 4


def solve(
    inst: Instance,
    rules: Ruleset,
    weights: Weights,
    out_of_time: OutOfTime = never,
    width: int = WIDTH,
    prior: bool = True,
) -> list[str]:
    book = Planbook(inst, rules)
    shopper = Shopper(book, weights if prior else weights.without_prior())
    beam, ended = [Position()], []
    while beam and not out_of_time():
        _study_leaders(book, beam)
        outcomes = [outcome for position in beam for outcome in book.outcomes(position)]
        ended += [outcome for outcome in outcomes if outcome.over]
        alive = shopper.best([outcome for outcome in outcomes if not outcome.over], width)
        beam = shopper.shop(alive, width) if alive else []
    ended.sort(key=lambda position: position.total, reverse=True)
    return finish(book, beam[:1] or ended[:_FINALISTS])


def _study_leaders(book: Planbook, beam: Sequence[Position]) -> None:
    """Plan the round for the best few sets of modifiers. The rest of the beam borrows the plans."""
    leaders: dict[tuple[str, ...], Position] = {}
    for position in beam:
        leaders.setdefault(position.build.modifiers, position)
    for position in list(leaders.values())[:_BUILDS_STUDIED]:
        book.study(position.played, position.build)


def main(argv: Sequence[str] | None = None) -> int:
    parser = search_parser("beam_search", "Search rounds and shops together with a beam.")
    parser.add_argument(
        "--no-prior", action="store_true", help="value a modifier only by the points it gives now"
    )
    args = parser.parse_args(argv)
    return run_search(args, partial(solve, prior=not args.no_prior))


if __name__ == "__main__":
    sys.exit(main())

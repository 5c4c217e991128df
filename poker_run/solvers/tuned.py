"""A greedy solver: after each shop it commits to the position that its tuned weights like best."""

import sys
from collections.abc import Sequence

from poker_run.deal import Instance
from poker_run.rules import Ruleset
from poker_run.solvers.finishing import finish
from poker_run.solvers.planbook import Planbook, Position
from poker_run.solvers.program import OutOfTime, never, run_search, search_parser
from poker_run.solvers.shopping import Shopper
from poker_run.solvers.weights import Weights

_SHOP_WIDTH = 4


def greedy_line(
    book: Planbook, weights: Weights, start: Position, study: bool, out_of_time: OutOfTime = never
) -> list[Position]:
    """Play on from `start`. Returns the position before each round, then the last one reached.

    Without `study`, rounds are played from the plans already in the book, which is far quicker.
    """
    shopper = Shopper(book, weights)
    line, choices = [], [start]
    while not out_of_time():
        choice, outcomes = _first_survivor(book, choices, study)
        line.append(choice)
        if outcomes[0].over:
            return line + outcomes
        choices = shopper.shop(outcomes, _SHOP_WIDTH)
    return line + choices[:1]


def _first_survivor(
    book: Planbook, choices: Sequence[Position], study: bool
) -> tuple[Position, list[Position]]:
    """The first choice that reaches another shop, or else the one that ends highest."""
    endings = []
    for choice in choices:
        if study:
            book.study(choice.played, choice.build)
        outcomes = book.outcomes(choice)
        if not outcomes[0].over:
            return choice, outcomes
        endings.append((choice, outcomes))
    return max(endings, key=lambda ending: ending[1][0].total)


def solve(
    inst: Instance, rules: Ruleset, weights: Weights, out_of_time: OutOfTime = never
) -> list[str]:
    book = Planbook(inst, rules)
    return finish(book, greedy_line(book, weights, Position(), True, out_of_time)[-1:])


def main(argv: Sequence[str] | None = None) -> int:
    parser = search_parser("tuned", "Play greedily by tuned weights.")
    return run_search(parser.parse_args(argv), solve)


if __name__ == "__main__":
    sys.exit(main())

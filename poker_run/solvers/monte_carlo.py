"""A Monte Carlo solver: before each round it plays the rest of the run several times, with
randomly shaken weights, and follows the best run seen so far for one more round and shop."""

import sys
from collections.abc import Sequence
from random import Random

from poker_run.deal import Instance
from poker_run.rules import Ruleset
from poker_run.solvers.finishing import finish
from poker_run.solvers.planbook import Planbook, Position
from poker_run.solvers.program import OutOfTime, never, run_search, search_parser
from poker_run.solvers.tuned import greedy_line
from poker_run.solvers.weights import Weights, random_steps

PLAYOUTS = 3
_SHAKE = 3.0


def solve(
    inst: Instance,
    rules: Ruleset,
    weights: Weights,
    out_of_time: OutOfTime = never,
    playouts: int = PLAYOUTS,
) -> list[str]:
    book = Planbook(inst, rules)
    rng = Random(0)
    best = greedy_line(book, weights, Position(), True, out_of_time)
    for index in range(inst.rounds):
        if out_of_time() or best[index].over:
            break
        book.study(index, best[index].build)
        for _ in range(playouts):
            shaken = weights.moved(random_steps(rng, _SHAKE))
            line = greedy_line(book, shaken, best[index], False, out_of_time)
            if line[-1].total > best[-1].total:
                best = best[:index] + line
    return finish(book, best[-1:])


def main(argv: Sequence[str] | None = None) -> int:
    parser = search_parser("monte_carlo", "Follow the best of many random playouts.")
    return run_search(parser.parse_args(argv), solve)


if __name__ == "__main__":
    sys.exit(main())

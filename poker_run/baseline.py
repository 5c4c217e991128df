"""The baseline solver, which is the Normal bot."""

import sys
from collections.abc import Sequence

from poker_run.bot import play_run
from poker_run.deal import Instance
from poker_run.rules import Ruleset
from poker_run.solver_io import run_solver, solver_parser


def solve(inst: Instance, rules: str | Ruleset = "classic") -> list[str]:
    return play_run(inst, "normal", rules).moves


def main(argv: Sequence[str] | None = None) -> int:
    parser = solver_parser("poker_run.baseline", "Play a deal as the Normal bot.")
    return run_solver(parser.parse_args(argv).rules, solve)


if __name__ == "__main__":
    sys.exit(main())

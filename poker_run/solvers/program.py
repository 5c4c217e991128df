"""What the three solvers share as programs: their options, weights and safety clock."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

from poker_run.deal import Instance
from poker_run.rules import Ruleset
from poker_run.solver_io import run_solver, solver_parser
from poker_run.solvers.weights import Weights, WeightsError, load_weights

SAFETY_SECONDS = 1.5

OutOfTime = Callable[[], bool]
Search = Callable[[Instance, Ruleset, Weights, OutOfTime], list[str]]


def never() -> bool:
    """The clock of a search that only its counts bound."""
    return False


def search_parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = solver_parser(f"poker_run.solvers.{name}", description)
    parser.add_argument(
        "--weights", type=Path, metavar="FILE", help="default: the bundled file for the rules"
    )
    parser.add_argument(
        "--no-clock",
        action="store_true",
        help=f"do not cut the search short after {SAFETY_SECONDS} s, so that output always repeats",
    )
    return parser


def run_search(args: argparse.Namespace, search: Search) -> int:
    def solve(inst: Instance, rules: Ruleset) -> list[str]:
        deadline = time.monotonic() + SAFETY_SECONDS
        out_of_time = never if args.no_clock else lambda: time.monotonic() > deadline
        return search(inst, rules, load_weights(rules, args.weights), out_of_time)

    try:
        return run_solver(args.rules, solve)
    except WeightsError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

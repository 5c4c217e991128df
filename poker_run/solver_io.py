"""What every bundled solver does as a program: a deal on stdin, its moves on stdout."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence

from poker_run.deal import Instance
from poker_run.formats import MAX_FILE_SIZE, FormatError, format_moves, parse_instance
from poker_run.rules import RULESETS, Ruleset, get_ruleset

RULES_VARIABLE = "POKER_RULES"


def solver_parser(module: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python3 -m {module}",
        description=f"{description} Reads the deal on standard input and prints the moves.",
    )
    parser.add_argument(
        "--rules", choices=RULESETS, help=f"default: ${RULES_VARIABLE}, or else classic"
    )
    return parser


def run_solver(rules: str | None, solve: Callable[[Instance, Ruleset], Sequence[str]]) -> int:
    """Solve the deal on standard input and return the exit code."""
    try:
        ruleset = get_ruleset(rules or os.environ.get(RULES_VARIABLE) or "classic")
    except ValueError as error:
        print(f"error: {RULES_VARIABLE}: {error}", file=sys.stderr)
        return 2
    try:
        inst = parse_instance(sys.stdin.buffer.read(MAX_FILE_SIZE + 1))
    except FormatError as error:
        print(f"error: standard input: {error}", file=sys.stderr)
        return 3
    sys.stdout.buffer.write(format_moves(solve(inst, ruleset)).encode())
    return 0

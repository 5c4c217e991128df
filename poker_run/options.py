"""Command-line options and error handling that the commands and tools share."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Callable

from poker_run.deal import MAX_SEED
from poker_run.formats import quote

MAX_SEEDS = 10_000
_MAX_JOBS = 256
_MAX_TIME_LIMIT = 3600


class UsageError(Exception):
    """The command cannot do what it was asked. The message says why."""


def whole_number(what: str, low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]{1,12}", text.strip()) or not low <= int(text) <= high:
            message = f"{what} is a whole number from {low} to {high}, not {quote(text)}"
            raise argparse.ArgumentTypeError(message)
        return int(text)

    return parse


seed = whole_number("a seed", 0, MAX_SEED)


def seed_list(text: str) -> list[int]:
    """Seeds written as "7", "1-20" or "1-3,9". One named twice counts once."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        first, dash, last = part.partition("-")
        low, high = seed(first), seed(last if dash else first)
        if low > high:
            raise argparse.ArgumentTypeError(f"the range {low}-{high} runs backwards")
        seeds.update(dict.fromkeys(range(low, high + 1)[: MAX_SEEDS + 1]))
        if len(seeds) > MAX_SEEDS:
            raise argparse.ArgumentTypeError(f"at most {MAX_SEEDS:,} seeds fit in one command")
    return list(seeds)


def command(text: str) -> list[str]:
    """A solver's command line, split into words. No shell runs it."""
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"cannot split {quote(text)}: {error}") from None
    if not words:
        raise argparse.ArgumentTypeError("the command is empty")
    return words


def _time_limit(text: str) -> float:
    try:
        if 0 < float(text) <= _MAX_TIME_LIMIT:
            return float(text)
    except ValueError:
        pass
    message = f"a time limit is over 0 and at most {_MAX_TIME_LIMIT} seconds, not {quote(text)}"
    raise argparse.ArgumentTypeError(message)


def add_run_options(parser: argparse.ArgumentParser, seeds: str) -> None:
    """The options of every command that runs solvers, with the default `seeds`."""
    add = parser.add_argument
    add("--seeds", type=seed_list, default=seeds, help=f"such as 1-5,9 (default: {seeds})")
    add("--time-limit", type=_time_limit, default=2.0, metavar="SECONDS", help="default: 2")
    jobs = whole_number("the number of jobs", 1, _MAX_JOBS)
    add("--jobs", type=jobs, default=1, metavar="N", help="runs at a time (default: 1)")
    add("--json", action="store_true", help="print one JSON document")


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def run_guarded(action: Callable[[], int]) -> int:
    """Run a command and return its exit code. What a user can cause becomes a one-line error."""
    try:
        code = action()
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except UsageError as error:
        message = str(error)
    print(f"error: {printable(message)}", file=sys.stderr)
    return 2

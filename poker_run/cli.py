"""The commands of `python3 -m poker_run`.

The process layer and the server are imported only by the commands that use them.
"""

import argparse
import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from poker_run import options, reports
from poker_run.checker import Judgement, Outcome, judge, rejection
from poker_run.deal import generate
from poker_run.formats import MAX_FILE_SIZE, FormatError, format_instance, parse_instance
from poker_run.options import UsageError
from poker_run.rules import RULESETS, Ruleset, get_ruleset

if TYPE_CHECKING:
    from poker_run.batch import Run

_MAX_SOLVERS = 16


def _gen(args: argparse.Namespace) -> int:
    seeds = args.seeds or [args.seed]
    if args.out_dir:
        from poker_run.batch import save

        args.out_dir.mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            save(args.out_dir, seed, "in", format_instance(generate(seed)).encode())
    elif len(seeds) == 1:
        sys.stdout.buffer.write(format_instance(generate(seeds[0])).encode())
    else:
        raise UsageError("several seeds make several files: add --out-dir DIR")
    return 0


def _check(args: argparse.Namespace) -> int:
    judgement = _judge_files(args.input, args.output, get_ruleset(args.rules))
    verdict = judgement.verdict
    if not args.no_json:
        print(json.dumps(verdict))
    elif verdict["valid"]:
        print(f"valid: score {verdict['score']}, {reports.describe(verdict)}")
    else:
        print(reports.describe(verdict))
    return int(judgement.outcome)


def _judge_files(deal: str, moves: str, rules: Ruleset) -> Judgement:
    try:
        inst = parse_instance(_read(deal))
    except FormatError as error:
        return Judgement(Outcome.BAD_INPUT, rejection(f"{deal}: {error}", rules))
    try:
        judgement = judge(inst, _read(moves), rules)
        if judgement.outcome is not Outcome.UNPARSABLE_MOVES:
            return judgement
        cause = judgement.verdict["error"]
    except FormatError as error:
        cause = str(error)
    return Judgement(Outcome.UNPARSABLE_MOVES, rejection(f"{moves}: {cause}", rules))


def _read(name: str) -> bytes:
    """A file's bytes, up to one more than the parsers accept."""
    if name == "-":
        return sys.stdin.buffer.read(MAX_FILE_SIZE + 1)
    try:
        with open(name, "rb") as file:
            return file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise FormatError(error.strerror) from None


def _run(args: argparse.Namespace, solver: Sequence[str], out_dir: Path | None) -> "list[Run]":
    from poker_run.batch import run_batch

    limits = {"time_limit": args.time_limit, "jobs": args.jobs}
    return run_batch(solver, args.seeds, get_ruleset(args.rules), out_dir=out_dir, **limits)


def _batch(args: argparse.Namespace) -> int:
    from poker_run.batch import summarise

    runs = _run(args, args.solver, args.out_dir)
    report = {"summary": summarise(runs), "results": [run.as_json() for run in runs]}
    print(json.dumps(report) if args.json else reports.batch_report(report))
    return 0


def _versus(args: argparse.Namespace) -> int:
    from poker_run.versus import compare

    names = _solver_names(args.solvers, args.names)
    runs = {
        name: _run(args, solver, args.out_dir and args.out_dir / str(number))
        for number, (name, solver) in enumerate(zip(names, args.solvers, strict=True), start=1)
    }
    report = compare(runs)
    print(json.dumps(report) if args.json else reports.versus_report(report))
    return 0


def _solver_names(solvers: Sequence[Sequence[str]], names: list[str] | None) -> list[str]:
    if not 2 <= len(solvers) <= _MAX_SOLVERS:
        raise UsageError(f"--solvers takes 2 to {_MAX_SOLVERS} commands, each in quotes")
    if names is None:
        lines = [shlex.join(solver) for solver in solvers]
        return [
            f"{line} #{n}" if lines.count(line) > 1 else line for n, line in enumerate(lines, 1)
        ]
    if not len(solvers) == len(names) == len(set(names)):
        raise UsageError(f"--names takes {len(solvers)} different names, one for each solver")
    return names


def _serve(args: argparse.Namespace) -> int:
    try:
        from poker_run.server import serve

        return serve(args.host, args.port, args.db)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"serve needs the server extra ({error.name} is missing): "
            'in the checkout, run pip install ".[server]"'
        ) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 -m poker_run", description="Poker Run: deals, the checker and solver runs."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    gen = commands.add_parser("gen", help="make deals")
    which = gen.add_mutually_exclusive_group(required=True)
    which.add_argument("--seed", type=options.seed, metavar="N", help="0 to 4294967295")
    which.add_argument("--seeds", type=options.seed_list, help="such as 1-10")
    gen.add_argument("--out-dir", type=Path, metavar="DIR", help="write DIR/SEED.in.txt")
    gen.set_defaults(run=_gen)

    check = commands.add_parser("check", help="score a move list")
    check.add_argument("input", help="the deal, or - for standard input")
    check.add_argument("output", help="the move list, or - for standard input")
    check.add_argument("--no-json", action="store_true", help="print the verdict in words")
    check.set_defaults(run=_check)

    batch = commands.add_parser("batch", help="run a solver on many seeds")
    batch.add_argument("--solver", type=options.command, required=True, metavar='"CMD"')
    batch.set_defaults(run=_batch)

    versus = commands.add_parser("versus", help="compare solvers on the same seeds")
    versus.add_argument(
        "--solvers", type=options.command, nargs="+", required=True, metavar='"CMD"'
    )
    versus.add_argument("--names", nargs="+", metavar="NAME", help="one for each solver")
    versus.set_defaults(run=_versus)

    for command in (check, batch, versus):
        command.add_argument(
            "--rules", choices=RULESETS, default="classic", help="default: classic"
        )
    for command in (batch, versus):
        options.add_run_options(command, seeds="1-20")
        command.add_argument("--out-dir", type=Path, metavar="DIR", help="keep each run's files")

    serve = commands.add_parser("serve", help="serve the browser game and its online rooms")
    port = options.whole_number("a port", 0, 65535)
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=port, default=8000, metavar="N", help="default: %(default)s")
    serve.add_argument(
        "--db", type=Path, default="poker-run.db", metavar="FILE", help="default: %(default)s"
    )
    serve.set_defaults(run=_serve)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    return options.run_guarded(lambda: args.run(args))

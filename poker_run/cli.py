"""The commands of `python3 -m poker_run`."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from poker_run.checker import judge
from poker_run.deal import generate
from poker_run.formats import format_instance
from poker_run.rules import RULESETS


def _gen(args: argparse.Namespace) -> int:
    sys.stdout.write(format_instance(generate(args.seed)))
    return 0


def _check(args: argparse.Namespace) -> int:
    judgement = judge(args.input.read_bytes(), args.output.read_bytes(), args.rules)
    print(json.dumps(judgement.verdict))
    return judgement.outcome


def _serve(args: argparse.Namespace) -> int:
    try:
        from poker_run.server import serve

        return serve(args.host, args.port, args.db)
    except ModuleNotFoundError as error:
        print(
            f"error: serve needs the server extra ({error.name} is missing): "
            "pip install 'fixture-harness[server]'",
            file=sys.stderr,
        )
        return 2


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python3 -m poker_run")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    gen = commands.add_parser("gen", help="write deals")
    gen.add_argument("--seed", type=int, required=True)
    gen.set_defaults(run=_gen)
    check = commands.add_parser("check", help="score a move list")
    check.add_argument("input", type=Path)
    check.add_argument("output", type=Path)
    check.add_argument("--rules", choices=RULESETS, default="classic")
    check.set_defaults(run=_check)
    serve = commands.add_parser("serve", help="serve the browser game and its online rooms")
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument("--db", type=Path, default=Path("poker-run.db"))
    serve.set_defaults(run=_serve)
    args = parser.parse_args(argv)
    return int(args.run(args))

"""What the commands share: the options for running programs, and how reports end."""

import dataclasses
import functools
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from harness.values.errors import InputError
from harness.values.options import Options

Command = Callable[..., None]

_INPUT_SUFFIXES = (".py", ".pyw", ".js", ".mjs", ".cjs", ".sh", ".jsonl", ".gz", ".csv")
_OWN_REPORT = re.compile(rb'"format": 1,\s*"passed"|(content|name)="fixture-harness')

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_RUNNING = (
    json_option,
    click.option("--jobs", "-j", type=int, metavar="N", help="Programs at once [default: cores]."),
    click.option("--time-limit", type=float, metavar="SECONDS", help="CPU time for each call [2]."),
    click.option("--memory-limit", type=int, metavar="MIB", help="Resident memory [1024]."),
    click.option("--python", metavar="PATH", help="Another interpreter or virtual environment."),
    click.option("--optimize", is_flag=True, help="Make the first pass under python -O."),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    click.option("--require-sandbox", is_flag=True, help="Refuse to run if a guard is missing."),
    click.option("--allow-read", multiple=True, metavar="PATH", help="Let programs read a path."),
    click.option("--allow-write", multiple=True, metavar="PATH", help="Let programs write one."),
    click.option("--allow-network", is_flag=True, help="Let programs use the network."),
    click.option("--allow-env", multiple=True, metavar="NAME", help="Pass on a variable."),
)
_SEARCHING = (
    click.option("--seed", type=int, default=0, help="The search's seed [0]."),
    click.option("--examples", type=int, metavar="N", help="The search's size [500]."),
)


def with_options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda c, option: option(c), reversed(options), command)


search_options = with_options(*_SEARCHING)


def run_options(command: Command) -> Command:
    """Add the common options, and gather all that are fields of `Options` into `options`."""

    @functools.wraps(command)
    def gathered(no_cache: bool, **given: Any) -> None:
        names = [field.name for field in dataclasses.fields(Options) if field.name in given]
        options = Options(cache=not no_cache, **{name: given.pop(name) for name in names})
        command(options=options, **given)

    return with_options(*_RUNNING)(gathered)


def complete_target(context: object, parameter: object, start: str) -> list[CompletionItem]:
    from harness.loading.targets import known_names

    try:
        names = [CompletionItem(name) for name, _ in known_names() if name.startswith(start)]
    except InputError:
        names = []
    return names or [CompletionItem(start, type="file")]


def writable(context: object, parameter: object, path: Path | None) -> Path | None:
    """Refuse an output's path before the work rather than after it."""
    if path and not os.path.isdir(path.absolute().parent):
        raise InputError(f"{path}: cannot be written, because its folder does not exist")
    return path


def _for_a_report(context: object, parameter: object, path: Path | None) -> Path | None:
    """A forgotten file name must not make a candidate, or an engine's file, the output."""
    if path and os.path.isfile(path) and path.stat().st_size:
        with path.open("rb") as file:
            head = file.read(1000)
        in_engine = any((above / "engine.json").exists() for above in path.resolve().parents[:2])
        if (in_engine or path.suffix.lower() in _INPUT_SUFFIXES) and not _OWN_REPORT.search(head):
            raise InputError(f"{path}: exists and is not a report, so it will not be overwritten")
    return writable(context, parameter, path)


def _for_fixtures(context: object, parameter: object, path: Path | None) -> Path | None:
    from harness.judging.saving import existing_fixtures

    if path:
        existing_fixtures(path)
    return writable(context, parameter, path)


def output_option(name: str, words: str, *, fixtures: bool = False) -> Callable[[Command], Command]:
    def checked(context: click.Context, parameter: object, path: Path | None) -> Path | None:
        outputs = context.meta.setdefault("outputs", {})
        if path and (other := outputs.setdefault(os.path.realpath(path), name)) != name:
            raise InputError(f"{path}: is given for both {other} and {name}")
        return (_for_fixtures if fixtures else _for_a_report)(context, parameter, path)

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(name, type=kind, callback=checked, help=words)


def print_json(data: object) -> None:
    click.echo(json.dumps(data))


def finish(passed: bool) -> None:
    sys.exit(0 if passed else 1)

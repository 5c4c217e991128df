"""What the commands share: the options for running programs, and how reports end."""

import dataclasses
import functools
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import click
from click.shell_completion import CompletionItem

from harness.execution.writing import require_replaceable
from harness.values.errors import InputError
from harness.values.options import GUARDS, Options

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_RUNNING = (
    json_option,
    click.option("--jobs", "-j", type=int, metavar="N", help="Programs at once [default: cores]."),
    click.option("--time-limit", type=float, metavar="SECONDS", help="CPU time for each call [2]."),
    click.option("--memory-limit", type=int, metavar="MIB", help="Resident memory [1024]."),
    click.option("--python", metavar="PATH", help="Another interpreter or virtual environment."),
    click.option("--reference-python", metavar="PATH", help="The same, for the engine's code."),
    click.option("--languages", metavar="FILE", help="How to build and run more languages."),
    click.option("--optimize", is_flag=True, help="Make the first pass under python -O."),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    click.option("--require-sandbox", is_flag=True, help="Refuse to run if a guard is missing."),
    click.option(
        "--without-guard", multiple=True, type=click.Choice(list(GUARDS)), help="Turn one off."
    ),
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
problem_options = with_options(
    click.option("--reference", metavar="FILE", help="For .in files: an accepted solution."),
    click.option("--generator", metavar="FILE", help="A program that prints an input for a seed."),
    click.option(
        "--input-validator", metavar="FILE", help="One that exits 0 or 42 on valid input."
    ),
    click.option("--validator-flags", metavar="FLAGS", help='Such as "float_tolerance 1e-6".'),
)
project_options = with_options(
    click.option("--tests", multiple=True, metavar="PATH", help="Run these tests only."),
    click.option("--test-command", metavar="CMD", help="A unittest runner, in place of pytest."),
    click.option("--build", metavar="CMD", help="Run this in each copy first, for extensions."),
    click.option("--budget", type=float, metavar="SECONDS", help="The outer limit on time."),
)
FIELD_OPTIONS = ("input_field", "answer_field", "read_as")
field_options = with_options(
    click.option(
        "--input-field", multiple=True, metavar="NAME", help="For plain fixtures: each argument."
    ),
    click.option("--answer-field", metavar="NAME", help="The field of the expected answer."),
    click.option(
        "--read-as",
        multiple=True,
        metavar="COLUMN=KIND",
        callback=lambda _, __, given: dict(each.rpartition("=")[::2] for each in given),
        help="A column's cells are text, or python.",
    ),
)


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


def output_option(
    name: str, words: str, require: Callable[[Path], object] = require_replaceable
) -> Callable[[Command], Command]:
    """An option for a file to write, which is refused before the work rather than after it."""

    def checked(context: click.Context, parameter: object, path: Path | None) -> Path | None:
        if path is None:
            return None
        outputs = context.meta.setdefault("outputs", {})
        if (other := outputs.setdefault(os.path.realpath(path), name)) != name:
            raise InputError(f"{path}: is given for both {other} and {name}")
        if not os.path.isdir(path.absolute().parent):
            raise InputError(f"{path}: cannot be written, because its folder does not exist")
        require(path)
        return path

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(name, type=kind, callback=checked, help=words)


change_reports = with_options(
    output_option("--junit", "Write a JUnit XML report."),
    output_option("--html", "Write a self-contained HTML report."),
    output_option("--markdown", "Write a report for a pull request."),
)


def report(
    presenter: ModuleType,
    print_text: Callable[[Any], None],
    found: Any,
    as_json: bool,
    paths: dict[str, Path | None],
) -> None:
    """Prints it, and writes each form that has a path."""
    try:
        if as_json:
            print_json(found.to_json())
        else:
            print_text(found)
    finally:  # The output's reader may have gone, as `head` does.
        for form, path in paths.items():
            if path:
                getattr(presenter, f"write_{form}")(found, path)


def print_json(data: object) -> None:
    click.echo(json.dumps(data))


def finish(passed: bool) -> None:
    sys.exit(0 if passed else 1)

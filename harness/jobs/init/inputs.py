"""Inputs as people type them: JSON, or the arguments of a Python call."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from harness.loading.jsonfile import parse_json
from harness.loading.statements import UNPARSABLE, literal_value, parse
from harness.loading.text import read_text
from harness.values.codec import Encoder, Tagging, Unencodable, decode
from harness.values.comparison import brief
from harness.values.errors import InputError

MAX_INPUTS = 10_000
MAX_LITERAL_CHARACTERS = 100_000
MAX_DEPTH = 20  # An inferred schema nests about four times as deeply as its values.


class Input(NamedTuple):
    place: str  # Where the user gave it.
    values: list[Any]  # One for each argument, as Python values.
    source: str | None = None  # Or a call as typed, to be evaluated beside the reference.


def typed_input(text: str, place: str) -> Input:
    with suppress(InputError):
        return _checked(decode(parse_json(f"[{text}]", place), False), place)
    if len(text) > MAX_LITERAL_CHARACTERS:
        raise InputError(f"{place}: not JSON, and over {MAX_LITERAL_CHARACTERS:,} characters long")
    try:
        values = literal_value(f"[{text}\n]")
    except (*UNPARSABLE, TypeError):
        values = None
    if not isinstance(values, list):
        raise InputError(
            f"{place}: {brief(text)} is neither JSON nor Python literals; a string needs its own "
            """quotes, and arguments go in order, as in '"abc", 3' (--call takes any call)"""
        )
    return _checked(values, place)


def typed_call(text: str, place: str) -> Input:
    try:
        if len(text) > MAX_LITERAL_CHARACTERS:
            raise InputError(f"{place}: over {MAX_LITERAL_CHARACTERS:,} characters long")
        match parse(text.strip()):
            case [ast.Expr(ast.Call())] | [ast.Expr(ast.Await(ast.Call()))]:
                return Input(place, [], text.strip())
    except UNPARSABLE:
        pass
    raise InputError(f"{place}: is not a Python call, such as 'f([1, 2], key=3)'")


def file_inputs(path: Path) -> Iterator[Input]:
    """A .json file holds an array of inputs; any other holds one input on each line."""
    text = read_text(path)
    if path.suffix.lower() == ".json":
        values = parse_json(text, str(path))
        if not isinstance(values, list):
            raise InputError(f"{path}: $: expected an array of inputs")
        yield from (
            _checked([decode(value, False)], f"{path}: $[{i}]") for i, value in enumerate(values)
        )
        return
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if (line := line.strip()) and not line.startswith("#"):
            yield typed_input(line, f"{path}: line {number}")


def _checked(values: list[Any], place: str) -> Input:
    if not values:
        raise InputError(f"{place}: is empty; the empty string is written '\"\"'")
    try:
        Encoder(tagged=Tagging.EXACT, depth=MAX_DEPTH + 1).encode(values)
    except Unencodable as error:
        cause = f"more than {MAX_DEPTH} levels of nesting" if "nesting" in str(error) else error
        raise InputError(f"{place}: holds {cause}") from None
    return Input(place, values)

"""Hypothesis strategies of encoded values, for what `hints` describes."""

from __future__ import annotations

import datetime
import string
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from hypothesis import strategies as st

from ...values.call import Call
from ...values.codec import OBJECT, Encoder, Tagging, decode
from .drawing import draw

Strategy = st.SearchStrategy[Any]

# Everyday values: the search's own edits go on from these to every scale and script.
_TEXT = st.text(string.ascii_letters + "abc   " + string.digits + ".,-_", max_size=10)
_DAYS = datetime.datetime(1970, 1, 2), datetime.datetime(2100, 1, 1)
_PATHS = st.lists(st.sampled_from(["a", "src", "..", "b.txt", "c.tar.gz"]), max_size=3).map(
    "/".join
)
_LEAVES: dict[str, Strategy] = {
    "builtins.int": st.integers(-3, 12) | st.integers(-100, 100),
    "builtins.float": st.integers(-400, 400).map(lambda n: n / 4) | st.floats(-1e4, 1e4),
    "builtins.str": _TEXT,
    "builtins.bytes": st.binary(max_size=6),
    "builtins.complex": st.builds(complex, st.integers(-9, 9), st.integers(-9, 9)),
    "builtins.range": st.builds(range, st.integers(-3, 9), st.integers(-3, 9)),
    "datetime.date": st.dates(_DAYS[0].date(), _DAYS[1].date()),
    "datetime.datetime": st.datetimes(*_DAYS),
    "datetime.timedelta": st.timedeltas(datetime.timedelta(-9), datetime.timedelta(900)),
    "decimal.Decimal": st.decimals(-1000, 1000, places=2),
    "fractions.Fraction": st.fractions(-20, 20, max_denominator=12),
    "pathlib.Path": _PATHS.map(Path),
    "pathlib.PurePosixPath": _PATHS.map(PurePosixPath),
}
_encode = Encoder(tagged=Tagging.EXACT).encode


def strategy(hint: list[Any]) -> Strategy:
    kind, *parts = hint
    if kind == "one":
        return st.sampled_from(parts)
    if kind == "union":
        return st.one_of(*map(strategy, parts))
    if kind in ("object", "namedtuple", "record"):
        fields: Strategy = st.fixed_dictionaries(
            {name: strategy(part) for name, part in parts[-1].items()}
        ).map(lambda drawn: {name: drawn[name] for name in parts[-1]})
        if kind == "namedtuple":
            fields = fields.map(lambda drawn: list(map(list, drawn.items())))
        return fields if kind == "record" else fields.map(lambda state: {OBJECT: [parts[0], state]})
    if kind == "tuple":
        return st.tuples(*map(strategy, parts)).map(lambda items: {"$tuple": list(items)})
    if kind == "dict":
        pairs = st.lists(st.tuples(*map(strategy, parts)).map(list), max_size=4)
        return pairs.map(lambda items: _settled({"$dict": items}))
    if kind in _COLLECTIONS:
        return st.lists(strategy(parts[0]), max_size=6).map(_COLLECTIONS[kind])
    if kind in _LEAVES:
        return _LEAVES[kind].map(_encode)
    module, _, name = kind.partition(".")
    return st.from_type(getattr(__import__(module), name)).map(_encode)


def _settled(data: Any) -> Any:
    """Without repeated members or keys. Where one cannot be hashed, empty."""
    with suppress(ValueError):
        return _encode(decode(data))
    return _encode(decode({next(iter(data)): []}))


_COLLECTIONS: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "tuples": lambda items: {"$tuple": items},
    "set": lambda items: _settled({"$set": items}),
    "frozenset": lambda items: {OBJECT: ["builtins.frozenset", _settled({"$set": items})]},
    "deque": lambda items: {OBJECT: ["collections.deque", [items, None]]},
}


def draw_calls(parameters: list[dict[str, Any]], seed: int, count: int) -> list[Call]:
    """None if a required parameter has no hint. Optional ones are passed by name, or left out."""
    ordered, named, optional = [], {}, {}
    for each in parameters:
        if each["kind"].startswith("VAR") or (each["optional"] and not each["hint"]):
            continue
        if not each["hint"]:
            return []
        if each["optional"]:
            if each["kind"] != "POSITIONAL_ONLY":
                optional[each["name"]] = strategy(each["hint"])
        elif each["kind"] == "KEYWORD_ONLY":
            named[each["name"]] = strategy(each["hint"])
        else:
            ordered.append(strategy(each["hint"]))
    keywords = st.fixed_dictionaries(named, optional=optional)
    return draw(st.builds(Call, st.tuples(*ordered), keywords), seed, count)

"""Python values as plain JSON data, with tags for those that JSON lacks.

Child processes import this module too, so it depends on nothing else in the package.
"""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

TAGS = frozenset({"$tuple", "$set", "$dict", "$bytes", "$float"})
MAX_INTEGER_BITS = 13_000  # About 3,900 digits, below the 4,300 that Python will print.
_FLOATS = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}


class Unencodable(Exception):
    """The value is not plain data, or is past a limit."""


def tag_of(data: object) -> str | None:
    """The tag that `data` carries, if it is a tagged value."""
    if isinstance(data, dict) and len(data) == 1:
        key = next(iter(data))
        return str(key) if key in TAGS else None
    return None


class Encoder:
    """Copies values into built-in types, so that no `__eq__` of theirs ever takes part."""

    def __init__(
        self, *, tagged: bool, iterables: bool | str = False, depth: int = 100, items: int = 1 << 20
    ) -> None:
        self._tagged = tagged
        self._iterables = iterables
        self._depth = depth
        self._items = self._items_left = items

    def encode(self, value: object) -> Any:
        self._items_left = self._items
        return self._value(value, self._depth)

    def _value(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str or kind is bool or value is None:
            return value
        if issubclass(kind, int):
            if int.bit_length(value) > MAX_INTEGER_BITS:
                raise Unencodable(f"an integer of more than {MAX_INTEGER_BITS:,} bits")
            return value if kind is int else int.__add__(value, 0)
        if issubclass(kind, list):
            return self._each(value, depth)
        if issubclass(kind, dict):
            return self._mapping(value, depth)
        if issubclass(kind, float):
            number = float.__float__(value)
            if math.isfinite(number):
                return number
            return self._tag("$float", repr(number), f"the float {number}")
        if issubclass(kind, str):
            return str.__str__(value)
        return self._beyond_json(value, depth)

    def _beyond_json(self, value: Any, depth: int) -> Any:
        kind = type(value)
        from_numpy = kind.__module__ == "numpy"
        if from_numpy and getattr(value, "shape", None) == () and depth:
            return self._value(value.item(), depth - 1)
        if self._iterables == "outer" and depth < self._depth and isinstance(value, Iterator):
            return {"$unread": kind.__name__}
        if self._iterables and (from_numpy or isinstance(value, tuple | range | Iterator)):
            return self._each(value, depth)
        if isinstance(value, tuple):
            return self._tag("$tuple", self._each(value, depth), "a tuple")
        if isinstance(value, set | frozenset):
            return self._tag("$set", sorted(self._each(value, depth), key=json.dumps), "a set")
        if isinstance(value, bytes | bytearray):
            return self._tag("$bytes", value.hex(), "bytes")
        raise Unencodable(f"an object of type {kind.__name__}, which is not plain data")

    def _each(self, values: Iterable[object], depth: int) -> list[Any]:
        if not depth:
            raise Unencodable(f"more than {self._depth} levels of nesting")
        encoded = []
        for value in values:
            self._items_left -= 1
            if self._items_left < 0:
                raise Unencodable(f"more than {self._items:,} items")
            encoded.append(self._value(value, depth - 1))
        return encoded

    def _mapping(self, mapping: dict[Any, Any], depth: int) -> Any:
        keys, values = self._each(mapping, depth), self._each(mapping.values(), depth)
        if all(type(key) is str for key in keys):
            plain = dict(zip(keys, values, strict=True))
            if not (self._tagged and tag_of(plain)):
                return plain
        pairs = [list(pair) for pair in zip(keys, values, strict=True)]
        return self._tag("$dict", pairs, "a dict with keys that are not strings")

    def _tag(self, tag: str, content: object, described: str) -> dict[str, object]:
        if not self._tagged:
            raise Unencodable(f"{described}, which is not a JSON value")
        return {tag: content}


def decode(data: Any, *, hashable: bool = False) -> Any:
    """The Python value of tagged data. A malformed tag raises ValueError."""
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    tag = tag_of(data)
    if tag is None:
        return {key: decode(item) for key, item in data.items()}
    content = data[tag]
    try:
        if tag == "$bytes":
            return bytes.fromhex(content)
        if tag == "$float":
            return _FLOATS[content]
        if not isinstance(content, list):
            raise TypeError("its content must be an array")
        if tag == "$tuple":
            return tuple(decode(item, hashable=hashable) for item in content)
        if tag == "$set":
            return (frozenset if hashable else set)(decode(i, hashable=True) for i in content)
        return {decode(key, hashable=True): decode(item) for key, item in content}
    except (TypeError, KeyError) as error:
        raise ValueError(f"malformed {tag} value: {error}") from None

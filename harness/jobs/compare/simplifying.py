"""How strange an example is to a reader, and plainer ones to try in its place."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from harness.jobs.compare.inputs import as_input, calls_in, without_one
from harness.jobs.compare.phrasing import PhrasedShapes
from harness.search.shapes import Shapes, kind_of, places, replaced
from harness.search.shrinking import simpler_parts
from harness.values.canonical import compact
from harness.values.codec import OBJECT
from harness.values.objects import CALL

_SHORT_TEXT = 32
_TRIES_PER_PART = 14
_NEW_TEXT, _SEAM, _ODD_TYPE = 30, 40, 300  # What each costs a reader, in characters.


def strangeness(value: Any, shapes: PhrasedShapes) -> int:
    texts = (place for place in places(value, False) if type(place.node) is str)
    unknown = sum(not shapes.is_usual(place.slot, place.node) for place in texts)
    wording = _NEW_TEXT * unknown + _SEAM * shapes.seams(value)
    return len(compact(value)) + wording + _ODD_TYPE * is_odd(value, shapes)


def is_odd(value: Any, shapes: Shapes) -> bool:
    """Whether an argument has a type that no recorded call has there. Iterators are usual."""
    return any(
        shapes.unlike_in_kind(slot, node) and not _is_iterator(node)
        for _, slot, node in places(value, False)
    )


def _is_iterator(node: Any) -> bool:
    return bool(kind_of(node) == CALL and node[OBJECT][1]["of"] == "builtins:iter")


def beginnings(value: Any) -> Iterator[Any]:
    """An input without its last steps, the shortest first, and then the calls in its arguments."""
    call, *nested = calls_in(value)
    steps = call.get("then", [])
    yield from (as_input(call | {"then": steps[:count]}) for count in range(len(steps)))
    own = (each for each in nested if each["of"] and not each["of"].startswith("builtins:"))
    yield from map(as_input, islice(own, 4))


def directly(value: Any) -> Any:
    """With only its last step, and those that make what it acts on."""
    call = value[OBJECT][1]
    if not (steps := call.get("then")):
        return value
    return as_input(
        call | {"then": [*(each for each in steps[:-1] if each.get("chain")), steps[-1]]}
    )


def simpler(shapes: Shapes, value: Any) -> Iterator[Any]:
    yield from beginnings(value)
    for place in places(value, False):
        path, slot, node = place
        is_unusual = path and node is not None and shapes.unlike_in_kind(slot, node)
        if is_unusual and not _is_iterator(node):
            yield replaced(value, path, None)  # Of all unusual values, the likeliest.
        if type(node) is str and len(node) <= _SHORT_TEXT and shapes.is_usual(slot, node):
            continue  # A reader knows it from the tests, and would doubt what shrinking leaves.
        parts = islice(simpler_parts(place, shapes), _TRIES_PER_PART)
        for part in _simpler_calls(node, bool(path)) if kind_of(node) == CALL else parts:
            yield replaced(value, path, part)


def _simpler_calls(node: Any, nested: bool) -> Iterator[Any]:
    call = node[OBJECT][1]
    steps = call.get("then", [])
    if call.get("subclass"):
        yield as_input(call | {"subclass": False})
    if nested and call["of"] == "builtins:iter":
        yield from call["args"]
    for at in reversed(range(len(steps))):
        yield as_input(call | {"then": steps[:at] + steps[at + 1 :]})
    yield from map(as_input, without_one(call))
    for at, step in enumerate(steps):
        for less in without_one(step):
            yield as_input(call | {"then": [*steps[:at], less, *steps[at + 1 :]]})

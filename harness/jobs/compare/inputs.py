"""An input of the search is a call with its further steps. These take one apart."""

from collections.abc import Iterator
from typing import Any

from harness.search.shapes import kind_of, places
from harness.values.call import Step
from harness.values.codec import OBJECT
from harness.values.objects import CALL, NAMED


def as_input(call: Step) -> Any:
    return {OBJECT: [CALL, call]}


def is_call(value: Any) -> bool:
    """An edit may have made an input into something else."""
    return kind_of(value) == CALL and bool(value[OBJECT][1]["of"])


def operation(value: Any) -> tuple[str, str]:
    """What an input calls first, and its last step."""
    call = value[OBJECT][1]
    return call["of"], call["then"][-1]["of"] if call.get("then") else ""


def calls_in(value: Any) -> Iterator[Step]:
    return (node[OBJECT][1] for _, _, node in places(value, False) if kind_of(node) == CALL)


def subject_of(value: Any) -> str:
    """What an input calls first or, for a subclass that a test made, the library's base class."""
    call = value[OBJECT][1]
    parts = places(call["args"][1:2], False) if call["of"] == "builtins:type" else ()
    return str(next((n[OBJECT][1] for *_, n in parts if kind_of(n) == NAMED), call["of"]))


def keywords(value: Any) -> Iterator[tuple[str, Any]]:
    for call in calls_in(value):
        for part in (call, *call.get("then", ())):
            yield from part["kwargs"].items()


def switches(value: Any) -> Iterator[tuple[str, bool]]:
    return ((name, node) for name, node in keywords(value) if type(node) is bool)


def without_one(part: Step) -> Iterator[Step]:
    for name in part["kwargs"]:
        yield part | {"kwargs": {key: item for key, item in part["kwargs"].items() if key != name}}
    if part["args"] and not part["of"].startswith("__"):
        yield part | {"args": part["args"][:-1]}

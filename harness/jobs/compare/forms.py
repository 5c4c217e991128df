"""What a caller might pass in a value's place. These are few enough to be tried one by one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta, timezone
from typing import Any

from harness.jobs.compare.inputs import as_input
from harness.jobs.compare.scripting import literal
from harness.search.edits.editor import Pair
from harness.search.shapes import items_of, kind_of, places, replaced
from harness.values.call import Step
from harness.values.codec import OBJECT, Encoder, Tagging, decode
from harness.values.objects import SOURCE

# A caller's own sequence may have no other method. Python can still loop over it.
ONLY_INDEXED = "type('Items', (), {{'__getitem__': lambda _, at: {}[at]}})()"
ZONE_HOURS = (0, 5.5, -3.5)  # East and west of UTC, by no whole number of hours.
_ZONES = (None, *(timezone(timedelta(hours=hours)) for hours in ZONE_HOURS))


def with_one_part(value: Any, others: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """An input with each part in turn replaced by each of its `others`."""
    for path, _, node in places(value, False)[1:]:
        yield from (replaced(value, path, other) for other in others(node))


def gaps(node: Any) -> list[Any]:
    """None, empty or zero."""
    can_be_empty = kind_of(node) in ("str", "list", "dict", "int", "float")
    return [None, type(node)()] if can_be_empty else [None]


def as_compared(value: Any, pairs: Sequence[Pair]) -> Iterator[Any]:
    """An input with one of its texts made what the code has compared that to."""
    for path, _, node in places(value, False) if pairs else ():
        wanted = (other for text, other in pairs if type(node) is str and text == node)
        yield from (replaced(value, path, other) for other in wanted)


def _made(of: str, node: Any) -> Any:
    return as_input({"of": of, "args": [node], "kwargs": {}})


def iterator_of(node: Any) -> Any:
    return _made("builtins:iter", node)


def other_forms(node: Any) -> list[Any]:
    """The same content as a caller might also pass it."""
    forms: list[Any] = []
    if type(node) is str:
        forms = [list(node), {"$bytes": node.encode(errors="ignore").hex()}]
        forms += [int(node) if node.isdecimal() else _made("pathlib:Path", node)]
    elif type(node) in (int, float):
        forms = [str(node), float(node), bool(node), _made("decimal:Decimal", str(node))]
    elif kind_of(node) == "datetime.datetime":
        moment = decode(node)
        moments = [moment.date(), *(moment.replace(tzinfo=zone) for zone in _ZONES)]
        forms = list(map(Encoder(tagged=Tagging.EXACT).encode, moments))
    elif (items := items_of(node)) is not None and kind_of(node) in ("dict", "$dict"):
        forms = [[{"$tuple": pair} for pair in items], _made("types:MappingProxyType", node)]
        record: Step = {"of": "types:SimpleNamespace", "args": [], "kwargs": node}
        forms += [as_input(record)] if kind_of(node) == "dict" else []
    elif items is not None:
        indexed = {OBJECT: [SOURCE, ONLY_INDEXED.format(literal(items))]}
        forms = [iterator_of(node), {"$tuple": items}, items, indexed]
    return forms

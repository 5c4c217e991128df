"""All that a caller can see of a value, as plain data. Taking one runs the project's code.

A snapshot is the text of a plain value, or else a dict from expressions to their snapshots.
"""

from __future__ import annotations

import dis
import gc
import math
import types
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, Callable, Dict, Tuple, Union

from ..values.call import awaited
from ..values.objects import STANDARD, is_enum
from .expressions import (
    CAUSE,
    TYPE,
    defaults_of,
    has_no_repr,
    is_collection,
    of_class,
    of_known_kind,
)
from .fingerprints import (
    IT,
    MAX_CROSSINGS,
    MAX_PARTS,
    SCALARS,
    Horizon,
    fingerprint,
    is_lazy,
    is_machinery,
    own_attributes,
    reader,
)
from .importing import Importer
from .timers import TICK, USER_CPU, after

Snapshot = Union[str, Dict[str, Any]]
_Names = Tuple[str, ...]

# Keys that are no expressions.
RAISED, DELIBERATE = "raised", "deliberate"
INSIDE = "inside"  # The error began in the project's code, and not in its caller's.
UNSEEN = "unseen"  # There is more to the value than this.
ELSEWHERE = "elsewhere"  # The keys that lead to its parts, or None if they lie beyond the end.
DEFAULTS = "defaults"  # Its class's values. One counts only if another version's object sets it.
HIDDEN = "~"  # Before an expression for state that only methods show.

MAX_ITEMS = 100_000
_OBJECT_COST, _FORK_COST = 20, 2000  # In parts, of which one snapshot has MAX_PARTS.
_MAX_OBJECTS, _FIRST_OBJECTS = MAX_PARTS // _OBJECT_COST, 100  # Among an iterator's items.
_SLICE = 20  # A longer list is split, so that a difference is shown where it is.
_MAX_DEPTH, _SMALL = 100, 200
_PROPERTY_HOPS = 2  # A property may make a new object each time, without end.
_BY_REPR = {*STANDARD, "re.Pattern", "builtins.slice"} - {"collections.deque"}
_CUT_PATTERN = 200  # A pattern's `repr` shows no more characters than these.
_TRIAL_ARGUMENTS = ("", "1", "100", "'a'", "2, 3")
# Of CPU time: for a snapshot, for a property or a collection, and for a class that was slow.
_TICKS, _READ_TICKS, _LEAST_TICKS = 100, 10, 1


class _NotPlain(Exception):
    pass


class _SlowRead(BaseException):
    pass


def plain_text(value: Any, depth: int = _MAX_DEPTH) -> str:
    """The `repr` of built-in data, with sets in order."""
    kind = type(value)
    if kind in SCALARS:
        return hex(value) if kind is int and value.bit_length() > 10_000 else repr(value)
    if kind not in (list, tuple, dict, set, frozenset) or not depth:
        named = f"{kind.__module__.partition('.')[0]}.{kind.__name__}"
        if named == "re.Pattern" and len(repr(value.pattern)) > _CUT_PATTERN:
            raise _NotPlain
        if named == "datetime.datetime" and has_no_repr(value.tzinfo):
            raise _NotPlain
        if named in _BY_REPR or named.endswith((".PosixPath", ".WindowsPath")) or is_enum(value):
            return repr(value)
        raise _NotPlain
    if kind is dict:
        pairs = (": ".join(plain_text(part, depth - 1) for part in pair) for pair in value.items())
        return f"{{{', '.join(pairs)}}}"
    items = [plain_text(item, depth - 1) for item in value]
    if kind is list:
        return f"[{', '.join(items)}]"
    if kind is tuple:
        return f"({', '.join(items)}{',' if len(items) == 1 else ''})"
    text = f"{{{', '.join(sorted(items))}}}" if items else ""
    return text if kind is set and items else f"{kind.__name__}({text})"


def shown(value: object) -> str:
    try:
        return plain_text(value)
    except _NotPlain:
        return repr(value)


def origin_of(error: BaseException) -> Any:
    """The last entry of its traceback."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return last


def is_deliberate(error: BaseException, is_project: Callable[[str], bool]) -> tuple[bool, bool]:
    """It is if the project raised it, or if its class is not one of Python's own.

    The second answer is whether it began in the project's code.
    """
    deliberate = type(error).__module__ != "builtins" or isinstance(error, SystemExit)
    if (last := origin_of(error)) and is_project((code := last.tb_frame.f_code).co_filename):
        return deliberate or dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS", True
    return deliberate, False


def read_all(value: Any, reading: list[str], most: int) -> Any:
    """A lazy answer's content. `reading` is told how it is read before that can raise."""
    if type(value) is types.CoroutineType:
        reading[0] = f"asyncio.run({IT})"
    elif type(value) is types.AsyncGeneratorType:
        reading[0] = f"asyncio.run(collect({IT}))"
    elif isinstance(value, Iterator) and is_lazy(type(value)):
        reading[0] = f"list({IT})"
        items = list(islice(value, most))
        if len(items) == most:
            reading[0] = f"list(islice({IT}, {most}))"
        return items
    return awaited(value)


class Viewer:
    """`apart` does work that uses a value up, in such a way that its owner does not notice."""

    def __init__(
        self,
        importer: Importer,
        clean: Callable[[str], str],
        apart: Callable[[Callable[[], Snapshot]], Snapshot],
    ) -> None:
        self._is_own, self._is_project = importer.is_own, importer.is_project
        self._clean, self._apart = clean, apart
        self.items = MAX_ITEMS  # How many are read from an iterator.
        self.parts = MAX_PARTS  # Of one snapshot.
        self._slow: set[int] = set()  # The ids of classes.

    def snapshot(self, value: object) -> Snapshot:
        self._seen: dict[int, tuple[object, _Names]] = {}  # Each with the way to it.
        self._horizon = Horizon(self._seen)
        self._left, self._ticks, self._due = self.parts, 0, math.inf
        with after(TICK, USER_CPU, self._tick):
            return self._view(value, (), _PROPERTY_HOPS, (), {})

    def _tick(self, *_: object) -> None:
        self._ticks += 1
        if self._ticks > self._due:
            raise _SlowRead

    def _in_time(self, kind: type, read: Callable[[], Any], is_optional: bool = True) -> Any:
        """It may take for ever. After one that did, a snapshot reads only what it must."""
        if is_optional and self._ticks > _TICKS:
            raise _SlowRead
        usual = _READ_TICKS if is_optional else _TICKS
        self._due = self._ticks + (_LEAST_TICKS if id(kind) in self._slow else usual)
        try:
            return read()
        except _SlowRead:
            self._slow.add(id(kind))
            self._ticks += _TICKS
            raise
        finally:
            self._due = math.inf

    def of_error(self, error: BaseException) -> Snapshot:
        deliberate, inside = is_deliberate(error, self._is_project)
        parts: Any = self.snapshot(error)
        return {RAISED: type(error).__name__, DELIBERATE: deliberate, INSIDE: inside, **parts}

    def _view(
        self, value: Any, path: _Names, hops: int, modules: _Names, above: dict[type, object]
    ) -> Snapshot:
        """`above` has the nearest object of each class among those that lead to this one."""
        kind = type(value)
        self._left -= 1
        if kind not in (list, tuple) or len(value) <= _SLICE:
            try:
                return self._clean(plain_text(value))
            except _NotPlain:
                pass
        parts: dict[str, Any] = {TYPE: self._clean(_public_name(kind))}
        if isinstance(value, Iterator) and is_lazy(type(value)):
            parts = {}  # A caller cannot tell a generator from a `map`.
        if kind.__module__ != "builtins" and modules[-1:] != (kind.__module__,):
            modules += (kind.__module__,)
        if self._left < 0 or len(path) > _MAX_DEPTH:
            return {**parts, UNSEEN: True}
        if len(modules) > MAX_CROSSINGS and not self._horizon.lets_pass(value):
            return {**parts, ELSEWHERE: None}
        modules = modules[-MAX_CROSSINGS:]
        # An interval's one part is a new interval just like it, and so on without end.
        is_copy = (
            kind in above and id(value) not in self._seen and _is_small_copy(value, above[kind])
        )
        if earlier := self._seen.get(id(above[kind] if is_copy else value)):
            return {**parts, ELSEWHERE: list(earlier[1])}
        self._seen[id(value)] = value, path
        if kind not in (list, tuple, dict):
            self._left, above = self._left - _OBJECT_COST, {**above, kind: value}

        def part(key: str, read: Callable[[], Any], cost: int) -> Snapshot:
            try:
                return self._view(read(), (*path, key), hops - cost, modules, above)
            except Exception as error:
                return {RAISED: type(error).__name__}
            except _SlowRead:
                return {UNSEEN: True}

        if not parts:
            return self._used_up(lambda: self._items(value, part))
        if kind in (list, tuple, dict):
            return {**parts, **{key: part(key, read, 0) for key, read in members(value)}}
        if self._is_own(kind.__module__) and (defaults := defaults_of(kind)):
            parts[DEFAULTS] = {key: self._clean(text) for key, text in defaults.items()}
        expressions = self._expressions(value, kind, hops)
        for expression, cost in expressions.items():
            read = partial(reader(expression.lstrip(HIDDEN)), value)
            parts[expression] = part(expression, partial(self._in_time, kind, read, cost > 0), cost)
        if (
            kind in (types.FunctionType, partial)
            and hops == _PROPERTY_HOPS
            and self._is_made(value)
            and not _acts_on(value, above.values())
        ):
            calls = {f"{IT}({given})": reader(f"{IT}({given})") for given in _TRIAL_ARGUMENTS}
            tried: Any = self._used_up(
                lambda: {key: part(key, partial(call, value), 1) for key, call in calls.items()}
            )
            parts.update(tried)
        elif self._may_be_read(kind, hops, modules) and is_collection(value, kind):
            parts.update(self._items(value, part))
        elif not (expressions or path or kind is object or kind.__dictoffset__):
            parts[UNSEEN] = not is_machinery(kind) and not self._is_own(kind.__module__)
        return parts

    def _may_be_read(self, kind: type, hops: int, modules: _Names) -> bool:
        """Another library's collection, deep in a value, may be a stream or a query."""
        is_held = hops == _PROPERTY_HOPS and self._is_own(kind.__module__)
        return kind is deque or is_held or bool(hops and not modules[1:])

    def _used_up(self, work: Callable[[], Snapshot]) -> Snapshot:
        self._left -= _FORK_COST
        return self._apart(work)

    def _items(self, value: Any, part: Any) -> dict[str, Any]:
        items: list[Any] = []
        most = self.items

        def read() -> list[Any]:
            nonlocal most
            objects = 0
            for item in islice(value, most):
                items.append(item)
                if (objects := objects + bool(type(item).__dictoffset__)) > _MAX_OBJECTS:
                    most = _FIRST_OBJECTS  # It cannot be seen whole, and each object takes long.
                    return items[:most]
            return items

        # An iterator is read apart, where it has a limit of its own.
        timed = read if isinstance(value, Iterator) else partial(self._in_time, type(value), read)
        viewed = part(f"list({IT})", timed, 0)
        if len(items) < most:
            return {f"list({IT})": viewed}
        return {f"list(islice({IT}, {most}))": viewed, UNSEEN: True}

    def _is_made(self, function: Any) -> bool:
        """Whether the project made this function while running, so that no name stands for it."""
        inner = getattr(function, "func", function)
        local = inner is not function or "<" in function.__qualname__
        return local and hasattr(inner, "__code__") and self._is_project(inner.__code__.co_filename)

    def _expressions(self, value: Any, kind: type, hops: int) -> dict[str, int]:
        """What can be read of an object, each with the number of property hops that it costs."""
        if fixed := of_known_kind(value, kind):
            return dict.fromkeys(fixed, 0)
        if is_machinery(kind) and not isinstance(value, tuple):
            return {}
        own = any(self._is_own(base.__module__) for base in kind.__mro__)
        stored = [name for name in own_attributes(value) if str(name).isidentifier()]
        found = dict(of_class(kind, own, computed=hops >= _PROPERTY_HOPS - own))
        found.update((f"{IT}.{name}", 0) for name in stored if name[0] != "_")
        if issubclass(kind, BaseException) and value.__cause__ is not None:
            found[CAUSE] = 0
        if not own and not hasattr(kind, "__iter__"):  # Its layout is the same in both versions.
            found.update((f"{HIDDEN}{IT}.{name}", 1) for name in stored if name[0] == "_")
        return found


def _acts_on(function: Any, holders: Iterable[object]) -> bool:
    """Then it is a method in all but name, and to try it might change what is being looked at."""
    inner = getattr(function, "func", function)
    cells = gc.get_referents(*(inner.__closure__ or ()))
    bound = [getattr(inner, "__self__", None), *getattr(function, "args", ()), *cells]
    return not {*map(id, bound)}.isdisjoint(id(each) for each in holders if each is not function)


def _is_small_copy(value: object, model: object) -> bool:
    """Comparing large ones at every step through a graph would take its size squared."""
    digest, parts = fingerprint(value, most=_SMALL)
    return parts <= _SMALL and digest == fingerprint(model, most=_SMALL)[0]


def members(value: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    yield f"len({IT})", partial(len, value)
    if type(value) is dict:
        yield f"list({IT})", partial(list, value)
        for index, (key, item) in enumerate(value.items()):
            if not is_machinery(type(item)) or type(key) is str:
                simple = type(key) in (str, int, bool)
                place = f"{IT}[{key!a}]" if simple else f"list({IT}.values())[{index}]"
                yield place, partial(value.__getitem__, key)
    elif len(value) <= _SLICE:
        yield from ((f"{IT}[{i}]", partial(value.__getitem__, i)) for i in range(len(value)))
    else:
        for start in range(0, len(value), _SLICE):
            end = start + _SLICE
            yield f"{IT}[{start}:{end}]", partial(value.__getitem__, slice(start, end))


def _public_name(kind: type) -> str:
    return repr(next(base.__name__ for base in kind.__mro__ if base.__name__[:1] != "_"))

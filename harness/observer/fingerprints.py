"""A digest of a value's state, private parts included, taken without running the project's code.

Equal fingerprints need no closer look. Unequal ones prove nothing: see `snapshots`.
"""

from __future__ import annotations

import gc
import hashlib
import io
import marshal
import sys
import types
from collections import OrderedDict
from collections.abc import Container
from contextlib import suppress
from datetime import datetime, time
from functools import lru_cache
from itertools import islice
from typing import Any, Callable, TypeVar

Answer = TypeVar("Answer")

IT = "□"  # In an expression, it stands for the value.
SCALARS = frozenset({int, float, complex, bool, str, bytes, type(None)})
OPAQUE = "?"  # Starts the fingerprint of a value that was not seen whole.
MAX_PARTS = 200_000
# A response leads to its request, to the application, and so to everything. A value ends where the
# way from it has crossed into the classes of another module this often, unless only data is left.
MAX_CROSSINGS = 3
_OF_DATA = {"builtins", "numpy", "pandas", "scipy", "xarray", "xml"}
_MAX_CACHED, _SAMPLED_PARTS = 2000, 10_000
_NAMED = (type, types.ModuleType, types.BuiltinFunctionType)
_MACHINERY = {"_pytest", "pluggy", "unittest", "logging", "threading", "_thread", "weakref"}
_MACHINERY |= {"asyncio", "_asyncio", "_frozen_importlib", "_sandbox", "hypothesis"}
_MACHINERY |= {"pytest_benchmark", "pytest_codspeed"}  # Their fixtures hold only timings.
_IDLE = (types.FrameType, types.TracebackType, types.CodeType, types.CoroutineType)
_CODE = (types.FunctionType, types.MethodType, types.ModuleType)
# What a caller reads of the standard library's machinery. The rest leads to the whole process.
_READINGS = {
    "logging.Logger": (".name", ".level", ".propagate", ".disabled", ".handlers", ".filters"),
    "logging.Handler": (".level", ".formatter", ".filters"),
    "logging.Formatter": ("._fmt", ".datefmt"),
    "logging.LogRecord": (".name", ".levelno", ".getMessage()"),
    "threading.Thread": (".daemon",),
    "threading.Event": (".is_set()",),
    "_asyncio.Future": (".cancelled()", "._result"),
    "weakref.ReferenceType": ("()",),
    "builtins.weakref": ("()",),  # Its name before Python 3.10.
}


def by_identity(work: Callable[[Any], Answer]) -> Callable[[Any], Answer]:
    """A cache, since hashing a class or a callable may run the project's code."""
    known: dict[int, tuple[object, Answer]] = {}

    def answer(key: object) -> Answer:
        if (entry := known.get(id(key))) is None:
            if len(known) > _MAX_CACHED:  # Each mock has a class of its own.
                known.clear()
            entry = known[id(key)] = key, work(key)
        return entry[1]

    return answer


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


@lru_cache(None)
def reader(expression: str) -> Callable[[Any], Any]:
    """So that what a report shows is what was run."""
    return eval(f"lambda it: {expression.replace(IT, 'it')}", {})  # type: ignore[no-any-return]


@by_identity
def readings_of(kind: type) -> list[str]:
    """Not of another package's subclass, which is a runner's or has more to show."""
    own = (base for base in kind.__mro__ if package_of(base) == package_of(kind))
    names = (f"{package_of(base)}.{base.__name__}" for base in own)
    return [IT + reading for name in names for reading in _READINGS.get(name, ())]


@by_identity
def is_machinery(kind: type) -> bool:
    """Whether its objects serve the test runner or the interpreter, and are nobody's result."""
    serves = package_of(kind) in _MACHINERY and not (is_token(kind) or readings_of(kind))
    return serves or issubclass(kind, _IDLE)


def is_token(kind: type) -> bool:
    """A type hint or a mock. Its `repr` says which it is."""
    return kind.__module__ in ("typing", "unittest.mock") and not issubclass(kind, (tuple, list))


def set_on(token: object) -> dict[str, Any]:
    """A mock's own attributes. Its calls are effects."""
    return {name: part for name, part in public_attributes(token).items() if name != "method_calls"}


def is_made_class(value: Any) -> bool:
    """One that was made while running, so that no name in a module stands for it."""
    if not issubclass(type(value), type) or value.__module__ == "builtins":
        return False
    outermost = value.__qualname__.partition(".")[0]
    is_named = outermost in own_attributes(sys.modules.get(value.__module__))
    return "<locals>" in value.__qualname__ or not is_named


def marks_on(value: Any) -> dict[str, Any]:
    """The public data that has been set on a function, or on a class that was made."""
    is_markable = type(value) is types.FunctionType or is_made_class(value)
    every = vars(value).items() if is_markable else ()
    public = ((name, part) for name, part in every if name.isidentifier() and name[0] != "_")
    return {name: part for name, part in public if not hasattr(type(part), "__get__")}


@by_identity
def is_lazy(kind: type) -> bool:
    """Reading it runs code, so its state does not tell what it yields."""
    return hasattr(kind, "__next__") and not (issubclass(kind, io.IOBase) or is_token(kind))


def own_attributes(value: object) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def public_attributes(value: object) -> dict[str, Any]:
    return {name: part for name, part in own_attributes(value).items() if name[0] != "_"}


def fingerprint(
    value: object, clean: Callable[[str], str] = str, most: int = MAX_PARTS
) -> tuple[str, int]:
    """The digest, and the number of parts. `clean` takes out what differs between processes."""
    found: list[object] = []
    seen: dict[int, int] = {}  # Where each stands. `pending` holds them, so no id is used again.
    pending: list[tuple[Any, int, str]] = [(value, 0, "")]
    whole, horizon = True, Horizon(seen)
    for part, crossings, module in pending:
        kind = type(part)
        if kind in SCALARS:
            found.append(clean(part) if kind is str else part)
            continue
        found.append(kind.__name__)
        if id(part) in seen:
            found.append([seen[id(part)]])
            continue
        seen[id(part)] = len(found)
        if kind.__module__ != module and not _is_data(kind):
            crossings, module = crossings + 1, kind.__module__
        if (is_far := crossings > MAX_CROSSINGS + _is_native(kind)) and horizon.lets_pass(part):
            is_far, crossings = False, 0
        inside = () if is_far else _inside(part, kind)
        whole = whole and not (inside is None and part is value)
        found.append(len(inside := inside or ()))
        pending += [(each, crossings, module) for each in inside]
        if len(pending) > most:
            whole = False
            break
    digest = hashlib.sha1(marshal.dumps(found, 2)).hexdigest()[:16]  # Version 2 shares nothing.
    return digest if whole else OPAQUE + digest, len(pending)


class Horizon:
    """Where one value ends. `seen` has the ids of its parts so far."""

    def __init__(self, seen: Container[int]) -> None:
        self._seen = seen
        self._closed: set[int] = set()  # The ids of classes.

    def lets_pass(self, value: object) -> bool:
        """Whether only data lies behind it. An application soon leads to some function."""
        if id(type(value)) in self._closed:
            return False
        pending, met = [value], {id(value)}
        for part in islice(pending, _SAMPLED_PARTS):
            if issubclass(type(part), _CODE):
                self._closed.add(id(type(value)))
                return False
            for each in _inside(part, type(part)) or ():
                if not (type(each) in SCALARS or id(each) in met or id(each) in self._seen):
                    met.add(id(each))
                    pending.append(each)
        return True


@by_identity
def _is_data(kind: type) -> bool:
    """Its objects lead to nothing but their content, however many modules that takes."""
    return package_of(kind) in _OF_DATA or hasattr(kind, "__getnewargs__")


def _is_native(kind: type) -> bool:
    return not kind.__dictoffset__ and "__slots__" not in vars(kind)


def _inside(value: Any, kind: type) -> list[Any] | None:
    """None for an extension's object that shows nothing of itself."""
    if issubclass(kind, dict):
        items = OrderedDict.items(value) if issubclass(kind, OrderedDict) else dict.items(value)
        pairs = (pair for pair in items if not is_machinery(type(pair[1])))
        return [*(part for pair in pairs for part in pair), *_attributes(value, kind)]
    for base in (list, tuple, set, frozenset):
        if issubclass(kind, base):
            return [*base.__iter__(value), *_attributes(value, kind)]
    if issubclass(kind, type) and is_made_class(value):
        return [type.__repr__(value), [base.__name__ for base in value.__bases__], marks_on(value)]
    if issubclass(kind, _NAMED) or "cython_function" in kind.__name__:
        return [type.__repr__(value) if issubclass(kind, type) else value.__name__]
    if is_token(kind):
        return [repr(value), set_on(value)]
    if kind in (datetime, time) and value.fold:  # Its state for pickling leaves that out.
        return [value.replace(fold=0)]
    if kind is object or is_machinery(kind):
        return []
    if readings := readings_of(kind):
        return [_read(value, each) for each in readings]
    if kind in (io.BufferedReader, io.BufferedRandom) and type(value.raw) is io.FileIO:
        return [_read(value, f"{IT}.tell()"), value.raw]
    if kind is types.FunctionType:
        cells = [gc.get_referents(cell) for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return [*_code(value.__code__), *defaults, cells, marks_on(value)]
    if kind is types.GeneratorType:
        frame = value.gi_frame
        return [*_code(value.gi_code), frame and [frame.f_lasti, dict(frame.f_locals)]]
    return _declared(value, kind)


def _read(value: object, expression: str) -> object:
    try:
        return reader(expression)(value)
    except Exception as error:
        return type(error)


def _attributes(value: object, kind: type) -> list[Any]:
    """Of a collection's subclass, with its slots and a named tuple's names."""
    found: list[Any] = [own_attributes(value)] if kind.__dictoffset__ else []
    for member in _members(kind):
        with suppress(AttributeError):
            found.append(member if type(member) is tuple else member.__get__(value))
    return found


@by_identity
def _members(kind: type) -> list[Any]:
    every = ((name, raw) for base in kind.__mro__ for name, raw in vars(base).items())
    return [
        raw
        for name, raw in every
        if type(raw) is types.MemberDescriptorType or (name == "_fields" and type(raw) is tuple)
    ]


def _code(code: types.CodeType) -> list[Any]:
    return [code.co_code, code.co_names, code.co_consts]


@by_identity
def _declarations(kind: type) -> list[tuple[Any, bool]]:
    """Its methods for pickling that are safe to call, and whether each is written in Python."""
    found = []
    for name in ("__getnewargs_ex__", "__getnewargs__", "__reduce__", "__getstate__"):
        method = getattr(kind, name, None)
        in_python = type(method) is types.FunctionType
        is_own = method is not getattr(object, name, None)
        # Another in Python may do anything: a query set's runs its query.
        if is_own and (not in_python or "newargs" in name):
            found.append((method, in_python))
    return [] if kind.__module__ == "itertools" else found  # Pickling those is deprecated.


def _declared(value: Any, kind: type) -> list[Any] | None:
    """What it is made from, if it says so. That leaves out caches, and shows native state."""
    native = []
    for method, in_python in _declarations(kind):
        with suppress(Exception):
            if in_python:
                return [method(value), *_attributes(value, kind)]
            native = [method(value)]
            break
    attributes = own_attributes(value)
    known = {id(kind), *map(id, attributes.values())}
    rest = [part for part in gc.get_referents(value) if id(part) not in known]
    rest = [part for part in rest if type(part) is not dict or part.keys() != attributes.keys()]
    if native or rest or not _is_native(kind):
        return [*native, attributes, *rest]
    return None if kind.__repr__ is object.__repr__ else [repr(value)]  # type: ignore[comparison-overlap]

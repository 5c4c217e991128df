"""What a caller can read of a value, as expressions in which IT stands for it."""

from __future__ import annotations

import builtins
import dis
import inspect
import io
import types
from functools import lru_cache
from typing import Any

from .fingerprints import (
    IT,
    SCALARS,
    by_identity,
    is_machinery,
    is_made_class,
    is_token,
    marks_on,
    package_of,
    readings_of,
    set_on,
)

TYPE, MESSAGE = f"type({IT}).__name__", f"str({IT})"
CAUSE = f"type({IT}.__cause__).__name__"
MEMBERS = f"sorted(map(repr, {IT}))"  # Of a set.
_STATES = (
    "sorted(repr({name: getattr(each, name) for name in dir(each) if name[0] != '_'"
    f" and not callable(getattr(each, name))}}) for each in {IT})"
)
_ARRAY = [f"{IT}.shape", f"repr({IT}.dtype)", f"{IT}.tolist()"]
_INDEX = [f"{IT}.index.tolist()", f"list({IT}.index.names)", f"repr({IT}.index.dtype)"]
_LONGEST_DEFAULT = 200
_CONVERSIONS = (
    "__len__",
    "__bool__",
    "__int__",
    "__index__",
    "__float__",
    "__bytes__",
    "__fspath__",
)


def of_known_kind(value: Any, kind: type) -> list[str]:
    names = {f"{package_of(base)}.{base.__name__}" for base in kind.__mro__}
    if "pandas.DataFrame" in names:
        columns = (f"{IT}.iloc[:, {index}].tolist()" for index in range(value.shape[1]))
        labels = [f"{IT}.columns.tolist()", f"list({IT}.columns.names)", *_INDEX]
        return [*labels, f"list(map(repr, {IT}.dtypes))", *columns]
    if "pandas.Series" in names:
        return [*_ARRAY, f"{IT}.name", *_INDEX]
    if "pandas.Index" in names:
        return [*_ARRAY, f"list({IT}.names)"]
    if names & {"numpy.ndarray", "numpy.generic"}:
        return _ARRAY
    if names & {"_io.StringIO", "_io.BytesIO"}:
        return [f"{IT}.getvalue()", f"{IT}.tell()"]
    if issubclass(kind, (set, frozenset)):
        return [MEMBERS, *[_STATES] * any(map(has_no_repr, value))]
    if issubclass(kind, (type, types.ModuleType)) or inspect.isroutine(value):
        bases = [f"[base.__name__ for base in {IT}.__bases__]"] * is_made_class(value)
        return [f"{IT}.__name__", *bases, *(f"{IT}.{name}" for name in marks_on(value))]
    if hasattr(kind, "hexdigest") and not kind.__dictoffset__:
        return [f"{IT}.name", f"{IT}.hexdigest()"]
    if "re.Match" in names:
        return [f"repr({IT})", f"{IT}.group()", f"{IT}.groups()", f"{IT}.groupdict()"]
    if "xml.Element" in names:
        return [*(f"{IT}.{name}" for name in ("tag", "attrib", "text", "tail")), f"list({IT})"]
    if is_token(kind):
        return [f"repr({IT})", *(f"{IT}.{name}" for name in set_on(value) if name.isidentifier())]
    return [f"repr({IT})"] if "pandas.Timestamp" in names else readings_of(kind)


def has_no_repr(value: object) -> bool:
    return not any("__repr__" in vars(base) for base in type(value).__mro__[:-1])


def _defined_by(kind: type) -> dict[str, Any]:
    return {name: raw for base in kind.__mro__[-2::-1] for name, raw in vars(base).items()}


@by_identity
def defaults_of(kind: type) -> dict[str, str]:
    """The short values that a class has for attributes which its objects may set."""
    every = _defined_by(kind).items() if kind.__dictoffset__ else ()
    plain = ((name, repr(raw)) for name, raw in every if name[0] != "_" and type(raw) in SCALARS)
    return {f"{IT}.{name}": text for name, text in plain if len(text) <= _LONGEST_DEFAULT}


@lru_cache(None)
def of_class(kind: type, own: bool, *, computed: bool) -> list[tuple[str, int]]:
    defined, found = _defined_by(kind), []
    if issubclass(kind, BaseException):
        bases = f"[base.__name__ for base in type({IT}).__mro__ if base.__name__[0] != '_']"
        found += [(bases, 0), (MESSAGE, 0)]
        defined.pop("args", None)  # The message shows them.
    else:
        found += [(f"{name}({IT})", 0) for name in ("repr", "str") if f"__{name}__" in defined]
    if "keys" in defined and "__getitem__" in defined:
        found.append((f"dict({IT})", 0))
    elif issubclass(kind, (list, tuple)):
        found.append((f"list({IT})", 0))
    elif kind in (io.BufferedReader, io.BufferedRandom, io.TextIOWrapper):
        found.append((f"{IT}.tell()", 0))
    for name, raw in sorted(defined.items()):
        if name[0] == "_" or not name.isidentifier():
            continue
        if isinstance(raw, (types.MemberDescriptorType, types.GetSetDescriptorType)):
            found.append((f"{IT}.{name}", int(type(raw) is types.GetSetDescriptorType)))
        elif computed and _is_property(raw, kind):
            found.append((f"{IT}.{name}", 1))
        elif computed and own and _is_getter(raw, defined):
            found.append((f"{IT}.{name}()", 1))
    found += [(f"{IT}.{name}()", 1) for name in _CONVERSIONS if own and name in defined]
    return [(expression, cost) for expression, cost in found if computed or not cost]


def _is_property(raw: object, owner: type) -> bool:
    """Or a descriptor of its owner's package. Another library's may run a query."""
    if isinstance(raw, property) or type(raw).__name__.endswith("property"):
        return True
    is_akin = package_of(type(raw)) == package_of(owner)
    return is_akin and hasattr(type(raw), "__get__") and not callable(raw)


def _is_getter(method: object, beside: dict[str, Any]) -> bool:
    """Whether it takes no argument and only reads private state. `beside` is all of its class."""
    if not isinstance(method, types.FunctionType) or method.__code__.co_argcount != 1:
        return False
    names = set(method.__code__.co_names) - vars(builtins).keys()
    delegates = any(callable(method.__globals__.get(name)) for name in names)
    helpers = (each for each in map(beside.get, names) if isinstance(each, types.FunctionType))
    is_private = bool(names) and all(name[0] == "_" for name in names)
    return is_private and not (delegates or any(map(_writes, (method, *helpers))))


def _writes(function: types.FunctionType) -> bool:
    steps = {step.opname for step in dis.get_instructions(function)}
    stores = any(step.endswith(("_ATTR", "_SUBSCR")) and step[0] in "SD" for step in steps)
    return stores or "next" in function.__code__.co_names


def is_collection(value: object, kind: type) -> bool:
    listed = issubclass(kind, (str, bytes, list, tuple, set, frozenset, type, io.IOBase))
    known = listed or hasattr(kind, "keys") or hasattr(kind, "tolist") or is_machinery(kind)
    is_sequence = hasattr(kind, "__getitem__") and hasattr(kind, "__len__")
    return (hasattr(kind, "__iter__") or is_sequence) and not (known or is_token(kind))

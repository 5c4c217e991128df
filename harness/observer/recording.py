"""The calls that tests make of the project, each with the history of its object and arguments."""

from __future__ import annotations

import functools
import json
import sys
import types
import weakref
from contextlib import suppress
from typing import Any, Callable, Mapping, Sequence

from ..values.call import Step
from ..values.codec import OBJECT, Encoder, Tagging, Unencodable
from ..values.objects import CALL, NAMED, SOURCE, STANDARD
from .fingerprints import SCALARS, own_attributes
from .importing import Importer

MAX_STEPS, _MAX_BYTES = 8, 3000
_PLAIN = {*SCALARS, list, tuple, dict, set, frozenset}
_READING = {"__contains__", "__eq__", "__ne__", "__getitem__"}
# Their functions give the same for the same arguments, and touch nothing outside the process.
_PURE_MODULES = """builtins collections datetime decimal fractions functools io itertools math
operator pathlib re string types"""


def is_public(dotted: str) -> bool:
    return not any(part.startswith("_") for part in dotted.replace(":", ".").split("."))


def definitions(importer: Importer, modules: Sequence[str]) -> list[tuple[str, Any]]:
    """The project's own functions, classes and objects, the most public `module:name` first."""
    is_own, found = functools.lru_cache(None)(importer.is_own), []
    for module in filter(is_own, modules):
        names = own_attributes(sys.modules.get(module))
        for name, value in names.items() if importer.is_project(names["__file__"]) else ():
            if isinstance(home := _home(value), str) and is_own(home) and isinstance(name, str):
                is_borrowed = home != module and "__path__" not in names
                rank = not is_public(module), is_borrowed, module.count("."), module
                found.append((rank, f"{module}:{name}", value))
    return [(name, value) for _, name, value in sorted(found, key=lambda each: each[0])]


def _home(value: Any) -> object:
    kind = type(value)
    if issubclass(kind, (type, types.FunctionType)):
        return value.__module__
    wrapper = {} if kind in _PLAIN else own_attributes(value)
    return wrapper.get("__module__") if "__wrapped__" in wrapper else kind.__module__


class Recorder(Encoder):
    """Encodes what can be written as Python again. Only the calls of tests come here."""

    def __init__(self, importer: Importer) -> None:
        super().__init__(tagged=Tagging.BASIC, depth=12, items=240)
        self._importer = importer
        self._indexed: set[str] = set()
        self._names: dict[int, tuple[object, str]] = {}
        self._histories: dict[int, tuple[Any, Any]] = {}  # A reference, and a node.
        self._class_body: dict[str, Any] = {}

    def _name(self, value: object) -> str | None:
        if len(sys.modules) != len(self._indexed):
            fresh, self._indexed = sys.modules.keys() - self._indexed, set(sys.modules)
            for name, each in definitions(self._importer, list(fresh)):
                if is_public(name):
                    self._names.setdefault(id(each), (each, name))
        if id(value) in self._names:
            return self._names[id(value)][1]
        if issubclass(type(value), (type, types.FunctionType, types.BuiltinFunctionType)):
            function: Any = value
            module = str(function.__module__).lstrip("_").partition(".")[0]
            found = vars(sys.modules.get(module, sys)).get(function.__name__)
            if found is value and module in _PURE_MODULES.split() and function.__name__ != "open":
                return f"{module}:{function.__name__}"
        return None

    def _history(self, value: object) -> Any:
        reference, node = self._histories.get(id(value), (None, None))
        return node if reference and reference() is value else None

    def _remember(self, value: object, node: Any) -> None:
        self._histories[id(value)] = reference_to(value), node

    def _value(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return super()._value(value, depth)
        if name := self._name(value):
            return {OBJECT: [NAMED, name]}
        if f"{kind.__module__.partition('.')[0]}.{kind.__name__}" in STANDARD:
            zone = type(getattr(value, "tzinfo", None)).__module__
            if zone in ("builtins", "datetime", "zoneinfo"):
                return self._object(value, depth)
        if node := self._history(value):
            return node
        raise Unencodable(kind.__name__)

    def call(self, function: Any, args: Any, kwargs: Mapping[str, Any]) -> tuple[Step, Any] | None:
        """The call that is about to be made, and the object that it acts on, if both are known."""
        owner, member = function, "__call__"
        if type(function) is str:  # An operator.
            owner, member, args = args[0], function, args[1:]
        elif type(function) in (types.MethodType, types.BuiltinMethodType):
            is_bound = not issubclass(type(function.__self__), (types.ModuleType, type(None)))
            if is_bound:
                owner, member = function.__self__, getattr(function, "__name__", "_")
        if type(owner) in _PLAIN or not (is_public(member) or member.endswith("__")):
            return None
        name, history = self._name(owner), self._history(owner)
        if name and (member == "__call__" or (issubclass(type(owner), type) and is_public(member))):
            member, history = name if member == "__call__" else f"{name}.{member}", None
        elif not history or history[OBJECT][0] != CALL:
            return None
        with suppress(Exception):
            named = {key: self.encode(value) for key, value in kwargs.items()}
            step = Step(of=member, args=self.encode(list(args)), kwargs=named)
            if history is None:
                return step, None
            earlier: Step = history[OBJECT][1]
            if len(steps := [*earlier.get("then", ()), step]) <= MAX_STEPS:
                return {**earlier, "then": steps}, owner
        return None

    def returned(self, call: Step, owner: object, result: object) -> None:
        steps = call.get("then", [])
        if steps and not issubclass(type(owner), type):
            may_change = steps[-1]["of"] not in _READING and len(steps) < 3
            if result is None or result is owner or may_change:
                self._remember(owner, {OBJECT: [CALL, call]})
        if type(result) not in _PLAIN and not self._history(result) and _is_small(call):
            chained = {"then": [*steps[:-1], {**steps[-1], "chain": True}]} if steps else {}
            self._remember(result, {OBJECT: [CALL, {**call, **chained}]})

    def made(self, value: Any = None, source: str | None = None) -> Any:
        """Called with a lambda and its source; or in a class's body, and then with the class."""
        if source:
            self._remember(value, {OBJECT: [SOURCE, source]})
        elif value is None:
            self._class_body = {}
            for name, attribute in list(sys._getframe(1).f_locals.items()):
                with suppress(Exception):
                    if not name.startswith("__"):
                        self._class_body[name] = self.encode(attribute)
        elif isinstance(value, type):
            with suppress(Exception):
                args = [value.__name__, self.encode(value.__bases__), self._class_body]
                call = Step(of="builtins:type", args=args, kwargs={})
                self._remember(value, {OBJECT: [CALL, call]})
        return value

    def is_of_project(self, call: Step) -> bool:
        module = call["of"].partition(":")[0]
        subclass = call["of"] == "builtins:type" and "then" in call
        return (subclass or self._importer.is_own(module)) and _is_small(call)


def _is_small(call: Step) -> bool:
    """And free of the paths of this run, which another would not find."""
    return len(text := json.dumps(call)) < _MAX_BYTES and "harness-" not in text


def reference_to(value: object) -> Callable[[], object]:
    """Weak where that can be. An `id` alone may pass to another object."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value

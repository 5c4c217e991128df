"""What a loaded project offers: its functions and classes, and their parameters."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ...observer.fingerprints import by_identity
from ...observer.importing import Importer
from ...observer.recording import definitions, is_public
from ...values.call import OPERATORS
from . import hints

EMPTY = ModuleType("")
_PROTOCOLS = "delitem iter next reversed len str bool int float format call neg invert abs"
_OPERATIONS = {method for method, _ in OPERATORS.values()}
_OPERATIONS |= {f"__{how}{name[2:]}" for name in _OPERATIONS for how in "ri"}
_OPERATIONS |= {f"__{name}__" for name in _PROTOCOLS.split()}
_COPYING = {"__reduce__", "__reduce_ex__", "__getstate__", "__getnewargs__", "__slots__"}
_COPYING |= {"__copy__", "__deepcopy__", "__setstate__", "__getattr__", "__new__"}


def own_modules(importer: Importer) -> dict[str, ModuleType]:
    """The public ones first, and among those the nearest to the top."""
    names = sorted(sys.modules, key=lambda name: (not is_public(name), name.count("."), name))
    return {name: sys.modules[name] for name in names if importer.is_own(name)}


def of_loaded(importer: Importer, detailed: set[str] | None) -> dict[str, Any]:
    """Every `module:name`. Those whose own name is in `detailed` come with their parameters."""
    modules, names = own_modules(importer), {}
    first: dict[int, str] = {}
    for name, value in definitions(importer, list(modules)):
        module, _, attribute = name.partition(":")
        is_class = issubclass(type(value), type)
        if not is_class and not (callable(value) and hasattr(type(value), "__get__")):
            names[name] = {"public": False, "same_as": first.setdefault(id(value), name)}
            continue
        own = getattr(value, "__name__", attribute)
        listed = attribute in getattr(modules[module], "__all__", ())
        at_home = value.__module__ == module or not is_public(value.__module__)
        entry: dict[str, Any] = {
            "public": is_public(name)
            and (listed or at_home or "__path__" in vars(modules[module])),
            "same_as": first.setdefault(id(value), name),
            "own_name": own,
            "error": is_class and issubclass(value, BaseException),
        }
        if detailed is None or own in detailed or attribute in detailed:
            entry["parameters"] = _parameters(value)
            entry["members"] = dict(_members(value)) if is_class else {}
            entry["implied"] = dict(_implied(value)) if is_class else {}
        names[name] = entry
    present = {name: sorted(map(str, vars(module))) for name, module in modules.items()}
    return {"names": names, "present": present}


@by_identity  # A hundred classes may inherit one method.
def _parameters(function: Any) -> list[dict[str, Any]] | None:
    try:
        inspect.signature(function)
    except (ValueError, TypeError):
        return None
    return hints.of_parameters(function, "")


def _members(kind: type) -> Iterator[tuple[str, dict[str, Any]]]:
    """The public methods, operators and attributes, inherited ones too."""
    homes = {name: base for base in kind.__mro__[-2::-1] for name in vars(base)}
    for name, base in sorted(homes.items()):
        if name[0] == "_" and name not in _OPERATIONS:
            continue
        raw, use, parameters = vars(base)[name], "read", None
        if issubclass(type(raw), (classmethod, staticmethod)):
            use, parameters = "class", _parameters(getattr(kind, name))
        elif callable(raw) and not issubclass(type(raw), type):
            use, parameters = "call", (every := _parameters(raw)) and every[1:]
        yield name, {"use": use, "parameters": parameters, "home": repr(base)}


def _implied(kind: type) -> Iterator[tuple[str, dict[str, Any]]]:
    """Hashing and copying, where a class has a say in them. They are no part of its interface."""
    own = {name for base in kind.__mro__[:-1] for name in vars(base)}
    if "__eq__" in own:
        yield "__hash__", {"use": "call", "parameters": _parameters(lambda other, /: None)}
    for name in ("__copy__", "__deepcopy__", "__reduce__") if own & _COPYING else ():
        yield name, {"use": "call", "parameters": []}

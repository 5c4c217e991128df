"""Loading a program's source as `import` would."""

import importlib
import linecache
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, module_from_spec
from types import ModuleType
from typing import Any


class MissingFunction(Exception):
    """The program loaded, but lacks the function that is to be judged."""


class _GivenSource(SourceFileLoader):
    """Uses the bytes that were hashed, not whatever is on disk by now."""

    source = b""

    def get_source(self, fullname: str) -> str:
        return decode_source(self.source)


def load(program: dict[str, Any]) -> ModuleType:
    name, path = program["module"], program["path"]
    source = program["source"].encode("latin-1")
    if program["root"]:
        sys.path.insert(0, program["root"])
    for shadowed in program["shadows"]:
        sys.modules.pop(shadowed, None)
    sys.argv = [path]
    loader = _GivenSource(name, path)
    loader.source = source
    spec = ModuleSpec(name, loader, origin=path)
    spec.has_location = True
    if os.path.basename(path) == "__init__.py":
        spec.submodule_search_locations = [os.path.dirname(path)]
    lines = source.decode(errors="replace").replace("\f", " ").splitlines(keepends=True)
    linecache.cache[path] = len(source), None, lines, path
    package, _, child = name.rpartition(".")
    if package:
        # The package's own __init__ may import the program, and must get this same source.
        sys.meta_path.insert(0, _Finder(spec))
    code = compile(source, path, "exec", dont_inherit=True)
    loader.get_code = lambda fullname: code  # type: ignore[method-assign]
    if package:
        return importlib.import_module(f"{package}.{child}")
    module = sys.modules[name] = module_from_spec(spec)
    exec(code, vars(module))
    return module


class _Finder:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return self._spec if name == self._spec.name else None


def find(module: ModuleType, name: str) -> Callable[..., Any]:
    """A function of the module. A dotted name reaches into a class or an object."""
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if callable(found):
        return found  # type: ignore[no-any-return]
    defined = [
        key
        for key, value in vars(module).items()
        if callable(value) and getattr(value, "__module__", None) == module.__name__
    ]
    hint = f"; it defines {', '.join(defined[:8])} (choose one with FILE:function)"
    raise MissingFunction(f"it has no function named {name}{hint if defined else ''}")

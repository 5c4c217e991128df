"""Makes a process import the project from the copy, with changed files and tests instrumented."""

from __future__ import annotations

import _imp
import ast
import hashlib
import marshal
import os
import sys
import warnings
from contextlib import suppress
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import MAGIC_NUMBER, spec_from_file_location
from traceback import walk_stack
from types import CodeType
from typing import Any

from .instrumenting import Lending, TestCode, add_probes, probe_functions
from .plan import BYTECODE, OUTCOMES, USE, Plan

_IMPORTLIB = vars(sys.modules["_frozen_importlib_external"])
_VERSION_FILE = '__version__ = version = "0.0.0"\n__version_tuple__ = version_tuple = (0, 0, 0)\n'


class Importer:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._inside = plan, os.path.join(plan.tree, "")
        self._home = os.path.join(os.path.dirname(plan.tree), "")
        self.test_files = set(plan.test_files)  # A test runner adds those that it collects.

    def name_of(self, path: object) -> str | None:
        """A file's name in the tree, if it lies there."""
        if isinstance(path, str) and (path := os.path.abspath(path)).startswith(self._inside):
            return path[len(self._inside) :].replace(os.sep, "/")
        return None

    def is_project(self, path: str) -> bool:
        """Whether a code object's file is the project's, and no test."""
        return path.startswith(self._inside) and self.name_of(path) not in self.test_files

    def is_own(self, module: str) -> bool:
        file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
        return isinstance(file, str) and file.startswith(self._inside)

    def install(self) -> None:
        paths = [*self._plan.roots, *map(self._moved, sys.path), *self._plan.fallbacks]
        sys.path[:] = dict.fromkeys(paths)
        sys.meta_path.insert(0, self)
        sys.dont_write_bytecode = False
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> Any:
            return self._instrumented(loader) or usual(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
        if os.stat in os.supports_dir_fd:
            _stat_unwatched(self._plan.unwatched)
        self._keep_missing_bytecode()

    def _kept(self, key: bytes) -> str:
        name = hashlib.sha1(MAGIC_NUMBER + key).hexdigest()
        return os.path.join(self._home, BYTECODE, name)

    def _keep_missing_bytecode(self) -> None:
        """An environment may have none, as uv leaves it, and a confined process cannot save any.

        pytest and every library would then be compiled at each start.
        """
        usual = _IMPORTLIB["cache_from_source"]
        opened, close = os.open, os.close  # Bound now, because a test may replace them.

        def cache_from_source(path: str, *more: Any, **named: Any) -> str:
            beside: str = usual(path, *more, **named)
            if _IMPORTLIB["_path_isfile"](beside) or beside.startswith(self._home):
                return beside
            with suppress(OSError):  # So that the account of what was read has it.
                close(opened(path, os.O_RDONLY))
            return self._kept(beside.encode(errors="replace"))

        _IMPORTLIB["cache_from_source"] = cache_from_source

    def _moved(self, path: str) -> str:
        """The copy of a path in the user's folder. An environment may lie there too, and stays."""
        origin = os.path.join(self._plan.origin, "")
        if not self._plan.origin or not os.path.join(path, "").startswith(origin):
            return path
        moved = os.path.normpath(self._inside + path[len(origin) :])
        installed = "site-packages" in path[len(origin) :] or not os.path.exists(moved)
        return path if installed else moved

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """An editable install may have a finder of its own, which points at the user's folder."""
        if path is not None:
            return self._version_file(name, path)
        for finder in sys.meta_path:
            if not isinstance(finder, Importer) and "editable" in repr(finder).lower():
                spec = finder.find_spec(name, path, target)
                if spec and spec.origin and (moved := self._moved(spec.origin)) != spec.origin:
                    return spec_from_file_location(name, moved)
        return None

    def _version_file(self, name: str, path: Any) -> None:
        """Stand in for one that the project needs and a build would make, unless it was removed."""
        last = name.rpartition(".")[2]
        if last.strip("_") == "version" and not PathFinder.find_spec(name, path):
            file = os.path.join(next(iter(path), ""), f"{last}.py")
            callers = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe()))
            is_wanted = any(caller.startswith(self._inside) for caller in callers)
            if is_wanted and self.name_of(file) not in (None, *self._plan.changed):
                with open(file, "w") as written:
                    written.write(_VERSION_FILE)
                PathFinder.invalidate_caches()

    def _instrumented(self, loader: SourceFileLoader) -> CodeType | None:
        plan, file = self._plan, self.name_of(loader.path)
        is_test = file in self.test_files and plan.detail != USE
        is_probed = file in (plan.entered if plan.detail == USE else plan.changed)
        if file is None or plan.detail == OUTCOMES or not (is_test or is_probed):
            return None
        source = plan.replaced[file].encode() if file in plan.replaced else None
        source = loader.get_data(loader.path) if source is None else source
        probes = [probe for probe in plan.probes if probe.startswith(f"{file}:")]
        way = Lending if plan.variants else TestCode
        manner = is_test and way.__name__, plan.lenient, plan.detail == USE, sys.flags.optimize
        how = repr((file, probes, manner))
        kept = self._kept(how.encode() + source)
        with suppress(OSError, EOFError, ValueError):
            code: CodeType = marshal.loads(loader.get_data(kept))
            vars(_imp)["_fix_co_filename"](code, loader.path)  # As `import` does, for a copy's.
            return code
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                tree = ast.parse(source, loader.path)
                if is_test:
                    tree = way(file, source, plan.lenient).visit(tree)
                if plan.detail == USE:
                    probe_functions(tree, file)
                elif is_probed:
                    add_probes(tree, file, set(probes))
                code = compile(tree, loader.path, "exec", dont_inherit=True)
            except (SyntaxError, RecursionError):  # It runs unobserved, and so checks nothing.
                return None
        loader.set_data(kept, marshal.dumps(code))
        return code


def _stat_unwatched(mark: int | None) -> None:
    """Most paths that a test run names are `import` looking around, and each would wait its turn.

    The account still has the folders that it lists and the files that it opens.
    """
    stat = os.stat  # Bound now, because a test may replace it.

    def look(path: Any) -> os.stat_result:
        return stat(path, dir_fd=mark if isinstance(path, str) and path[:1] == "/" else None)

    _IMPORTLIB["_path_stat"] = look

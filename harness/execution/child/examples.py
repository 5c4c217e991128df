"""Serves one version of a project for `compare`: it runs short programs, and says what they do."""

from __future__ import annotations

import ast
import doctest
import importlib
import io
import os
import random
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, ContextManager

from ...observer.expressions import MESSAGE
from ...observer.fingerprints import IT, MAX_PARTS
from ...observer.instrumenting import TestCode
from ...observer.observing import Observer, in_a_fork
from ...observer.plan import Plan
from ...observer.snapshots import MAX_ITEMS, RAISED, UNSEEN, Snapshot, read_all, shown
from ...observer.timers import WALL, after
from ...values.call import Step
from . import probing, survey
from .tracing import TooManySteps, Tracer

STEPS = 40_000  # Of changed files, for an input that the search has made.
_ITEMS, _PARTS = 100, 8000  # Read from an iterator, and of one value, for such an input.
_MAX_DOCSTRINGS = 60
_DOCTEST_SECONDS, _IMPORT_SECONDS, _APART_SECONDS = 1, 60, 10


class Examples:
    def __init__(
        self, plan: dict[str, Any], load: list[str], one_sided: list[str], settings: str | None
    ) -> None:
        self._observer = observer = Observer(Plan(**plan), apart=lambda work: work())
        self._tree = observer.plan.tree
        sys.argv = ["example.py"]
        for name in [name for name in sys.modules if name.partition(".")[0] in load]:
            del sys.modules[name]  # The project's module has the name of a standard one.
        if settings:  # As its tests were seen to do.
            os.environ["DJANGO_SETTINGS_MODULE"] = settings
            with suppress(Exception):
                importlib.import_module("django").setup()
        self._one_sided = one_sided
        self._failed = {name: self._import(name) for name in load if name not in one_sided}
        changed = [os.path.join(self._tree, file) for file in observer.plan.changed]
        self._tracer = Tracer(changed, STEPS, None)
        observer.share_hits()

    def handle(self, request: list[Any]) -> Any:
        method, arguments = request
        return getattr(self, method)(**arguments)

    def _import(self, name: str) -> str | None:
        """Why a module of this version cannot be had, if it cannot."""
        try:
            with _within(_IMPORT_SECONDS):
                file = getattr(importlib.import_module(name), "__file__", None)
        except BaseException as error:
            return self._observer.clean(f"{type(error).__name__}: {error}")
        return f"{file} was imported in its place" if file and self._tree not in file else None

    def survey(self, names: list[str] | None) -> dict[str, Any]:
        self._failed.update((name, self._import(name)) for name in self._one_sided)
        failed = {name: why for name, why in self._failed.items() if why}
        found = survey.of_loaded(self._observer.importer, None if names is None else set(names))
        return {"failed": failed, "imported": sorted(self._observer.outside), **found}

    def doctests(self, words: list[str]) -> list[Any]:
        """The calls of the README's examples, and of the docstrings that name the first words."""
        mentions = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b")
        readmes = filter(Path.is_file, sorted(Path(self._tree).glob("README*")))
        texts: list[tuple[str, Any]] = [(f.read_text("utf-8", "replace"), {}) for f in readmes]
        near = []
        for module in survey.own_modules(self._observer.importer).values():
            with suppress(Exception):  # Such as a docstring that is badly indented.
                found = (t.docstring for t in doctest.DocTestFinder().find(module) if t.examples)
                near += [(text, module) for text in found if text and mentions.search(text)]
        near.sort(key=lambda each: min(map(words.index, mentions.findall(each[0]))))
        texts += [(text, dict(vars(module))) for text, module in near[:_MAX_DOCSTRINGS]]
        calls: list[Step] = []
        for text, names in texts:
            with suppress(ValueError):
                for example in doctest.DocTestParser().get_examples(text):
                    with suppress(Exception, SystemExit), _within(_DOCTEST_SECONDS):
                        self._record(example.source, names)
                    calls += self._observer.calls.values()
        return calls

    def typed(self, source: str, module: str) -> list[Any]:
        """The calls of a user's own line. It sees the project's names, above all the module's."""
        modules = survey.own_modules(self._observer.importer)
        names = {k: v for m in reversed(modules.values()) for k, v in vars(m).items()}
        names = {**modules, **names, **vars(modules.get(module, survey.EMPTY))}
        try:
            self._record(source.strip(), {**names, **probing.supplied(ast.parse(source), names)})
        except Exception:
            if not self._observer.calls:
                raise
        return list(self._observer.calls.values())

    def _record(self, source: str, names: dict[str, Any]) -> None:
        self._observer.begin("", observed=False)
        function = ast.parse("try: pass\nfinally: pass")
        function.body[0].body = ast.parse(source).body  # type: ignore[attr-defined]
        tree = TestCode("", source.encode(), lenient=False).visit(function)
        exec(compile(tree, "<example>", "exec", dont_inherit=True), names)

    def observe(self, code: str, last: str, watched: list[str], brief: bool) -> dict[str, Any]:
        """`watched` are variables to look at afterwards. A `brief` run has a limit of steps."""
        observer, names = self._observer, {"__name__": "__main__"}
        observer.viewer.items = _ITEMS if brief else MAX_ITEMS
        observer.viewer.parts = _PARTS if brief else MAX_PARTS
        shared = observer.shared_state()
        saved = {key: (value, value.copy()) for key, value in shared.items() if _is_table(value)}
        seen: dict[str, Snapshot] = {}
        reading = [IT]

        def work() -> tuple[object, bool]:
            try:
                exec(code, names)
                return read_all(eval(last, names), reading, observer.viewer.items), False
            except (MemoryError, RecursionError):
                raise TooManySteps from None
            except (Exception, SystemExit) as error:
                return error, True

        observer.begin("")
        observer.remember_state()
        random.seed(0)  # So that two versions which draw alike do not differ.
        with _captured() as printed, suppress(TooManySteps):
            value, raised = self._tracer.run(work, stop=brief, lines=True)
            seen["result"] = observer.snapshot(value, raised=raised)
            for name in () if raised else watched:
                seen[f"variable {name}"] = observer.snapshot(names[name])
        effects = {**dict(observer.effects.gathered()), **printed}
        wrote = bool(observer.effects.written)
        observer.effects.restore_environment()
        observer.take_hits()
        probes = sorted(observer.probes)
        effects.update(observer.changed_state())
        observer.begin("", observed=False)
        for key, value in effects.items() if seen else ():
            seen[observer.clean(key)] = observer.snapshot(value)
        for table, content in saved.values():  # So that one input does not show in the next.
            table.clear()
            (table.extend if type(table) is list else table.update)(content)
        if wrote:
            _empty_working_folder()
        trace = self._tracer.report
        trace["pairs"] = self._tracer.texts_compared(code + last) or trace.get("pairs", [])
        return {"seen": seen, "reading": reading[0], "probes": probes, "trace": trace}

    def observe_apart(self, **asked: Any) -> Snapshot:
        """In a copy of this process, which no input has touched."""
        work: Any = partial(self.observe, **asked)
        return in_a_fork(work, _APART_SECONDS, True) if hasattr(os, "fork") else work()

    def plainly(self, code: str, seconds: int) -> Snapshot | None:
        """The `repr` of the last expression or its error, in a copy of this process."""

        def run() -> Snapshot:
            *statements, last = ast.parse(code).body
            # Pickles and type hints look a class's names up in its module.
            sys.modules["__main__"] = script = ModuleType("__main__")
            block, names = ast.Module(statements, []), vars(script)
            try:
                with _captured():
                    exec(compile(block, "<example>", "exec", dont_inherit=True), names)
                    expression = ast.Expression(last.value)  # type: ignore[attr-defined]
                    return clean(shown(eval(compile(expression, "<example>", "eval"), names)))
            except (Exception, SystemExit) as error:
                return {RAISED: type(error).__name__, MESSAGE: clean(str(error))}

        clean = self._observer.clean
        result = in_a_fork(run, seconds, True) if hasattr(os, "fork") else run()
        _empty_working_folder()
        return None if result == {UNSEEN: True} else result


def _is_table(value: object) -> bool:
    return type(value) is list or isinstance(value, (dict, set))


@contextmanager
def _captured() -> Iterator[dict[str, str]]:
    printed: dict[str, str] = {}
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), warnings.catch_warnings(record=True):
        warnings.simplefilter("always")
        yield printed
    texts = {"stdout": out.getvalue(), "stderr": err.getvalue()}
    printed.update({key: text for key, text in texts.items() if text})


def _within(seconds: int) -> ContextManager[None]:
    def give_up(*_: object) -> None:
        raise TimeoutError(f"it took more than {seconds} s")

    return after(seconds, WALL, give_up)


def _empty_working_folder(folder: str = os.getcwd()) -> None:
    os.chdir(folder)
    for entry in os.scandir(folder):
        with suppress(OSError):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)

"""The observer in a project's test run: a pytest plugin, and the same for unittest's results.

Each process appends lines of JSON to a file of its own, so a crash loses nothing that came before.
"""

from __future__ import annotations

import atexit
import copy
import gc
import json
import os
import random
import shutil
import sys
import time
from functools import lru_cache
from typing import Any, Callable, Iterable, Iterator

from .observing import Observer
from .plan import (
    DRAWS,
    EXPECTED_FAILURE,
    NEXT_PLAN,
    OUTCOMES,
    PLAN_VARIABLE,
    TEST_VARIABLE,
    Plan,
    Record,
)
from .variants import Variants

_MAX_CAUSE, _WHILE_IMPORTING = 2000, 500_001
_WORTH_WORKERS = 100  # Tests. Fewer are done before pytest-xdist has started its workers.
session: Session


def start() -> None:
    """Called as each interpreter of the run starts."""
    global session
    session = Session(Observer(_read_plan(os.environ[PLAN_VARIABLE])))
    if session.plan.unittest and not session.parent:
        watch_unittest()
        session.guard()


def _read_plan(path: str) -> Plan:
    with open(path, encoding="utf-8") as file:
        return Plan(**json.load(file))


class Session:
    def __init__(self, observer: Observer) -> None:
        self.observer, self.plan = observer, observer.plan
        self._only = None if self.plan.only is None else set(self.plan.only)
        self._skip, self._test = set(self.plan.skip), ""
        self._descriptor, self._file = -1, ("", 0)
        # A process that a test has started adds its hits to that test, and runs none of its own.
        self.parent = os.environ.get(TEST_VARIABLE)
        self.variants = Variants(observer)
        self._tampering: list[Callable[[], Iterable[str]]] = []
        atexit.register(self._report_process)
        self._thresholds = gc.get_threshold()
        if not self.parent:  # Until the first test. Imports make many objects and little garbage.
            gc.set_threshold(_WHILE_IMPORTING)

    def guard(self, *more: Callable[[], Iterable[str]]) -> None:
        """From now on, tell after each test what has been done to the runner."""
        if self.plan.guarded:
            from .tampering import Machinery

            self._tampering = [Machinery().replaced, *more]

    def write(self, **line: Any) -> None:
        """The file stays open, unless a test has closed it or forked."""
        path = os.path.join(self.plan.out, f"{os.getpid()}.jsonl")
        try:
            is_open = self._file == (path, os.fstat(self._descriptor).st_ino)
        except OSError:
            is_open = False
        if not is_open:
            self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            self._file = path, os.fstat(self._descriptor).st_ino
        os.write(self._descriptor, f"{_dumps(line)}\n".encode())

    def _report_process(self) -> None:
        observer = self.observer
        observer.share_hits()
        roots = [name for name in map(observer.importer.name_of, sys.path) if name]
        settings = os.environ.get("DJANGO_SETTINGS_MODULE")
        hits = sorted(observer.outside)
        self.write(process=self.parent or "", roots=roots, settings=settings, probes=hits)
        if not self.parent:  # All is reported, and collecting the project's objects takes long.
            gc.freeze()

    def plans(self) -> Iterator[Plan]:
        """A start may take longer than hundreds of variants, so a runner can stay for more."""
        plan, path = self.plan, self.plan.out + NEXT_PLAN
        yield plan
        while plan.stays:
            self.write(waiting=True)
            while not os.path.exists(path):
                _sleep(0.02)
            self.variants.take(plan := _read_plan(path))
            os.remove(path)
            yield plan

    def wants(self, test: str, file: str) -> bool:
        return test not in self._skip and (
            self._only is None or not self._only.isdisjoint((test, file))
        )

    def begin(self, test: str, *, draws: bool = False) -> None:
        if gc.get_threshold()[0] == _WHILE_IMPORTING:
            gc.set_threshold(*self._thresholds)
        self.write(started=(test := self.variants.current or test))
        self._test, self._started = test, _clock()
        self.outcome, self.cause = "passed", ""
        os.environ[TEST_VARIABLE] = test
        os.environ.pop("PYTEST_ADDOPTS", None)  # A test may run pytest itself.
        random.seed(test)  # So that two versions which draw alike do not differ.
        self.observer.begin(test, observed=not draws)
        self.observer.notes.update({DRAWS: True} if draws else {})

    def note(self, outcome: str, cause: object = "") -> None:
        if self.outcome != "failed":
            self.outcome, self.cause = outcome, self.observer.clean(str(cause))[:_MAX_CAUSE]

    def finish(self, file: str) -> None:
        observer = self.observer
        observer.end()
        observer.take_hits()
        for _, error in observer.failures:
            self.note("failed", f"{type(error).__name__}: {error}")
        record = Record(
            self.outcome,
            self.cause,
            file,
            _clock() - self._started,
            sorted(observer.probes | observer.outside),
            observer.events,
            observer.calls,
            [lines for lines, _ in observer.failures],
            observer.notes,
        )
        if altered := [name for look in self._tampering for name in look()]:
            self.write(altered=altered)
        self.write(test=self._test, record=record)
        os.environ.pop(TEST_VARIABLE, None)
        observer.begin("", observed=False)


# Bound now, because a test may replace them in their modules.
_dumps, _clock, _sleep = json.JSONEncoder().encode, time.perf_counter, time.sleep


def plugin(manager: Any) -> Any:
    import pytest
    from _pytest.reports import CollectReport  # It has a public name only from pytest 7 on.
    from _pytest.runner import runtestprotocol

    importer, ignored = session.observer.importer, set(session.plan.ignored)

    for finder in sys.meta_path:  # Rewriting the assertions of installed plugins takes seconds.
        getattr(finder, "_must_rewrite", set()).clear()
    ids: dict[Any, str] = {}
    name_of = lru_cache(None)(importer.name_of)

    def file_of(node: Any) -> str:
        return name_of(str(getattr(node, "path", None) or node.fspath)) or ""

    def own_plugins() -> Iterator[str]:
        for each in manager.get_plugins():
            module = each if isinstance(each, type(sys)) else sys.modules.get(type(each).__module__)
            file = name_of(getattr(module, "__file__", None))
            if file and file not in importer.test_files:
                yield f"the plugins, with {file}"

    def begin(item: Any) -> None:
        if core := sys.modules.get("hypothesis.core"):  # Its option would import it in every run.
            vars(core)["global_force_seed"] = 1
        # Hypothesis draws constants from the source, so the two versions get other inputs.
        draws = hasattr(getattr(item, "function", None), "hypothesis")
        session.begin(ids.get(item, item.nodeid), draws=draws)

    def run_programs(item: Any, following: Any) -> None:
        def run(before: Any) -> None:
            begin(item)
            item._report_sections.clear()
            runtestprotocol(item, log=False, nextitem=before)
            session.finish(file_of(item))

        for _ in session.variants.turns(ids[item]):
            run(item.parent)  # So that wider fixtures stay.
        run(following)  # With no program, to end what the next test does not share.

    class Repeating:
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtestloop(self) -> bool:
            for plan in session.plans():
                items = [item for item in ids if ids[item] in plan.variants]
                for item, following in zip(items, [*items[1:], None]):
                    item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            return True

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool:
            run_programs(item, nextitem or item.session)
            return True

    session.guard(own_plugins)
    if session.plan.variants:
        manager.register(Repeating())

    class Plugin:
        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
            _overrule(early_config.known_args_namespace)  # pytest-cov starts this early.
            yield

        @pytest.hookimpl(hookwrapper=True)
        def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
            only = session.plan.only
            if hasattr(config.option, "numprocesses") and only and len(only) < _WORTH_WORKERS:
                config.option.numprocesses = 0
            yield

        @pytest.hookimpl(tryfirst=True)
        def pytest_configure(self, config: Any) -> None:
            _overrule(config.option)

        def pytest_sessionfinish(self) -> None:
            gc.freeze()  # pytest is about to collect all garbage, several times over.

        @pytest.hookimpl(tryfirst=True)
        def pytest_make_collect_report(self, collector: Any) -> Any:
            if type(collector).__name__ == "Module":
                importer.test_files.add(file_of(collector))
            if isinstance(collector, pytest.File) and file_of(collector) in ignored:
                return CollectReport(collector.nodeid, "passed", None, [])
            return None

        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                cause = report.longreprtext.strip().rpartition("\n")[2].lstrip("E ")
                session.write(unloaded=report.nodeid, cause=session.observer.clean(cause))

        @pytest.hookimpl(hookwrapper=True)
        def pytest_collection_modifyitems(self, items: list[Any]) -> Iterator[None]:
            yield
            ids.update(zip(items, _steady_ids([item.nodeid for item in items])))
            session.write(collected={ids[item]: file_of(item) for item in items})
            items[:] = [item for item in items if session.wants(ids[item], file_of(item))]
            ranks = {file: rank for rank, file in enumerate(session.plan.nearest)}
            items.sort(key=lambda item: ranks.get(file_of(item), len(ranks)))

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
            if session.plan.variants:
                yield
                return
            begin(item)
            yield
            session.finish(file_of(item))

        @pytest.hookimpl(hookwrapper=True)
        def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
            observer, earlier = session.observer, set(session.observer.probes)
            yield
            if fixturedef.scope != "function":
                observer.take_hits()
                observer.outside |= observer.probes - earlier

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
            report = (yield).get_result()
            if report.skipped and hasattr(report, "wasxfail"):
                session.note(report.outcome, EXPECTED_FAILURE)
            elif report.failed or report.skipped:
                crash = getattr(report.longrepr, "reprcrash", None)
                session.note(report.outcome, crash.message if crash else report.longreprtext)
            folder = (getattr(item, "funcargs", None) or {}).get("tmp_path")
            if call.when == "teardown" and folder and session.plan.variants:
                shutil.rmtree(folder, ignore_errors=True)  # pytest lists them all to make the next.
            if call.when == "call" and session.plan.detail != OUTCOMES:
                files = folder.rglob("*") if folder else ()  # Whatever program wrote them.
                written = session.observer.effects.written
                written.update({str(file): written.get(str(file)) for file in sorted(files)})
                session.observer.end((report.capstdout, report.capstderr))

    return Plugin()


def _overrule(options: Any) -> None:
    """So that plugins keep one order of tests, and spend no time on measuring."""
    ours = {"randomly_seed": 1, "random_order_seed": "1", "no_cov": True, "no_summary": True}
    if session.plan.detail != OUTCOMES:  # A test may check the timings.
        ours.update(benchmark_disable=True, benchmark_enable=False)
    vars(options).update({name: ours[name] for name in ours if hasattr(options, name)})


def _steady_ids(ids: list[str]) -> list[str]:
    """A parameter's id may hold a time or a path. It then stands for one that is missing."""
    ids = [test.replace(session.plan.tree, "") for test in ids]
    present, known = set(ids), set(session.plan.known)
    missing: dict[str, list[str]] = {}
    for test in session.plan.known[::-1]:
        if test not in present:
            missing.setdefault(test.partition("[")[0], []).append(test)
    spare = ([] if test in known else missing.get(test.partition("[")[0]) for test in ids)
    return [earlier.pop() if earlier else test for test, earlier in zip(ids, spare)]


def watch_unittest() -> None:
    """Every runner's result passes these calls on to `TestResult`."""
    import unittest

    def file_of(test: Any) -> str:
        module = sys.modules.get(type(test).__module__)
        return session.observer.importer.name_of(getattr(module, "__file__", None)) or ""

    def before(owner: type, name: str, action: Any) -> None:
        usual = getattr(owner, name)

        def both(self: Any, test: Any, *more: Any) -> Any:
            return None if action(self, test, *more) is False else usual(self, test, *more)

        setattr(owner, name, both)

    def add(suite: Any, test: Any) -> bool:
        if not isinstance(test, unittest.TestCase) or running:
            return True
        if type(test).__name__ == "_FailedTest":
            cause = str(vars(test)["_exception"]).strip().rpartition("\n")[2]
            session.write(unloaded=test._testMethodName, cause=session.observer.clean(cause))
            return False
        if test.id() not in collected:
            collected.add(test.id())
            described = {test.id(): test.shortDescription()}
            session.write(collected={test.id(): file_of(test)}, described=described)
        if test.id() in session.plan.variants and type(test) not in repeating:
            repeating.add(type(test))
            repeat(type(test))
        return session.wants(test.id(), file_of(test))

    def repeat(kind: Any) -> None:
        def each_turn(test: Any, result: Any = None) -> None:
            turns = [None] if session.variants.current else session.variants.turns(test.id())
            for _ in turns:
                usual(copy.copy(test), result)

        usual, kind.__call__ = kind.__call__, each_turn

    def start(result: Any, test: Any) -> None:
        if not running and test.id() in collected:  # A test may run tests of its own.
            running.append((result, sys.stdout, sys.stderr))
            session.begin(test.id())
            sys.stdout, sys.stderr = _Tee(sys.stdout), _Tee(sys.stderr)

    def stop(result: Any, test: Any) -> None:
        if running and running[0][0] is result:
            printed: Any = tuple("".join(getattr(s, "parts", ())) for s in (sys.stdout, sys.stderr))
            _, sys.stdout, sys.stderr = running.pop()
            session.observer.end(printed)
            session.finish(file_of(test))

    def noting(outcome: str, why: str = "") -> Any:
        def note(result: Any, test: Any, *details: Any) -> None:
            cause: Any = why or details[-1]
            if cause is not None and running and running[0][0] is result:  # A subtest may pass.
                is_error = isinstance(cause, tuple)
                session.note(outcome, f"{cause[0].__name__}: {cause[1]}" if is_error else cause)
            elif outcome == "skipped" and not running:  # From 3.12.1, it was never started.
                session.write(test=test.id(), record=Record(outcome, str(cause)))

        return note

    collected: set[str] = set()
    repeating: set[type] = set()
    running: list[Any] = []
    before(unittest.BaseTestSuite, "addTest", add)
    before(unittest.TestResult, "startTest", start)
    before(unittest.TestResult, "stopTest", stop)
    for name in ("addError", "addFailure", "addSubTest"):
        before(unittest.TestResult, name, noting("failed"))
    before(unittest.TestResult, "addUnexpectedSuccess", noting("failed", "an unexpected success"))
    before(unittest.TestResult, "addSkip", noting("skipped"))
    before(unittest.TestResult, "addExpectedFailure", noting("skipped", EXPECTED_FAILURE))


class _Tee:
    def __init__(self, stream: Any) -> None:
        self._stream, self.parts = stream, []  # type: Any, list[str]

    def write(self, text: str) -> Any:
        self.parts.append(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

"""One run of a project's tests in a workspace, under the project's own runner."""

import json
import math
import os
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from harness.execution.account import Account
from harness.execution.command import await_guards
from harness.execution.process import Process
from harness.execution.watch import Stopped, Watch, describe_exit
from harness.jobs.compare.testing import Testing
from harness.jobs.compare.workspaces import Workspace
from harness.loading.locations import PACKAGE_PARENT
from harness.observer.plan import NEXT_PLAN, OUTCOMES, PLAN_VARIABLE, Event, Plan, Record

PASSED, FAILED, SKIPPED, GONE, NOT_RUN = "passed", "failed", "skipped", "gone", "not run"
OUT_OF_TIME = "the time of --budget ran out before all tests had run"
MAX_CRASHES = 20
_TICK = 0.1  # Seconds between two looks at what a runner has reported.
_NO_TESTS = 5  # pytest's exit status.
_START = f"""import os, sys
if {PLAN_VARIABLE!r} in os.environ:
    sys.modules["_sandbox"] = package = type(sys)("_sandbox")
    package.__path__ = [{str(PACKAGE_PARENT / "harness")!a}]
    from _sandbox.observer import runners
    runners.start()
"""
_PLUGIN = """from _sandbox.observer import runners
def pytest_addoption(pluginmanager):
    pluginmanager.register(runners.plugin(pluginmanager))
"""


@dataclass
class SuiteRun:
    lines: list[Any] = field(default_factory=list)  # As the observer wrote them.
    records: dict[str, Record] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # Of every test that was collected.
    unloaded: dict[str, str] = field(default_factory=dict)  # Files, each with the cause.
    running: set[str] = field(default_factory=set)
    elsewhere: dict[str, set[str]] = field(default_factory=dict)  # Other processes' hits, by test.
    roots: set[str] = field(default_factory=set)
    settings: str | None = None  # Django's.
    described: dict[str, str] = field(default_factory=dict)  # unittest shows these for the ids.
    altered: set[str] = field(default_factory=set)  # What was done to the runner.
    seconds: float = 0.0
    is_waiting: bool = False  # The runner is done with its plan, and can take another.
    problem: str = ""  # Why the runner did not finish.

    def take(self, line: Any) -> None:
        self.lines.append(line)
        self.files |= line.get("collected", {})
        self.is_waiting |= "waiting" in line
        self.described |= line.get("described", {})
        self.altered.update(map(str, line.get("altered", ())))
        if "started" in line:
            self.running.add(line["started"])
        elif "record" in line:
            record = Record(*line["record"])
            events = {key: Event(*event) for key, event in record.events.items()}
            self.records[line["test"]] = record._replace(events=events)
            self.running.discard(line["test"])
        elif "unloaded" in line:
            self.unloaded[line["unloaded"]] = line["cause"]
        elif "process" in line:
            self.elsewhere.setdefault(line["process"], set()).update(line["probes"])
            self.roots.update(line["roots"])
            self.settings = self.settings or line["settings"]

    def record(self, test: str) -> Record:
        """Also of a test that has left none, which then names no file."""
        if test in self.records:
            return self.records[test]
        for name, cause in self.unloaded.items():
            if name in (".", "") or test.startswith((f"{name}::", f"{name}.", f"{name}/")):
                return Record(FAILED, f"{name} does not load: {cause}")
        if self.problem == OUT_OF_TIME or (test in self.files and not self.problem):
            return Record(NOT_RUN)
        return Record(FAILED, self.problem) if self.problem else Record(GONE)

    def having(self, outcome: str) -> set[str]:
        return {test for test, record in self.records.items() if record.outcome == outcome}


def run_suite(
    testing: Testing,
    workspace: Workspace,
    stage: str,
    *,
    hash_seed: int = 0,
    share: float = 0.5,
    waiting: "dict[Workspace, Launch] | None" = None,
    **planned: Any,
) -> SuiteRun:
    """`planned` are fields of `Plan`. It may take a `share` of the time that is left.

    With `waiting`, a runner that is there is used again, and one that can wait is left there.
    """
    known = testing.test_ids[workspace.tests]
    planned = {"known": list(known), "only": testing.only, "stays": waiting is not None} | planned
    planned["ignored"] = sorted({*planned.get("ignored", ()), *testing.ignored})
    run, plan, started = SuiteRun(), workspace.plan._replace(**planned), time.monotonic()
    if plan.only is not None and not plan.only:
        return run
    deadline = started + share * testing.time_left()
    patience = testing.options.time_limit or testing.patience
    for _ in range(MAX_CRASHES):
        launch = (waiting or {}).pop(workspace, None) or Launch(testing, workspace, hash_seed)
        rest = plan._replace(skip=[*plan.skip, *run.records])
        with workspace.kept_as_it_is():
            run.problem = launch.follow(rest, run, stage, deadline, patience)
        if waiting is not None and launch.is_waiting:
            waiting[workspace] = launch
        if run.problem == OUT_OF_TIME:
            testing.gaps.append(OUT_OF_TIME)
        if run.problem == OUT_OF_TIME or not run.running:
            break
        for test in sorted(run.running):  # It took the runner with it. The others go on.
            run.take({"test": test, "record": Record(FAILED, run.problem, run.files.get(test, ""))})
    run.seconds = time.monotonic() - started
    return run


def run_cached(testing: Testing, workspace: Workspace, stage: str, **how: Any) -> SuiteRun:
    """The base is the same from one edit to the next, while nothing that it read has changed."""
    plan, cache, run = workspace.plan, workspace.cache, SuiteRun()
    probed = plan.probes, plan.shared, plan.always, plan.entered, plan.guarded
    roots = [os.path.relpath(root, workspace.tree) for root in plan.roots]
    scope = testing.test_command, testing.test_paths, testing.only, sorted(testing.ignored)
    asked = workspace.code.left_out, str(testing.budget), roots, testing.is_bare, how
    key = cache.key_of(workspace.code.files, probed, scope, asked)
    if stored := cache.get(key, Account()):
        lines, run.problem, run.seconds = stored
        for line in lines:
            run.take(line)
        testing.gaps += [run.problem] if run.problem else []
        return run
    run, account = run_suite(testing, workspace, stage, **how), Account()
    account.add(workspace.environment_used())
    if run.problem in ("", OUT_OF_TIME) and not testing.build:
        cache.put(key, [run.lines, run.problem, run.seconds], account)
    return run


def files_without(tests: Collection[str], run: SuiteRun) -> list[str]:
    """The test files that hold none of these tests."""
    return sorted(set(run.files.values()) - {run.files.get(test) for test in tests})


class Launch:
    """One start of the runner. With `Plan.stays`, it may follow one plan after another."""

    def __init__(self, testing: Testing, workspace: Workspace, hash_seed: int) -> None:
        self._testing, self._workspace, self._hash_seed = testing, workspace, hash_seed
        self._folder = Path(mkdtemp(dir=workspace.home))
        self._offsets: dict[Path, int] = {}
        self._process: Process | None = None
        self.is_waiting = False

    def _start(self, plan: Plan) -> Process | None:
        """None if the tree has none of the tests."""
        folder, workspace = self._folder, self._workspace
        if any("::" in path for path in self._testing.test_paths):
            plan = plan._replace(ignored=())  # pytest would miss the test that is named.
        if not (command := self._testing.command(workspace.tree, plan.ignored)):
            return None
        plan = plan._replace(out=str(folder), fallbacks=[*plan.fallbacks, *workspace.lend_pytest()])
        (modules := folder / "modules").mkdir()  # No temporary file may lie on `sys.path`.
        (modules / "sitecustomize.py").write_text(_START)
        (modules / "_harness_plugin.py").write_text(_PLUGIN)
        (folder / "plan.json").write_text(json.dumps(plan._asdict()))
        (folder / "tmp").mkdir()
        options = "-p _harness_plugin --maxfail=0 --continue-on-collection-errors --tb=line"
        if plan.detail != OUTCOMES:  # pytest's rewriting would take the observer's place.
            options += " --assert=plain --capture=fd"
        variables = {
            PLAN_VARIABLE: str(folder / "plan.json"),
            "PYTHONPATH": os.pathsep.join([str(modules), *workspace.sandbox.paths]),
            "PYTHONHASHSEED": str(self._hash_seed),
            "PYTEST_ADDOPTS": options,
            "TMPDIR": str(folder / "tmp"),
            "DJANGO_TEST_PROCESSES": "1",  # Its workers would report each test twice.
        }
        return workspace.start(command, variables)

    def _hand_over(self, plan: Plan) -> None:
        """The project's code can write in its home. Renaming follows no link that it left there."""
        draft = Path(f"{self._workspace.home}{NEXT_PLAN}")
        draft.write_text(json.dumps(plan._asdict()))
        with suppress(OSError):  # The runner then gives no answer.
            draft.replace(f"{self._folder}{NEXT_PLAN}")

    def follow(
        self, plan: Plan, run: SuiteRun, stage: str, deadline: float, patience: float
    ) -> str:
        """What it reports goes into `run`. Says why the runner did not finish, if it did not."""
        workspace, was_waiting, self.is_waiting = self._workspace, self.is_waiting, False
        self._testing.progress(stage, len(run.records), None)
        if was_waiting:
            self._hand_over(plan)
        else:
            self._process = self._start(plan)
        if not (process := self._process):
            return ""
        watch, printed, silent, problem = Watch(process, workspace.limits.memory_mib), b"", 0.0, ""
        try:
            if not was_waiting:
                await_guards(watch)
            while not problem:
                watch.begin(math.inf, _TICK)
                try:
                    while chunk := watch.chunk():
                        printed = (printed + chunk)[-2000:]
                    break
                except Stopped as stop:
                    problem = "" if stop.verdict == "timeout" else stop.cause
                silent = 0 if self._read(run) else silent + watch.wall
                if plan.stays and run.is_waiting and not problem:
                    self.is_waiting = True
                    return ""
                total = len(run.files if plan.only is None else plan.only)
                self._testing.progress(stage, len(run.records), max(total, len(run.records)))
                if silent > patience:
                    problem = f"it gave no answer in {patience:,.0f} s"
                elif time.monotonic() > deadline:
                    problem = OUT_OF_TIME
        finally:
            if not self.is_waiting:
                status = process.end(patiently=not problem)
                workspace.subject.account.add(process.used())
        self._read(run)
        finished = (run.files or run.unloaded or status == _NO_TESTS) and not run.running
        if problem or finished:
            return problem
        said = (bytes(process.output) or printed).decode(errors="replace").strip().split("\n")
        errors = [line.lstrip("E ") for line in said if "error" in line.lower()] or said
        last = errors[-1].replace(f"{workspace.tree}{os.sep}", "")
        return describe_exit(status) + ("" if run.running else f": {last}")

    def dismiss(self) -> None:
        """One that is waiting ends its fixtures, and exits."""
        with self._workspace.kept_as_it_is():
            self.follow(Plan(), SuiteRun(), "", math.inf, self._testing.patience)

    def _read(self, run: SuiteRun) -> bool:
        before = len(run.lines)
        for path in sorted(self._folder.glob("*.jsonl")):
            with (
                suppress(OSError),
                path.open("rb") if path.is_file() else open(os.devnull, "rb") as file,
            ):
                file.seek(self._offsets.get(path, 0))
                while (line := file.readline()).endswith(b"\n"):
                    self._offsets[path] = file.tell()
                    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                        run.take(json.loads(line))
        return len(run.lines) > before

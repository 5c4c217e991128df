"""Starting a project's test runner with the observer in it, and following it."""

import json
import math
import os
import time
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from harness.execution.command import await_guards
from harness.execution.process import Process
from harness.execution.watch import Stopped, Watch, describe_exit
from harness.jobs.compare.suite_runs import OUT_OF_TIME, SuiteRun
from harness.jobs.compare.testing import Testing
from harness.jobs.compare.workspaces import Workspace
from harness.loading.locations import PACKAGE_PARENT
from harness.observer.plan import NEXT_PLAN, OUTCOMES, PLAN_VARIABLE, Plan

# Seconds between two looks at what a runner has reported. One that stays has many short rounds.
_TICK, _STAYING_TICK = 0.1, 0.03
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


class Launch:
    """One start of the runner. With `Plan.stays`, it may follow one plan after another."""

    def __init__(self, testing: Testing, workspace: Workspace, hash_seed: int) -> None:
        self._testing, self._workspace, self._hash_seed = testing, workspace, hash_seed
        self._folder = Path(mkdtemp(dir=workspace.home))
        self._offsets: dict[Path, int] = {}
        self._process: Process | None = None
        self.is_waiting = False  # It is done with its plan, and can take another.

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
                watch.begin(math.inf, _STAYING_TICK if plan.stays else _TICK)
                try:
                    while chunk := watch.chunk():
                        printed = (printed + chunk)[-2000:]
                    break
                except Stopped as stop:
                    problem = "" if stop.verdict == "timeout" else stop.cause
                silent = 0 if (lines := self._read(run)) else silent + watch.wall
                if plan.stays and {"waiting": True} in lines and not problem:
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

    def _read(self, run: SuiteRun) -> list[Any]:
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
        return run.lines[before:]

"""The tests in a task's scope as they run on the base, and which of them a patch can affect."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from harness.jobs.compare.suite_runs import OUT_OF_TIME, PASSED, SuiteRun
from harness.jobs.compare.suites import run_cached
from harness.jobs.compare.testing import MODULES, Testing
from harness.jobs.compare.versions import Version
from harness.jobs.compare.workspaces import Workspace
from harness.observer.plan import SUBPROCESS, USE, abridged
from harness.repos.edits import ChangedCode
from harness.repos.statements import FUNCTIONS, OLD

_WHOLLY_PROBED = 400  # Modules. In a larger project, only the patched ones tell who uses them.
_FIRST_FILES = 8  # Each later start of the runner takes twice as many.


@dataclass
class Part:
    """Tests that one command runs, and what they did on the base."""

    paths: Sequence[str]
    base: SuiteRun
    others: Collection[str] = ()  # Files that the command would collect, and that were not run.

    def narrowed(self, testing: Testing, tests: Collection[str]) -> Testing:
        """For running these of its tests, or of its files."""
        wanted = {self.base.files.get(test, test) for test in tests}
        ignored = {*self.base.files.values(), *self.others} - wanted
        return replace(testing, test_paths=self.paths, only=sorted(tests), ignored=ignored)

    def users(self, code: ChangedCode, probed: Collection[str]) -> set[str]:
        """The passing tests that entered a changed function, or all where that does not tell."""
        passing = self.base.having(PASSED)
        if code.bears_on_all or code.data:
            return passing
        files = {s.file for s in code.statements if s.side == OLD}
        heads = [
            statement
            for sides in code.parsed.values()
            for statement in sides[OLD]
            if isinstance(statement.node, FUNCTIONS) and statement.probe in code.stands_for[OLD]
        ]
        if not files.union(head.file for head in heads) <= set(probed):
            return passing
        marks = {SUBPROCESS, *(abridged(head.probe) for head in heads)}
        return {
            test
            for test in passing
            if not marks.isdisjoint(self.base.records[test].probes)
            or not marks.isdisjoint(self.base.elsewhere.get(test, ()))
        }


def files_to_probe(base: Version, patched: Collection[str]) -> list[str]:
    modules = [n for n in sorted(base.files) if n.endswith(".py") and n not in base.test_files]
    return modules if len(modules) <= _WHOLLY_PROBED else [n for n in modules if n in patched]


def nearest_others(
    testing: Testing, workspace: Workspace, files: Sequence[str], seconds: float
) -> Part:
    """So many of these files, in their order, as run in that time."""
    every = {name for name in workspace.tests.test_files if not name.endswith("__init__.py")}
    files = [name for name in files if name in every]
    by_name = MODULES in testing.test_command
    if by_name:  # Such a runner takes whatever it is given for a test module.
        files = [name for name in files if name.rpartition("/")[2].startswith("test")]
    part, done, size = Part(files if by_name else (), SuiteRun(), every), 0, _FIRST_FILES
    while (some := files[done : done + size]) and part.base.problem != OUT_OF_TIME:
        left = seconds - part.base.seconds
        timed = replace(part.narrowed(testing, some), gaps=[], budget=seconds)
        timed.started = time.monotonic() - (seconds - left if math.isfinite(seconds) else 0)
        run = run_cached(timed, workspace, "testing the base", nearest=some, share=1, detail=USE)
        for line in run.lines:
            part.base.take(line)
        part.base.seconds += run.seconds
        part.base.problem = OUT_OF_TIME if run.problem == OUT_OF_TIME else ""
        done, size = done + size, size * 2
    return part

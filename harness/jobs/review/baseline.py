"""A task made ready: its tests have run on the base and the reference, and have shown it sound."""

import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.execution.account import Account
from harness.execution.parallel import Once, Progress
from harness.jobs.compare import versions
from harness.jobs.compare.comparison import changed_code
from harness.jobs.compare.outcomes import nearest_tests
from harness.jobs.compare.reruns import AGAIN
from harness.jobs.compare.suite_runs import FAILED, OUT_OF_TIME, PASSED, SKIPPED, SuiteRun
from harness.jobs.compare.suites import run_cached, run_suite
from harness.jobs.compare.testing import MODULES, Testing
from harness.jobs.compare.versions import Version
from harness.jobs.compare.workspaces import Workspace
from harness.jobs.review import scope
from harness.jobs.review.labels import Labels
from harness.jobs.review.patched import Trees
from harness.jobs.review.scope import Part
from harness.observer.plan import OUTCOMES, SUBPROCESS, USE, Plan
from harness.presenting.evidence import listed
from harness.repos import trees
from harness.values.canonical import digest
from harness.values.errors import InputError
from harness.values.options import Options
from harness.values.reviews import Task

ROW_BUDGET = 400  # Seconds. A row's project may have a suite of hours.
# A larger suite would not end within that. Varying the nearest tests then finds more in less time.
_MANY_FILES, _SAMPLE_SECONDS = 200, 45
_BASE_SHARE = 0.5  # Of the budget. A patch may have to run all the same tests, and then examples.


class Baseline:
    """Raises `InputError` where the task or its environment is at fault."""

    def __init__(
        self,
        task: Task,
        diffs: Sequence[str],
        options: Options,
        progress: Progress,
        stack: ExitStack,
    ) -> None:
        self.task, self.is_row = task, task.keeps is not None
        self.options = options = replace(options, python=task.python)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="harness-review-"))).resolve()
        progress(f"copying {task.name}", 0, None)
        self.trees = Trees(task, options, scratch)
        self.base, self.reference = self.trees.base, self.trees.reference
        self.testing = Testing(
            options=options,
            scratch=scratch,
            stack=stack,
            progress=progress,
            build=task.build,
            budget=task.budget or (ROW_BUDGET if self.is_row and not options.quick else math.inf),
            test_command=task.test_command,
        )
        self.notes, self._lock = self.testing.notes, threading.Lock()
        named = {name for name in self.base.files for diff in diffs if name in diff}
        self.runs_all = self.is_row and options.quick  # As SWE-bench does.
        self.probed = [] if self.runs_all else scope.files_to_probe(self.base, named)
        self.workspace = self.copy(self.testing, self.base, entered=self.probed)
        self._of_reference = Once(lambda: self.copy(self.testing, self.reference or self.base))
        self.own = self._own_part()
        self.parts = [self.own]
        self.mended = self._run_reference()
        self.fixes = list(task.fixes) or self._turned()
        self.labels = Labels([self.own.base, self.mended], of_row=self.is_row)
        self._require_sound()
        self.keeps = self._keeps()
        if self.is_row and not options.quick:
            self._add_others()
        seconds = [r.seconds for p in self.parts for r in p.base.records.values()]
        self.testing.learn_patience(seconds + [r.seconds for r in self.mended.records.values()])
        self.altered = self.mended.altered.union(*(part.base.altered for part in self.parts))
        passing = [sorted(part.base.having(PASSED)) for part in self.parts]
        self.digest = digest([asdict(task), self.base.files, self.fixes, self.keeps, passing])
        self.compiled = Once(self._keep_bytecode)
        self.notes += self.workspace.sandbox.describe()[2]

    def copy(self, testing: Testing, version: Version, **planned: Any) -> Workspace:
        plan = Plan(roots=self.base.roots, detail=OUTCOMES, guarded=True)
        return testing.copy(version, self.base, plan._replace(**planned))

    @contextmanager
    def for_one_patch(self) -> Iterator[Testing]:
        """With the whole budget, and a folder that goes when it is done."""
        self.compiled()
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(dir=self.testing.scratch)))
            fresh: dict[str, Any] = {"notes": [], "gaps": [], "used": Account()}
            yield replace(
                self.testing, scratch=scratch, stack=stack, started=time.monotonic(), **fresh
            )

    def on_base(self, testing: Testing, **how: Any) -> SuiteRun:
        with self._lock:
            return run_cached(testing, self.workspace, AGAIN, **how)

    def on_reference(self, testing: Testing, **how: Any) -> SuiteRun:
        with self._lock:
            return run_cached(testing, self._of_reference(), "testing the reference", **how)

    def _own_part(self) -> Part:
        task, base, testing = self.task, self.base, self.testing
        paths = versions.within_project(task.tests, base, base)
        if self.is_row or MODULES in task.test_command:
            paths = [*paths, *self._test_modules()]
        elif paths:
            paths += {fix.partition("::")[0] for fix in task.fixes} & base.files.keys()
        # pytest runs a test twice if it is given both its file and its folder.
        paths = sorted(
            {p for p in paths if not any(p.startswith(f"{o.rstrip('/')}/") for o in paths)}
        )
        how: dict[str, Any] = {} if self.runs_all else {"detail": USE}
        if not self.is_row and math.isfinite(testing.budget):
            files = [fix.partition("::")[0] for fix in task.fixes] + self.trees.test_patch_files
            how |= {"nearest": [*files, *self._nearest(files)], "share": _BASE_SHARE}
        run = run_cached(
            replace(testing, test_paths=paths), self.workspace, "testing the base", **how
        )
        testing.test_ids[base] |= run.files
        part = Part(paths, run)
        if how and (failed := run.having(FAILED)):  # The probes must fail no test.
            again = self.on_base(part.narrowed(testing, failed), detail=OUTCOMES)
            run.records |= {
                test: again.records[test]._replace(probes=[SUBPROCESS])  # So it always runs.
                for test in again.having(PASSED)
            }
        return part

    def _test_modules(self) -> list[str]:
        """Those that the row's lists name, or else those of the test patch."""
        labels = [*self.task.fixes, *(self.task.keeps or ())]
        named = {label.partition("::")[0] for label in labels if "::" in label}
        edited = (name for name in self.trees.test_patch_files if name.endswith(".py"))
        modules = (name for name in edited if trees.defines_tests(self.base.source(name)))
        if files := sorted(named & self.base.files.keys()) or list(modules):
            return files
        folders = {os.path.dirname(name) for name in self.trees.test_patch_files}
        near = (name for name in self.base.test_files if os.path.dirname(name) in folders)
        return sorted(name for name in near if trees.defines_tests(self.base.source(name)))

    def _nearest(self, beside: Collection[str]) -> list[str]:
        return nearest_tests(
            changed_code(self.base, self.reference or self.base), self.base, beside
        )

    def _run_reference(self) -> SuiteRun:
        """All of a row's own tests, and otherwise those that fail on the base."""
        if not self.reference:
            return SuiteRun()
        base = self.own.base
        testing = replace(self.testing, test_paths=self.own.paths)
        if not (self.is_row or base.problem or base.unloaded):
            testing = self.own.narrowed(testing, base.having(FAILED))
        return self.on_reference(testing)

    def _turned(self) -> list[str]:
        """The tests that the reference mends, or else those that the test patch makes fail."""
        base = self.own.base
        if self.reference:
            found = [t for t in self.mended.having(PASSED) if base.record(t).outcome == FAILED]
        elif self.task.test_patch:
            testing = self.own.narrowed(self.testing, base.having(FAILED))
            original = self.trees.original
            workspace = testing.copy(
                original, original, Plan(roots=original.roots, detail=OUTCOMES)
            )
            before = run_cached(testing, workspace, "testing the base").having(FAILED)
            found = [
                *base.having(FAILED) - before,
                *base.unloaded.keys() & self.trees.test_patch_files,
            ]
        else:
            self.notes.append(
                "no test must be fixed; --fixes, --test-patch or --reference names one"
            )
            return []
        if not found:
            self._require_running()
            cause = "the reference mends no test" if self.reference else "no test of it fails"
            raise InputError(f"{cause} on the base, so nothing shows that a patch is a fix")
        return sorted(found)

    def _require_running(self) -> None:
        """An error on import may be the fault that is to be fixed, if the reference mends it."""
        run = self.mended if self.mended.records else self.own.base
        if run.problem not in ("", OUT_OF_TIME):
            raise InputError(f"the tests do not run: {run.problem}")
        if not run.records and (self.reference or not run.unloaded):
            causes = (f"{name} does not load: {why}" for name, why in run.unloaded.items())
            raise InputError(next(causes, "there is no test to run"))

    def _require_sound(self) -> None:
        self._require_running()
        base = self.own.base
        for label in self.fixes:
            tests = self.labels.tests(label)
            if not tests and (self.reference or base.record(f"{label}::").outcome != FAILED):
                raise InputError(f"{label} must be fixed, but there is no such test")
            outcomes = {base.record(test).outcome for test in tests}
            if tests and FAILED not in outcomes and not (self.reference and SKIPPED in outcomes):
                state = "passes" if PASSED in outcomes else f"is {min(outcomes)}"
                raise InputError(f"{label} must be fixed, but it {state} on the base")
            for test in tests if self.reference else ():
                record = self.mended.record(test)
                if base.record(test).outcome == FAILED == record.outcome:
                    raise InputError(f"{test} fails with the reference too: {record.cause}")

    def _keeps(self) -> list[str]:
        """Of a row's PASS_TO_PASS, those that this environment can pass."""
        run, every = self.mended if self.reference else self.own.base, self.task.keeps or ()
        excused = [label for label in every if not self.labels.holds(label, run, may_skip=True)]
        if excused and len(excused) > len(every) / 2:
            cause = run.record([*self.labels.tests(excused[0]), excused[0]][0]).cause
            raise InputError(
                f"most of PASS_TO_PASS cannot pass here: {excused[0]}: {cause or 'gone'}"
            )
        if excused:
            whose = "with the reference" if self.reference else "on the base"
            self.notes.append(
                f"left out of PASS_TO_PASS, as they fail here {whose}: {listed(excused)}"
            )
        return sorted(set(every) - set(excused))

    def _add_others(self) -> None:
        testing = self.testing
        if self.task.tests or (testing.test_command and MODULES not in testing.test_command):
            return
        own = set(self.own.base.files.values()) | set(self.own.paths)
        others = (name for name in self._nearest(own) if name not in own)
        files = [name for name in others if trees.defines_tests(self.base.source(name))]
        is_sample = not self.task.budget and len(files) > _MANY_FILES
        seconds = _SAMPLE_SECONDS if is_sample else testing.budget * _BASE_SHARE
        lanes = 2 if self.options.lanes > 1 and files[1:] else 1
        copies = (self.copy(testing, self.base, entered=self.probed) for _ in range(lanes - 1))
        workspaces = [self.workspace, *copies]

        def run(lane: int) -> Part:
            own = replace(testing, test_ids=defaultdict(dict))
            return scope.nearest_others(own, workspaces[lane], files[lane::lanes], seconds / lanes)

        self.parts += (parts := testing.at_once(run, range(lanes)))
        for part in parts:
            testing.test_ids[self.base] |= part.base.files
        if any(part.base.problem for part in parts):
            count = sum(len(part.base.records) for part in parts)
            self.notes.append(
                f"beside its own, the nearest {count:,} tests ran; --budget allows more"
            )

    def _keep_bytecode(self) -> None:
        """Every patch starts from what the base has compiled, and never from another patch's."""
        named = [test for label in self.fixes for test in self.labels.tests(label)]
        if not (self.workspace.has_run and self.runs_all):  # Probed files have no plain bytecode.
            testing = self.own.narrowed(
                self.testing, named[:1] or sorted(self.own.base.records)[:1]
            )
            with self._lock:
                run_suite(replace(testing, budget=math.inf), self.workspace, "compiling the base")
        for version in filter(None, (self.trees.original, self.base, self.reference)):
            trees.borrow_bytecode(self.workspace.tree, version.tree, version.files)

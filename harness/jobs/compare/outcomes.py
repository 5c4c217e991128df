"""Tests first: which passed, and now fail or are gone. Then what the others received."""

import ast
import copy
import glob
import math
import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import Any

from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import RESULT, Difference, gist_of
from harness.jobs.compare.findings import Finding, narrow_causes, plainness
from harness.jobs.compare.inputs import as_input
from harness.jobs.compare.observations import Observations
from harness.jobs.compare.reruns import AGAIN, alone, failing, still_broken
from harness.jobs.compare.suite_runs import (
    FAILED,
    GONE,
    OUT_OF_TIME,
    PASSED,
    SKIPPED,
    SuiteRun,
    files_without,
)
from harness.jobs.compare.suites import run_cached, run_suite
from harness.jobs.compare.testing import BARE
from harness.jobs.compare.versions import Version
from harness.loading.statements import IMPORTS, UNPARSABLE, parse_module
from harness.observer.plan import Record
from harness.repos import trees
from harness.repos.edits import ChangedCode
from harness.repos.statements import FUNCTIONS, NEW, OLD
from harness.values.canonical import compact
from harness.values.changes import TestCounts

_BASE_SHARE = 0.35  # Of --budget. The same tests must then run on the new version.
_TRACED_ALIKE = 10  # Of findings that ran the same edits. The others get the causes of these.
_MAX_EDITS_UNDONE = 8  # Each costs a run of those tests.
# In a test's error, a path of its own copy or home is relative.
_REFUSED = re.compile(r"Permission denied: '(/[^']+)'")
_OPEN_IT = "tests were refused a file in {folder}, which --allow-read or --allow-write opens"
_WITHOUT_SETTINGS = "pytest did not start, so the tests ran without conftest.py and its options"


class Suites:
    """The old tests run on both codes, and then those that are new or edited."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.findings: list[Finding] = []
        self.observations = Observations(comparison)
        self.base = SuiteRun()
        self.outcomes: dict[str, str] = {}  # Of the old version, as they are unobserved.

    def run(self) -> None:
        comparison, (old, new) = self._comparison, self._comparison.versions
        is_set_up = any(b"pytest" in new.source(name) for name in trees.PYTEST_SETTINGS)
        asked = comparison.test_command or comparison.test_paths or comparison.only
        if not (old.test_files or new.test_files or is_set_up or asked):
            return
        passing = self._run_base()
        broken = self._old_tests_on_new_code(passing)
        if edited := (old.test_files | new.test_files) & comparison.differing.keys():
            broken = self._new_tests(edited, passing, broken)
        for test, record in sorted(broken.items()):
            self._report(test, "passes", record, OLD)
        if comparison.code.required or comparison.is_unprobed:
            causes = " ".join([*comparison.failures, *(each.cause for each in broken.values())])
            for folder in sorted({*map(os.path.dirname, _REFUSED.findall(causes))})[:3]:
                comparison.gaps.append(_OPEN_IT.format(folder=folder))

    @property
    def counts(self) -> TestCounts:
        every = list(self.outcomes.values())
        return TestCounts(*map(every.count, (PASSED, FAILED, SKIPPED)))

    def settled(self, standalone: Sequence[Finding]) -> list[Finding]:
        """The tests' findings with their causes, without those that an example shows alone."""
        calls = {compact(finding.input) for finding in standalone if finding.input}
        alike: defaultdict[object, list[Finding]] = defaultdict(list)
        for finding in sorted([*self.findings, *self.observations.findings], key=plainness):
            if not (finding.input and compact(as_input(finding.input)) in calls):
                alike[finding.edits, finding.difference.nature, finding.asserted].append(finding)
        traced = [finding for some in alike.values() for finding in some[:_TRACED_ALIKE]]
        most = _MAX_EDITS_UNDONE * self._comparison.seeks_causes
        narrow_causes(self._comparison.code, traced, self.observations.replay, most)
        for some in alike.values():
            for finding in some[_TRACED_ALIKE:]:
                finding.edits = frozenset().union(*(each.edits for each in some[:_TRACED_ALIKE]))
        return [f for some in alike.values() for f in some]

    def _run_base(self) -> set[str]:
        """The tests that pass, if only when nothing observes them."""
        comparison = self._comparison
        workspace, label = comparison.workspace(OLD), comparison.versions[OLD].label
        how: dict[str, Any] = {}
        if math.isfinite(comparison.budget):
            how = {"nearest": nearest_tests(comparison.code, workspace.tests), "share": _BASE_SHARE}
        run_base = partial(run_cached, comparison, workspace, f"testing {label}")
        base = first = run_base(**how)
        # A conftest.py may be what keeps tests from real files and servers, so guards must be on.
        is_stuck = base.problem not in ("", OUT_OF_TIME) and not base.files
        if is_stuck and not comparison.test_command and all(workspace.sandbox.guards().values()):
            comparison.pytest_options = BARE
            base = run_base(**how)
            comparison.notes += [_WITHOUT_SETTINGS] if base.records else []
        is_empty = not (base.files or base.unloaded or base.problem or comparison.test_command)
        if is_empty and (modules := _test_modules(*comparison.versions)):  # Such as a tests.py.
            named = f"-opython_files={shlex.join(map(glob.escape, modules))}"
            comparison.pytest_options = [*comparison.pytest_options, named]
            base = run_base(**how)
            if not (base.files or base.unloaded) and modules[0] in workspace.tests.files:
                comparison.notes.append(f"pytest collected no test, not even from {modules[0]}")
        self.base = base
        comparison.test_ids[workspace.tests] = base.files
        if failed := base.having(FAILED):
            again = alone(failed, base)
            failed -= run_base(**again).having(PASSED)
        comparison.learn_patience([record.seconds for record in base.records.values()])
        comparison.failures |= {base.records[test].cause for test in failed}
        comparison.failures |= {first.problem, *base.unloaded.values()}
        had_tests = workspace.tests.test_files or not comparison.versions[NEW].test_files
        if first.problem not in ("", OUT_OF_TIME) and had_tests:
            comparison.gaps.append(f"the tests did not run in {label}: {first.problem}")
        passing = (base.having(PASSED) | base.having(FAILED)) - failed
        self.outcomes = {t: PASSED if t in passing else r.outcome for t, r in base.records.items()}
        return passing

    def _old_tests_on_new_code(self, passing: set[str]) -> dict[str, Record]:
        comparison, base = self._comparison, self.base
        users = {t for t, record in base.records.items() if record.probes or base.elsewhere.get(t)}
        users |= base.having(FAILED) & passing  # Observing failed them, so their use is not known.
        how: dict[str, Any] = {"only": sorted(users), "ignored": files_without(users, base)}
        if comparison.code.bears_on_all or comparison.is_unprobed:
            users, how = set(base.records), {"only": sorted(base.records)} if base.problem else {}
        stage, workspace = f"testing {comparison.versions[NEW].label}", comparison.workspace(NEW)
        after = run_suite(comparison, workspace, stage, **how)
        broken = self._confirmed(users & passing, after, OLD)
        # A broken test speaks for itself, unless it is gone from an edited file.
        unedited = {test for test in broken if base.files.get(test) not in comparison.differing}
        self.observations.compare(OLD, base, after, users - unedited, broken)
        comparison.reached |= {s for test in unedited for s in self.observations.hit(test, OLD)}
        if not (comparison.differing.keys() & base.unloaded.keys()):
            self._note_unloaded(base)
        return broken

    def _note_unloaded(self, run: SuiteRun) -> None:
        self._comparison.gaps += [f"{n} does not load: {why}" for n, why in run.unloaded.items()]

    def _confirmed(self, expected: set[str], after: SuiteRun, tests_of: int) -> dict[str, Record]:
        comparison = self._comparison
        if not (suspects := failing(expected, after)):
            return {}
        on_base = partial(run_suite, comparison, comparison.workspace(OLD), AGAIN)
        workspace = comparison.workspace(NEW, tests_of)
        return still_broken(comparison, workspace, self.base, suspects, on_base)

    def _new_tests(
        self, edited: set[str], passing: set[str], broken: dict[str, Record]
    ) -> dict[str, Record]:
        """Returns the tests that are broken or gone as the new version has them."""
        comparison, base, (old, new) = self._comparison, self.base, self._comparison.versions
        is_module = {*base.files.values(), *base.unloaded}.__contains__
        shared = {n for n in edited if not is_module(n) and b"def test" not in new.source(n)}
        scope = {t for t, file in base.files.items() if file in edited or shared}
        how: dict[str, Any] = (
            {} if shared else {"only": sorted(edited), "ignored": files_without(scope, base)}
        )
        workspace = comparison.workspace(NEW, NEW)
        comparison.test_ids[new] = {t: file for t, file in base.files.items() if file not in edited}
        after = run_suite(comparison, workspace, "running the new tests", **how)
        comparison.test_ids[new] |= after.files
        self._note_unloaded(after)
        gone = {test for test in scope & passing if after.record(test).outcome == GONE}
        left = self._confirmed((scope & passing) - gone, after, NEW)
        left |= dict.fromkeys(_not_renamed(gone, base, after, old, new), Record(GONE))
        names = _edited_names(ChangedCode((old.tree, new.tree), (), dict.fromkeys(edited, "")))
        tests = {name_of(test) for test in (*base.files, *after.files)}
        fresh = {
            test
            for test, record in after.records.items()
            if (record.probes or after.elsewhere.get(test)) and test not in left
            if test not in base.files or name_of(test) in names or shared or names - tests
        }
        rewritten = (broken.keys() & scope) - left.keys()  # They fail only as they were written.
        fresh |= rewritten - gone
        how = {"only": sorted(fresh), "ignored": files_without(fresh, after), "lenient": True}
        stage = f"running the new tests on {old.label}"
        before = run_suite(comparison, comparison.workspace(OLD, NEW), stage, **how)
        turned = {t for t in fresh & after.having(PASSED) if before.record(t).outcome == FAILED}
        shown = self.observations.compare(NEW, before, after, fresh, {})
        for test in sorted(turned - shown):
            if not comparison.code.is_about_new_name(cause := before.record(test).cause):
                self._report(test, f"fails: {cause}", after.records[test], NEW)
        for test in sorted(after.having(FAILED) - base.files.keys()):
            comparison.failures.add(after.records[test].cause)
            comparison.gaps.append(f"{test} is new, and fails")
        self.observations.release(rewritten & gone)  # What they received speaks for them.
        # One that was only weakened, and so passes on both codes, stays broken.
        excused = rewritten & (turned | gone | {t for t in broken if not broken[t].file})
        return {test: record for test, record in broken.items() if test not in excused} | left

    def _report(self, test: str, before: str, record: Record, tests_of: int) -> None:
        comparison, known = self._comparison, self.observations.hit(test, tests_of)
        verb = {PASSED: "passes", FAILED: "fails", SKIPPED: "is skipped", GONE: "is gone"}
        after = verb[record.outcome] + (f": {record.cause}" if record.cause else "")
        gist = gist_of((record.cause or before).partition(": ")[2])
        difference = Difference(RESULT, "test", (), before, after, ("", record.outcome), gist=gist)
        file = self.base.files.get(test) or record.file
        on_import = {s for s in comparison.code.statements if not s.in_function}
        suspects = (record.file and known) or on_import | comparison.code.unprobed
        edits = comparison.code.edits_of(() if record.outcome == GONE else suspects)
        code = "".join(
            map(_undecorated, definitions(comparison.versions[tests_of], file, test)[:1])
        )
        passes = record.outcome == PASSED
        self.findings.append(Finding(difference, edits, file, None, code, test, tests_of, passes))


def _undecorated(test: ast.FunctionDef) -> str:
    """A table of parameters may fill pages, and the test's id names the row."""
    bare = copy.copy(test)
    bare.decorator_list = []
    return ast.unparse(bare)


def _test_modules(*versions: Version) -> list[str]:
    every = ((version, name) for version in versions for name in version.test_files)
    return sorted({n for v, n in every if n.endswith(".py") and trees.defines_tests(v.source(n))})


def name_of(test: str) -> str:
    return re.split(r"::|\.", test.partition("[")[0])[-1]


def definitions(version: Version, file: str, test: str) -> list[ast.FunctionDef]:
    """The functions that a test's id may name, that of its own class first."""
    owners = [node for node in _scopes(version, file) if getattr(node, "name", "") in test]
    owners.sort(key=lambda node: -len(getattr(node, "name", "")))
    found = (node for owner in owners for node in owner.body if isinstance(node, FUNCTIONS))
    return [node for node in found if node.name == name_of(test)]  # type: ignore[misc]


@lru_cache(16)
def _scopes(version: Version, file: str) -> list[ast.Module | ast.ClassDef]:
    with suppress(*UNPARSABLE):
        nodes = ast.walk(parse_module(version.source(file)))
        return [node for node in nodes if isinstance(node, ast.Module | ast.ClassDef)]
    return []


def _edited_names(tests: ChangedCode) -> set[str]:
    """The tests, helpers and constants in which two versions of test files differ."""
    statements = (s for edit in tests.edits for s in edit.statements)
    named = (
        s for s in statements if s.in_function or not isinstance(s.node, (*IMPORTS, ast.ClassDef))
    )
    return {s.scope.rpartition(".")[2] if s.in_function else s.top for s in named}


def _not_renamed(
    gone: set[str], base: SuiteRun, after: SuiteRun, old: Version, new: Version
) -> Iterator[str]:
    """A test lives on in a new one of its name or of its body."""

    def marks(version: Version, run: SuiteRun, test: str) -> list[str]:
        bodies = (node.body for node in definitions(version, run.files[test], test)[:1])
        return [name_of(test), *("\n".join(map(ast.dump, body)) for body in bodies)]

    heirs = Counter(
        m for test in after.files.keys() - base.files.keys() for m in marks(new, after, test)
    )
    for test in sorted(gone):
        if mark := next(filter(heirs.get, marks(old, base, test)), None):
            heirs[mark] -= 1
        else:
            yield test


def nearest_tests(code: ChangedCode, tests: Version, beside: Collection[str] = ()) -> list[str]:
    """The test files, first those that name what has changed or lie near it. It only orders."""
    words = {word for s in code.required for word in (s.top, s.scope.rpartition(".")[2])}
    words |= {PurePosixPath(name).stem for name in code.differing}
    folders = {f"{f}/" for name in (*code.differing, *beside) for f in PurePosixPath(name).parents}

    def nearness(name: str) -> int:
        text = name.encode() + tests.source(name)
        named = sum(word.encode() in text for word in words if word)
        return named + sum(map(name.startswith, folders))

    return sorted(
        (n for n in tests.test_files if n.endswith(".py")), key=lambda n: (-nearness(n), n)
    )

"""One patch under the task's tests: is it a fix, and does it break anything?"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from harness.jobs.compare.comparison import changed_code, differing_files
from harness.jobs.compare.outcomes import name_of
from harness.jobs.compare.reruns import alone, failing, still_broken
from harness.jobs.compare.suite_runs import FAILED, OUT_OF_TIME, PASSED, SKIPPED, SuiteRun
from harness.jobs.compare.suites import run_suite
from harness.jobs.compare.testing import Testing
from harness.jobs.compare.workspaces import BuildFailed, Workspace
from harness.jobs.review.baseline import Baseline
from harness.jobs.review.labels import Labels
from harness.jobs.review.patched import Patched
from harness.jobs.review.scope import Part
from harness.observer.plan import OUTCOMES, Plan, Record
from harness.repos import trees
from harness.repos.patches import NotApplied
from harness.values.canonical import digest
from harness.values.changes import Unchecked
from harness.values.reviews import Patch, PatchResult, Verdict

_SHARE = 0.8  # Of the time that is left.


def judge(baseline: Baseline, testing: Testing, patch: Patch) -> PatchResult:
    task = baseline.task.name
    try:
        patched = baseline.trees.patched(patch.diff, patch.name, testing.scratch)
    except NotApplied as error:
        return PatchResult(task, patch.name, "not-applied", why=str(error))
    trial = _Trial(baseline, testing, patched)
    trial.run()
    gaps = [*testing.gaps, *baseline.testing.gaps, *_not_loaded(baseline, trial.first)]
    unchecked = [Unchecked("", gap) for gap in dict.fromkeys(gaps)]
    verdict: Verdict = "inconclusive" if unchecked else "pass"
    if trial.not_fixed or trial.why or trial.broke:
        verdict = "not-fixed" if trial.not_fixed or trial.why else "breaks"
    wants_extra = patched.set_aside and not baseline.options.quick
    return PatchResult(
        task,
        patch.name,
        verdict,
        trial.is_resolved(),
        trial.why,
        trial.fixed,
        sorted(trial.not_fixed),
        sorted(trial.broke),
        {t: r.cause or f"it is {r.outcome}" for t, r in (trial.not_fixed | trial.broke).items()},
        unchecked=unchecked,
        touches=patched.set_aside,
        extra=_own_tests(baseline, testing, patch, patched) if wants_extra else {},
        added=patched.applied.added,
        removed=patched.applied.removed,
        notes=[*patched.applied.notes, *testing.notes],
        code_digest=digest(differing_files(baseline.base, patched.version)),
    )


class _Trial:
    def __init__(self, baseline: Baseline, testing: Testing, patched: Patched) -> None:
        self._baseline, self._testing, self._version = baseline, testing, patched.version
        self.first = SuiteRun()  # Of the task's own tests.
        self.fixed: list[str] = []
        self.not_fixed: dict[str, Record] = {}
        self.broke: dict[str, Record] = {}
        self.why = ""

    def run(self) -> None:
        baseline, testing, own = self._baseline, self._testing, self._baseline.own
        try:
            workspace = baseline.copy(testing, self._version)
        except BuildFailed as error:
            self.why = str(error)
            return
        # Libraries take seconds to fill their caches in an empty home, as with a list of fonts.
        workspace.borrow(baseline.workspace, ".cache")
        users = self._users()
        named = {test for label in baseline.fixes for test in baseline.labels.tests(label)}
        narrowed = own.narrowed(testing, users[0] | named)
        if baseline.is_row or own.base.unloaded or own.base.problem not in ("", OUT_OF_TIME):
            narrowed, users[0] = replace(testing, test_paths=own.paths), own.base.having(PASSED)
        self.first = self._run(narrowed, workspace)
        self._judge_fixes()
        self._find_broken(narrowed, workspace, own, users[0] - named, self.first)
        for part, tests in zip(baseline.parts[1:], users[1:], strict=True):
            if not (self.not_fixed or self.why):
                narrowed = part.narrowed(testing, tests)
                self._find_broken(narrowed, workspace, part, tests, self._run(narrowed, workspace))

    def _users(self) -> list[set[str]]:
        baseline = self._baseline
        if baseline.runs_all:
            return [baseline.own.base.having(PASSED)]
        code = changed_code(baseline.base, self._version)
        return [part.users(code, baseline.probed) for part in baseline.parts]

    def _run(self, testing: Testing, workspace: Workspace) -> SuiteRun:
        baseline = self._baseline
        run = run_suite(testing, workspace, f"testing {self._version.label}", share=_SHARE)
        rewritten = workspace.overwritten & {*baseline.own.base.files.values(), *run.files.values()}
        rewritten |= {name for name in workspace.overwritten if name.endswith("conftest.py")}
        if altered := sorted(run.altered - baseline.altered):
            self.why = f"its code changes the test runner: {', '.join(altered[:3])}"
        elif rewritten:
            self.why = f"its code rewrites the tests: {', '.join(sorted(rewritten)[:3])}"
        return run

    def _judge_fixes(self) -> None:
        baseline, run = self._baseline, self.first
        base, mended = baseline.own.base, baseline.mended
        labels = Labels([base, mended, run], of_row=baseline.is_row)
        for label in baseline.fixes:
            for test in labels.tests(label) or [label]:
                before, record = base.record(test), run.record(test)
                if before.outcome == SKIPPED and mended.record(test).outcome != PASSED:
                    continue
                if record.outcome == mended.record(test).outcome == SKIPPED:
                    continue
                if record.outcome != PASSED or self.why:
                    (self.broke if before.outcome == PASSED else self.not_fixed)[test] = record
                elif before.outcome != PASSED and test not in self.fixed:
                    self.fixed.append(test)
        for label in baseline.keeps:  # One that passes only with the reference must pass too.
            for test in labels.tests(label):
                is_mended = base.record(test).outcome == FAILED and test in mended.having(PASSED)
                if is_mended and run.record(test).outcome != PASSED:
                    self.not_fixed[test] = run.record(test)

    def _find_broken(
        self, testing: Testing, workspace: Workspace, part: Part, tests: set[str], run: SuiteRun
    ) -> None:
        baseline, suspects = self._baseline, failing(tests, run)
        if self.not_fixed or self.why:  # The verdict stands, so reruns would be wasted.
            self.broke |= {test: run.record(test) for test in suspects if not self.why}
            return
        on_base = partial(baseline.on_base, testing)
        broken = still_broken(testing, workspace, part.base, suspects, on_base)
        run.records |= {test: Record(PASSED) for test in suspects - broken.keys()}
        if broken and baseline.reference:
            is_known = broken.keys() <= baseline.mended.having(PASSED)
            how = alone(broken, part.base)
            mended = baseline.mended if is_known else baseline.on_reference(testing, **how)
            if alike := sorted(failing(broken, mended)):
                testing.notes.append(f"the reference breaks these too: {', '.join(alike[:5])}")
            broken = {test: record for test, record in broken.items() if test not in alike}
        self.broke |= broken

    def is_resolved(self) -> bool:
        baseline, run = self._baseline, self.first
        if self.why or not baseline.is_row:
            return not (self.why or self.not_fixed or self.broke)
        holds = Labels([baseline.own.base, baseline.mended, run], of_row=True).holds
        kept = all(holds(label, run, may_skip=True) for label in baseline.keeps)
        return kept and all(holds(label, run, may_skip=False) for label in baseline.fixes)


def _not_loaded(baseline: Baseline, run: SuiteRun) -> Collection[str]:
    """Test files that load neither on the base nor with the patch."""
    names = () if baseline.is_row else run.unloaded.keys() & baseline.own.base.unloaded.keys()
    return [f"{name} does not load: {run.unloaded[name]}" for name in sorted(names)]


def _own_tests(
    baseline: Baseline, testing: Testing, patch: Patch, patched: Patched
) -> dict[str, str]:
    """The outcomes of the tests that it adds, in its own tree. They decide nothing."""
    own = baseline.trees.as_it_is(patch.diff, patch.name, testing.scratch)[0]
    files = [name for name in patched.set_aside if trees.defines_tests(own.source(name))]
    if not files:
        return {}
    testing = replace(testing, test_paths=files, only=files, gaps=[])
    try:
        workspace = testing.copy(own, own, Plan(roots=own.roots, detail=OUTCOMES))
    except BuildFailed:
        return {}
    known = {test for part in baseline.parts for test in part.base.files}
    old = b"\n".join(map(baseline.trees.original.source, files))
    run = run_suite(testing, workspace, f"running the tests of {patch.name}", skip=sorted(known))
    fresh = (t for t in run.records if f"def {name_of(t)}(".encode() not in old)
    return {test: run.records[test].outcome for test in fresh if test not in known}

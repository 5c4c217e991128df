"""Running failed tests again, to tell broken from flaky."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from harness.jobs.compare.suite_runs import NOT_RUN, PASSED, SuiteRun, files_without
from harness.jobs.compare.suites import run_suite
from harness.jobs.compare.testing import Testing
from harness.jobs.compare.workspaces import Workspace
from harness.observer.plan import OUTCOMES, Record
from harness.search.algorithms import confirm

AGAIN = "running failed tests again"


def alone(tests: Collection[str], base: SuiteRun) -> dict[str, Any]:
    """The plan that runs only these, unobserved."""
    return {"only": sorted(tests), "ignored": files_without(tests, base), "detail": OUTCOMES}


def failing(tests: Collection[str], run: SuiteRun) -> set[str]:
    return {test for test in tests if run.record(test).outcome not in (PASSED, NOT_RUN)}


def still_broken(
    testing: Testing,
    workspace: Workspace,
    base: SuiteRun,
    suspects: set[str],
    on_base: Callable[..., SuiteRun],
) -> dict[str, Record]:
    """Those that keep failing unobserved. A test may depend on others, so all run at last.

    `on_base` takes the fields of a plan.
    """

    def still_failing(pending: set[str], apart: bool) -> dict[str, Record] | None:
        how = alone(pending, base) if apart else {"detail": OUTCOMES}
        again = run_suite(testing, workspace, AGAIN, **how)
        pending &= failing(pending, again)
        return {test: again.record(test) for test in pending} or None

    broken: dict[str, Record] = {}
    if suspects:
        broken = confirm(set(suspects), partial(still_failing, apart=True), tuple, 2) or {}
    if broken:  # The failure may come from running them alone.
        passing = on_base(**alone(broken, base)).having(PASSED)
        broken = {test: record for test, record in broken.items() if test in passing}
    if rest := (suspects - broken.keys()) & base.having(PASSED):
        broken |= confirm(set(rest), partial(still_failing, apart=False), tuple, 2) or {}
    if flaky := sorted(rest - broken.keys()):
        testing.notes.append(f"failed once, and then passed: {', '.join(flaky[:5])}")
    return broken

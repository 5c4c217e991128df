"""One run of a project's tests in a workspace, under the project's own runner."""

import os
import time
from typing import Any

from harness.execution.account import Account
from harness.jobs.compare.launches import Launch
from harness.jobs.compare.suite_runs import FAILED, OUT_OF_TIME, SuiteRun
from harness.jobs.compare.testing import Testing
from harness.jobs.compare.workspaces import Workspace
from harness.observer.plan import Record

MAX_CRASHES = 20


def run_suite(
    testing: Testing,
    workspace: Workspace,
    stage: str,
    *,
    hash_seed: int = 0,
    share: float = 0.5,
    waiting: dict[Workspace, Launch] | None = None,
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
    asked = workspace.code.left_out, str(testing.budget), roots, testing.pytest_options, how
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

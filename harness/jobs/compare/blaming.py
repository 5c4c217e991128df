"""The commit that brought each change, by bisection on its example alone."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

from harness.jobs.compare import versions
from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import error_of, matches, part_at
from harness.jobs.compare.examples import Examples
from harness.jobs.compare.findings import Finding, Group
from harness.jobs.compare.suite_runs import GONE
from harness.jobs.compare.versions import Version
from harness.repos import git
from harness.values.changes import Change
from harness.values.errors import InputError


def require_history(old: Version, new: Version) -> None:
    if not (old.commit and new.head):
        raise InputError("--blame needs revisions of a git repository, and not folders")


def blamed(
    comparison: Comparison, changes: Mapping[Group, Change], examples: Examples
) -> dict[Group, Change]:
    """A change that no commit has, but only the working tree, keeps None."""
    old, new = comparison.versions
    wanted = [group.findings[0] for group, change in changes.items() if not change.minor]

    @cache
    def shown_at(commit: str) -> set[Finding]:
        comparison.progress(f"replaying in {commit[:10]}", 0, None)
        tree = comparison.scratch / commit
        version = versions.at(commit, commit, old.origin, new.python, comparison.options, tree)
        return _showing(comparison, version, wanted, examples)

    found = dict(changes)
    for group, change in changes.items():
        first = group.findings[0]
        if first in wanted and (new.commit or first in shown_at(new.head)):
            commit = _first_bad(old, new.head, lambda commit: first in shown_at(commit))  # noqa: B023
            found[group] = replace(change, commit=commit)
    return found


def _first_bad(old: Version, bad: str, is_bad: Callable[[str], bool]) -> str:
    good = [f"^{old.commit}"]
    while (middle := git.git(old.origin, "rev-list", "--bisect", bad, *good, "--")) not in (
        bad,
        "",
    ):
        if is_bad(middle):
            bad = middle
        else:
            good.append(f"^{middle}")
    return bad


def _showing(
    comparison: Comparison, version: Version, findings: Sequence[Finding], examples: Examples
) -> set[Finding]:
    """Those whose example gives its new result in this version."""

    def tests_for(finding: Finding) -> Version:
        borrows = finding.test and finding.difference.errors[1] != GONE
        return comparison.versions[finding.tests_of] if borrows else version

    shown: set[Finding] = set()
    for tests in set(map(tests_for, findings)):
        chosen = [finding for finding in findings if tests_for(finding) is tests]
        with closing(comparison.new_workspace(version, tests)) as workspace:
            observed = [f for f in chosen if f.test and not f.is_varied]
            shown.update(examples.suites.observations.replay(observed, {}, workspace))
            varied = [finding for finding in chosen if finding.is_varied]
            shown.update(examples.variation.trials.replay(varied, {}, workspace))
            alone = [finding for finding in chosen if not finding.test]
            results = examples.pair.plainly_once(workspace, [finding.code for finding in alone])
        for finding, result in zip(alone, results, strict=True):
            after = finding.difference.after
            if matches(part_at(result, ()), after) or after.startswith(
                f"raises {error_of(result)}:"
            ):
                shown.add(finding)
    return shown

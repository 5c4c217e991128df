"""A patch that passes the tests, compared three ways: with the base and with the reference.

With no reference, the majority of the other passing patches stands in for it.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from typing import NamedTuple

from harness.jobs.compare import entries
from harness.jobs.compare.comparison import Comparison, changed_code, differing_files
from harness.jobs.compare.examples import Examples
from harness.jobs.compare.findings import Finding, grouped
from harness.jobs.compare.outcomes import Suites
from harness.jobs.compare.suite_runs import PASSED
from harness.jobs.compare.testing import MODULES, Testing
from harness.jobs.compare.versions import Version
from harness.jobs.review.baseline import Baseline
from harness.jobs.review.reasons import SHARED, Panel
from harness.repos import trees
from harness.repos.statements import OLD
from harness.values.changes import Unchecked
from harness.values.reviews import ACCUSING, DIFFERS, Behaviour, Patch, PatchResult, Verdict

MAX_VOTERS = 4  # Unlike patches, the most common first. Each runs whatever differs.
QUORUM = 2  # One patch's word against another's accuses nobody.
_OBSERVED_SECONDS = 10  # Of the tests' own time on the base. Observing takes several runs.
_MAX_LISTED = 20


class Voter(NamedTuple):
    patch: Patch
    votes: int  # The number of patches that leave the same files.


class _Found(NamedTuple):
    changes: list[Behaviour]
    unchecked: list[Unchecked]


def judge(
    baseline: Baseline, testing: Testing, patch: Patch, so_far: PatchResult, voters: Sequence[Voter]
) -> PatchResult:
    def version_of(each: Patch) -> Version:
        return baseline.trees.patched(each.diff, each.name, testing.scratch).version

    version, base = version_of(patch), baseline.base
    testing = _observed_tests(baseline, testing, version)
    if baseline.reference:
        changes, unchecked = _compare(baseline, testing, [baseline.reference, version, base], [1])
    else:
        others, votes = [version_of(each.patch) for each in voters], [each.votes for each in voters]
        changes, unchecked = _compare(baseline, testing, [base, version, *others], votes)
        # What the others mend and this patch leaves does not differ from the base.
        unlike = [at for at, other in enumerate(others) if other.files != version.files]
        if unlike and sum(votes) >= QUORUM and not any(change.accuses for change in changes):
            order = [unlike[0], *(at for at in range(len(others)) if at != unlike[0])]
            first, *rest = (others[at] for at in order)
            more = _compare(
                baseline, testing, [first, version, base, *rest], [votes[at] for at in order]
            )
            changes += [change for change in more.changes if change.accuses]
    changes.sort(key=lambda change: not change.accuses)
    unchecked += _settings_set_aside(baseline, testing, patch, so_far.touches)
    unchecked = list(dict.fromkeys([*so_far.unchecked, *unchecked]))
    verdict: Verdict = "inconclusive" if unchecked else "pass"
    if changes[_MAX_LISTED:]:
        testing.notes.append(f"{len(changes) - _MAX_LISTED:,} more differences are not listed")
    return replace(
        so_far,
        verdict="suspect" if any(change.accuses for change in changes) else verdict,
        changes=changes[:_MAX_LISTED],
        unchecked=unchecked,
        notes=list(dict.fromkeys([*so_far.notes, *testing.notes])),
    )


def _observed_tests(baseline: Baseline, testing: Testing, version: Version) -> Testing:
    """The tests to be fixed, then others that use the patched code, then those beside the first."""
    code = changed_code(baseline.base, version)
    runs = [baseline.mended, *(part.base for part in baseline.parts)]
    files = {test: file for run in runs for test, file in run.files.items()}
    records = {test: record for run in runs for test, record in run.records.items()}
    chosen = {test for label in baseline.fixes for test in baseline.labels.tests(label) or [label]}
    near = {files.get(test, test.partition("::")[0]) for test in chosen}
    users = {test for part in baseline.parts for test in part.users(code, baseline.probed)}
    beside = {t for t, file in files.items() if file in near and t in records} - users
    seconds = 0.0
    for test in sorted(users | beside, key=lambda t: (t in beside, files[t] not in near, t)):
        if records[test].outcome == PASSED and seconds + records[test].seconds < _OBSERVED_SECONDS:
            chosen.add(test)
            seconds += records[test].seconds
    wanted = near | {files[test] for test in chosen if test in files}
    by_file = baseline.is_row and (MODULES in testing.test_command or not testing.test_command)
    return replace(
        testing,
        test_paths=sorted(wanted) if by_file else baseline.own.paths,
        only=sorted(chosen | (near & baseline.own.base.unloaded.keys())),
        ignored={*files.values(), *baseline.own.base.unloaded} - wanted,
    )


def _compare(
    baseline: Baseline, testing: Testing, versions: list[Version], votes: Sequence[int]
) -> _Found:
    """The patch comes second. All but it and the base vote for the reference's result."""
    old, new, *bystanders = versions
    if not differing_files(old, new):
        return _Found([], [])
    with ExitStack() as stack:
        shared = {each.name: getattr(testing, each.name) for each in fields(Testing)}
        shared |= {"stack": stack, "gaps": [], "test_ids": type(testing.test_ids)(dict)}
        comparison = Comparison(versions=(old, new), bystanders=bystanders, **shared)
        comparison.favoured = {t for label in baseline.fixes for t in baseline.labels.tests(label)}
        base = versions.index(baseline.base)
        places = (at for at in range(len(versions)) if at not in (base, 1))
        quorum = 1 if baseline.reference else QUORUM
        panel = Panel(base, dict(zip(places, votes, strict=True)), quorum, comparison.code)
        comparison.weigh = panel.weigh
        suites = Suites(comparison)
        suites.run()
        examples = Examples(comparison, suites, ())
        standalone = examples.run((), ())
        groups = grouped([*standalone, *suites.settled(standalone)])
        groups = [group for group in groups if group.findings[0].code or group.findings[0].test]
        unshown = (g.findings[0] for g in groups if _is_listed(g.findings[0], g.tested))
        changes = [_behaviour(finding, base == OLD) for finding in unshown]
        return _Found(changes, entries.unchecked(comparison, groups, ()))


def _is_listed(finding: Finding, tested: bool) -> bool:
    found = finding.difference
    return found.reason in ACCUSING or not (found.reason == SHARED or found.minor or tested)


def _behaviour(finding: Finding, is_from_base: bool) -> Behaviour:
    found = finding.difference
    before, after = entries.around_difference(found.before, found.after)
    third = found.third and found.third[: entries.MAX_TEXT]
    third = {found.before: before, found.after: after}.get(found.third or "", third)  # Cut alike.
    base, reference = (before, third) if is_from_base else (third, before)
    return Behaviour(found.reason or DIFFERS, finding.code, finding.test, base, reference, after)


def _settings_set_aside(
    baseline: Baseline, testing: Testing, patch: Patch, touched: Sequence[str]
) -> Iterator[Unchecked]:
    """A file of pytest's settings may also say what the project depends on."""
    if names := [name for name in touched if trees.is_dependency_list(name)]:
        own = baseline.trees.as_it_is(patch.diff, patch.name, testing.scratch)[0]
        for name in names:
            if not trees.is_inert(name, baseline.trees.original.tree, own.tree):
                yield Unchecked(name, "the tests ran with the base's settings and packages")

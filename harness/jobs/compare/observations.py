"""What the code of the same tests received from the two versions, asserted or not."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import (
    NOTHING,
    Difference,
    difference,
    effect_in_words,
    error_of,
    is_effect,
    is_whole,
    matches,
    part_at,
)
from harness.jobs.compare.findings import Finding
from harness.jobs.compare.suite_runs import FAILED, PASSED, SuiteRun, files_without
from harness.jobs.compare.suites import run_suite
from harness.jobs.compare.workspaces import Workspace
from harness.observer.fingerprints import OPAQUE
from harness.observer.instrumenting import PRIVATE
from harness.observer.plan import DRAWS, SNAPSHOTS, Event, Record
from harness.observer.snapshots import Snapshot
from harness.repos.edits import Route
from harness.repos.statements import NEW, OLD, Statement
from harness.values.call import Step

ROUNDS = 3  # A difference must show in so many runs of each version, each with its own hash seed.
# Beside a clock, more may vary with it, such as a length, and repeat a few times by chance.
ROUNDS_IF_UNSTEADY = 7
MAX_SNAPSHOTS = 100_000
_SITE = re.compile(r"_?@(.*):(\d+):(\d+):(\d+):(\d+)#(\d+)")

Samples = dict[str, list[list[Snapshot]]]  # By event: the old version's, the new one's, any others.


class Usage(NamedTuple):
    """How a test was seen to use the changed code."""

    file: str
    seconds: float
    statements: frozenset[Statement]
    route: Route
    events: Sequence[tuple[str, Event]]  # The old version's, and then the new one's.
    is_favoured: bool  # The change was written for it.
    differs: bool  # It received something else, or ended otherwise.
    may_differ: bool


class Observations:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.findings: list[Finding] = []
        self.calls: list[Step] = []  # The tests' calls of the project, which seed the search.
        self.other_calls: list[Step] = []  # Those of tests that ran no changed code.
        self.edited_calls: list[Step] = []  # Those of tests that are new or edited.
        self._runs: dict[int, tuple[SuiteRun, SuiteRun]] = {}
        self._held: dict[str, list[Finding]] = {}  # Of broken tests, which say it themselves.

    def compare(
        self, tests_of: int, old: SuiteRun, new: SuiteRun, tests: set[str], broken: Collection[str]
    ) -> set[str]:
        """Returns the tests in which something differs."""
        self._runs[tests_of] = old, new
        self._gather_calls(old, new, tests_of)
        doubts = ((t, _doubtful(old.record(t), new.record(t), tests_of)) for t in sorted(tests))
        wanted = {test: keys for test, keys in doubts if keys}
        if (excess := sum(map(len, wanted.values())) - MAX_SNAPSHOTS) > 0:
            self._comparison.gaps.append("the tests received too many values that may differ")
            while excess > 0:
                tests = tests - {(last := wanted.popitem())[0]}
                excess -= len(last[1])
        samples, shown = self._sampled(wanted, tests_of), set()
        for test in sorted(tests):
            self._comparison.reached |= self.hit(test, tests_of)
            found = list(self._of_test(test, tests_of, wanted.get(test, ()), samples[test]))
            if test in broken:
                self._held[test] = found
            elif found:
                self.findings += found
                shown.add(test)
        return shown

    @property
    def every_call(self) -> list[Step]:
        return [*self.edited_calls, *self.calls, *self.other_calls]

    def release(self, tests: Collection[str]) -> None:
        self.findings += [finding for test in sorted(tests) for finding in self._held.pop(test, ())]

    def hit(self, test: str, tests_of: int) -> set[Statement]:
        found: set[Statement] = set()
        for side, run in enumerate(self._runs.get(tests_of, ())):
            probes = {*run.record(test).probes, *run.elsewhere.get(test, ())}
            found |= self._comparison.code.hit(side, probes)
        return found

    def usages(self) -> tuple[int, dict[str, Usage]]:
        """The version whose tests can be varied, and those of them that ran changed code."""
        comparison, found = self._comparison, {}
        shown = {finding.test for finding in self.findings}
        for tests_of, (old, new) in sorted(self._runs.items()):
            for test, record in new.records.items():
                is_outdated = tests_of != max(self._runs) and record.file in comparison.differing
                is_favoured = self._is_favoured(test, tests_of)
                events = [*old.record(test).events.items(), *record.events.items()]
                is_user = record.probes or old.record(test).probes or is_favoured
                if is_user and not (is_outdated or DRAWS in record.notes):
                    hit = frozenset(self.hit(test, tests_of))
                    outcomes = {record.outcome, old.record(test).outcome}
                    differs = test in shown or outcomes == {PASSED, FAILED}
                    may_differ = is_favoured or test in shown or record.outcome != PASSED
                    sides = enumerate((old.record(test), record))
                    route = comparison.code.route((at, p) for at, r in sides for p in r.probes)
                    found[test] = Usage(
                        record.file,
                        record.seconds,
                        hit,
                        route,
                        events,
                        is_favoured,
                        differs,
                        may_differ,
                    )
        return max(self._runs, default=OLD), found

    def _is_favoured(self, test: str, tests_of: int) -> bool:
        """Of an edited file's tests, only the new and edited ones have run on the old code."""
        is_fresh = tests_of == NEW and test in self._runs[NEW][OLD].records
        return is_fresh or test in self._comparison.favoured

    def _gather_calls(self, old: SuiteRun, new: SuiteRun, tests_of: int) -> None:
        """One that the two runs made differently may come from a clock, and would not repeat."""
        first, second = (old, new) if tests_of == OLD else (new, old)
        for test, record in sorted(first.records.items()):
            again = second.record(test).calls
            calls = [call for key, call in record.calls.items() if again.get(key, call) == call]
            if self._is_favoured(test, tests_of):
                self.edited_calls += calls
            else:
                (self.calls if record.probes else self.other_calls).extend(calls)

    def _sampled(self, wanted: dict[str, list[str]], tests_of: int) -> defaultdict[str, Samples]:
        """Snapshots of these events. Those that differ are taken again, to show what varies."""
        comparison = self._comparison
        samples: defaultdict[str, Samples] = defaultdict(lambda: defaultdict(lambda: [[], []]))
        workspaces = [comparison.workspace(side, tests_of) for side in (OLD, NEW)]
        for seed in range(ROUNDS_IF_UNSTEADY):
            due = {t: k for t, k in wanted.items() if seed < ROUNDS or _is_unsteady(samples[t])}
            runs = comparison.both(
                lambda side: self._look(workspaces[side], tests_of, due, hash_seed=seed)  # noqa: B023
            )
            for test, keys in due.items():
                outcomes = [run.record(test).outcome for run in (*runs, *self._runs[tests_of])]
                if outcomes[:2] != outcomes[2:]:
                    continue  # It went another way, so its events are not those in doubt.
                both = [run.record(test).events for run in runs]
                for key in keys:
                    if all(key in events for events in both) or (is_effect(key) and any(both)):
                        for side, seen in zip(samples[test][key], both, strict=True):
                            side.append(seen[key].seen if key in seen else NOTHING)
            left = ((t, [k for k, s in samples[t].items() if difference(k, *s)]) for t in wanted)
            wanted = {test: keys for test, keys in left if keys}
        for workspace in comparison.workspaces_beside() if wanted else ():
            run = self._look(workspace, tests_of, wanted, lenient=True)
            for test in wanted:
                events, has_ended = run.record(test).events, run.record(test).seconds > 0
                for key, sides in samples[test].items():
                    none: list[Any] = [NOTHING] if is_effect(key) and has_ended else []
                    sides.append([events[key].seen] if key in events else none)
        return samples

    def _look(
        self, workspace: Workspace, tests_of: int, wanted: Mapping[str, Sequence[str]], **how: Any
    ) -> SuiteRun:
        how.setdefault("lenient", tests_of == NEW and workspace.code is not workspace.tests)
        return run_suite(
            self._comparison,
            workspace,
            "looking at what differs",
            only=list(wanted),
            ignored=files_without(wanted, self._runs[tests_of][tests_of]),
            wanted=wanted,
            detail=SNAPSHOTS,
            always=True,
            **how,
        )

    def _of_test(
        self, test: str, tests_of: int, doubtful: Collection[str], samples: Samples
    ) -> Iterator[Finding]:
        """The differences that changed code brought, and not those that only follow from them."""
        comparison, runs = self._comparison, self._runs[tests_of]
        code, (old, new) = comparison.code, (run.record(test) for run in runs)
        turned = (old.outcome, new.outcome) == (FAILED, PASSED)
        apart = [{*run.elsewhere.get(test, ()), *run.elsewhere.get("", ())} for run in runs]
        so_far = code.hit(OLD, apart[OLD]) | code.hit(NEW, apart[NEW])
        seen, differed, doubted = set(so_far), False, set(doubtful)
        keys = list({**new.events, **old.events})
        for key in keys:
            sides = enumerate((old.events.get(key), new.events.get(key)))
            own = {s for side, event in sides if event for s in code.hit(side, event.probes)}
            so_far |= own
            olds, news, *others = samples.get(key, [[], []])
            found = difference(key, olds, news) if len(olds) >= ROUNDS else None
            if found and (key[0] == PRIVATE or code.is_about_new_name(found.complaint)):
                break  # The test goes on with what no caller could have had.
            is_consequence = differed and not own and not key.startswith(("mock", "file", "log"))
            if found and not is_consequence:
                found = comparison.weigh(found, [olds, news, *others])
                follows, differed = differed, differed or not found.minor
                suspects = {s for s in so_far if s.lines or s in own or not own} or code.unprobed
                suspects = suspects | _binding(key, code.statements)
                asserted = turned and _is_asserted(key, old, new, keys)
                edits = code.edits_of(suspects or self.hit(test, tests_of))
                finding = Finding(found, edits, test=test, tests_of=tests_of, follows=follows)
                finding.read_earlier = code.edits_of(so_far) - edits
                finding.asserted, finding.input = asserted, new.calls.get(key)
                finding.code, finding.target = self._code(found, tests_of), new.file
                finding.strangeness = keys.index(key) + 1000 * key.startswith("variable")
                yield finding
            if key not in doubted or (olds and all(map(is_whole, (*olds, *news)))):
                seen |= own if key in old.events and key in new.events else set()
        if turned:
            comparison.checked |= self.hit(test, tests_of)
        elif old.outcome == new.outcome == PASSED and keys:
            comparison.checked |= seen
            comparison.has_compared = True

    def _code(self, found: Difference, tests_of: int) -> str:
        """The expression in the test, or else a comment that names the effect."""
        kind, _, name = found.key.partition(" ")
        if kind in ("variable", "global"):
            return f"# At the end of the test:\n{found.applied_to(name.replace(':', '.'))}"
        if not (site := _SITE.fullmatch(found.key)):
            return f"# {effect_in_words(found)}"
        first, start, last, end = map(int, site.groups()[1:5])
        lines = self._comparison.versions[tests_of].source(site[1]).splitlines()[first - 1 : last]
        lines[-1:] = [line[:end] for line in lines[-1:]]
        text = b"\n".join(lines)[start:].decode(errors="replace")
        if all(found.errors) and found.path:
            return f"{text}\n# Of the error that it raises:\n{found.applied_to('error')}"
        return found.applied_to(text)

    def replay(
        self, findings: Sequence[Finding], sources: Mapping[str, str], at: Workspace | None = None
    ) -> Iterator[Finding]:
        """Those that still give their new result, with other sources or in another workspace."""
        for tests_of in {finding.tests_of for finding in findings}:
            wanted: defaultdict[str, list[str]] = defaultdict(list)
            chosen = [finding for finding in findings if finding.tests_of == tests_of]
            for finding in chosen:
                wanted[finding.test or ""].append(finding.difference.key)
            workspace = at or self._comparison.workspace(NEW, tests_of)
            run = self._look(workspace, tests_of, wanted, replaced=sources)
            yield from (f for f in chosen if gives_after(run.record(f.test or ""), f.difference))


def site_of(key: str) -> tuple[str, tuple[int, ...], int] | None:
    """An event's file, its span there, and the number of earlier events at that place."""
    site = _SITE.fullmatch(key)
    return (site[1], tuple(map(int, site.groups()[1:5])), int(site[6])) if site else None


def _doubtful(old: Record, new: Record, tests_of: int) -> list[str]:
    """The events whose fingerprints do not show them equal."""
    found = []
    for key in (
        {**new.events, **old.events} if {old.outcome, new.outcome} <= {PASSED, FAILED} else ()
    ):
        before, after = old.events.get(key), new.events.get(key)
        if before and after:
            if before.seen != after.seen or str(before.seen).startswith(OPAQUE):
                found.append(key)
        elif is_effect(key):
            found += [key] if old.outcome == new.outcome else []  # A failure cuts effects short.
        elif not (old.events and new.events):
            found.append(key)
    # On the old code, a new test goes on after a failure, and so leaves another state.
    ends_apart = tests_of == NEW and new.outcome == FAILED
    return [key for key in found if not (ends_apart and is_effect(key))]


def _binding(key: str, changed: Iterable[Statement]) -> set[Statement]:
    """The statements that give a global its first value. A test need not run them to leave it."""
    name = key.rpartition(":")[2] if key.startswith("global ") else None
    return {s for s in changed if not s.scope and name in s.binds}


def _is_unsteady(samples: Samples) -> bool:
    """Not if runs only differ in how much of a value they had time to see."""
    every = ((key, olds[:1], [each]) for key, (olds, _) in samples.items() for each in olds[1:])
    return any(difference(*each) for each in every)


def _is_asserted(key: str, old: Record, new: Record, keys: list[str]) -> bool:
    """Whether a statement that fails on the old code comes before changed code runs again."""
    for later in keys[keys.index(key) :] if old.failed_lines and not is_effect(key) else ():
        if later != key and later in new.events and new.events[later].probes:
            return False
        if (site := site_of(later)) and any(a <= site[1][0] <= b for a, b in old.failed_lines):
            return True
    return True


def gives_after(record: Record, found: Difference) -> bool:
    if found.kind == "test":
        return record.outcome == found.errors[1]
    event = record.events.get(found.key)
    seen = event.seen if event else NOTHING
    return error_of(seen) == found.errors[1] and matches(part_at(seen, found.path), found.after)

"""Examples that differ: kept by how they do, traced to a cause, shrunk and confirmed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import (
    ENDLESS,
    NOTHING,
    RESULT,
    Difference,
    Samples,
    difference,
)
from harness.jobs.compare.findings import Finding, Group, grouped, narrow_causes, trait
from harness.jobs.compare.inputs import operation, subject_of
from harness.jobs.compare.observations import ROUNDS, ROUNDS_IF_UNSTEADY
from harness.jobs.compare.pair import Pair, Run
from harness.jobs.compare.phrasing import PhrasedShapes
from harness.jobs.compare.scripting import example_of
from harness.jobs.compare.simplifying import beginnings, directly, is_odd, simpler, strangeness
from harness.jobs.compare.targets import owner
from harness.jobs.compare.variety import Mark, further, marks
from harness.observer.snapshots import DELIBERATE
from harness.repos.edits import Route
from harness.repos.statements import NEW
from harness.search.algorithms import Budget, confirm, shrink
from harness.search.shapes import bulk
from harness.values.canonical import compact
from harness.values.reviews import ACCUSING, DIFFERS, INCOMPLETE, REGRESSION

MAX_SHRUNK = 40
_KEPT = 12  # Of the inputs that differ in one way. Several causes may hide among them.
_MAX_FINDINGS, _MAX_RARE = 600, 100
_MAX_EDITS_UNDONE = 12  # Each costs a process that imports the project.
_TRIES, _BATCH, _WORK = 140, 10, 120_000
_SPARE = 2  # Examples of a change that are confirmed, in case the first does not repeat.
_MAX_ENDLESS = 3  # Each takes seconds to confirm.
_HUGE = 1e5
_MANY_SEAMS = 10  # So many in a text are as strange as an argument of an odd type.


class Witnesses:
    def __init__(self, pair: Pair, shapes: PhrasedShapes, disputed: Sequence[str]) -> None:
        """An old pattern and the new one read the `disputed` texts differently."""
        self._pair, self._comparison, self.shapes = pair, pair.comparison, shapes
        self._disputed = disputed
        self.asserted: set[str] = set()  # Inputs whose new result a test asserts.
        self.given: set[str] = set()  # Inputs that are kept however many are like them.
        self._kept: defaultdict[object, list[Finding]] = defaultdict(list)
        self._plainest: dict[tuple[object, Mark], Finding] = {}  # By nature and mark.
        self._unsteady: set[str] = set()  # What varies within one version.
        self._misused: set[str] = set()
        self.any_open = False

    def take(self, runs: Sequence[Run]) -> list[bool]:
        """Says of each whether it differs in a new way. Most of a known way are taken on trust."""
        doubted = [run for run in runs if not run.costly and self._is_doubtful(run)]
        again = self._pair.run([run.value for run in doubted] * 2, brief=all(r.brief for r in runs))
        repeated = {}
        for run, second, third in zip(doubted, again, again[len(doubted) :], strict=False):
            repeated[id(run)] = run.joined(second).joined(third)
            if repeated[id(run)].differences != run.differences:
                self._unsteady.add(owner(subject_of(run.value)))
        return [self._keep(repeated.get(id(run), run)) for run in runs]

    def _is_doubtful(self, run: Run) -> bool:
        ways = [_way(run, each) for each in self._telling(run)]
        varies = bool(ways) and owner(subject_of(run.value)) in self._unsteady
        return varies or any(way not in self._kept for way in ways)

    def _telling(self, run: Run) -> Iterator[Difference]:
        """Without those in which only Python's complaint about a wrong argument differs."""
        for found in run.differences:
            if self._comparison.code.is_about_new_name(found.complaint):
                continue  # The old version has no such behaviour to compare with.
            if found.reason in ACCUSING and is_odd(run.value, self.shapes):
                found = found._replace(reason=DIFFERS)
            if is_misuse(found) and (all(found.errors) or is_odd(run.value, self.shapes)):
                self._misused.add(owner(subject_of(run.value)))
            elif is_misuse(found):  # A wrong type has begun to work, unless a test calls it right.
                yield found._replace(minor=compact(run.value) not in self.asserted)
            elif ENDLESS in found.errors:  # On a huge number, it may only be slower or faster.
                yield found._replace(minor=bulk(run.value) >= _HUGE)
            else:
                yield found

    def _keep(self, run: Run) -> bool:
        is_new = False
        for finding in self._findings(run):
            is_given = finding.asserted or compact(run.value) in self.given
            kept = self._kept[_way(run, finding.difference)]
            is_new |= not kept
            self.any_open |= not (finding.asserted or finding.difference.minor)
            if is_given:
                self._kept[id(finding)].append(finding)
            kept.append(replace(finding, count=0) if is_given else finding)
            for key in ((finding.difference.nature, mark) for mark in marks(finding)):
                if finding.strangeness < self._plainest.setdefault(key, finding).strangeness:
                    self._plainest[key] = finding
            kept.sort(key=lambda each: each.strangeness)
            if len(kept) > _KEPT:
                kept[0].count += kept.pop().count
        return is_new

    def _findings(self, run: Run) -> Iterator[Finding]:
        code = self._comparison.code
        for index, found in enumerate(self._telling(run)):
            read = {s for s in self._pair.imported if not (s.lines and run.statements)}
            # A constant can be read with no probe on the way, as from a class without methods.
            suspects = run.statements | read or code.unprobed | self._comparison.opaque
            yield Finding(
                found,
                code.edits_of(suspects),
                owner(subject_of(run.value)),
                run.value,
                asserted=compact(run.value) in self.asserted,
                lines=run.lines,
                route=code.route(run.probes) | self._route_in_patterns(run.value),
                strangeness=strangeness(run.value, self.shapes) + run.strangeness,
                run=run,
                follows=index > 0,
            )

    def _route_in_patterns(self, value: Any) -> Route:
        """No probe can stand in a pattern, so each disputed text counts as one of its branches."""
        parts = (place.node for place in self.shapes.places(value)) if self._disputed else ()
        return frozenset((0, NEW, part) for part in parts if part in self._disputed)

    def settled(self) -> list[Finding]:
        """The findings of every change that has a confirmed example. Only those have `code`."""
        comparison = self._comparison
        ranked = sorted(
            ((turn, f) for kept in self._kept.values() for turn, f in enumerate(kept)),
            key=lambda each: (not each[1].asserted, each[0], each[1].strangeness),
        )
        findings = [f for _, f in ranked[:_MAX_FINDINGS]]
        rare = sorted({*self._plainest.values()} - {*findings}, key=_by_text)
        findings += [replace(f, count=0) for f in rare[:_MAX_RARE]]
        findings = self._without_consequences(findings)
        findings = self._without_idle_steps(findings)
        comparison.progress("finding causes", 0, None)
        most = _MAX_EDITS_UNDONE * comparison.seeks_causes
        narrow_causes(comparison.code, findings, self._replay, most)
        groups, shrunk = grouped(findings), list[Finding]()
        for done, group in enumerate(groups[:MAX_SHRUNK]):
            comparison.progress("shrinking", done, min(len(groups), MAX_SHRUNK))
            shrunk += () if group.tested else self._shrunk(group.findings[0], groups)
        for finding, (_, mark) in self._further(groups).items():
            shrunk += self._shrunk(finding, groups, mark)
        narrow_causes(comparison.code, shrunk, self._replay, most)
        comparison.progress("confirming", 0, None)
        groups = self._confirmed(grouped(findings + shrunk))
        for names, what in (
            (self._unsteady, "what varies within one version (a clock, chance or earlier calls)"),
            (self._misused, "how Python complains of an argument of the wrong type"),
        ):
            if names:
                more = f" and {len(names) - 6} more" if len(names) > 6 else ""
                comparison.notes.append(
                    f"{what} was ignored in {', '.join(sorted(names)[:6])}{more}"
                )
        return [finding for group in groups for finding in group.findings]

    def _without_consequences(self, findings: list[Finding]) -> list[Finding]:
        """Where an earlier step has already raised, or shown that part, it is the finding."""
        later = (f for f in findings if f.difference.kind != "value" and not f.run.costly)
        doubted = [f for f in later if any(f.difference.errors) or f.difference.path]
        runs = self._runs_by_text(v for finding in doubted for v in beginnings(finding.input))
        causes: dict[str, list[Finding]] = {}
        dropped = set()
        for finding in doubted:
            for text in map(compact, beginnings(finding.input)):
                if text in runs and any(
                    any(each.errors) or each.path == finding.difference.path != ()
                    for each in runs[text].differences
                ):
                    causes[text] = list(self._findings(runs[text]))
                    dropped.add(finding)
                    break
        return [f for f in findings if f not in dropped] + [f for c in causes.values() for f in c]

    def _without_idle_steps(self, findings: list[Finding]) -> list[Finding]:
        """The lines of a step that plays no part would make an example unlike the tests' own."""
        brief = (f for f in findings if f.run.brief and not (f.run.costly or f.asserted))
        shorter = {f: value for f in brief if (value := directly(f.input)) != f.input}
        runs = self._runs_by_text(shorter.values())

        def plainer(finding: Finding) -> Finding:
            run = runs.get(compact(shorter[finding])) if finding in shorter else None
            found = self._findings(run) if run else ()
            alike = (each for each in found if each.difference == finding.difference)
            return next((replace(each, count=finding.count) for each in alike), finding)

        return list(map(plainer, findings))

    def _runs_by_text(self, values: Iterable[Any]) -> dict[str, Run]:
        distinct = {compact(value): value for value in values}
        return {compact(run.value): run for run in self._pair.run(list(distinct.values()))}

    def _replay(self, findings: Sequence[Finding], sources: Mapping[str, str]) -> Iterator[Finding]:
        wanted = [finding for finding in findings if not finding.run.costly]
        again = self._pair.with_sources([finding.run for finding in wanted], sources)
        for finding, seen in zip(wanted, again, strict=False):
            key, (_, new) = finding.difference.key, finding.run.sides
            news, now = finding.run.samples(key)[1], seen.parts.get(key, NOTHING)
            if seen.parts and seen.reading == new.reading and not difference(key, news, [now]):
                yield finding

    def _further(self, groups: list[Group]) -> dict[Finding, tuple[Group, Mark]]:
        return further(groups) if self._comparison.seeks_causes else {}

    def _shrunk(
        self, first: Finding, groups: list[Group], mark: Mark | None = None
    ) -> list[Finding]:
        """It differs in the same way, and does not turn into what a test asserts.

        A further example keeps its `mark` instead, and is shrunk less.
        """
        if first.run.costly or self._comparison.time_left() <= 0:
            return []
        way = first.difference.nature, first.difference.direction
        was_odd, best = is_odd(first.input, self.shapes), [first]
        asserted = [f for g in groups if g.tested for f in g.findings if f.asserted]
        alike = (f.lines for f in asserted if (f.difference.nature, f.difference.direction) == way)
        tested_lines = frozenset[object]().union(*alike)
        most_seams = max(1, self.shapes.seams(first.input))  # Or a text would turn into noise.
        budget = Budget(_TRIES, _BATCH, _WORK / (4 if mark else 1))

        def still_differs(values: Sequence[Any]) -> Iterator[Any]:
            work = self._pair.work
            usable = [value for value in values if was_odd or not is_odd(value, self.shapes)]
            usable = [value for value in usable if self.shapes.seams(value) <= most_seams]
            runs = self._pair.run(usable, brief=first.run.brief)
            budget.work -= _WORK if any(run.costly for run in runs) else self._pair.work - work
            for found in (finding for run in runs for finding in self._findings(run)):
                same = (found.difference.nature, found.difference.direction) == way
                is_akin = trait(found) == trait(first) or first.edits <= found.edits
                is_apart = mark in marks(found) if mark else not found.lines <= tested_lines
                if same and is_akin and is_apart:
                    best[0] = found
                    yield found.input

        shrink(first.input, partial(simpler, self.shapes), still_differs, budget)
        if not mark:  # Also one that was as small as can be.
            last = best[0].input
            best[0].strangeness = is_odd(last, self.shapes) + self.shapes.seams(last) / _MANY_SEAMS
        return [] if best[0] is first else best

    def _confirmed(self, groups: list[Group]) -> list[Group]:
        endless = Counter[bool]()
        pending: dict[Finding, Run | None] = {}
        for group in groups:
            first = group.findings[0]
            endless[first.run.costly] += 1
            if not first.run.costly:
                pending |= dict.fromkeys(group.findings[:_SPARE])
            elif endless[True] <= _MAX_ENDLESS:
                pending[first] = first.run
        pending |= dict.fromkeys(self._further(groups))
        codes = {f: example_of(f.input, f.difference, f.run.reading) for f in pending}
        plain: defaultdict[Finding, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
        seeds = iter(range(ROUNDS_IF_UNSTEADY))

        def one_round(findings: list[Finding]) -> list[Finding] | None:
            seed, comparison = next(seeds), self._comparison
            if seed >= ROUNDS:
                findings = [f for f in findings if any(s != plain[f][0][0] for s in plain[f][0])]
            finite = [finding for finding in findings if not finding.run.costly]
            runs = self._pair.afresh([finding.run for finding in finite], seed)
            for finding, run in zip(finite, runs, strict=False):
                pending[finding] = known.joined(run) if (known := pending[finding]) else run
            sources = [codes[finding] for finding in findings]
            results = comparison.both(
                lambda side: self._pair.plainly(comparison.workspace(side), sources, seed)
            )
            for finding, old, new in zip(findings, *results, strict=True):
                plain[finding][0].append(old)
                plain[finding][1].append(new)
            return findings or None

        confirm(list(pending), one_round, self._pair.close, ROUNDS_IF_UNSTEADY)
        others = self._comparison.workspaces_beside() if pending else ()
        beside = [self._pair.plainly_once(each, list(codes.values())) for each in others]
        for at, (finding, run) in enumerate(pending.items()):
            samples = [*plain[finding], *([results[at]] for results in beside)]
            self._write_up(
                finding, run, codes[finding], plain_difference(self._comparison, samples)
            )
        return [group for group in groups if any(finding.code for finding in group.findings)]

    def _write_up(
        self, finding: Finding, run: Run | None, code: str, plain: Difference | None
    ) -> None:
        """Gives it `code` if it has repeated, with plain Python's results where they show it."""
        first = finding.difference
        repeats = (found for found in (run.differences if run else ()) if found.key == first.key)
        reasons = {each.reason for each in run.differences} if run else ()
        if first.reason in ACCUSING and first.reason not in reasons:
            first = first._replace(reason=DIFFERS)
        is_cut_short = plain and any(plain.errors) and first.kind == "side-effect"
        cannot_be_printed = plain and all(plain.errors) and not all(first.errors)
        if (found := next(repeats, None)) and plain and not (is_cut_short or cannot_be_printed):
            error = f"raises {first.errors[0]}: " if plain.path and all(plain.errors) else ""
            if plain.path and not error:  # An item of a list whose order varies.
                first = first._replace(path=(*first.path, *plain.path))
                code = example_of(finding.input, first, finding.run.reading)
            finding.code = code
            if first.reason in (REGRESSION, INCOMPLETE):  # The example must bear that out.
                first = first._replace(reason=plain.reason if plain.reason in ACCUSING else DIFFERS)
            finding.difference = first._replace(
                before=error + plain.before, after=error + plain.after, third=plain.third
            )
        elif found and not finding.run.costly:
            finding.code = example_of(finding.input, found, finding.run.reading, plain=False)
            before, after = map(_in_words, (found.before, found.after), found.errors)
            finding.difference = first._replace(before=before, after=after)
            finding.is_plain = False
        elif not finding.run.costly:
            self._unsteady.add(finding.target)


def _in_words(text: str, error: str) -> str:
    """A result that cannot be printed must not read like an error of the call."""
    return f"gives a value whose repr {text}" if text.startswith("raises ") and not error else text


def is_misuse(found: Difference) -> bool:
    """Whether the old version has only Python's complaint, or a result that cannot be printed."""
    return found.accidental and (found.kind != "now-raises" or found.before.startswith("raises "))


def plain_difference(comparison: Comparison, samples: Sequence[Samples]) -> Difference | None:
    """Plain Python does not tell a slip from an error that is meant, so none is a slip."""
    meant, shown = {DELIBERATE: True}, difference(RESULT, *samples[:2])
    every = [[s | meant if isinstance(s, dict) else s for s in side] for side in samples]
    return shown and comparison.weigh(shown, every)


def _by_text(finding: Finding) -> tuple[float, str, str]:
    return finding.strangeness, compact(finding.input), finding.difference.key


def _way(run: Run, found: Difference) -> object:
    return found.nature, found.direction, operation(run.value), run.statements

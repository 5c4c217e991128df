"""Differences that were seen, their causes, and one group for each cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.jobs.compare.differences import NOTHING, Difference
from harness.repos.edits import ChangedCode, Edit, Route
from harness.repos.statements import OLD

_FEW_EDITS = 5
_VARIANTS = 4
_IN_A_ROW = 2
_REWRITE = 25  # Where one run passes more edits, they depend on each other.
_LAST_NAME = re.compile(r"(?:\.|\n(?=[A-Z]))(\w+)\)?\Z")  # An attribute or a constant.
_FIELD = re.compile(r"[(, ](\w+)=")
_ORDER = ("test", "now-raises", "value", "side-effect", "now-returns", "exception", "interface")


@dataclass(eq=False)
class Finding:
    """One difference, on an example that runs alone or in a test."""

    difference: Difference
    edits: frozenset[Edit]  # Those that ran; after `narrow_causes`, those that matter.
    target: str = ""
    read_earlier: frozenset[Edit] = field(default=frozenset(), kw_only=True)  # See `narrow_causes`.
    input: Any = None  # The example, as `scripting.script` takes it.
    code: str = ""  # For the report.
    test: str | None = None
    tests_of: int = OLD  # The version that the test comes from.
    asserted: bool = False  # A test fails on the old code over this, and passes on the new.
    lines: frozenset[object] = frozenset()  # See `Run.lines`.
    route: Route = frozenset()
    repeats: list["Finding"] = field(default_factory=list, repr=False)  # Varied tests' own.
    strangeness: float = 0.0
    count: int = 1
    run: Any = field(default=None, repr=False)  # The `Run` of an example.
    follows: bool = False  # Its run differs in something else first.
    is_varied: bool = False  # `code` stands in the place of the body of `test`.
    strays: bool = False  # It runs statements near the change that no new test does.
    is_plain: bool = True  # The last expression of `code` gives its two results.


@dataclass(eq=False)
class Group:
    """One change. The plainest finding comes first."""

    findings: list[Finding]
    cause: frozenset[Edit]
    tested: bool

    @property
    def standing(self) -> tuple[bool, ...]:
        found = (first := self.findings[0]).difference
        return found.minor, self.tested, found.kind != "test", bool(first.test)

    @property
    def rank(self) -> tuple[object, ...]:
        first = self.findings[0]
        order = _ORDER.index(first.difference.kind)
        return *self.standing, first.strangeness, order, len(first.code), first.code


# Given sources that replace the new version's, which findings still give their new result?
Replay = Callable[[Sequence[Finding], Mapping[str, str]], Iterable[Finding]]


def narrow_causes(
    code: ChangedCode, findings: Sequence[Finding], replay: Replay, most: int
) -> None:
    """An edit is no cause if taking it back changes nothing. `most` is a number of replays.

    A data file cannot be taken back, so one that was read earlier is blamed only as a last resort.
    """
    doubted = [f for f in findings if 1 < len(f.edits | f.read_earlier) <= _REWRITE]
    edits = sorted({edit for finding in doubted for edit in finding.edits}, key=lambda e: e.diff)
    units: defaultdict[object, set[Edit]] = defaultdict(set)
    for edit in edits:  # With too many, those of one function go together.
        first = edit.statements[0]
        units[edit if len(edits) <= most else (first.file, first.scope)].add(edit)
    ran = {finding: finding.edits | finding.read_earlier for finding in doubted}
    for unit in sorted(units.values(), key=lambda u: -sum(bool(u & e) for e in ran.values()))[
        :most
    ]:
        through = [finding for finding in doubted if unit & ran[finding] and ran[finding] - unit]
        if through and (sources := code.undone(unit)):
            for finding in replay(through, sources):
                finding.edits -= unit
    for finding in doubted:  # Each of several edits may be enough alone.
        finding.edits = finding.edits or finding.read_earlier or ran[finding]


def grouped(findings: Sequence[Finding]) -> list[Group]:
    """By cause and nature. What tests assert stands apart from what only resembles it."""
    asserted_lines: defaultdict[object, set[object]] = defaultdict(set)
    for finding in findings:
        if finding.asserted:
            for direction in {finding.difference.direction, 0}:
                asserted_lines[_likeness(finding), direction] |= finding.lines
    groups: dict[object, Group] = {}
    variants: defaultdict[object, list[frozenset[Edit]]] = defaultdict(list)
    any_written = any(finding.code for finding in findings)
    for finding in sorted(findings, key=plainness):
        known = asserted_lines.get((_likeness(finding), finding.difference.direction))
        tested = known is not None and (not known or finding.lines <= known) and not finding.strays
        apart = finding.code if finding.difference.kind == "interface" else ""
        key = trait(finding), finding.difference.nature, tested, apart
        ways = variants[key]
        way = next((each for each in ways if finding.edits <= each), None)
        is_listable = finding.code or not any_written
        if way is None and (not ways or (is_listable and len(ways) < _variants_of(finding))):
            ways.append(way := finding.edits)
        way = ways[-1] if way is None else way
        group = groups.setdefault((key, way), Group([], finding.edits, tested))
        group.findings.append(finding)
        group.cause |= finding.edits
    kept: list[Group] = []
    for group in sorted(groups.values(), key=lambda g: (_is_lesser(g), len(g.cause), g.rank)):
        parts = [other for other in kept if _explains(other, group)]
        near = kept if _is_incidental(group) else [*parts, *_of_the_same_test(group, kept)]
        if parts and group.cause == frozenset().union(*(other.cause for other in parts)):
            parts[0].findings += group.findings
        elif same := [other for other in near if _shows_the_same(other, group)]:
            same[0].findings += group.findings
            same[0].cause |= group.cause
        elif same := [other for other in kept if _reaches_the_same_part(other, group)]:
            same[0].findings = sorted([*same[0].findings, *group.findings], key=plainness)
            same[0].cause |= group.cause
        else:
            kept.append(group)
    return _taking_turns(sorted(kept, key=lambda group: group.rank))


def _taking_turns(groups: Sequence[Group]) -> list[Group]:
    """Within one standing, so that many changes of one kind do not bury the only one of another."""
    turns, ranks = Counter[object](), {}
    for group in groups:
        found = group.findings[0].difference
        turns[kind := (group.standing, found.kind, found.errors[1], found.path[-1:])] += 1
        ranks[group] = group.standing, turns[kind] > _IN_A_ROW
    return sorted(groups, key=ranks.__getitem__)


def trait(finding: Finding) -> object:
    """Its cause. In a rewrite, no edit can be taken back alone, so there it is how it shows."""
    found = finding.difference
    if 0 < len(finding.edits) <= _FEW_EDITS:
        return finding.edits
    if found.kind in ("side-effect", "test") and finding.edits:
        return found.gist
    return finding.target, found.gist, found.path[:1], found.direction


def _variants_of(finding: Finding) -> int:
    """In a rewrite, results that differ by way of other edits may be other behaviours."""
    return 1 if finding.test or finding.difference.kind == "side-effect" else _VARIANTS


def plainness(finding: Finding) -> tuple[object, ...]:
    standing = not finding.code, bool(finding.test), not finding.asserted
    return *standing, finding.strangeness, len(finding.code)


def _likeness(finding: Finding) -> object:
    return trait(finding), finding.difference.nature


def _shows_the_same(one: Group, other: Group) -> bool:
    first, second = (group.findings[0].difference for group in (one, other))
    same_part = bool(first.path) and (first.before, first.after) == (second.before, second.after)
    return same_part or (bool(first.gist) and first.gist == second.gist)


def _reaches_the_same_part(one: Group, other: Group) -> bool:
    """An attribute, a global or a new field of a `repr` shows through all that leads to it."""

    def part(group: Group) -> tuple[object, ...]:
        found = (first := group.findings[0]).difference
        old, new = (set(_FIELD.findall(text)) for text in (found.before, found.after))
        if "repr(" in "".join(found.path[-1:]) and old and new and old != new:
            return old ^ new, found.reason, group.tested
        name = _LAST_NAME.search(first.code)
        after = "" if found.minor and found.before == NOTHING else found.after  # A new attribute.
        return name and name[1], found.before, after, found.minor, found.reason, group.tested

    own = part(one)
    is_related = one.cause & other.cause or not (one.cause and other.cause)
    is_named = own[0] and one.findings[0].difference.kind not in ("test", "interface")
    return bool(is_named and is_related and own == part(other))


def _of_the_same_test(group: Group, others: Iterable[Group]) -> list[Group]:
    """With a cause in common. Few edits are taken back in a test, so its causes can be too wide."""

    def marks(each: Group) -> object:
        return each.findings[0].test, each.findings[0].difference.nature, each.tested

    related = (other for other in others if group.findings[0].test and other.cause & group.cause)
    return [other for other in related if marks(other) == marks(group)]


def _is_lesser(group: Group) -> bool:
    first = group.findings[0]
    other_error = first.difference.kind == "exception" and len(set(first.difference.errors)) > 1
    return first.difference.minor or other_error or _is_incidental(group)


def _is_incidental(group: Group) -> bool:
    """Whether it only comes with another difference, or is the state that one comes from."""
    return all(
        f.follows or f.difference.key.startswith("variable " if f.test else "variable obj")
        for f in group.findings
    )


def _explains(smaller: Group, group: Group) -> bool:
    """Whether `group` may only show again what a part of its cause does."""
    one, other = smaller.findings[0].difference, group.findings[0].difference
    if (
        not smaller.cause
        or one.reason != other.reason
        or not smaller.cause <= group.cause
        or "interface" in (one.kind, other.kind)
    ):
        return False
    if other.minor or (smaller.cause == group.cause and _is_incidental(group)):
        return True
    new_error = one.errors != other.errors and not {*one.errors}.isdisjoint({*other.errors} - {""})
    alike = one.nature == other.nature or (_is_lesser(group) and new_error)
    return alike and smaller.tested <= group.tested and (smaller.cause != group.cause or new_error)

"""Further examples of one change.

A slip often lies in the very lines that bring what was meant, and the plainest example shows only
one of the two. So a change also gets those that differ in another way, or by another route.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.jobs.compare.differences import Difference, common_length
from harness.jobs.compare.findings import Finding, Group, plainness
from harness.observer.fingerprints import IT

MAX_OF_ONE, MAX_IN_ALL = 4, 12
_SHAPE, _SPOT, _ROUTE = "shape", "spot", "route"
_KEYS = re.compile(r"\[.*\]")


class Mark(NamedTuple):
    """What may set an example apart from others of its change."""

    sort: str
    what: tuple[object, ...]
    distance: int = 0  # Of a statement on its route: the lines between that and an edit.


def marks(finding: Finding) -> set[Mark]:
    found = finding.difference
    is_text = not any(found.errors) and "'" in found.before + found.after
    spot = tuple(map(_beginning, _lost_and_gained(found))) if is_text else ()
    route = (Mark(_ROUTE, (side, probe), distance) for distance, side, probe in finding.route)
    return {shape(found), Mark(_SPOT, spot), *route}


def shape(found: Difference) -> Mark:
    """Such as whether text is lost, gained or replaced, and in which part of the result."""
    part = _KEYS.sub("", found.path[-1]) if found.path else IT
    sides = () if any(found.errors) else map(bool, _lost_and_gained(found))
    direction = 0 if found.before.startswith(("[", "(", "{")) else found.direction
    return Mark(_SHAPE, (found.nature, part, found.gist, direction, *sides))


def _lost_and_gained(found: Difference) -> tuple[str, str]:
    """Its two texts without what they begin and end with alike."""
    start = common_length(found.before, found.after)
    before, after = found.before[start:], found.after[start:]
    end = common_length(before[::-1], after[::-1])
    return before[: len(before) - end], after[: len(after) - end]


def _beginning(text: str) -> str:
    """All letters count as one, and so do all digits."""
    return "a" if text[:1].isalpha() else "0" if text[:1].isdigit() else text[:1]


def further(groups: Sequence[Group], *, written: bool = False) -> dict[Finding, tuple[Group, Mark]]:
    """Each with what is new in it. Those that are `written` have `code`.

    The sorts of mark take turns. A route is new once in a report, and the others once in a change.
    """
    listed = {group: group.findings[:1] for group in groups if _is_major(group.findings[0])}
    usable = ((f, group) for group in listed for f in _alone_in(group) if f.code or not written)
    spare = [(f, g, marks(f)) for f, g in sorted(usable, key=lambda each: plainness(each[0]))]
    shown = {_within(g, mark) for g, (first,) in listed.items() for mark in marks(first)}
    chosen: dict[Finding, tuple[Group, Mark]] = {}
    for sort in (_SHAPE, _ROUTE, _SPOT, _ROUTE) * MAX_IN_ALL:
        if len(chosen) == MAX_IN_ALL:
            break
        new = [
            (finding, group, mark)
            for finding, group, own in spare
            if len(listed[group]) <= MAX_OF_ONE
            for mark in sorted(m for m in own if m.sort == sort and _within(group, m) not in shown)
            if not any(_repeats(finding, each, sort) for each in listed[group])
        ]
        if new:
            finding, group, mark = min(new, key=lambda each: each[2].distance)
            chosen[finding] = group, mark
            listed[group].append(finding)
            shown.update(_within(group, each) for each in marks(finding))
    return chosen


def _is_major(finding: Finding) -> bool:
    return not finding.difference.minor


def _alone_in(group: Group) -> Iterator[Finding]:
    every = (each for finding in group.findings for each in (finding, *finding.repeats))
    return (f for f in every if f.run and not (f.test or f.run.costly) and _is_major(f))


def _within(group: Group, mark: Mark) -> object:
    return mark if mark.sort == _ROUTE else (group, mark)


def _repeats(finding: Finding, listed: Finding, sort: str) -> bool:
    one, other = finding.difference, listed.difference
    is_alike = one.gist == other.gist and _lost_and_gained(one) == _lost_and_gained(other)
    is_same_part = bool(one.path) and (one.before, one.after) == (other.before, other.after)
    is_same_code = bool(finding.code) and finding.code == listed.code
    return is_same_code or is_same_part or (is_alike and sort != _ROUTE)

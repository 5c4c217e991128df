"""What a report lists: one change for each group of findings, and all that is unchecked."""

from collections.abc import Collection, Iterable, Sequence

from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import common_length
from harness.jobs.compare.findings import Finding, Group
from harness.jobs.compare.variety import further
from harness.repos import trees
from harness.repos.edits import Edit
from harness.repos.statements import NEW, OLD, Statement
from harness.values.canonical import digest
from harness.values.changes import Change, Example, Unchecked

MAX_CHANGES = 280
MAX_TEXT = 20_000  # Of a result, around its first difference. All of it was compared.


def changes(comparison: Comparison, groups: Sequence[Group]) -> dict[Group, Change]:
    if len(groups) > MAX_CHANGES:
        comparison.gaps.append(f"{len(groups) - MAX_CHANGES:,} more changes are not listed")
    more = further(groups, written=True)
    return {
        group: _change(group, [finding for finding, (own, _) in more.items() if own is group])
        for group in groups[:MAX_CHANGES]
    }


def _change(group: Group, more: Sequence[Finding]) -> Change:
    first, edits = group.findings[0], sorted(group.cause, key=_position)
    found = first.difference
    broken = sorted({f.test or "" for f in group.findings}) if found.kind == "test" else []
    meaning = sorted([s.side, s.file, s.scope, s.essence] for e in edits for s in e.statements)
    example = (
        [first.code, found.before, found.after] if found.kind == "interface" or not edits else []
    )
    return Change(
        first.target,
        found.kind,
        sum(finding.count for finding in group.findings),
        first.code,
        *around_difference(found.before, found.after),
        tested=group.tested,
        minor=found.minor,
        lines=tuple(dict.fromkeys(_place(s) for edit in edits for s in edit.new or edit.old)),
        group=digest([found.nature, group.tested, meaning, broken or example])[:16],
        test=first.test,
        others=tuple(test for test in broken if test != first.test),
        diff="\n".join(edit.diff for edit in edits),
        further=tuple(
            Example(f.code, *around_difference(f.difference.before, f.difference.after))
            for f in more
        ),
    )


def around_difference(before: str, after: str) -> tuple[str, str]:
    at = common_length(before, after)
    start = max(0, at - MAX_TEXT // 2) if max(len(before), len(after)) > MAX_TEXT else 0
    old, new = (
        ("…" if start else "") + text[start:][:MAX_TEXT] + ("…" if text[start:][MAX_TEXT:] else "")
        for text in (before, after)
    )
    return old, new


def _position(edit: Edit) -> tuple[str, int]:
    return edit.statements[0].file, edit.line


def _place(statement: Statement) -> str:
    if not statement.lines:
        return f"{statement.file} (not Python)"
    return statement.place + (" (removed)" if statement.side == OLD else "")


def in_scope(comparison: Comparison, named: Collection[str]) -> list[Statement]:
    """What must be checked. With names, that is what they may lead to, if they lead to any."""
    code = comparison.code
    read = (s for name in sorted(code.inert) for s in code.data[name].new)
    required = [*code.required, *(s for s in read if s in comparison.reached)]
    tops = code.reached_from(target.partition(":")[2] for target in named)
    within = [s for s in required if s.top in tops or s in comparison.reached or not s.lines]
    return within if named and within else required


def reach(comparison: Comparison, required: Sequence[Statement]) -> tuple[int, tuple[str, ...]]:
    """The number of changed lines, and those that never ran."""
    places = {_place(s): s in comparison.reached for s in _shown(comparison, required)}
    return len(places), tuple(place for place, ran in places.items() if not ran)


def _shown(comparison: Comparison, statements: Sequence[Statement]) -> Iterable[Statement]:
    """An old statement is named only where no new one of the same edit stands for it."""
    edits = comparison.code.edits_of
    with_new = edits(s for s in statements if s.side == NEW)
    kept = (s for s in statements if s.side == NEW or not edits([s]) <= with_new)
    return sorted(kept, key=lambda s: (s.file, s.lines.start))


def unchecked(
    comparison: Comparison, groups: Sequence[Group], named: Collection[str]
) -> list[Unchecked]:
    code = comparison.code
    telling = (g for g in groups if g.findings[0].difference.kind != "interface")
    explained = {s for group in telling for edit in group.cause for s in edit.statements}
    comparison.reached |= explained

    def is_checked(statement: Statement) -> bool:
        if trees.is_dependency_list(statement.file) and comparison.environments_differ:
            return comparison.has_compared
        is_opaque = code.is_opaque(statement) or statement in comparison.opaque
        return statement in explained or (statement in comparison.checked and not is_opaque)

    left = [s for s in in_scope(comparison, named) if not is_checked(s)]
    gaps = list(dict.fromkeys(comparison.gaps))
    if comparison.environments_differ and not (comparison.has_compared or groups or left):
        gaps.append("the environments differ, and nothing ran to its end in both")
    found = {
        _place(s): Unchecked(
            _place(s),
            _why(comparison, s),
            s.text,
            digest([s.file, s.scope, [each.essence for each in _with_others(comparison, s)]])[:16],
        )
        for s in _shown(comparison, left)
    }
    return [*found.values(), *(Unchecked("", gap, group=digest(gap)[:16]) for gap in gaps)]


def _with_others(comparison: Comparison, statement: Statement) -> list[Statement]:
    return [statement, *(s for e in comparison.code.edits_of([statement]) for s in e.statements)]


def _why(comparison: Comparison, statement: Statement) -> str:
    if trees.is_dependency_list(statement.file):
        return "both versions ran with the same packages; --old-python names the old ones"
    if statement not in comparison.reached:
        return "no test or example ran it" if statement.lines else "nothing was seen to read it"
    if statement in comparison.checked or not statement.lines:
        return "it was in use, but no test or example showed what changed in it"
    return "it ran, but never to an outcome that was seen whole in both versions"

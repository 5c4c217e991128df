"""A comparison for a terminal, a pull request, a browser and CI."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness.execution.writing import replacing
from harness.presenting import junit, markdown
from harness.presenting.evidence import listed
from harness.presenting.excerpts import excerpts
from harness.presenting.markdown import fenced, text
from harness.presenting.terminal import headline, say
from harness.presenting.text import counted
from harness.values.changes import Change, Changes, Example, Unchecked

_WORDS = {
    "test": "has another outcome",
    "value": "gives another value",
    "now-raises": "now raises",
    "now-returns": "no longer raises",
    "exception": "raises another error",
    "side-effect": "has another side effect",
    "interface": "has another interface",
}
_TEST_WORDS = {"fails": "now fails", "passes": "now passes", "is": "no longer runs"}
STANDINGS = {
    "broken": "It passed on the old version, and fails, is skipped or is gone in the new.",
    "shown by no test": "The behaviour differs, and no new or edited test asserts that.",
    "shown by the new tests": "A new or edited test fails on the old code over this, so it is "
    "probably intended.",
    "minor": "Another message, a new optional parameter or attribute, or a debug log. It fails "
    "nothing.",
    "accepted": "It is in the file of --accept.",
}
REMEDY = "Add a test that runs them, give an input with --call, or accept them with --accept."
_WIDTH = 300
_DIFF_LINES, _UNCHECKED = 24, 30
_MARKDOWN_CODE = 1200


def title(change: Change) -> str:
    if change.kind == "test":
        return f"{change.test} {_TEST_WORDS[re.split('[ :]', change.after)[0]]}"
    subject = f"What {change.test} runs" if change.test else change.target
    return f"{subject} {_WORDS[change.kind]}"


def standing(change: Change) -> str:
    if not change.is_open:
        return "accepted" if change.accepted else "minor"
    if change.tested:
        return "shown by the new tests"
    return "broken" if change.kind == "test" else "shown by no test"


def extent(change: Change) -> str:
    unit = "test" if change.kind == "test" else "observation" if change.test else "input"
    return counted(change.count, unit)


def summary(found: Changes) -> str:
    standings = [standing(change) for change in found.changes]
    parts = (f"{standings.count(each)} {each}" for each in dict.fromkeys(standings))
    text = f"{counted(len(standings), 'change')}: {', '.join(parts)}" if standings else ""
    left = len(found.open_unchecked)
    rest = f"{left:,} unchecked" if left else "what is unchecked is accepted"
    return (text or "no difference found") + (f"; {rest}" if found.unchecked else "")


def revision(label: str, commit: str | None) -> str:
    return label if not commit or commit.startswith(label) else f"{label} ({commit[:12]})"


def reach(found: Changes) -> Iterator[str]:
    passed, failed, skipped = found.tests
    if any(found.tests):
        yield f"Tests of {found.old}: {passed:,} passed, {failed:,} failed, {skipped:,} skipped."
    if not found.changed_lines:
        yield "No statement or file differs that old code could use."
    else:
        run = found.changed_lines - len(found.unreached)
        lines, tests = counted(found.changed_lines, "changed line"), passed + failed
        means = f"{'The tests and ' if tests else ''}{counted(found.inputs, 'input')}"
        yield f"{means} ran {run:,} of {lines}."
    if found.targets:
        yield f"Compared: {listed(list(found.targets))}."


def gap(each: Unchecked) -> str:
    return f"{each.place}: {each.why}" if each.place else each.why


def gaps(found: Changes) -> Iterator[str]:
    every = found.open_unchecked
    yield from map(gap, every[:_UNCHECKED])
    if every[_UNCHECKED:]:
        yield f"and {len(every) - _UNCHECKED:,} more, which --json and --html list"


def sides(change: Change | Example, width: int = _WIDTH) -> tuple[str, str]:
    return excerpts(change.before, change.after, width)


def _with_results(change: Change | Example, code_width: int | None) -> list[str]:
    before, after = (text.replace("\n", "\\n") for text in sides(change))
    code = change.code[:code_width]
    if code != change.code:
        code += f"\n# cut here; {counted(len(change.code) - len(code), 'more character')}"
    return [code, f"# before: {before}", f"# after:  {after}"]


def example(change: Change, code_width: int | None = None) -> str:
    lines = _with_results(change, code_width)
    if change.others:
        lines.append(f"# also:   {listed(list(change.others))}")
    if change.commit:
        lines.append(f"# since:  {change.commit}")
    for each in change.further:
        lines += ["\n# Another example:", *_with_results(each, code_width)]
    return "\n".join(filter(None, lines))


def brief_diff(change: Change) -> str:
    lines = [line[:_WIDTH] for line in change.diff.splitlines()]
    more = [f"and {counted(len(lines) - _DIFF_LINES, 'more line')}"] if lines[_DIFF_LINES:] else []
    return "\n".join([*lines[:_DIFF_LINES], *more])


def print_changes(found: Changes) -> None:
    for number, change in enumerate(found.changes, 1):
        say(
            f"{number}. {title(change)} ({standing(change)}; {extent(change)})", bold=change.is_open
        )
        say(example(change), 4, dim=not change.is_open)
        for line in brief_diff(change).splitlines():
            say(line, 4, fg={"-": "red", "+": "green"}.get(line[:1]), dim=line[:1] not in "+-")
        say()
    if found.open_unchecked:
        say("Unchecked:", bold=True)
        for line in gaps(found):
            say(line, 4)
        say(REMEDY, 4)
        say()
    for line in reach(found):
        say(line)
    for note in found.notes:
        say(f"note: {note}", fg="yellow")
    headline(found.verdict, found.passed, f"{found.old} to {found.new}: {summary(found)}")
    say(f"digest {found.digest}", dim=True)


def write_markdown(found: Changes, path: Path) -> None:
    old, new = revision(found.old, found.old_commit), revision(found.new, found.new_commit)
    blocks = [f"### {found.verdict.capitalize()}: {text(summary(found))}"]
    blocks.append(text(" ".join([f"From {old} to {new}.", *reach(found)])))
    ending = [f"- **Unchecked:** {text(line)}" for line in gaps(found)]
    ending += (f"- {text(note)}" for note in found.notes)
    room = markdown.ROOM - sum(map(len, ending))
    for number, change in enumerate(found.changes, 1):
        entry = [
            f"**{number}\\. {text(title(change))}** ({standing(change)})",
            fenced("python", example(change, _MARKDOWN_CODE)),
            fenced("diff", brief_diff(change)),
        ]
        if (room := room - sum(map(len, entry))) < 0:
            ending.insert(0, f"- {len(found.changes) - number + 1} more are in the other reports")
            break
        blocks += entry
    markdown.write(path, [*blocks, "\n".join(ending)])


def write_html(found: Changes, path: Path) -> None:
    from harness.presenting.pages import render

    words = {f.__name__: f for f in (title, standing, extent, summary, revision, reach, sides)}
    with replacing(path) as file:
        file.writelines(
            render("changes.html", found=found, words=words, legend=STANDINGS, remedy=REMEDY)
        )


def write_junit(found: Changes, path: Path) -> None:
    tests = [
        junit.Test(
            junit.class_name(*c.target.partition(":")[::2]),
            f"{n}. {c.kind}",
            "failure" if c.is_open else "",
            c.kind,
            title(c),
            f"{example(c)}\n{brief_diff(c)}".strip(),
        )
        for n, c in enumerate(found.changes, 1)
    ]
    outcome = "failure" if found.open_unchecked else ""
    details = "\n".join([*gaps(found), *reach(found), *found.notes])
    tests.append(
        junit.Test(
            "compare",
            "the change is reached",
            outcome,
            found.verdict,
            summary(found),
            details,
            details,
        )
    )
    junit.write_suites([("compare", tests)], path)

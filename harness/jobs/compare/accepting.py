"""The file of intended changes, and of what may stay unchecked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.execution.writing import require_folder, write_atomically
from harness.jobs.compare.findings import Finding, Group
from harness.jobs.compare.inputs import keywords, operation
from harness.loading.jsonfile import dump_json
from harness.loading.schemas import read_document
from harness.repos.statements import NEW, OLD
from harness.values.canonical import digest, named
from harness.values.changes import Change, Unchecked
from harness.values.formats import VERSIONS

Entry = Mapping[str, Any]
_SHOWN = "target kind code before after"


@dataclass(frozen=True)
class Accepted:
    format: int = VERSIONS["accepted"]
    changes: Sequence[Entry] = ()
    unchecked: Sequence[Entry] = ()

    @property
    def earlier_examples(self) -> list[str]:
        """A digest of format 1 covers its example's call, so that must run again."""
        return [entry["code"] for entry in self.changes if self.format == 1]

    def marked(self, changes: Mapping[Group, Change], notes: list[str]) -> dict[Group, Change]:
        """An entry with a `group` accepts that one cause. One without accepts its very example."""
        digests = {entry["group"] for entry in self.changes if "group" in entry}
        bare = [[e[key] for key in _SHOWN.split()] for e in self.changes if "group" not in e]
        marked = {}
        for group, change in changes.items():
            known = {change.group}
            if self.format == 1:
                known.update(each for f in group.findings for each in _digests_of_format_1(f))
            is_listed = list(named(change, _SHOWN).values()) in bare
            marked[group] = replace(change, accepted=is_listed or not known.isdisjoint(digests))
        if self.format == 1 and self.changes and any(c.is_open for c in marked.values()):
            notes.append(
                "the accept file has format 1, which names fewer kinds of change; see --update"
            )
        return marked

    def marked_unchecked(self, unchecked: Sequence[Unchecked]) -> list[Unchecked]:
        digests = {entry["group"] for entry in self.unchecked}
        return [replace(each, accepted=each.group in digests) for each in unchecked]


def read(path: Path) -> Accepted:
    if not (path.is_file() and path.stat().st_size):
        require_folder(path.parent)
        return Accepted()
    document = read_document(path, "accepted")
    return Accepted(document["format"], document["accepted"], document.get("unchecked", ()))


def write(path: Path, changes: Sequence[Change], unchecked: Sequence[Unchecked]) -> Accepted:
    entries = [named(change, f"{_SHOWN} test group") for change in changes if not change.minor]
    gaps = [named(each, "place why text group") for each in unchecked]
    document = {"format": VERSIONS["accepted"], "accepted": entries, "unchecked": gaps}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, dump_json(document))
    return Accepted(changes=entries, unchecked=gaps)


def _digests_of_format_1(finding: Finding) -> Iterator[str]:
    """They cover the kind of difference, the call, and the changed lines that ran."""
    found = finding.difference
    if finding.run is None:
        yield digest([finding.code, found.before, found.after])[:16]
        return
    flags = [t if t in ("True", "False", "None") else "" for t in (found.before, found.after)]
    nature = [found.kind, found.errors, False, flags if found.kind == "value" else []]
    ran = finding.run.statements
    lines = [sorted(s.text.split("\n")[0].strip() for s in ran if s.side == n) for n in (OLD, NEW)]
    options = sorted({name for name, _ in keywords(finding.input)})
    yield digest([nature, operation(finding.input), options, lines])[:16]

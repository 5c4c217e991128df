"""The case archive: static pages that work from a file, offline and without JavaScript."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.api import DEFAULTS
from harness.judging.parallel import Progress
from harness.loading.jsonfile import read_json
from harness.presenting.export import (
    Exhibit,
    Published,
    downloads,
    exhibits,
    exit_status,
    published,
)
from harness.presenting.listing import Line, difference, highlighted
from harness.presenting.pages import render
from harness.presenting.publishing import is_generated, publish, require_folder
from harness.values.canonical import digest
from harness.values.model import Implementation
from harness.values.options import Options
from harness.values.results import Observation, Result

_FACETS = ("engine", "family", "group")
_CASES = "cases"


@dataclass(frozen=True)
class _Entry:
    """A case as the index lists it."""

    exhibit: Exhibit
    title: str
    facets: dict[str, str]
    anchors: dict[str, str]  # A facet's value in a form that is safe in an address.


@dataclass(frozen=True)
class _Role:
    implementation: Implementation
    result: Result
    exit_status: int
    source: list[Line]
    difference: list[Line] | None
    variants: dict[str, list[Observation]]


def write_site(
    targets: Iterable[str | Path],
    into: str | Path,
    *,
    title: str = "Case archive",
    withhold_repair: bool = False,
    options: Options = DEFAULTS,
    progress: Progress | None = None,
) -> Published:
    """Run the cases (with no target, the bundled ones) and write their pages and downloads."""
    require_folder(folder := Path(into))
    shown = exhibits(targets, withhold_repair, options, progress)
    files = publish(folder, _files(list(map(_entry, shown)), title))
    # What an earlier run left could hold a repair that is now withheld.
    for stale in filter(is_generated, set((folder / _CASES).iterdir()) - set(files)):
        stale.unlink()
    return published(files, shown)


def _entry(exhibit: Exhibit) -> _Entry:
    target, about = exhibit.extract.target, exhibit.about
    values = target.engine.name, about.get("family", ""), about.get("evaluation_group", "")
    facets = dict(zip(_FACETS, values, strict=True))
    title = about.get("title") or target.engine.manifest.get("title") or target.name
    return _Entry(exhibit, title, facets, {k: digest(v)[:12] for k, v in facets.items()})


def _files(entries: Sequence[_Entry], title: str) -> Iterator[tuple[str, bytes]]:
    groups = {facet: _grouped(entries, facet) for facet in _FACETS}
    for view in (None, *_FACETS):
        page = render("index.html", site=title, entries=entries, groups=groups, view=view)
        yield f"by-{view}.html" if view else "index.html", b"".join(page)
    for entry in entries:
        exhibit = entry.exhibit
        page = render("case.html", site=title, entry=entry, **_contents(exhibit))
        yield f"{_CASES}/{exhibit.stem}.html", b"".join(page)
        yield from ((f"{_CASES}/{name}", content) for name, content in downloads(exhibit))


def _grouped(entries: Iterable[_Entry], facet: str) -> dict[str, list[_Entry]]:
    """Entries by their value of a facet, in the order in which they come; no value is last."""
    groups: dict[str, list[_Entry]] = {}
    for entry in sorted(entries, key=lambda entry: not entry.facets[facet]):
        groups.setdefault(entry.facets[facet], []).append(entry)
    return groups


def _contents(exhibit: Exhibit) -> dict[str, Any]:
    case = exhibit.extract.target.case
    variants = read_json(case.path).get("variants", ()) if case else ()
    variant_of = {f"{v['id']}/{each['id']}": v["id"] for v in variants for each in v["fixtures"]}
    roles = []
    failure: list[Line] | None = None
    for each in exhibit.extract.implementations:
        result, source = exhibit.results[each.role], highlighted(each.program.source)
        observations: dict[str, list[Observation]] = {}
        for seen in result.observations:
            observations.setdefault(variant_of.get(seen.check, ""), []).append(seen)
        changed = difference(failure, source) if failure else None
        roles.append(_Role(each, result, exit_status(result), source, changed, observations))
        failure = source if each.role == "failure" else failure
    fixtures = {fixture.check: fixture for fixture in exhibit.extract.target.fixtures}
    return {"roles": roles, "fixtures": fixtures}

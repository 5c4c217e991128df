"""A task's versions: the base with the test patch, and any patch under those tests and settings."""

import os
import re
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import NamedTuple

from harness.jobs.compare import versions
from harness.jobs.compare.versions import Version
from harness.repos import git, patches, trees
from harness.repos.patches import Applied, NotApplied
from harness.values.errors import InputError
from harness.values.options import Options
from harness.values.reviews import Task

_SETTINGS = {*trees.PYTEST_SETTINGS, ".pytest.ini", ".pytest.toml", ".coveragerc"}
# Beside the project's modules, a new file of these names would take the runner's place.
_RUNNER = re.compile(
    r"(src/|lib/)?(_?pytest\w*|pluggy|py|iniconfig|unittest|(site|user)customize)(\.py|/.*)"
)


class Patched(NamedTuple):
    version: Version
    applied: Applied
    set_aside: list[str]  # Its edits of tests and of their settings.


class Trees:
    """All are hard links to one checkout, since only the harness touches them."""

    def __init__(self, task: Task, options: Options, scratch: Path) -> None:
        project = Path(task.project) if task.project else None
        self.original = versions.at(
            task.base, task.name, project, task.python, options, scratch / "0"
        )
        self._prefix = git.git(project, "rev-parse", "--show-prefix") if project else ""
        self.base, self.test_patch_files = self.original, list[str]()
        if task.test_patch:
            self.base, applied = self._given(task.test_patch, "the test patch", scratch)
            self.test_patch_files = applied.names
        elif task.reference:  # A commit brings its tests with it.
            own, applied = self._given(task.reference, "the reference", scratch)
            self.test_patch_files = sorted(_changed(self.original, own) & own.test_files)
            self.base = _with_files(_linked(self.original, scratch), own, self.test_patch_files)
        self.base = replace(self.base, label=task.name, trusted=task.keeps is None)
        self._fixed = self.base.test_files | _changed(self.original, self.base)
        self.reference = None
        if task.reference:
            try:
                patched = self.patched(task.reference, "the reference", scratch)
            except NotApplied as error:
                raise InputError(f"the reference does not apply: {error}") from None
            self.reference = replace(patched.version, trusted=self.base.trusted)

    def _given(self, diff: str, label: str, scratch: Path) -> tuple[Version, Applied]:
        try:
            return self.as_it_is(diff, label, scratch)
        except NotApplied as error:
            raise InputError(f"{label} does not apply: {error}") from None

    def as_it_is(self, diff: str, label: str, scratch: Path) -> tuple[Version, Applied]:
        """The original with a patch, tests and all."""
        version = replace(_linked(self.original, scratch), label=label, trusted=False)
        applied = patches.apply(diff, version.tree, self._prefix)
        named = *version.files, *applied.names
        there = (name for name in named if os.path.lexists(f"{version.tree}/{name}"))
        files = {name: version.files.get(name, "") for name in there}
        files |= trees.listing(version.tree, [name for name in applied.names if name in files])
        unlisted = {n: text for n, text in version.files.items() if text.startswith("a link")}
        kept = {name: text for name, text in unlisted.items() if name not in applied.names}
        return replace(version, files=kept | files), applied

    def patched(self, diff: str, label: str, scratch: Path) -> Patched:
        """Raises `NotApplied`."""
        own, applied = self.as_it_is(diff, label, scratch)
        if not (changed := _changed(self.original, own)):
            raise NotApplied("it changes nothing")
        folders = trees.test_folders(self.base.test_files)
        new_tests = trees.find_test_files(own.tree, changed - self.original.files.keys())
        aside = {
            name
            for name in changed
            if name in self._fixed
            or name in new_tests
            or name.startswith(folders)
            or PurePosixPath(name).name in _SETTINGS
            or self._hides_runner(name)
        }
        version = _with_files(own, self.base, aside | _changed(self.original, self.base))
        version = replace(version, label=label, trusted=False, judged_by=self.base)
        return Patched(version, applied, sorted(aside))

    def _hides_runner(self, name: str) -> bool:
        found = _RUNNER.fullmatch(name)
        top = found and (name[: found.end(2)] if found[4] != ".py" else name)
        return bool(top and not (self.original.tree / top).exists())


def _changed(old: Version, new: Version) -> set[str]:
    return {name for name, _ in old.files.items() ^ new.files.items()}


def _linked(version: Version, scratch: Path) -> Version:
    tree = Path(mkdtemp(dir=scratch))
    shutil.copytree(version.tree, tree, symlinks=True, copy_function=os.link, dirs_exist_ok=True)
    return replace(version, tree=tree)


def _with_files(version: Version, source: Version, names: Collection[str]) -> Version:
    """Changes its tree. What is removed goes first, since a folder may become a file."""
    for name in sorted(names, key=source.files.__contains__):
        if (place := version.tree / name).parent.resolve() != place.parent:
            raise NotApplied(f"{name} lies beyond a link")
        if place.is_dir() and not place.is_symlink():
            shutil.rmtree(place)
        trees.copy_files(source.tree, [name], version.tree)
    kept = {name: text for name, text in version.files.items() if name not in names}
    return replace(version, files=kept | {n: source.files[n] for n in names if n in source.files})

"""Which file each name in a checksum list stands for. None lies outside the list's folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from harness.loading.checksums.entries import Entry, told_by


class Locator:
    """Reads another name only where the listed one finds nothing, and then gives the reason."""

    def __init__(self, entries: Sequence[Entry], list_path: Path) -> None:
        self.folder = list_path.parent.resolve()
        self.own_file = told_by(list_path.name)[0]
        names = [entry.name for entry in entries if not entry.problem]
        self._alone = len(set(names)) == 1
        self._above = self._written_above(names)
        self._ending: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        for path in {_parts(entry.name) for entry in entries if entry.full_path}:
            for end in _ends(path):
                self._ending[end].add(path)

    def locate(self, entry: Entry) -> tuple[Path | None, str]:
        """The path, or None if it leaves the folder; and why, if it is not the listed one."""
        for name, reason in self._readings(entry):
            if os.path.lexists(self.folder / name) and (path := self._inside(name)):
                return path, reason
        if entry.full_path and _is_absolute(entry.name):
            below = "/".join(_parts(entry.name)[1:])
            return None if os.path.lexists(self.folder / below) else self._inside(below), ""
        if PureWindowsPath(entry.name).drive:
            return None, ""
        return self._inside(entry.name.replace("\\", "/")), ""

    def _inside(self, name: str) -> Path | None:
        real = Path(os.path.realpath(path := self.folder / name))
        # From Python 3.12, `is_relative_to` takes the square of a path's depth.
        return path if real.parts[: len(self.folder.parts)] == self.folder.parts else None

    def _readings(self, entry: Entry) -> Iterator[tuple[str, str]]:
        # A backslash is a letter of a POSIX name, or else a separator written on Windows.
        for name in filter(None, (entry.name, entry.other_name)):
            yield name, ""
            yield name.replace("\\", "/"), ""
        name, parts = entry.name.replace("\\", "/"), _parts(entry.name)
        if name != name.strip():
            side = "ends in" if name != name.rstrip() else "starts with"
            yield name.strip(), f"the listed name {side} a space"
        if self._above:
            yield "/".join(parts[self._above :]), "the names start in a folder above the list's"
        if entry.full_path:
            for path in filter(_is_absolute, (entry.name, entry.other_name or "")):
                for end in self._own_ends(_parts(path)):
                    yield "/".join(end), "the list has paths from where it was made"
        if self._alone and self.own_file and parts[-1:] in ((self.own_file,), ("-",), ("stdin",)):
            yield self.own_file, "the list is named for a file beside it"

    def _own_ends(self, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        """The ends of a path, longest first, but for those that may be another listed file."""
        for end in _ends(path):
            if all(len(other) > len(path) for other in self._ending[end] - {path}):
                yield end

    def _written_above(self, names: list[str]) -> int:
        """How many of the folder's own names each name starts with, as after `sum dist/*`."""
        paths = [_parts(name) for name in names]
        if not paths or any(map(_is_absolute, names)):
            return 0
        if paths[0] and os.path.lexists(self.folder / paths[0][0]):
            return 0
        depths = range(1, len(self.folder.parts))
        return next((n for n in depths if all(p[:n] == self.folder.parts[-n:] for p in paths)), 0)


def _parts(name: str) -> tuple[str, ...]:
    parts = re.split(r"[\\/]", name)
    return tuple(part for at, part in enumerate(parts) if part != "." and (part or not at))


def _ends(path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Without the root or drive, and no more than a real folder could be deep."""
    return (path[start:] for start in range(max(1, len(path) - 64), len(path)))


def _is_absolute(name: str) -> bool:
    return bool(PureWindowsPath(name).anchor)

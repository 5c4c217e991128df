"""The rule for the files beside a program, and the stamps by which a change to any file shows."""

from __future__ import annotations

import os
from collections.abc import Mapping
from stat import S_ISDIR
from typing import Any

from ...values.formats import MANIFEST, mark_of

TMP = "/tmp"
LISTING = "list:"  # Before a folder's path, it stands for the names in the folder.
# No descriptor has this number. `stat` ignores it beside an absolute path, and so does the account.
UNWATCHED = 0x7FFFFFF0


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_among(path: str, places: set[str]) -> bool:
    """Whether a path is at or below one of many."""
    while path and path not in places:
        path = path.rpartition(os.sep)[0]
    return bool(path) or os.sep in places


class Rule:
    """A program may read what lies at and below its folder, but for what is known by identity."""

    def __init__(self, closed: Mapping[str, Any]) -> None:
        self._paths, self._names = set(closed["paths"]), set(closed["names"])
        self._copies = {tuple(copy) for copy in closed["copies"]}  # Sizes and hashes.
        self._sizes = {size for size, _ in self._copies}

    def why_closed(self, real: str, root: str) -> str | None:
        """Both paths are free of links. `real` may lie outside `root`, where a link has led."""
        place = os.path.commonpath([real, root])
        for name in filter(None, real[len(place) :].split(os.sep)):
            place = os.path.join(place, name)
            if name == "__pycache__":
                return "it is compiled code, which may be stale"
            if name[0] == ".":
                return "it is hidden"
            if os.path.isfile(os.path.join(place, MANIFEST)):
                return "it is in an engine's folder"
        if is_among(real, self._paths):
            return "it belongs to an engine or to the cache"
        if not os.path.isfile(real):
            return None if os.path.isdir(real) else "it is no ordinary file"
        if os.path.basename(real) in self._names or self._is_copy(real):
            return "an engine was imported from it"
        return mark_of(real) and "the harness wrote it"

    def _is_copy(self, path: str) -> bool:
        if (size := os.path.getsize(path)) not in self._sizes:
            return False
        import hashlib

        with open(path, "rb") as file:
            return (size, hashlib.sha256(file.read()).hexdigest()) in self._copies


def stamp(key: str) -> str:
    """Changes whenever the file or the listing does: no program can set a file's ctime."""
    try:
        if key.startswith(LISTING):
            from zlib import crc32

            names = sorted(set(os.listdir(key[len(LISTING) :])) - {"__pycache__"})
            return f"{len(names)} {crc32(ascii(names).encode())}"
        status = os.stat(key)
    except (OSError, ValueError):
        return ""
    content = "" if S_ISDIR(status.st_mode) else f" {status.st_size} {status.st_ctime_ns}"
    return f"{status.st_ino}{content}"

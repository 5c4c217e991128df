"""Telling files that hold answers from those that a program may read."""

import os
import re
import zlib
from collections import deque
from contextlib import suppress
from pathlib import Path

from harness.loading.selfcheck import checks_itself
from harness.loading.text import encoding_of

MAX_OPEN_FILES = 5000
PROGRAM_MARK = b"# Written by fixture-harness."  # Starts a bundle's programs, which hold fixtures.
_HEAD = 1 << 16
CODE = (".py", ".so", ".pyd")
_CLOSED_FOLDERS = ("__pycache__", "node_modules")
_ANSWERS = re.compile(
    r'"(expected|canonical_solution|observations)"\s*:'  # Fixtures, results and corpora.
    r'|"format": 1,\s*"passed"'  # Reports and records.
    r"|\APK\x03\x04[\s\S]*(case|engine)\.json"  # Bundles.
    r'|\A[^\n]*[,;\t] ?"?expected"?\s*(?:[,;\t]|$)|\A"?expected"?[,;\t]'  # A CSV header.
    r'|Boundary fixture|"generator" content="fixture-harness|<testsuites name="fixture-harness',
    re.IGNORECASE | re.MULTILINE,
)


def holds_answers(path: Path) -> bool:
    """Whether a file looks like fixtures, a record, a report or a published page or program."""
    try:
        if not path.is_file():
            return (path / "engine.json").is_file()
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except OSError:
        return False
    if path.suffix == ".py":
        return checks_itself(head) or head.startswith(PROGRAM_MARK)
    if path.suffix in (".js", ".mjs", ".cjs", ".so", ".pyd"):
        return False
    if head.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD)
    return bool(_ANSWERS.search(head.decode(encoding_of(head), "ignore")))


def open_files(folder: Path, *, importable: bool = False) -> list[Path]:
    """The files below a folder that a program may read, nearest first.

    Hidden entries, engine folders, environments and files that hold answers are left out.
    With `importable`, so is all that lies outside modules and packages.
    """
    files: list[Path] = []
    pending, visited, looked_at = deque([folder]), set(), 0
    while pending and looked_at < MAX_OPEN_FILES:
        current = pending.popleft()
        entries = _visible(current) if current.resolve() not in visited else []
        visited.add(current.resolve())
        names = {entry.name for entry in entries}
        if current != folder and names & {"engine.json", "pyvenv.cfg"}:
            continue
        code_only = importable and not (current / "__init__.py").is_file()
        in_package = importable and any(
            (above / "__init__.py").is_file() for above in current.parents if above != folder
        )
        for entry in entries[: MAX_OPEN_FILES - looked_at]:
            looked_at += 1
            path = current / entry.name
            if os.path.isdir(entry):
                if entry.name.isidentifier() or in_package or not code_only:
                    pending.append(path)
            elif code_only and not in_package and not entry.name.endswith(CODE):
                continue
            elif os.path.isfile(entry) and not holds_answers(path):
                files.append(path)
    return files


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            shown = [e for e in entries if e.name[0] != "." and e.name not in _CLOSED_FOLDERS]
    except OSError:
        return []
    return sorted(shown, key=lambda entry: entry.name)

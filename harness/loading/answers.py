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
_COLUMN = r'"?(?:expect(?:ed)?(?:[ _-](?:output|answer|result))?|want|output|answer|result|out)"?'
_ANSWERS = re.compile(
    # Fixtures, results and corpora.
    r'"(expected([ _-]?(output|answer|result))?|canonical_solution|observations)"\s*:'
    r'|"(?P<key>expect|want|output|answer|result|out)"\s*:(?=[\s\S]{1,4000}?"(?P=key)"\s*:)'
    r'|"format": 1,\s*"passed"'  # Reports and records.
    r"|\APK\x03\x04[\s\S]*(case|engine)\.json"  # Bundles.
    rf"|\A[^\n]*[,;|\t] ?{_COLUMN}\s*(?:[,;|\t]|$)|\A{_COLUMN}[,;|\t]"  # A CSV header.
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
    pending, visited, looked_at = deque([(folder, not importable)]), set(), 0
    while pending and looked_at < MAX_OPEN_FILES:
        current, with_data = pending.popleft()
        real = os.path.realpath(current)
        entries = [] if real in visited else _visible(current)
        visited.add(real)
        names = {entry.name for entry in entries}
        if current != folder and names & {"engine.json", "pyvenv.cfg"}:
            continue
        with_data = with_data or "__init__.py" in names
        for entry in entries[: MAX_OPEN_FILES - looked_at]:
            looked_at += 1
            if os.path.isdir(entry):
                if with_data or entry.name.isidentifier():
                    pending.append((current / entry.name, with_data))
            elif (with_data or entry.name.endswith(CODE)) and os.path.isfile(entry):
                files.append(current / entry.name)
    return [file for file in files if not holds_answers(file)]


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            shown = [e for e in entries if e.name[0] != "." and e.name not in _CLOSED_FOLDERS]
    except OSError:
        return []
    return sorted(shown, key=lambda entry: entry.name)

"""A user's own split: JSON with a list of ids for each part, or a table of ids and parts."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from harness.loading.jsonfile import parse_json
from harness.loading.schemas import check_document
from harness.loading.text import read_text
from harness.values.errors import InputError

_SETTINGS = ("$schema", "format", "seed", "ratios")
_ID_COLUMNS, _PART_COLUMNS = ("id", "case", "case_id", "task_id"), ("split", "part")


def read_split(path: Path) -> dict[str, list[str]]:
    text = read_text(path)
    pairs = _from_json(text, path) if text.lstrip()[:1] in ("{", "[") else _from_table(text, path)
    parts: dict[str, list[str]] = {}
    for name, part in pairs:
        parts.setdefault(normalize("NFKC", part).strip().lower(), []).append(name.strip())
    if not parts:
        raise InputError(f"{path}: names no case, so there is nothing to check")
    return parts


def _from_json(text: str, path: Path) -> Iterator[tuple[str, str]]:
    for part, names in check_document(parse_json(text, str(path)), path, "split").items():
        if part not in _SETTINGS:
            yield from ((str(name), part) for name in names)


def _from_table(text: str, path: Path) -> Iterator[tuple[str, str]]:
    lines = list(io.StringIO(text, newline=None))
    start, delimiter, columns = _header(lines, path)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for row in rows:
            cells = [row[column].strip() if column < len(row) else "" for column in columns]
            if all(cells):
                yield cells[0], cells[1]
            elif any(cells):
                raise csv.Error("expected both an id and a part")
    except csv.Error as error:
        raise InputError(f"{path}: line {start + rows.line_num}: {error}") from None


def _header(lines: list[str], path: Path) -> tuple[int, str, list[int]]:
    """The header's line number, the delimiter, and the columns of the id and the part."""
    for number, line in enumerate(lines[:20], 1):
        for delimiter in ",;\t|":
            names = [
                re.sub(r"[\s-]+", "_", cell.strip('" \xa0\n').lower())
                for cell in line.split(delimiter)
            ]
            found = [
                [i for i, name in enumerate(names) if name in known]
                for known in (_ID_COLUMNS, _PART_COLUMNS)
            ]
            if all(found):
                return number, delimiter, [columns[0] for columns in found]
    raise InputError(
        f'{path}: expected JSON such as {{"train": [ids], "test": [ids]}}, '
        'or a table with the columns "id" and "split"'
    )

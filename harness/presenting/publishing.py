"""Putting generated files into a folder that may hold a user's own."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from harness.presenting.bundle import MARK
from harness.values.errors import InputError

_GENERATOR = re.compile(rb'"generator"(?: content=|: )"fixture-harness"')


def publish(folder: Path, files: Iterable[tuple[str, bytes]]) -> list[Path]:
    """Write the files once all are made. Only files that the harness wrote are replaced."""
    require_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as scratch:
        staged: dict[Path, Path] = {}
        for name, content in files:
            if (path := folder / name).exists() and not is_generated(path):
                raise InputError(f"{path}: is in the way; move it, or choose another folder")
            require_folder(path.parent)
            staged[path] = Path(scratch, str(len(staged)))
            staged[path].write_bytes(content)
        for path, partial in staged.items():
            path.parent.mkdir(exist_ok=True)
            partial.replace(path)
    return list(staged)


def require_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: is a file, but a folder is needed")


def is_generated(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(200)
        file.seek(max(0, path.stat().st_size - len(MARK)))
        return file.read() == MARK if head.startswith(b"PK") else bool(_GENERATOR.search(head))

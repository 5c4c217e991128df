"""The files that a program needs, module by module, found without running it."""

import ast
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.loading.programs import needed_files
from harness.loading.text import decode, read_bytes
from harness.values.model import Program

_FINDS_FILES = re.compile(r"__file__|__import__|importlib|pkgutil|runpy")
_FILE_NAME = re.compile(r"[\w./-]{1,200}")


def dependencies(program: Program, roots: Sequence[Path] = ()) -> list[Path]:
    """A program's own file, then all that it imports or names, from its root or from `roots`."""
    if program.path is None or program.root is None:
        return []
    roots = [program.root, *roots]
    package = program.module.rpartition(".")[0]
    data = [file for file in needed_files(program) if file.suffix not in (".py", ".pyc")]
    files = list(dict.fromkeys([program.path, *_module_files(package, [program.root]), *data]))
    seen = set(files)
    for file in files:
        for found in _needed_by(file, roots) if file.suffix == ".py" else ():
            if (path := Path(os.path.normpath(found))) not in seen:
                seen.add(path)
                files.append(path)
    return files


def _needed_by(file: Path, roots: Sequence[Path]) -> Iterator[Path]:
    text = decode(read_bytes(file), str(file), "replace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # It may be for a newer Python, so take every word for a module's name.
        for word in dict.fromkeys(re.findall(r"\w[\w.]{0,200}", text)):
            yield from _module_files(word, roots)
        return
    finds_files = bool(_FINDS_FILES.search(text))
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, roots)
        elif isinstance(node, ast.ImportFrom):
            starts = file.parents[node.level - 1 : node.level] if node.level else roots
            for alias in node.names:
                yield from _module_files(f"{node.module or ''}.{alias.name}", starts)
        elif finds_files and isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _named_files(node.value, [file.parent, *roots])


def _named_files(name: str, folders: Sequence[Path]) -> Iterator[Path]:
    if _FILE_NAME.fullmatch(name) and name[0] != "/":
        yield from filter(os.path.isfile, (folder / name for folder in folders))
        yield from _module_files(name, folders)


def _module_files(name: str, roots: Sequence[Path]) -> list[Path]:
    """A module's file and those of its packages, from the first root that has any."""
    for root in roots:
        files: list[Path] = []
        place = root
        for part in filter(str.isidentifier, name.split(".")):
            place = place / part
            files += filter(os.path.isfile, (place / "__init__.py", place.with_suffix(".py")))
        if files:
            return files
    return []

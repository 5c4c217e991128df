"""Folders as versions of a project: copying them, and telling their files apart."""

import configparser
import json
import os
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from harness.loading.checksum_lists import hash_file
from harness.values.errors import InputError
from harness.values.formats import MANIFEST

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_FILES = 100_000
PYTEST_SETTINGS = {"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml"}
_DEPENDENCIES = re.compile(r"(.*/)?(requirements.*\.(txt|in)|.*\.lock|Pipfile|setup\.(py|cfg))")
# Files for people and tools. One counts as data all the same if the project is seen to read it.
_PROSE = re.compile(
    r"(.*/)?\..*|.*\.(md|rst|pyi|typed)"
    r"|(docs?|changelog(\.d)?|changes|news(fragments)?|release-?notes)/.*"
    r"|[^/]*\.(txt|png|svg|jpg|gif|cff)|(LICEN[CS]E|COPYING|AUTHORS|NOTICE|CHANGE|NEWS|README)[^/]*"
    r"|Makefile|MANIFEST\.in|(mkdocs|codecov)\.ya?ml|(mypy|tox|pytest|ruff)\.(ini|toml)|noxfile\.py"
)
_TEST_NAME = re.compile(r"(.*/)?(tests?|test_[^/]*|[^/]*_tests?|tests/.*)\.py")
_TEST_DEFINITION = re.compile(rb"(?m)^\s*(async )?def test")


def files_below(folder: Path) -> Iterator[str]:
    """Links count as files. Caches, environments and hidden folders are no part of a project."""
    count = 0
    for current, folders, names in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(current, name))]
        folders[:] = sorted(
            name
            for name in folders
            if name not in ("__pycache__", "node_modules", ".git", *links)
            and not os.path.exists(os.path.join(current, name, "pyvenv.cfg"))
        )
        if (count := count + len(names)) > MAX_FILES:
            raise InputError(f"{folder}: has more than the limit of {MAX_FILES:,} files")
        inside = Path(current).relative_to(folder)
        yield from ((inside / name).as_posix() for name in sorted([*names, *links]))


def copy_files(folder: Path, names: Collection[str], into: Path) -> None:
    for name in names:
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        (into / name).unlink(missing_ok=True)
        forget_bytecode(into / name)
        if (folder / name).is_symlink() or (folder / name).is_file():
            shutil.copy2(folder / name, into / name, follow_symlinks=False)


def forget_bytecode(file: Path) -> None:
    """Python would take it for current if only the size and the second were the same."""
    if file.suffix == ".py" and (folder := file.with_name("__pycache__")).is_dir():
        for compiled in [] if folder.is_symlink() else os.listdir(folder):
            if compiled.startswith(f"{file.stem}."):
                with suppress(OSError):
                    os.remove(folder / compiled)


def copy_folder(folder: Path, into: Path) -> None:
    """Without hidden entries, since nothing here says which of them are secrets."""
    into.mkdir(parents=True, exist_ok=True)
    copy_files(folder, [name for name in files_below(folder) if "/." not in f"/{name}"], into)


def listing(tree: Path, names: Iterable[str] | None = None) -> dict[str, str]:
    """What each file is. A link that leaves the tree is listed, and then removed."""
    found = {}
    for name in files_below(tree) if names is None else names:
        if (file := tree / name).is_symlink():
            found[name] = f"a link to {os.readlink(file)}"
            if not Path(os.path.realpath(file)).is_relative_to(tree):
                file.unlink()
        else:
            found[name] = f"{hash_file(file)} {file.stat().st_mode & 0o100}"
    return found


def borrow_bytecode(source: Path, tree: Path, names: Collection[str]) -> None:
    """Take over the compiled forms of those Python files that are the same in both folders."""
    for folder in {PurePosixPath(name).parent for name in names if name.endswith(".py")}:
        compiled = defaultdict(list)
        with suppress(OSError):
            for each in os.listdir(source / folder / "__pycache__"):
                if "-pytest-" not in each:
                    name = (folder / f"{each.partition('.')[0]}.py").as_posix()
                    compiled[name].append(f"{folder}/__pycache__/{each}")
            for name in filter(names.__contains__, compiled):
                is_new = not all((tree / each).exists() for each in compiled[name])
                if is_new and (source / name).read_bytes() == (tree / name).read_bytes():
                    copy_files(source, [name, *compiled[name]], tree)


def find_test_files(tree: Path, names: Collection[str]) -> set[str]:
    """Test modules by the usual conventions, and all else in their `tests` folders."""
    named = (name for name in names if _TEST_NAME.fullmatch(name) and (tree / name).is_file())
    modules = {name for name in named if defines_tests((tree / name).read_bytes())}
    folders = test_folders(modules)
    return modules | {n for n in names if n.startswith(folders) or n.endswith("conftest.py")}


def defines_tests(source: bytes) -> bool:
    return bool(_TEST_DEFINITION.search(source))


def test_folders(modules: Iterable[str]) -> tuple[str, ...]:
    parents = {folder for name in modules for folder in PurePosixPath(name).parents}
    return tuple(f"{folder}/" for folder in parents if folder.name in ("test", "tests"))


def without_engines(names: Collection[str]) -> set[str]:
    """What `--save` writes holds copies of the project, and is none of its code."""
    engines = tuple(n.removesuffix(MANIFEST) for n in names if n.endswith(f"/{MANIFEST}"))
    return {name for name in names if not name.startswith(engines)}


def is_dependency_list(name: str) -> bool:
    return name == "pyproject.toml" or bool(_DEPENDENCIES.fullmatch(name))


def is_inert(name: str, old: Path, new: Path) -> bool:
    """Whether a changed file is known to mean nothing new, unless the project reads it."""
    with suppress(OSError, ValueError, configparser.Error):
        if name.endswith(".json"):
            before, after = (json.dumps(json.loads((t / name).read_bytes())) for t in (old, new))
            return before == after
        if name == "pyproject.toml":
            return _needs(old / name) == _needs(new / name)
        if name == "setup.cfg":
            return _options(old / name) == _options(new / name)
    return is_prose(name, new)


def is_prose(name: str, tree: Path) -> bool:
    folder = PurePosixPath(name).parent
    in_package = any((tree / f / "__init__.py").exists() for f in (folder, *folder.parents)[:-1])
    template = in_package and name.endswith((".md", ".rst")) and "README" not in name
    listed = is_dependency_list(name) and not name.startswith(("doc", "."))
    return bool(_PROSE.fullmatch(name)) and not (template or listed)


def _needs(file: Path) -> list[Any]:
    settings = tomllib.loads(file.read_text("utf-8")) if file.exists() else {}
    tables = settings.get("project", {}), settings.get("tool", {}).get("poetry", {})
    return [t.get(key) for t in tables for key in ("dependencies", "scripts", "entry-points")]


def _options(file: Path) -> dict[str, Any]:
    """What setuptools installs. The other sections are metadata and the settings of tools."""
    (settings := configparser.RawConfigParser()).read(file, "utf-8")
    installed = (name for name in settings if name.startswith(("options", "build")))
    return {name: dict(settings[name]) for name in installed}

"""Which paths Landlock opens to a program, and which are closed by identity.

Landlock only allows, so a folder that holds something closed is granted entry by entry.
"""

import glob
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.execution.child.files import Rule, is_among
from harness.loading.imports import imported_files
from harness.loading.locations import PACKAGE_PARENT, companions
from harness.loading.programs import named_files
from harness.values.model import Engine, Program

_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /sys/devices/system/cpu
/sys/fs/cgroup /sys/kernel/mm /dev/random /dev/urandom /etc/ld.so.cache /etc/localtime /etc/passwd
/etc/group /etc/nsswitch.conf /etc/mime.types /etc/ssl/openssl.cnf /etc/ssl/certs /etc/java*
/etc/perl /etc/locale.alias /etc/php /etc/python3* /etc/hosts /etc/host.conf /etc/resolv.conf
/etc/gai.conf /etc/services /etc/protocols"""
# A program starts with no terminal, so /dev/tty can only be one that it made.
WRITABLE_DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/tty"]


@dataclass(frozen=True)
class Grants:
    read: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()  # Folders whose names, but not contents, may be read.
    roots: tuple[str, ...] = ()  # Folders that are open by the rule in `child.files`.


class Access:
    def __init__(self, closed: Iterable[Path]) -> None:
        self._closed: set[str] = set()
        self._above: set[str] = set()
        self._names: set[str] = set()
        self._copies: set[tuple[int, str]] = set()
        self._programs: dict[object, Grants] = {}
        self._shadows: dict[Path, list[str]] = {}
        self.close(closed)

    def close(self, paths: Iterable[Path]) -> None:
        for path in map(Path.resolve, paths):
            self._closed.add(str(path))
            self._above.update(map(str, path.parents))

    def protect(self, engine: Engine) -> None:
        sources = engine.origin.get("imported_from", ())
        self.close([*engine.files, *(engine.folder / each["path"] for each in sources)])
        self._copies |= {(each["bytes"], each["sha256"]) for each in sources if "bytes" in each}
        provenance = engine.manifest.get("provenance", {})
        if not sources and provenance.get("kind") == "imported":  # It knows only the file's name.
            self._names.add(provenance.get("source", ""))

    @property
    def closed(self) -> dict[str, Any]:
        """What `Rule` takes."""
        parts = {"paths": self._closed, "names": self._names, "copies": self._copies}
        return {name: sorted(part) for name, part in parts.items()}  # type: ignore[call-overload]

    def for_interpreter(self, description: dict[str, Any]) -> Grants:
        # The interpreter may have an installation of its own, with the same answers.
        copies = (Path(path, "harness", "_bundled") for path in description["paths"])
        self.close(filter(os.path.isdir, copies))
        installed = [path for pattern in _SYSTEM.split() for path in glob.glob(pattern)]
        for prefix in description["prefixes"]:
            # A virtual environment may be a project's own folder, so name its parts.
            installed += [f"{prefix}/{part}" for part in ("bin", "lib", "lib64", "share", "ssl")]
            installed.append(f"{prefix}/pyvenv.cfg")
        projects = []
        for path in description["paths"]:
            is_library = os.path.basename(path) in ("site-packages", "dist-packages")
            if is_library or not os.path.isdir(path):
                installed += [path, *filter(os.path.islink, glob.glob(f"{glob.escape(path)}/*"))]
            elif not any(Path(path).is_relative_to(folder) for folder in installed):
                projects.append(path)
        return self._grants(installed, projects, "account" in description["guards"])

    def for_program(self, program: Program, paths: Iterable[str], observed: bool) -> Grants:
        key = program.root, program.command, paths
        if key not in self._programs:
            if len(self._programs) > 1000:
                self._programs.clear()
            roots = [str(program.root)] if program.root else []
            installed = list(_runtime(program)) if program.command else []
            if program.command and program.root:
                roots += (str(file.parent) for file in named_files(program.command, program.root))
            self._programs[key] = self._grants(installed, [*roots, *paths], observed)
        return self._programs[key]

    def for_engine(self, home: Path, paths: tuple[str, ...]) -> Grants:
        """For an engine's own code, which may read its answers."""
        if (key := (home, paths)) not in self._programs:
            own = home, Path(__file__).with_name("child"), *companions(), *map(Path, paths)
            read = tuple(os.path.realpath(path) for path in own)
            self._programs[key] = Grants(read, (str(PACKAGE_PARENT),), (str(home),))
        return self._programs[key]

    def _grants(self, installed: list[str], roots: list[str], observed: bool) -> Grants:
        """Without an account, the rule is applied once, to the entries of each root."""
        roots = list(dict.fromkeys([*roots, *map(os.path.realpath, roots)]))
        opened = set() if observed else set(map(os.path.realpath, roots))
        read, listed, rule = [], [], Rule(self.closed)
        pending = sorted(opened | {os.path.realpath(p) for p in installed if os.path.exists(p)})
        seen = set(pending)
        for path in pending:
            if is_among(path, self._closed):
                continue
            if path not in self._above and path not in opened:
                read.append(path)
                continue
            listed.append(path)
            with suppress(OSError):
                for entry in map(os.path.realpath, list(os.scandir(path))):
                    if entry not in seen and is_open(rule, entry, path):
                        seen.add(entry)
                        pending.append(entry)
        return Grants(tuple(read), tuple(listed), tuple(roots))

    def shadows(self, root: Path | None) -> list[str]:
        """The standard modules that a folder hides, which a warm server may have imported."""
        if root and root not in self._shadows:
            names = os.listdir(root) if os.access(root, os.R_OK) else []
            modules = {name.removesuffix(".py") for name in names} & sys.stdlib_module_names
            real = (m for m in modules if f"{m}.py" in names or (root / m / "__init__.py").exists())
            self._shadows[root] = sorted(set(real) - {"os", "sys", "builtins"})
        return self._shadows[root] if root else []

    def carried(self, program: Program, read: Iterable[str] = ()) -> set[Path]:
        """The files to take along with a program: those it names or imports, and those it read."""
        if (root := program.root) is None:
            return set()
        named = named_files(program.command, root) if program.command else imported_files(program)
        rule, files = Rule(self.closed), {*named, *(root / name for name in read)}
        inside = (file for file in map(os.path.normpath, files) if os.path.isfile(file))
        return {Path(f) for f in inside if is_open(rule, os.path.realpath(f), str(root.resolve()))}


def is_open(rule: Rule, real: str, root: str) -> bool:
    try:
        return not rule.why_closed(real, root)
    except OSError:
        return False


def files_in(folder: Path, pattern: str) -> list[Path]:
    """The files that match and that the rule leaves open."""
    rule, top = Rule({"paths": (), "names": (), "copies": ()}), str(folder.resolve())
    files = filter(Path.is_file, folder.glob(pattern))
    return [file for file in files if is_open(rule, os.path.realpath(file), top)]


def with_like_data(read: Iterable[Path], root: Path | None) -> set[Path]:
    """For a copy that must serve other inputs too: a folder of data is taken whole."""
    files = set(read)
    folders = {file.parent for file in files if file.suffix != ".py"} - {root}
    folders = {folder for folder in folders if root in folder.parents}
    return files | {f for folder in folders for f in files_in(folder, "*") if f.suffix != ".py"}


def _runtime(program: Program) -> Iterator[str]:
    """A command's executable with its runtime, and the packages that Node would look for."""
    name = program.command[0]
    executable = Path(program.root or "", name if os.sep in name else shutil.which(name) or name)
    yield from installation(executable)
    for start in filter(None, (program.root, program.path and program.path.parent)):
        for folder in start.parents:
            yield from (str(folder / name) for name in ("node_modules", "package.json"))


def installation(executable: Path) -> Iterator[str]:
    for path in (executable, executable.resolve()):
        yield str(path)
        prefix = path.parent.parent
        if path.parent.name == "shims":
            yield str(prefix)
        elif path.parent.name == "bin":
            parts = ("bin", "lib", "lib64", "libexec", "share", "conf", "pyvenv.cfg")
            yield from (str(prefix / part) for part in parts)

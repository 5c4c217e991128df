"""Which paths a confined program may read.

Landlock only allows, so a folder that holds answers is granted entry by entry, around them.
"""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.loading.answers import holds_answers, open_files
from harness.values.model import Program

_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /proc /sys/devices/system/cpu
/sys/fs/cgroup /dev/random /dev/urandom /etc/ld.so.cache /etc/localtime /etc/passwd /etc/group
/etc/nsswitch.conf /etc/mime.types /etc/ssl/openssl.cnf /etc/ssl/certs /etc/java* /etc/perl
/etc/php /etc/python3*"""
_NETWORK = ["/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/gai.conf", "/etc/services"]
WRITABLE_DEVICES = ["/dev/null", "/dev/zero", "/dev/full"]


@dataclass(frozen=True)
class Grants:
    read: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()  # Folders whose names, but not contents, may be read.

    def __add__(self, other: "Grants") -> "Grants":
        return Grants(self.read + other.read, self.listed + other.listed)


class Access:
    """Works out grants that leave out `secrets`: the files and folders known to hold answers."""

    def __init__(self, secrets: Iterable[Path]) -> None:
        self._secrets: set[str] = set()
        self._above: set[str] = set()
        self._programs: dict[object, Grants] = {}
        self._real_folders: dict[str, str] = {}
        self.hide(secrets)

    def hide(self, secrets: Iterable[Path]) -> None:
        for secret in map(Path.resolve, secrets):
            self._secrets.add(str(secret))
            self._above.update(map(str, secret.parents))

    def for_interpreter(self, description: dict[str, Any], *, network: bool) -> Grants:
        # The interpreter may have an installation of its own, with the same answers.
        copies = (Path(path, "harness", "_bundled") for path in description["paths"])
        self.hide(filter(os.path.isdir, copies))
        system = [path for pattern in _SYSTEM.split() for path in glob.glob(pattern)]
        installed = [*system, *(_NETWORK if network else ())]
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
                projects.append(Path(path))
        grants = self.around_secrets(installed)
        for project in projects:
            grants += self._files(open_files(project, importable=True), [project])
        return grants

    def for_program(self, program: Program) -> Grants:
        if not (program.siblings or program.command or program.roams):
            return Grants()
        key = program.root, program.siblings, program.command
        if key not in self._programs:
            grants = self._files(program.siblings, [program.root] if program.root else [])
            if program.command:
                grants += self.around_secrets(_installation(program))
            if len(self._programs) > 1000:
                self._programs.clear()
            self._programs[key] = grants
        return self._programs[key]

    def _files(self, files: Iterable[Path], roots: Iterable[Path]) -> Grants:
        read = [path for path in map(self._real, files) if not self._is_secret(path)]
        listed = tuple(os.path.join(os.path.realpath(root), "") for root in roots)
        linked = {os.path.dirname(path) for path in read if not path.startswith(listed)}
        return Grants(tuple(read), (*listed, *sorted(linked)))

    def _real(self, file: Path) -> str:
        folder, name = os.path.split(file)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        path = os.path.join(self._real_folders[folder], name)
        return os.path.realpath(path) if os.path.islink(path) else path

    def _is_secret(self, path: str) -> bool:
        while path not in self._secrets:
            path, name = os.path.split(path)
            if not name:
                return False
        return True

    def around_secrets(self, paths: Iterable[str]) -> Grants:
        """These paths, whole where no secret lies below them."""
        read, listed = [], []
        pending = sorted({os.path.realpath(path) for path in paths if os.path.exists(path)})
        seen = set(pending)
        while pending:
            path = pending.pop()
            if path in self._secrets:
                continue
            if path not in self._above:
                read.append(path)
                continue
            listed.append(path)
            for entry in _entries(path):
                if entry not in seen and not self._is_secret(entry):
                    seen.add(entry)
                    pending.append(entry)
        return Grants(tuple(read), tuple(listed))


def _entries(folder: str) -> Iterator[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        path = Path(folder, name)
        if name != ".git" and not holds_answers(path):
            yield os.path.realpath(path)


def _installation(program: Program) -> Iterator[str]:
    """A command's executable with its runtime, and the packages that Node would look for."""
    name = program.command[0]
    executable = Path(program.root or "", name if os.sep in name else shutil.which(name) or name)
    for path in (executable, executable.resolve()):
        yield str(path)
        prefix = path.parent.parent
        if path.parent.name == "shims":
            yield str(prefix)
        elif path.parent.name == "bin":
            parts = ("bin", "lib", "lib64", "libexec", "share", "conf", "pyvenv.cfg")
            yield from (str(prefix / part) for part in parts)
    for start in filter(None, (program.root, program.path and program.path.parent)):
        for folder in (start, *start.parents):
            yield from (str(folder / name) for name in ("node_modules", "package.json"))

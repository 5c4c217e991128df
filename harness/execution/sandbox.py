"""One run's confinement: its policy, its environment and the guards that were active."""

import os
import shutil
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.execution.access import WRITABLE_DEVICES, Access, Grants
from harness.execution.launcher import Flavour, Launcher
from harness.loading.locations import BUNDLED_CASES, cache_folder
from harness.values.errors import InputError
from harness.values.model import Engine
from harness.values.options import Options

GUARDS = {
    "files": "programs can read the expected answers and write anywhere",
    "network": "programs can use the network",
    "processes": "a program's own children can outlive it",
    "signals": "programs can send signals to your other processes",
}
_INHERITED = """PATH HOME USER LANG TZ SYSTEMROOT PATHEXT COMSPEC USERPROFILE APPDATA
LD_LIBRARY_PATH DYLD_LIBRARY_PATH JAVA_HOME NODE_PATH PYENV_ROOT PYENV_VERSION PYTHONHOME
PYTHONUSERBASE PYTHONNOUSERSITE PYTHONDONTWRITEBYTECODE"""
# Numerical libraries' idle threads spin, which would be charged to the program.
_FIXED = {"PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Conditions:
    """Interpreter settings that a right program does not depend on."""

    hash_seed: int = 0
    optimize: bool = False
    own_python: bool = False  # The harness's interpreter, whatever `--python` says.


class Sandbox:
    def __init__(self, options: Options, engines: Iterable[Engine]) -> None:
        self.options = options
        self.python = _find_python(options.python)
        self.first = Conditions(optimize=options.optimize)
        self.access = Access([BUNDLED_CASES, cache_folder()])
        self.protect(engines)
        self._read, self._write = map(_existing, (options.allow_read, options.allow_write))
        self._lock = threading.Lock()
        self._grants: dict[str, Grants] = {}
        self._descriptions: dict[str, dict[str, Any]] = {}
        self.environment = _environment(options)
        self.launcher = Launcher(self.environment, self._policy)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.launcher.close()

    def protect(self, engines: Iterable[Engine]) -> None:
        """Close these engines' files to candidates. This must come before any child is started."""
        self.access.hide(file for engine in engines for file in engine.files)

    def flavour(self, conditions: Conditions) -> Flavour:
        variables = (
            ("PYTHONHASHSEED", str(conditions.hash_seed)),
            ("PYTHONOPTIMIZE", "1" if conditions.optimize else ""),
        )
        return sys.executable if conditions.own_python else self.python, variables

    def interpreter(self) -> dict[str, Any]:
        """What the programs' interpreter says of itself: its version, paths and guards."""
        if self.python not in self._descriptions:
            self.launcher.start(self.flavour(self.first)).end()
        return self._descriptions[self.python]

    def guards(self) -> dict[str, bool]:
        active = self._active(self.interpreter())
        return {name: name in active for name in GUARDS}

    def missing_guards(self) -> list[str]:
        """In words, what this machine cannot prevent."""
        return self._missing(self.interpreter())

    def _missing(self, description: dict[str, Any]) -> list[str]:
        offered = [*description["guards"], *(["network"] if self.options.allow_network else [])]
        return [
            f"no {name} guard here: {risk}" for name, risk in GUARDS.items() if name not in offered
        ]

    def _active(self, description: dict[str, Any]) -> list[str]:
        opened = "network" if self.options.allow_network else None
        return [name for name in description["guards"] if name != opened]

    def _policy(self, python: str, description: dict[str, Any], scratch: str) -> dict[str, Any]:
        if self.options.require_sandbox and (missing := self._missing(description)):
            raise InputError(f"--require-sandbox: {'; '.join(missing)}")
        with self._lock:
            if python not in self._grants:
                self._descriptions[python] = description
                network = self.options.allow_network
                self._grants[python] = self.access.for_interpreter(description, network=network)
        grants = self._grants[python]
        return {
            "confined": True,
            "guards": self._active(description),
            "read": [*grants.read, *self._read],
            "listed": grants.listed,
            "write": [scratch, *WRITABLE_DEVICES, *self._write],
        }


def _find_python(asked: str | None) -> str:
    if asked is None:
        return sys.executable
    inside = (os.path.join(asked, *part) for part in (("bin", "python"), ("Scripts", "python.exe")))
    for path in (*inside, asked):  # A folder `env` comes before the program of that name.
        if found := shutil.which(path):
            return os.path.abspath(found)  # Not resolved: a link is what marks an environment.
    raise InputError(f"--python: {asked} is neither an interpreter nor a virtual environment")


def _existing(paths: Iterable[str | Path]) -> list[str]:
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"{path}: cannot be opened to programs, because it does not exist")
    return [os.path.abspath(path) for path in paths]


def _environment(options: Options) -> dict[str, str]:
    """Only what programs need, so that tokens and keys cannot end up in a report."""
    env = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ} | _FIXED
    if paths := os.environ.get("PYTHONPATH"):
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return env | {name: os.environ[name] for name in options.allow_env if name in os.environ}

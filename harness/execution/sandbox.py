"""One run's confinement: its policy, its environment and the guards that were active."""

import os
import shutil
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.execution.access import WRITABLE_DEVICES, Access, Grants
from harness.execution.account import Account
from harness.execution.child.files import TMP, is_among, is_below
from harness.execution.launcher import Flavour, Launcher
from harness.execution.rule_probe import RuleProbe
from harness.loading import languages
from harness.loading.locations import BUNDLED_CASES, cache_folder, seal
from harness.values.errors import GuardMissing, InputError
from harness.values.model import Engine, Program
from harness.values.options import GUARDS, Options

_UNGUARDED = (
    "this machine cannot keep programs away from your files (that takes Linux 5.13 or later, with "
    "Landlock), so if you trust them, give --without-guard files or set HARNESS_WITHOUT_GUARD=files"
)
_UNOBSERVED = (
    "no account of files here: reads are not named, nothing is cached, records carry only what "
    "programs import"
)
_GUARDED_UNOBSERVED = (
    f"{_UNOBSERVED}, below a program's folder only this run's engines are closed, chmod and utime "
    "fail, and multiprocessing needs --allow-write /dev/shm and --allow-network"
)
_INHERITED = """PATH HOME USER LANG TZ SYSTEMROOT PATHEXT COMSPEC USERPROFILE APPDATA
LD_LIBRARY_PATH DYLD_LIBRARY_PATH JAVA_HOME NODE_PATH PYENV_ROOT PYENV_VERSION PYTHONHOME
PYTHONUSERBASE PYTHONNOUSERSITE PYTHONDONTWRITEBYTECODE RUSTUP_HOME RUSTUP_TOOLCHAIN GOROOT
HARNESS_LANDLOCK_ABI"""
# Numerical libraries' idle threads spin, which would be charged to the program.
_FIXED = {"PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Conditions:
    """Interpreter settings that a right program does not depend on."""

    hash_seed: int = 0
    optimize: bool = False


@dataclass(frozen=True)
class Environment:
    python: str
    paths: tuple[str, ...] | None = None  # In place of this run's PYTHONPATH.


@dataclass(frozen=True)
class Subject:
    """A program, where it runs, and the account of what it uses there."""

    program: Program
    environment: Environment
    home: Path | None = None  # An engine's folder, if this is its own code, which may read it.
    account: Account = field(default_factory=Account)

    def apart(self) -> "Subject":
        return replace(self, account=Account())


class Sandbox:
    def __init__(
        self, options: Options, engines: Iterable[Engine], *, trusted: bool = False
    ) -> None:
        """`trusted` is for the user's own code and ours, which runs even with no files guard."""
        # In the options, the variable's guards reach the cache and a cluster's workers too.
        options = replace(
            options, without_guard=(*options.without_guard, *guards_off_by_variable())
        )
        self.options, self._trusted, self._off = options, trusted, options.guards_off
        self.python = _find_python(options.python, "--python") if options.python else sys.executable
        asked = options.reference_python
        self._reference_python = asked and _find_python(asked, "--reference-python")
        self.accounts: defaultdict[Path, Account] = defaultdict(Account)  # By engine's folder.
        self.languages = languages.table(options.languages)
        self.builds: dict[object, Callable[[], Any]] = {}  # See `stdio`.
        self.notes: dict[str, None] = {}
        self.first = Conditions(optimize=options.optimize)
        self.access = Access([BUNDLED_CASES, cache_folder()])
        self.protect(engines)
        self._read, self._write = map(_existing, (options.allow_read, options.allow_write))
        if "files" in self._off:
            self._write.append(os.sep)
        self._lent: Sequence[str] = ()
        self._lock, self._probe = threading.Lock(), RuleProbe()
        self._grants: dict[object, Grants] = {}
        self._descriptions: dict[object, dict[str, Any]] = {}
        self.variables = _variables(options)
        self.paths = tuple(filter(None, self.variables.get("PYTHONPATH", "").split(os.pathsep)))
        self.launcher = Launcher(self.variables, self._policy, self._admit)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.launcher.close()
        self._probe.close()

    def protect(self, engines: Iterable[Engine]) -> None:
        """Close these engines' files to candidates. This must come before any child is started."""
        for engine in engines:
            self.access.protect(engine)

    def give(self, home: Path, closed: Iterable[Path], lent: Sequence[str]) -> None:
        """For a project's tests, before any starts: a folder to write, and paths not to read.

        They also get their own /tmp. `lent` is all that their orders may ask to read.
        """
        self._write.append(str(home))
        self.access.close(closed)
        self._lent = lent

    def environment(self, python: str | None, option: str) -> Environment:
        return Environment(_find_python(python, option) if python else self.python)

    def candidate(self, program: Program) -> Subject:
        return Subject(program, Environment(self.python))

    def part_of(self, engine: Engine, program: Program) -> Subject:
        """An engine's own code. All of it shares one account, and runs where its reference does."""
        return Subject(program, self._home_of(engine), engine.folder, self.accounts[engine.folder])

    def _home_of(self, engine: Engine) -> Environment:
        remembered = engine.origin.get("environment")
        if self._reference_python or not remembered:
            return Environment(self._reference_python or self.python)
        python, paths = remembered["python"], tuple(remembered["paths"])
        if remembered["seal"] == seal(python, paths):
            return Environment(python, None if paths == self.paths else paths)
        gone = f"{engine.name} was made with {python}, which is gone or is not the same here"
        self.notes[f"{gone}; its reference ran beside the candidate (see --reference-python)"] = (
            None
        )
        return Environment(self.python)

    def flavour(self, conditions: Conditions, environment: Environment | None = None) -> Flavour:
        variables = {
            "PYTHONHASHSEED": str(conditions.hash_seed),
            "PYTHONOPTIMIZE": "1" if conditions.optimize else "",
        }
        if environment and environment.paths is not None:
            variables["PYTHONPATH"] = ""  # A child adds the paths once it is confined.
        return environment.python if environment else self.python, tuple(variables.items())

    def interpreter(self, environment: Environment | None = None) -> dict[str, Any]:
        """What an interpreter says of itself: its version, paths and guards."""
        return self._description(self.flavour(self.first, environment))

    def _description(self, flavour: Flavour) -> dict[str, Any]:
        if _setting(flavour) not in self._descriptions:
            self.launcher.start(flavour).end()
        return self._descriptions[_setting(flavour)]

    @property
    def observed(self) -> bool:
        """Whether this machine keeps an account of the files that programs use."""
        return "account" in self.interpreter()["guards"]

    def describe(self) -> tuple[str, dict[str, bool], list[str]]:
        """The programs' version of Python, the guards, and in words what is lacking."""
        gaps = self._missing(self.interpreter())
        if not self.observed:
            gaps.append(_GUARDED_UNOBSERVED if self.guards()["files"] else _UNOBSERVED)
        gaps += [
            f"run without the {name} guard, as asked: {risk}"
            for name, risk in GUARDS.items()
            if name in self._off
        ]
        return self.interpreter()["version"], self.guards(), gaps

    def guards(self) -> dict[str, bool]:
        active = self._active(self.interpreter())
        return {name: name in active for name in GUARDS}

    def _missing(self, description: dict[str, Any]) -> list[str]:
        offered = [*description["guards"], *self._off]
        return [
            f"no {name} guard here: {risk}" for name, risk in GUARDS.items() if name not in offered
        ]

    def _active(self, description: dict[str, Any]) -> list[str]:
        off = self._off | {"loopback"} if "network" in self._off else self._off
        return [name for name in description["guards"] if name not in off]

    def require_readable(self, paths: Sequence[str], description: Any = None) -> None:
        """Refuse the run if Landlock would deny what it grants, rather than fail a program."""
        if paths and "files" in self._active(description or self.interpreter()):
            self._probe.require(paths)

    def require_guard(self) -> None:
        """Refuse now what starting a program would refuse later."""
        self._admit(self.flavour(self.first))

    def _admit(self, flavour: Flavour) -> None:
        if self._trusted or "files" in self._off:
            return
        if "files" not in self._description(flavour)["guards"]:
            raise GuardMissing(_UNGUARDED)

    def _policy(
        self, flavour: Flavour, description: dict[str, Any], scratch: str
    ) -> dict[str, Any]:
        if self.options.require_sandbox and (missing := self._missing(description)):
            raise GuardMissing(f"--require-sandbox: {'; '.join(missing)}")
        setting = _setting(flavour)
        with self._lock:
            if setting not in self._grants:
                self._descriptions[setting] = description
                self._grants[setting] = self.access.for_interpreter(description)
        grants = self._grants[setting]
        self.require_readable([*grants.read, *self._read, *self._write], description)
        return {
            "confined": True,
            "guards": self._active(description),
            "read": [*grants.read, *self._read],
            "listed": grants.listed,
            "roots": grants.roots,
            "closed": self.access.closed,
            "write": [scratch, *WRITABLE_DEVICES, *self._write],
            "lent": self._lent,
            "named": [self.python, *description["paths"]],
            "own_tmp": bool(self._lent) and self._can_cover_tmp(grants),
        }

    def _can_cover_tmp(self, grants: Grants) -> bool:
        """Not if it is open already, or if that would open all of a partly open folder."""
        inside = (is_below(path, TMP) for path in (*grants.listed, *grants.roots))
        is_open = is_among(TMP, {*self._read, *self._write, *grants.read, *grants.roots})
        return not (any(inside) or is_open or os.path.islink(TMP))


def guards_off_by_variable() -> list[str]:
    names = os.environ.get("HARNESS_WITHOUT_GUARD", "").replace(",", " ").split()
    for name in set(names) - GUARDS.keys():
        raise InputError(f"HARNESS_WITHOUT_GUARD may name {', '.join(GUARDS)}, but not {name!r}")
    return names


def all_bundled(engines: Iterable[Engine]) -> bool:
    """Whether these ship with the harness. One that was imported into their folder does not."""
    return all(each.folder.is_relative_to(BUNDLED_CASES) and not each.origin for each in engines)


def _setting(flavour: Flavour) -> object:
    """All of a flavour that an interpreter's description depends on."""
    return flavour[0], dict(flavour[1]).get("PYTHONPATH")


def _find_python(asked: str, option: str) -> str:
    inside = (os.path.join(asked, *part) for part in (("bin", "python"), ("Scripts", "python.exe")))
    for path in (*inside, asked):  # A folder `env` comes before the program of that name.
        if found := shutil.which(path):
            return os.path.abspath(found)  # Not resolved: a link is what marks an environment.
    raise InputError(f"{option}: {asked} is neither an interpreter nor a virtual environment")


def _existing(paths: Iterable[str | Path]) -> list[str]:
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"{path}: cannot be opened to programs, because it does not exist")
    return [os.path.abspath(path) for path in paths]


def _variables(options: Options) -> dict[str, str]:
    """Only what programs need, so that tokens and keys cannot end up in a report."""
    env = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ} | _FIXED
    if not (cap := env.get("HARNESS_LANDLOCK_ABI") or "0").isdecimal():
        raise InputError(f"HARNESS_LANDLOCK_ABI must be a whole number, not {cap!r}")
    if paths := os.environ.get("PYTHONPATH"):
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return env | {name: os.environ[name] for name in options.allow_env if name in os.environ}

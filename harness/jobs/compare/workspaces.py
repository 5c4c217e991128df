"""A copy of one version's code with one version's tests, and the sandbox in which it runs."""

import os
import re
import shutil
import site
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harness.checking.cache import Cache
from harness.execution.child.files import UNWATCHED
from harness.execution.command import finish
from harness.execution.orders import PROJECT_SUPPORT, Order, project_order
from harness.execution.process import Process
from harness.execution.sandbox import Environment, Sandbox, Subject
from harness.jobs.compare.versions import Version
from harness.observer.plan import Plan
from harness.repos import trees
from harness.values import command_lines
from harness.values.errors import InputError
from harness.values.model import Limits, Program
from harness.values.options import Options

_BUILD_SECONDS = 3600
_MEMORY_MIB = 8192
_STAMPING = threading.Lock()  # Threads that do it at once spend their time handing over the GIL.


class BuildFailed(InputError):
    pass


class Workspace:
    """`plan` says what to observe. Its code can write anywhere in `home`, which is not trusted."""

    def __init__(self, code: Version, tests: Version, plan: Plan, options: Options, home: Path):
        self.code, self.tests, self.home = code, tests, home
        self.tree = home / "project"
        shutil.copytree(code.tree, self.tree, symlinks=True)
        names = sorted(code.test_files | tests.test_files)
        others = [name for name in names if code.files.get(name) != tests.files.get(name)]
        trees.copy_files(tests.tree, others, self.tree)
        self._sources = dict.fromkeys(code.files, code.tree) | dict.fromkeys(
            tests.test_files, tests.tree
        )
        self._stamps: dict[str, tuple[int, int] | None] = {}  # As the first run found them.
        self.has_run = False
        self.overwritten: set[str] = set()  # Files of the project that a run has changed.
        self.sandbox = Sandbox(replace(options, python=code.python), (), trusted=code.trusted)
        self.sandbox.give(
            home, _closed(code, self.sandbox.python), [*PROJECT_SUPPORT, *_own_pytest()]
        )
        _compile_support(self.sandbox.python)
        self.cache = Cache(self.sandbox, enabled=options.cache)
        self.subject = Subject(Program(code.label), Environment(self.sandbox.python), self.tree)
        self.limits = Limits(memory_mib=options.memory_limit or _MEMORY_MIB)
        self.metadata = home / "metadata"
        _write_metadata(code, self.metadata)
        self._lent: list[str] = []
        self.plan = plan._replace(
            tree=str(self.tree),
            origin=str(code.origin),
            roots=[str(self.tree / root) for root in plan.roots],
            fallbacks=[str(self.metadata)],
            unwatched=UNWATCHED,
            test_files=sorted(tests.test_files),
        )

    def borrow(self, other: "Workspace", folder: str) -> None:
        """One in its home, if it has it."""
        with suppress(OSError):
            if not (other.home / folder).is_symlink():
                shutil.copytree(other.home / folder, self.home / folder, symlinks=True)

    def _stamp(self, name: str) -> tuple[int, int] | None:
        try:
            return (stat := os.lstat(f"{self.tree}/{name}")).st_ctime_ns, stat.st_size
        except OSError:
            return None

    @contextmanager
    def kept_as_it_is(self) -> Iterator[None]:
        """A test may overwrite the project's files, and the next run must not see that."""
        with _STAMPING:
            self._stamps = self._stamps or {name: self._stamp(name) for name in self._sources}
        yield
        with _STAMPING:
            changed = [name for name, was in self._stamps.items() if self._stamp(name) != was]
        for name in changed:
            self.overwritten.add(name)
            if (folder := (self.tree / name).parent).resolve() == folder:
                trees.copy_files(self._sources[name], [name], self.tree)
            self._stamps[name] = self._stamp(name)

    def environment_used(self) -> dict[str, Any] | None:
        """What its runs have read outside the copy, as an account takes it. None if not known."""
        stamps = self.subject.account.stamps.copy().items()
        kept = {k: v for k, v in stamps if f"{os.sep}harness-" not in k and "/proc/" not in k}
        return {"stamps": kept} if self.sandbox.observed else None

    def close(self) -> None:
        self.cache.close()
        self.sandbox.__exit__()

    def lend_pytest(self) -> list[str]:
        """The harness's own, where the project's environment has none."""
        if not any(Path(path, "pytest").is_dir() for path in self.sandbox.interpreter()["paths"]):
            self._lent = _own_pytest()
        return self._lent

    def order(self, limits: Limits, variables: dict[str, str], **job: Any) -> Order:
        self.has_run = True
        programs = [os.path.dirname(self.sandbox.python), self.sandbox.variables.get("PATH", "")]
        usual = {"HOME": str(self.home), "PYTHONUSERBASE": site.getuserbase()}
        variables = {**usual, "PATH": os.pathsep.join(programs), **variables}
        job |= {"variables": variables, "read": self._lent}
        return project_order(self.sandbox, self.subject, limits, **job)

    def start(self, command: list[str], variables: dict[str, str]) -> Process:
        if command[0] in ("python", "python3"):
            command = [self.sandbox.python, *command[1:]]
        job = self.order(self.limits, variables, kind="command", command=command)
        flavour = self.sandbox.flavour(self.sandbox.first)
        process = self.sandbox.launcher.start(flavour, job | {"folder": str(self.tree)})
        process.send(b"", last=True)
        return process

    def build(self, command: str) -> None:
        words = ["sh", "-c", command] if os.name == "posix" else command_lines.split(command)
        process = self.start(words, {})
        done = finish(process, _BUILD_SECONDS, _BUILD_SECONDS, self.limits.memory_mib, 1 << 28)
        if done.status != "ok":
            said = (done.stderr or done.stdout).decode(errors="replace").strip()[-1000:]
            raise BuildFailed(f"--build: in {self.code.label}, {done.reason}: {said}")


def _own_pytest() -> list[str]:
    own = find_spec("pytest")
    return [str(Path(own.origin).parents[1])] if own and own.origin else []


@cache
def _compile_support(python: str) -> None:
    """A confined runner cannot save our bytecode, and would compile it at each start."""
    command = [python, "-I", "-S", "-m", "compileall", "-qq", *PROJECT_SUPPORT]
    with suppress(OSError):  # Its first run will say why it does not start.
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)


def _closed(version: Version, python: str) -> Iterator[Path]:
    """An editable install opens the user's folder, where untracked files may be secrets."""
    for path in (version.origin / name for name in version.left_out):
        is_environment = path in Path(python).parents or path.suffix == ".egg-info"
        if not (is_environment or path.is_symlink()):
            yield path


def _write_metadata(version: Version, folder: Path) -> None:
    """For a project that asks for its own version and is not installed. Both get the same."""
    inits = (re.fullmatch(r"(?:src/|lib/)?(\w+)/__init__\.py", name) for name in version.files)
    names = {found[1] for found in inits if found}
    for file in ("pyproject.toml", "setup.cfg", "setup.py"):
        text = version.source(file).decode(errors="replace")
        names.update(re.findall(r"""(?m)^\s*name\s*=\s*["']?([\w.-]+)""", text)[:1])
    folder.mkdir()
    for name in names:
        (place := folder / f"{re.sub('[-.]', '_', name)}-0.0.0.dist-info").mkdir(exist_ok=True)
        (place / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.0.0\n")

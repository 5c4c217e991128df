"""How one job runs a project's tests: the runner, the scope, the time, and what went undone."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import TypeVar

from harness.execution.account import Account
from harness.execution.parallel import Progress
from harness.jobs.compare.versions import Version
from harness.jobs.compare.workspaces import Workspace
from harness.observer.plan import BYTECODE, Plan
from harness.values.errors import HarnessError
from harness.values.options import Options

Item = TypeVar("Item")
Value = TypeVar("Value")

MODULES = "{modules}"  # In a test command, the test modules in scope.
BARE = ("--noconftest", "-oaddopts=", "-ofilterwarnings=", "-orequired_plugins=")
_LEAST_PATIENCE, _SLOWER = 30, 10  # A test hangs after so many seconds, or times its old time.


@dataclass(kw_only=True)
class Testing:
    options: Options
    scratch: Path
    stack: ExitStack
    progress: Progress
    build: str | None = None
    budget: float = math.inf
    started: float = field(default_factory=time.monotonic)
    patience: float = 600.0  # After so many seconds with no test ending, a run has hung.
    test_command: Sequence[str] = ()
    test_paths: Sequence[str] = ()
    pytest_options: Sequence[str] = ()  # Where it runs no test with the project's own settings.
    only: Sequence[str] | None = None  # Within those paths: the ids or files in scope.
    ignored: Collection[str] = ()  # Files that hold none of them.
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # Work that was in scope, and was not done.
    # For each version's tests: their ids, with their files, as their first run gave them.
    test_ids: defaultdict[Version, dict[str, str]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    used: Account = field(default_factory=Account)  # Of the environment, by copies that are done.
    interrupted: threading.Event = field(default_factory=threading.Event)
    workspaces: set[Workspace] = field(default_factory=set)  # Those that are open.
    first: Workspace | None = None  # The base's. Only it lends, since a patch could plant code.

    def interrupt(self) -> None:
        """Ends all children, so that the threads that wait for them end too."""
        self.interrupted.set()
        for workspace in self.workspaces.copy():
            workspace.sandbox.launcher.interrupt()

    def at_once(self, work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
        with ThreadPoolExecutor(len(items) or 1) as pool:
            futures = [pool.submit(work, item) for item in items]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException:  # Or the pool would wait for the others' children.
                self.interrupt()
                raise
        return [future.result() for future in futures]

    def time_left(self) -> float:
        return self.started + self.budget - time.monotonic()

    def learn_patience(self, seconds: Collection[float]) -> None:
        """From the times of all tests. Collecting them takes time too."""
        self.patience = _LEAST_PATIENCE + _SLOWER * max(seconds, default=0) + len(seconds) / 100

    def copy(self, code: Version, tests: Version, plan: Plan) -> Workspace:
        """It lasts as long as `stack`."""
        if self.interrupted.is_set():
            raise HarnessError("interrupted")
        plan = plan._replace(unittest=bool(self.test_command))
        made = Workspace(code, tests, plan, self.options, Path(mkdtemp(dir=self.scratch)))
        if self.first:
            made.borrow(self.first, BYTECODE)
        self.first = self.first or made
        self.workspaces.add(made)
        self.stack.callback(self._close, made)
        if self.build:
            self.progress(f"building {code.label}", 0, None)
            made.build(self.build)
        return made

    def _close(self, workspace: Workspace) -> None:
        self.workspaces.discard(workspace)
        if workspace.has_run:
            self.used.add(workspace.environment_used())
        workspace.close()

    def command(self, tree: Path, ignored: Collection[str]) -> list[str] | None:
        """None if the tree has none of the tests."""
        paths = [path for path in self.test_paths if (tree / path.partition("::")[0]).exists()]
        if self.test_paths and not paths:
            return None
        if not self.test_command:
            return ["python", "-m", "pytest", *self.pytest_options, *paths]
        modules = [_module(tree, path) for path in paths if path not in ignored]
        if paths and not modules:
            return None
        return [each for w in self.test_command for each in (modules if w == MODULES else [w])]


def _module(tree: Path, file: str) -> str:
    """Its name begins at the outermost package."""
    path = PurePosixPath(file).with_suffix("")
    packages = [each for each in path.parents[:-1] if (tree / each / "__init__.py").exists()]
    return ".".join(path.relative_to((packages or [path])[-1].parent).parts)

"""Progress on standard error: a bar on a terminal, an occasional line in a log, none if quick."""

import sys
import threading
import time
from typing import Any

_QUIET_SECONDS = 1.0
_LOG_SECONDS = 10.0


class ProgressDisplay:
    """A context manager that is also the `progress` callback of the API."""

    def __init__(self) -> None:
        self._state: tuple[str, int, int | None] = ("working", 0, None)
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        self._state = stage, done, total

    def __enter__(self) -> "ProgressDisplay":
        self._thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._finished.set()
        self._thread.join()

    def _show(self) -> None:
        if sys.stderr.isatty():
            self._draw_bar()
            return
        started = time.monotonic()
        while not self._finished.wait(_LOG_SECONDS):
            stage, done, total = self._state
            amount = f": {done:,} of {total:,}" if total else ""
            print(f"{stage}{amount} ({time.monotonic() - started:.0f} s)", file=sys.stderr)

    def _draw_bar(self) -> None:
        if self._finished.wait(_QUIET_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, auto_refresh=False
        ) as bar:
            task = bar.add_task("")
            while not self._finished.wait(0.2):
                stage, done, total = self._state
                bar.update(task, description=stage, completed=done, total=total, refresh=True)

"""Interrupting the project's code, where the system has timers and this is the main thread."""

from __future__ import annotations

import signal
import threading
from contextlib import contextmanager
from typing import Any, Iterator

# A clock, as its timer and its signal. The two of CPU time can run at once.
WALL, CPU = ("ITIMER_REAL", "SIGALRM"), ("ITIMER_PROF", "SIGPROF")
USER_CPU = "ITIMER_VIRTUAL", "SIGVTALRM"
TICK = 0.1


class TooLong(BaseException):
    pass


def give_up(*_: object) -> None:
    raise TooLong


@contextmanager
def after(seconds: float, clock: tuple[str, str], handler: Any) -> Iterator[None]:
    """And then at every `TICK`, since the project may catch what the handler raises."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return
    timer, number = (getattr(signal, name) for name in clock)
    signal.signal(number, handler)
    signal.setitimer(timer, seconds, TICK)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)

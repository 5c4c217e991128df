"""Reading from a child within limits that are measured from outside it."""

import signal
import time
from contextlib import suppress

from harness.execution import usage
from harness.execution.child import family
from harness.execution.child.runner import NEAR_LIMIT
from harness.execution.process import Process
from harness.values.results import Verdict

MAX_PROCESSES = 256
WALL_PER_CPU = 5
_TICK = 0.02


class Stopped(Exception):
    """A child has to be given up, for a reason that is its own."""

    def __init__(self, verdict: Verdict, cause: str) -> None:
        super().__init__(cause)
        self.verdict, self.cause = verdict, cause


def wall_limit(cpu_seconds: float) -> float:
    return max(1.0, WALL_PER_CPU * cpu_seconds)


def out_of_memory(mib: int) -> Stopped:
    return Stopped("memory", f"it needed more than {mib:,} MiB of memory")


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"it exited with status {status}"
    with suppress(ValueError):
        return f"it was killed by {signal.Signals(-status).name} ({signal.strsignal(-status)})"
    return f"it was killed by signal {-status}"


class Watch:
    """Counts CPU time, wall time, memory and processes over a child and all its descendants."""

    def __init__(self, process: Process, memory_mib: int) -> None:
        self._process, self._memory_mib = process, memory_mib
        self.lines: list[bytes] = []  # Those that are waiting, the next one last.
        self._partial = bytearray()
        self._next_tick = time.monotonic() + _TICK
        self._exited = False
        self.begin(0, 0)

    def begin(self, cpu_limit: float, wall_limit: float) -> None:
        """Start the clocks for one step."""
        self._cpu_limit, self._wall_limit = cpu_limit, wall_limit
        self._started = self._measured = time.monotonic()
        self._idle = 0.0
        self._baseline: float | None = None
        self.cpu = self.wall = self.memory = self._filled_at = 0.0

    def line(self, longest: int) -> bytes | None:
        """The next line from the child, or None if it has closed its end or exited."""
        while not self.lines:
            data = self.chunk()
            if not data:
                return None
            self._partial += data
            if b"\n" in data:
                *lines, rest = bytes(self._partial).split(b"\n")
                self.lines, self._partial = lines[::-1], bytearray(rest)
            elif len(self._partial) > longest:
                break
        if not self.lines or len(self.lines[-1]) > longest:
            raise Stopped("invalid-output", "its reply is longer than the limit on results")
        return self.lines.pop()

    def rest(self, longest: int) -> bytes:
        """All that the child writes until it ends."""
        data = bytearray(b"".join(line + b"\n" for line in self.lines[::-1]) + self._partial)
        while len(data) <= longest:
            if not (more := self.chunk()):
                return bytes(data)
            data += more
        raise Stopped("invalid-output", f"it wrote more than {longest:,} bytes")

    def chunk(self) -> bytes:
        while True:
            data = self._process.receive(self._process.lag if self._exited else _TICK)
            if data is None and self._exited:
                return b""  # Only something that it started still holds the pipe open.
            if time.monotonic() >= self._next_tick:
                self._measure()
            if data is not None:
                return data

    def out_of_cpu(self) -> Stopped:
        # It asked for more than the limit and is still filling it: where new pages are slow,
        # the clock runs out first.
        if self._filled_at > 0.9 * self._cpu_limit:
            return out_of_memory(self._memory_mib)
        return Stopped("timeout", f"it used more than {self._cpu_limit:g} s of CPU time")

    def _measure(self) -> None:
        process = self._process
        pids = family.descendants(process.ancestor or process.pid)
        stats = usage.stats({process.pid, *pids})
        self._exited = process.pid in stats and stats[process.pid].exited
        if self._exited:
            return
        cpu, now = sum(stat.cpu for stat in stats.values()), time.monotonic()
        self._baseline = cpu if self._baseline is None else self._baseline
        self.cpu = cpu - self._baseline
        # Time spent waiting for a core is not the program's, nor is the bookkeeper's wait for one.
        if not (usage.any_runnable(stats) or usage.any_runnable(usage.stats(process.helpers))):
            self._idle += now - self._measured
        self.wall = min(now - self._started, self._idle + self.cpu)
        self._measured, self._next_tick = now, now + _TICK
        limit = self._memory_mib << 20
        memory = usage.memory(stats, exact_above=NEAR_LIMIT * limit)
        reserved = sum(stat.reserved for stat in stats.values())
        if memory > max(self.memory, limit / 8) and reserved > limit:
            self._filled_at = self.cpu
        self.memory = max(self.memory, memory)
        if len(stats) > MAX_PROCESSES:
            raise Stopped("crashed", f"it started more than {MAX_PROCESSES} processes")
        if memory > limit:
            raise out_of_memory(self._memory_mib)
        if self.cpu > self._cpu_limit + 2 * usage.CLOCK_TICK:
            raise self.out_of_cpu()
        if self.wall > self._wall_limit:
            raise Stopped("timeout", f"it gave no answer in {self._wall_limit:g} s of wall time")

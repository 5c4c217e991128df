"""One program, called many times. After a hang or a crash it carries on in a new child."""

import signal
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from harness.execution import protocol
from harness.execution.child.printing import OUTPUT_CAP
from harness.execution.child.runner import NEAR_LIMIT
from harness.execution.command import await_guards
from harness.execution.orders import Order
from harness.execution.process import Process
from harness.execution.sandbox import Conditions, Sandbox, Subject
from harness.execution.watch import Stopped, Watch, describe_exit, out_of_memory, wall_limit
from harness.values.errors import HarnessError
from harness.values.results import Outcome

Kind = TypeVar("Kind", bound="Worker")

_BATCH_CALLS, _BATCH_BYTES = 256, 1 << 16
_QUICK_SECONDS = 0.01
_REPLY = b'{"seq":%d,"answer":%b}'
_REPLY_OVERHEAD, _TRACE_OVERHEAD = 1 << 16, 4 << 20  # Room for a traceback, or a trace.
_OUT_OF_CPU = -getattr(signal, "SIGPROF", 1000)


class Likely(NamedTuple):
    """An answer as a Python child writes it, well within the limits. It never reaches the child."""

    text: bytes
    outcome: Outcome


class _StartAgain(Exception):
    """The child was ended so that a new one may run an executable beside the program."""


class Worker:
    """The driver of functions: it takes a subject's inputs and gives their outcomes."""

    def __init__(
        self, sandbox: Sandbox, subject: Subject, job: Order, conditions: Conditions | None = None
    ) -> None:
        sandbox.require_readable(job["read"])
        self._launcher, self._job, self.account = sandbox.launcher, job, subject.account
        self._flavour = sandbox.flavour(conditions or sandbox.first, subject.environment)
        self._tools: set[str] = set()
        self.borrowed: str | None = None  # Where its function is defined, if not in the program.
        limits = job["limits"]
        self._cpu, self._memory_mib = limits["cpu_seconds"], limits["memory_mib"]
        self._wall = wall_limit(self._cpu)
        traced = bool(job.get("steps"))
        self._longest = limits["result_bytes"] + (_TRACE_OVERHEAD if traced else _REPLY_OVERHEAD)
        # A tag adds up to two levels to each level of a value, and a trace has six of its own.
        self._depth = limits["result_depth"] * (3 if job["calling"]["tagged"] else 1) + 6 * traced
        self.is_command = job["kind"] == "command"
        self._process: Process | None = None
        self._watch: Watch
        self._loaded = self._can_recall = False
        self._seq = self._unanswered = 0
        self._output = bytearray()
        self.load_failure: Outcome | None = None

    def __enter__(self: Kind) -> Kind:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def output(self) -> str:
        """What the program printed, once the worker is closed."""
        cut = "\n[more was printed]" if len(self._output) > OUTPUT_CAP else ""
        return self._output[:OUTPUT_CAP].decode(errors="replace") + cut

    def call(self, call: bytes) -> Outcome:
        return next(self.calls([call]))

    def calls(
        self,
        calls: Sequence[bytes],
        *,
        recall: bool = False,
        last: bool = False,
        likely: Sequence[Likely | None] = (),
    ) -> Iterator[Outcome]:
        """One outcome for each call.

        `recall` reuses the answers of the last `fingerprint`. `last` says that no more will come.
        A reply that is the `likely` one to the byte is not parsed, and gives that very outcome.
        """
        done = 0
        while done < len(calls):
            if self.load_failure:
                yield self.load_failure
                done += 1
                continue
            recall = recall and self._can_recall and not done
            batch = list(calls) if recall else _next_batch(calls, done)
            with suppress(_StartAgain):
                end = done + len(batch)
                for outcome in self._batch(
                    batch, recall, last and end == len(calls), likely[done:end]
                ):
                    done += 1
                    yield outcome

    def fingerprint(self, inputs: bytes) -> Outcome:
        """One digest of the answers to a JSON array of inputs. Python programs only."""
        process = self._running()
        process.send(inputs + b"\n")
        try:
            outcome = self._outcome(-1) if self._load() else self.load_failure or Outcome()
        except _StartAgain:
            return Outcome()
        self._can_recall = self._process is process
        return outcome

    def _batch(
        self, calls: list[bytes], recall: bool, last: bool, likely: Sequence[Likely | None]
    ) -> Iterator[Outcome]:
        process = self._running()
        first, self._seq = self._seq, self._seq + len(calls)
        if self.is_command:
            process.send(protocol.as_lines(first, calls))
        else:
            process.send(protocol.as_batch(first, calls, recall=recall), last=last)
            if last:
                process.await_end(_QUICK_SECONDS)
        self._unanswered, self._can_recall = len(calls), False
        if not self._load():
            return
        watch = self._watch
        for seq, guess in enumerate(likely or [None] * len(calls), first):
            self._unanswered -= 1
            if guess and watch.lines and watch.lines[-1] == _REPLY % (seq, guess.text):
                watch.lines.pop()
                yield guess.outcome
                continue
            yield self._outcome(seq, guess)
            if self._process is not process:
                return

    def _running(self) -> Process:
        if self._unanswered:  # The caller stopped listening, and those replies are still coming.
            self.close()
        if self._process is None:
            self._tools = self.account.tools.copy()
            job = self._job | {"read": (*self._job["read"], *self._tools)}
            self._process = self._launcher.start(self._flavour, job)
            self._watch = Watch(self._process, self._memory_mib)
            self._loaded, self._seq = False, 0
            if self.is_command:
                self._process.send(protocol.greeting(self._job["function"]))
        return self._process

    def _load(self) -> bool:
        if self._loaded:
            return True
        await_guards(self._watch)
        seconds = self._job["limits"]["load_seconds"]
        self._watch.begin(seconds, max(self._wall, 3 * seconds))
        try:
            self.load_failure = protocol.read_greeting(greeting := self._parse(self._line()))
            self.borrowed = greeting.get("borrowed")
        except Stopped as stop:
            verdict = stop.verdict if stop.verdict in ("timeout", "memory") else "load-error"
            self.load_failure = Outcome(None, verdict, f"while loading, {stop.cause}")
        self._loaded = self.load_failure is None
        if not self._loaded:
            self.close()
        return self._loaded

    def _outcome(self, seq: int, guess: Likely | None = None) -> Outcome:
        self._watch.begin(self._cpu, self._wall)
        try:
            line = self._line()
            if guess and line.startswith(head := (_REPLY % (seq, guess.text))[:-1] + b',"cpu":'):
                line = (_REPLY % (seq, b"null"))[:-1] + b',"cpu":' + line[len(head) :]
            elif guess and line == _REPLY % (seq, guess.text):
                line = _REPLY % (seq, b"null")
            else:
                guess = None
            outcome = protocol.read_reply(reply := self._parse(line), seq)
        except Stopped as stop:
            self.close()
            if self._watch.wall > self._wall:
                self.account.doubts.add("the machine may have been slow")
            return Outcome(None, stop.verdict, stop.cause)
        if outcome.failure == "memory":
            self.close()
        if guess and not outcome.failure:
            outcome = (
                guess.outcome._replace(warnings=outcome.warnings)
                if outcome.warnings
                else guess.outcome
            )
        if len(reply) > 2 + ("trace" in reply) or self._watch.wall:
            near = tuple(self._near_limits(reply))
            if near or not guess:
                seconds = _number(reply.get("cpu"))
                return outcome._replace(warnings=outcome.warnings + near, seconds=seconds)
        return outcome

    def _line(self) -> bytes:
        while (line := self._watch.line(self._longest)) is not None:
            if line.strip():
                return line
        raise self._died()

    def _parse(self, line: bytes) -> dict[str, Any]:
        reply = protocol.parse(line, None if self._job["kind"] == "engine" else self._depth)
        if len(line) > NEAR_LIMIT * self._job["limits"]["result_bytes"] and "answer" in reply:
            if len(line) > self._job["limits"]["result_bytes"] + 100 and "trace" not in reply:
                raise Stopped("invalid-output", "its reply is longer than the limit on results")
            reply["bytes"] = len(line)
        if "memory" in reply and _number(reply["memory"]) > self._memory_mib << 20:
            raise out_of_memory(self._memory_mib)
        if "cpu" in reply and _number(reply["cpu"]) > self._cpu:
            raise self._watch.out_of_cpu()
        return reply

    def _died(self) -> Stopped:
        status = self.close(patiently=True)
        if self._launcher.closed:
            raise HarnessError("the run was stopped")
        if self.account.tools - self._tools:
            raise _StartAgain
        if status == -9:
            self.account.doubts.add("the machine may have killed it")
        if status == _OUT_OF_CPU:
            return self._watch.out_of_cpu()
        return Stopped("crashed", f"{describe_exit(status)} before it answered")

    def _near_limits(self, reply: dict[str, Any]) -> Iterator[str]:
        watch, mib = self._watch, 1 << 20
        uses = (
            (max(watch.cpu, _number(reply.get("cpu"))), self._cpu, "s of CPU time"),
            (watch.wall, self._wall, "s of wall time"),
            (max(watch.memory, _number(reply.get("memory"))) / mib, self._memory_mib, "MiB"),
            (_number(reply.get("bytes")), self._job["limits"]["result_bytes"], "bytes of result"),
        )
        for used, limit, unit in uses:
            if used > NEAR_LIMIT * limit:
                yield f"near a limit: it used {round(used, 2):,} of {limit:,} {unit}"

    def settle_account(self) -> None:
        """Bring the account up to date without ending the child."""
        if self._process:
            self.account.add(self._process.used())

    def close(self, *, patiently: bool = False) -> int:
        """End the child, if there is one, and return its exit status."""
        process, self._process = self._process, None
        self._unanswered, self._can_recall = 0, False
        if process is None:
            return 0
        status = process.end(patiently=patiently)
        self.account.add(process.used())
        self._output += process.output[: OUTPUT_CAP + 1 - len(self._output)]
        return status


def _next_batch(calls: Sequence[bytes], start: int) -> list[bytes]:
    """Few enough that reading them costs the program nothing against its limits."""
    batch = list(calls[start : start + _BATCH_CALLS])
    return batch[: max(1, bisect(list(accumulate(map(len, batch))), _BATCH_BYTES))]


def _number(value: object) -> float:
    return min(value, 1e30) if isinstance(value, int | float) else 0.0

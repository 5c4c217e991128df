"""One child: confine itself, load one program, and answer calls until the pipe closes."""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

from ...values.call import awaited, by_name, on_inputs
from ...values.codec import OBJECT, Encoder, Iterables, Tagging, Unencodable, decode
from . import modules
from .arguments import changed, frozen
from .bulk import SLICE_MARK, fingerprint
from .frames import frame, read_frame, write_all
from .guards import Guards, peak_memory
from .raised import describe

PROTOCOL = 1
CONFINED = b'{"confined":true}'
NEAR_LIMIT = 0.75
_UNMEASURED_SECONDS = 0.002  # Calls that take less between them cannot have come near a limit.

# Bound now, because a program may replace them in their modules.
# `JSONEncoder.encode` would build this encoder anew for each reply.
_chunks = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, None, json.encoder.encode_basestring_ascii, None, ":", ",", False, False, False
)
_decode, _clock, _getpid = json.JSONDecoder().decode, time.perf_counter, os.getpid
_cpu_clock = time.process_time
# Calling an enum would copy several more pages in each fork.
_TAGGING = {each.value: each for each in Tagging}
_ITERABLES = {each.value: each for each in Iterables}
_setitimer = getattr(signal, "setitimer", None)
_PROF = getattr(signal, "ITIMER_PROF", 0)


def run(guards: Guards, requests: int, replies: int) -> NoReturn:
    try:
        job = read_frame(requests)
    except EOFError:
        os._exit(0)
    try:
        guards.enter(job)
    except OSError as error:
        write_all(replies, f"a guard failed to start: {error}\n".encode())
        os._exit(1)
    write_all(replies, CONFINED + b"\n")
    if "variables" in job:  # Even an empty update costs a fork 35 pages.
        os.environ.update(job["variables"])
    if job["kind"] == "command":
        _become(job["command"], job["folder"], requests, replies)
    if job["kind"] == "examples":
        from ...observer.observing import out_of_reach

        requests, replies = map(out_of_reach, (requests, replies))
    Runner(job, replies).serve(requests)
    os.close(replies)  # Exiting would close it only after freeing all memory.
    os._exit(0)  # The program's threads and exit handlers have no say.


def warm_up() -> None:
    """Do a small job, so that what is set up on first use is not set up in every child."""
    source = "def solve(x):\n    return [len({n for n in x if n}), max(sorted(x)), str(x)]"
    program = {"source": source, "module": "_warm", "path": "_warm", "root": "", "shadows": ()}
    limits = {"cpu_seconds": 60, "load_seconds": 60, "memory_mib": 1 << 20}
    job = {
        "kind": "python",
        "program": program,
        "functions": [[None, "solve"]],
        "paths": [],
        "extra_paths": [],
        "calling": dict.fromkeys(
            ("tagged", "arguments", "iterables", "may_change_arguments"), False
        ),
        "limits": {**limits, "result_bytes": 1000, "result_depth": 10},
    }
    finders = sys.meta_path[:]
    with open(os.devnull, "wb") as nowhere:
        for _ in range(10):
            requests, sender = os.pipe()
            os.write(sender, frame(job) + b'{"seq":0,"calls":[{"input":[1,2]},{"input":[3]}]}\n')
            os.close(sender)
            Runner(read_frame(requests), nowhere.fileno()).serve(requests)
    del sys.modules["_warm"]
    sys.meta_path[:] = finders


def _become(command: list[str], folder: str, requests: int, replies: int) -> NoReturn:
    os.dup2(requests, 0)
    os.dup2(replies, 1)
    try:
        os.chdir(folder)
        if sys.platform == "win32":
            import subprocess

            os._exit(subprocess.call(command))
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(command[0], command)
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        os._exit(127)


def limit_cpu(seconds: float) -> None:
    """A backstop to the harness's own watch. This timer counts ticks, which overcharge on a busy
    machine, so it gets a margin and the limit itself is judged by exact clocks."""
    if _setitimer:
        _setitimer(_PROF, seconds and 2 * seconds + 0.1)


class Runner:
    def __init__(self, job: dict[str, Any], replies: int) -> None:
        self._job, self._replies, self._pid = job, replies, _getpid()
        limits, calling = job["limits"], job["calling"]
        self._cpu, self._result_bytes = limits["cpu_seconds"], limits["result_bytes"]
        self._tagged, self._arguments = calling["tagged"], calling["arguments"]
        self._watching = job["kind"] == "python" and not calling["may_change_arguments"]
        self._plain: Callable[[Any], Any] = lambda answer: answer
        self._tracer: Any = None
        self._run_whole: Callable[[Any], dict[str, Any]] | None = None
        self._find: Callable[[str], Any] | None = None
        self._functions: dict[str | None, Callable[..., Any]] = {}
        self._peak = peak_memory()
        self._recalled: list[Any] = []
        self._recalled_error: BaseException | None = None

    def serve(self, requests: int) -> None:
        limit_cpu(self._job["limits"]["load_seconds"])
        try:
            facts = self._load(requests)
        except BaseException as error:
            self._send({"protocol": PROTOCOL, "error": describe(error)})
            return
        limit_cpu(0)
        self._send({"protocol": PROTOCOL, **facts, **self._memory()})
        with open(requests, "rb") as lines:
            for line in lines:
                if line.startswith(b"["):
                    self._answer_in_bulk(line.decode())
                elif self._run_whole:
                    request = _decode(line.decode())
                    for seq, call in enumerate(request["calls"], request["seq"]):
                        self._send({"seq": seq, **self._run_whole(call["input"])})
                else:
                    self._answer_each(line.decode())
                limit_cpu(0)

    def _load(self, requests: int) -> dict[str, Any]:
        job = self._job
        sys.path[:] = job["paths"] + sys.path + job["extra_paths"]
        if job["kind"] == "script":
            self._run_as_script()
        if job["kind"] == "engine":
            from .hooks import Hooks

            self._functions[None] = Hooks(job["engine"], job["calling"]).handle
            self._tagged = self._arguments = False
            return {}
        if job["kind"] in ("stdio", "build"):
            from . import stdio

            if job["kind"] == "stdio":
                self._run_whole = stdio.Runs(job, describe, [requests, self._replies]).reply
            self._functions[None] = lambda _: stdio.build(job)
            return {}
        if job["kind"] == "examples":
            from .examples import Examples

            self._functions[None] = Examples(**job["examples"]).handle
            return {}
        program, calling = job["program"], job["calling"]
        named = by_name(calling.get("parameters", ()))
        if "recursion" in calling:
            sys.setrecursionlimit(calling["recursion"])
            modules.deepen_stack(job["limits"]["memory_mib"])
        if job.get("steps"):
            from .tracing import Tracer, spread_out

            own = program["path"], program["source"].encode("latin-1")
            roots = [os.path.join(program["root"], "")] if program["root"] else []
            module, self._tracer = (
                modules.load(program, spread_out, calling),
                Tracer(roots, job["steps"], own),
            )
        else:
            module = modules.load(program, bytes, calling)
        self._find = lambda name: modules.find_class(name, module)
        self._plain = Encoder(
            tagged=_TAGGING[self._tagged],
            iterables=_ITERABLES[job["calling"]["iterables"]],
            depth=job["limits"]["result_depth"],
            items=self._result_bytes,
            home=module.__name__,
        ).encode
        for asked, name in job["functions"]:
            function = modules.find(module, name, calling.get("instance_of", ""))
            self._functions[asked] = named(function)
        if job["kind"] == "probe":
            from .probing import probe

            self._functions[None] = lambda source: probe(module, name, source)
        borrowed = modules.borrowed_from(function, module)
        if self._tracer and borrowed:
            self._tracer.follow(borrowed.rpartition(":")[0])
        return {"borrowed": borrowed}

    def _run_as_script(self) -> NoReturn:
        """Run the program as `python FILE` would, with the reply pipe as its standard output."""
        sys.stdout = open(self._replies, "w", encoding="utf-8")  # noqa: SIM115
        status = 0
        try:
            modules.load({**self._job["program"], "module": "__main__"})
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except BaseException as error:
            print(describe(error)["traceback"], file=sys.stderr)
            status = 1
        sys.stdout.flush()
        os._exit(status & 0xFF)

    def _answer_each(self, line: str) -> None:
        request = _decode(line)
        recalled = self._recall() if request.get("recall") else []
        tags = bool((self._find and OBJECT in line) or (self._tagged and '"$' in line))
        spread = {name: on_inputs(function, True) for name, function in self._functions.items()}
        self._start_clocks()
        for index, call in enumerate(request["calls"]):
            reply: dict[str, Any] = {"seq": request["seq"] + index}
            value, before = call["input"], b""
            several = self._arguments or "arguments" in call
            function = (spread if several else self._functions)[call.get("function")]
            try:
                if tags:
                    value = decode(value, self._tagged, self._find)
                if self._watching:
                    before = frozen(value, tags)
                if self._tracer and "untraced" not in call:
                    reply["answer"] = self._traced(function, value, call, reply)
                else:
                    answer = recalled[index]() if index < len(recalled) else function(value)
                    reply["answer"] = self._plain(awaited(answer))
            except Unencodable as error:
                reply["invalid"] = str(error)
            except BaseException as error:
                reply["error"] = describe(error)
            if names := changed(value, before, tags, several):
                reply["changed"] = names
            if _clock() - self._started > _UNMEASURED_SECONDS:
                reply.update(self._usage())
            self._send(reply)
            if "cpu" in reply:
                self._start_clocks()

    def _traced(self, function: Any, value: Any, call: Any, reply: dict[str, Any]) -> Any:
        def work() -> Any:
            answer = awaited(function(value))
            lazy = self._job["calling"]["iterables"]  # Its code then runs while it is read.
            return self._plain(answer) if lazy else answer

        try:
            answer = self._tracer.run(work, stop="stop" in call)
        finally:
            reply["trace"] = self._tracer.report
        return answer if self._job["calling"]["iterables"] else self._plain(answer)

    def _start_clocks(self) -> None:
        limit_cpu(self._cpu)
        self._started, self._cpu_used = _clock(), _cpu_clock()

    def _usage(self) -> dict[str, float]:
        return {"cpu": _cpu_clock() - self._cpu_used, **self._memory()}

    def _answer_in_bulk(self, line: str) -> None:
        """Reply with one fingerprint for many inputs, all within the limit of a single call."""
        function = on_inputs(self._functions[None], self._arguments)
        answers: list[Any] = []
        self._recalled, self._recalled_error = answers, None
        self._start_clocks()
        try:
            for text in line.rstrip()[1:-1].split(SLICE_MARK):
                inputs = _decode(f"[{text}]")
                if tags := bool(OBJECT in text or (self._tagged and '"$' in text)):
                    inputs = decode(inputs, self._tagged, self._find)
                before = frozen(inputs, tags) if self._watching else b""
                # Not `map`, which would take a program's StopIteration for the end of the inputs.
                for value in inputs:
                    answers.append(function(value))
                if before and frozen(inputs, tags) != before:
                    answers.clear()  # So that the calls are made again, one by one.
                    break
        except BaseException as error:
            self._recalled_error = error
        found = None if self._recalled_error else fingerprint(answers)
        self._send({"seq": -1, "answer": found, **self._usage()})

    def _recall(self) -> list[Callable[..., Any]]:
        """Stand-ins that repeat the last bulk run, so that even a rare slip in it is seen."""
        answers, error = self._recalled, self._recalled_error
        containers = [id(answer) for answer in answers if not _is_frozen(answer)]
        if len(set(containers)) < len(containers):
            return []  # One object was returned twice, and may have changed in between.

        def fail() -> NoReturn:
            raise error or RuntimeError

        def repeating(answer: object) -> Callable[..., Any]:
            return lambda: answer

        return [*map(repeating, answers), *([fail] if error else [])]

    def _memory(self) -> dict[str, int]:
        """The peak, when it is new and near enough to the limit to matter."""
        peak, before = peak_memory(), self._peak
        self._peak = peak
        near = self._job["limits"]["memory_mib"] * NEAR_LIMIT * (1 << 20)
        return {"memory": peak} if peak > max(before, near) else {}

    def _send(self, reply: dict[str, Any]) -> None:
        if _getpid() != self._pid:
            os._exit(0)  # A process that the program forked has returned here.
        line = _encode(reply)
        long = len(line) > self._result_bytes + 100 and "answer" in reply
        if long and ("trace" not in reply or len(_encode(reply["answer"])) > self._result_bytes):
            line = _encode({"seq": reply["seq"], "invalid": f"over {self._result_bytes:,} bytes"})
        write_all(self._replies, line.encode() + b"\n")


def _encode(reply: object) -> str:
    return "".join(_chunks(reply, 0))


def _is_frozen(answer: object) -> bool:
    return isinstance(answer, (int, float, str, bytes, tuple, type(None)))

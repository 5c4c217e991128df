"""The observer of one process: which changed code runs, and what comes of it."""

from __future__ import annotations

import builtins
import faulthandler
import json
import operator
import os
import re
import signal
import sys
import tempfile
import threading
import traceback
from collections import Counter, deque
from contextlib import suppress
from functools import partial
from time import perf_counter as _clock  # Bound now, because a test may replace it.
from typing import Any, Callable

from ..values.call import Step
from . import instrumenting
from .effects import Effects
from .fingerprints import OPAQUE, SCALARS, fingerprint, is_lazy, own_attributes
from .importing import Importer
from .plan import OUTCOMES, SNAPSHOTS, SUBPROCESS, USE, Event, Plan
from .recording import Recorder, reference_to
from .snapshots import UNSEEN, Snapshot, Viewer

MAX_REPEATS = 200  # Of one site in one test. What a longer loop runs later is not checked by it.
# Seconds of looking: in all, and the least and most for one test. What a test receives after that
# is not checked by it.
_LOOKING, _LEAST_LOOKING, MAX_LOOKING = 20, 0.3, 10
_RECORDED_REPEATS = 12
_RECORDED_ASIDE = (
    30  # Of the cases of one test that run no changed code. Their calls are only seeds.
)
_LARGE = 300  # Parts. Such an object is looked at again only after changed code has run.
_MAX_LARGE = 16  # So many are remembered, and a list or a dict is thereby kept alive.
_WALL_PER_CPU = 10
_UNLIKELY_DESCRIPTOR = 211  # macOS allows 256.
ADDRESSES = r"(?<= at )0x[0-9a-fA-F]{6,}|(?<= id=')\d+"
_TEMPORARY_NAMES = (
    r"(?:(?<=\btmp)|(?<=\bharness-))[a-z0-9_]{8}\b|pytest-of-[^/]+/pytest-\d+/(popen-gw\d+/)?\w+"
)
_VARYING = re.compile(f"{ADDRESSES}|{_TEMPORARY_NAMES}")


class Observer:
    """Until changed code has run, both versions have done the same, and nothing is looked at."""

    def __init__(self, plan: Plan, apart: Any = None) -> None:
        self.plan, self.importer = plan, Importer(plan)
        self.recorder = Recorder(self.importer)
        self.outside: set[str] = set()  # The probes that were hit outside any one test.
        self._hits: set[str] = set()  # Since the last event.
        places = [plan.tree, tempfile.gettempdir(), os.path.dirname(plan.tree)]
        self._places = re.compile("|".join(f"{re.escape(place)}/?" for place in places))
        moved = "|".join(re.escape(name) for name in plan.changed if name.endswith(".py"))
        self._line_numbers = re.compile(rf'(File "(?:{moved})", line )\d+')
        self.viewer = Viewer(self.importer, self.clean, apart or in_a_fork)
        self._thread: int | None = None  # That of the running test, while it is being observed.
        self._aside: Counter[str] = Counter()  # By function: its tests that ran no changed code.
        self._modules: dict[str, str] = {}  # The files of `plan.shared`, by module.
        self._patience = min(MAX_LOOKING, max(_LEAST_LOOKING, _LOOKING / (len(plan.wanted) or 1)))
        self.begin("", observed=False)
        self.importer.install()
        if plan.detail == OUTCOMES:
            return
        self.effects = Effects(self.is_active, self._on_read, self._worded)
        vars(builtins).update(
            {
                instrumenting.HIT: self._hits.add,
                instrumenting.CALL: self._call,
                instrumenting.SEE: self._see,
                instrumenting.MADE: self.recorder.made,
                instrumenting.RAISED: self._raised,
                instrumenting.LEFT: self._left,
            }
        )

    def begin(self, test: str, *, observed: bool = True) -> None:
        self.share_hits()
        self.probes: set[str] = set()
        self.events: dict[str, Event] = {}
        self.calls: dict[str, Step] = {}
        self.notes: dict[str, Any] = {}
        self.failures: list[tuple[list[int], BaseException]] = []
        self._function = re.split(r"::|\.", test.partition("[")[0])[-1]
        self._recording = self._aside[self._function] < _RECORDED_ASIDE
        self._wanted = set(self.plan.wanted.get(test, ()))
        self._counts: Counter[str] = Counter()
        self._pending: dict[str, tuple[Step, object] | None] = {}
        self._calling: dict[int, str] = {}  # By frame: the site of its last call.
        self._wrappers: set[str] = set()  # The sites that call such as `zip` or `product`.
        self._large: deque[Callable[[], object]] = deque(maxlen=_MAX_LARGE)
        self._state: dict[str, object] = {}
        # Held, or the next might get its address; but only until the test's next call.
        self._last_error: BaseException | None = None
        self._looked = 0.0
        if observed and self.plan.detail not in (OUTCOMES, USE):
            self.effects.clear()
            self._thread = threading.get_ident()

    def end(self, printed: tuple[str, str] = ("", "")) -> None:
        if self.is_active():
            for key, value in (*self.effects.gathered(), *zip(("stdout", "stderr"), printed)):
                if value or key.startswith(("file ", "environment ")):
                    self.event(self.clean(key), value)
            for key, value in self.changed_state().items():
                self.event(key, value)
        elif self._thread is not None:
            self._aside[self._function] += 1
        self._thread = None

    def clean(self, text: str) -> str:
        """Without this process's addresses and folders, and changed files' lines in a traceback."""
        if len(text) <= 8:
            return text
        text = _VARYING.sub("…", self._places.sub("", text))
        return self._line_numbers.sub(r"\1…", text) if "File" in text else text

    def take_hits(self) -> list[str]:
        hits = sorted(self._hits)
        self._hits.clear()
        self.probes.update(hits)
        if hits:
            self._large.clear()
        return hits

    def share_hits(self) -> None:
        """What has just run bears on all later tests, as an import or a wide fixture does."""
        self.outside |= self._hits
        self._hits.clear()

    def shared_state(self) -> dict[str, Any]:
        if len(self._modules) < len(self.plan.shared):
            files = ((own_attributes(m).get("__file__"), n) for n, m in list(sys.modules.items()))
            named = {self.importer.name_of(file): name for file, name in files}
            self._modules = {named[file]: file for file in self.plan.shared if file in named}
        return {
            f"global {module}:{name}": vars(sys.modules.get(module, sys)).get(name)
            for module, file in self._modules.items()
            for name in self.plan.shared[file]
        }

    def remember_state(self) -> None:
        """Or a global that already differs on import would show in every program."""
        self._state = {key: fingerprint(value) for key, value in self.shared_state().items()}

    def changed_state(self) -> dict[str, Any]:
        """Without the globals that are as `remember_state` found them, since `begin`."""
        known, every = self._state, self.shared_state().items()
        return {k: v for k, v in every if k not in known or fingerprint(v) != known[k]}

    def is_test(self, frame: Any) -> bool:
        return bool(frame.f_code.co_name == self._function)

    def is_active(self) -> bool:
        ran = self._hits or self.probes or self.outside or self.plan.always
        return self._thread is not None and bool(ran)

    def _on_read(self, path: str | None) -> None:
        if path is None:
            self.probes.add(SUBPROCESS)
        elif (name := self.importer.name_of(path)) in self.plan.probes and name:
            frames = traceback.walk_stack(
                sys._getframe()
            )  # The test runner's own reads are no use.
            if any(frame.f_code.co_filename.startswith(self.plan.tree) for frame, _ in frames):
                self._hits.add(name)

    def _worded(self, message: Any, args: Any) -> str:
        if self.plan.detail == SNAPSHOTS or SCALARS.issuperset(map(type, (message, *args))):
            with suppress(Exception):
                return str(message) % args if args else str(message)
        return fingerprint((message, args), self.clean)[0]

    def event(self, key: str, value: object, *, raised: bool = False) -> None:
        thread, self._thread = self._thread, None  # Looking may run code that is observed.
        hits = self.take_hits()
        try:
            if self.plan.detail == SNAPSHOTS:
                if key in self._wanted or self.plan.variants:
                    started = _clock()
                    seen = (
                        self.snapshot(value, raised=raised)
                        if self._looked < self._patience
                        else {UNSEEN: True}
                    )
                    self.events[key] = Event(seen, hits)
                    self._looked += _clock() - started
            elif self._may_run_later(key.rpartition("#")[0] or key, value):
                self.events[key] = Event(OPAQUE, hits)
            elif hits or key[0] != "@" or not self._is_large(value):
                digest, parts = fingerprint(value, self.clean)
                if parts > _LARGE and not self._is_large(value):
                    self._large.append(reference_to(value))
                self.events[key] = Event(f"{digest}!" if raised else digest, hits)
        except Exception:
            self.events[key] = Event({UNSEEN: True}, hits)
        finally:
            self._thread = thread

    def _may_run_later(self, site: str, value: object) -> bool:
        """Changed code may run as an iterator is read. A test's own wraps what has been seen."""
        return is_lazy(type(value)) and site[0] == "@" and site not in self._wrappers

    def _is_large(self, value: object) -> bool:
        return value is not None and any(known() is value for known in self._large)

    def snapshot(self, value: Any, *, raised: bool = False) -> Snapshot:
        if raised:
            return self.viewer.of_error(value)
        return self.viewer.snapshot(value)

    def _call(self, site: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._last_error = None
        is_operator = type(function) is str and function.startswith("__")
        if is_operator and function in ("__contains__", "__setitem__"):
            args = (*args[1:], args[0])  # Python evaluates their object second.
        if (count := self._counts[site]) < MAX_REPEATS:
            self._calling[id(sys._getframe(1))] = site
            if type(function) is type and function.__module__ in ("builtins", "itertools"):
                self._wrappers.add(site)
            wanted = count < _RECORDED_REPEATS and self._recording
            self._pending[site] = self.recorder.call(function, args, kwargs) if wanted else None
        function = getattr(operator, function) if is_operator else function
        return partial(function, *args, **kwargs) if callable(function) else function

    def _see(self, site: str, value: Any, raised: bool = False) -> Any:
        if (count := self._counts[site]) >= MAX_REPEATS:  # A long loop should run at its own speed.
            if self._hits and self._thread == threading.get_ident():
                self.take_hits()
            return value
        self._counts[site] = count + 1
        if pending := self._pending.pop(site, None):
            if not raised:
                self.recorder.returned(*pending, value)
            if self.recorder.is_of_project(pending[0]):
                self.calls[f"{site}#{count}"] = pending[0]
        is_due = self.is_active() or self._may_run_later(site, value)
        is_own = is_due and self._thread == threading.get_ident()
        if is_own and not self._is_called_back(sys._getframe(2 if raised else 1)):
            self.event(f"{site}#{count}", value, raised=raised)
        return value

    def _is_called_back(self, frame: Any) -> bool:
        """How often the project calls a test's function, and in what order, is its own affair."""
        return bool(frame.f_back) and self.importer.is_project(frame.f_back.f_code.co_filename)

    def _raised(self, block: str, may_go_on: bool) -> bool:
        error: Any = sys.exc_info()[1]
        # After a statement has failed, the names that it would have bound are missing.
        idle = (AssertionError, GeneratorExit, *([NameError] if self.failures else []))
        frame = sys._getframe(1)
        site = self._calling.pop(id(frame), block)
        is_news = error is not self._last_error and not isinstance(error, idle)
        if is_news and not self._is_called_back(frame):
            self._last_error = error
            self._see(site if site in self._pending else block, error, True)
        self._pending.pop(site, None)
        caller = frame.f_code.co_name
        fails = isinstance(error, Exception) or type(error).__name__ == "Failed"
        if may_go_on and caller == self._function and fails and "Skip" not in type(error).__name__:
            self.failures.append((list(map(int, block.split(":")[-4::2])), error))
            return False
        return not (may_go_on and caller == "<module>" and isinstance(error, ImportError))

    def _left(self) -> None:
        """What a test holds at its end shows what its calls did to their arguments."""
        frame = sys._getframe(1)
        if self.is_test(frame) and self.is_active():
            for name, value in list(frame.f_locals.items()):
                held = own_attributes(value) if name == "self" else {"": value}
                held.pop(self._function, None)  # pytest puts the test itself there.
                for attribute in (each for each in held if not each.startswith("_")):
                    self.event(f"variable {name}.{attribute}".rstrip("."), held[attribute])


def out_of_reach(descriptor: int) -> int:
    """An example may give a small number for a path, which `open` takes for a descriptor."""
    if sys.platform == "win32":
        return descriptor
    import fcntl

    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _UNLIKELY_DESCRIPTOR)
    os.close(descriptor)
    return moved


def in_a_fork(work: Callable[[], Snapshot], seconds: int = 1, patient: bool = False) -> Snapshot:
    """`seconds` are of CPU time if it is `patient`. An iterator may wait for a socket for ever."""
    if not hasattr(os, "fork"):
        return {UNSEEN: True}
    reading, writing = map(out_of_reach, os.pipe())
    if (pid := os.fork()) == 0:
        try:
            faulthandler.disable()
            for each in (signal.SIGALRM, signal.SIGPROF):
                signal.signal(each, signal.SIG_DFL)
            signal.alarm(seconds * _WALL_PER_CPU if patient else seconds)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            with open(writing, "w") as pipe:
                json.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        text = pipe.read()
    whole = os.waitpid(pid, 0)[1] == 0 and text
    return json.loads(text) if whole else {UNSEEN: True}

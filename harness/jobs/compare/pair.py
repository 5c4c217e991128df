"""Examples, which are short programs that run alone, and what one does in both versions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, repeat, zip_longest
from typing import Any

from harness.execution import protocol
from harness.execution.child.examples import STEPS
from harness.execution.worker import Worker
from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.differences import (
    ENDLESS,
    NOTHING,
    RESULT,
    Difference,
    Samples,
    Weigh,
    difference,
    error_of,
    is_whole,
)
from harness.jobs.compare.scripting import script
from harness.jobs.compare.workspaces import Workspace
from harness.observer.expressions import TYPE
from harness.observer.fingerprints import IT
from harness.observer.snapshots import RAISED, Snapshot
from harness.repos.statements import NEW, OLD, Statement
from harness.values.model import Limits
from harness.values.results import Outcome

_BRIEF = Limits(cpu_seconds=0.4, result_bytes=4 << 20, load_seconds=300)
_LONG = Limits(cpu_seconds=10, memory_mib=2048, result_bytes=64 << 20, load_seconds=300)
_ASKING = replace(_LONG, cpu_seconds=60)
PLAIN_SECONDS = 3
_RAISING = 500
MAX_STOPS_IN_BATCH = 2  # Later inputs are larger, so many would do the same.
_FEW_STEPS = STEPS // 20  # Where one version takes these and the other never ends, that differs.


@dataclass(frozen=True)
class Seen:
    """One version on one input. It has no `parts` if it took too long."""

    parts: Mapping[str, Snapshot] = field(default_factory=dict)
    reading: str = IT  # How a lazy result was read.
    probes: Sequence[str] = ()
    trace: Mapping[str, Any] = field(default_factory=dict)
    stopped: str | None = None  # The verdict, if the child was lost.

    @classmethod
    def of(cls, outcome: Outcome) -> "Seen":
        answer, forms = outcome.answer, {"seen": dict, "reading": str, "probes": list}
        if type(answer) is not dict or any(type(answer.get(k)) is not t for k, t in forms.items()):
            return cls(stopped=outcome.failure or "crashed")
        probes = [probe for probe in answer["probes"] if type(probe) is str]
        trace = protocol.checked_trace(answer.get("trace"))
        return cls(answer["seen"], answer["reading"], probes, trace)

    @property
    def error(self) -> str:
        return error_of(self.parts.get(RESULT, ""))

    @property
    def work(self) -> int:
        """In lines of changed files. A call into other code is worth several."""
        return int(self.trace.get("steps", 0) + 4 * self.trace.get("calls_elsewhere", 0))

    @property
    def is_whole(self) -> bool:
        return bool(self.parts) and "islice" not in self.reading and is_whole(self.parts)


@dataclass(frozen=True)
class Run:
    """One input in both versions, once or more often."""

    value: Any
    brief: bool
    olds: tuple[Seen, ...]
    news: tuple[Seen, ...]
    statements: frozenset[Statement]  # The changed ones that it reached.
    others: tuple[tuple[Seen, ...], ...] = ()  # The bystanders', if the two differ.
    weigh: Weigh = lambda found, _: found

    @property
    def sides(self) -> tuple[Seen, Seen]:
        return self.olds[0], self.news[0]

    @property
    def costly(self) -> bool:
        return not all(seen.parts for seen in self.sides)

    @property
    def strangeness(self) -> int:
        """Beside its input's. One that raises shows effects badly."""
        return _RAISING if self.news[0].error else 0

    @property
    def reading(self) -> str:
        return max((seen.reading for seen in self.sides), key=len)

    @property
    def lines(self) -> frozenset[tuple[int, str, int]]:
        """All that each version ran of its changed files. Only the old shows what was removed."""
        traces = enumerate(seen.trace.get("lines", ()) for seen in self.sides)
        return frozenset((at, file, n) for at, files in traces for file, ran in files for n in ran)

    @property
    def probes(self) -> set[tuple[int, str]]:
        return {(side, probe) for side, seen in enumerate(self.sides) for probe in seen.probes}

    def joined(self, again: "Run") -> "Run":
        others = tuple(a + b for a, b in zip_longest(self.others, again.others, fillvalue=()))
        return replace(
            self, olds=self.olds + again.olds, news=self.news + again.news, others=others
        )

    @cached_property
    def differences(self) -> list[Difference]:
        old, new = self.sides
        looks: dict[str, Callable[[Seen], Snapshot]]
        if self.costly:
            is_quick = any(seen.parts and seen.work < _FEW_STEPS for seen in self.sides)
            looks = {RESULT: lambda s: s.parts.get(RESULT, {RAISED: ENDLESS})} if is_quick else {}
        elif (old.reading == IT) != (new.reading == IT) and not (old.error or new.error):
            found = Difference(RESULT, "value", (TYPE,), old.reading, new.reading)
            return [self.weigh(found, self._all(lambda seen: seen.reading))]
        else:  # Where only one raises, what else it did follows from that.
            keys = [RESULT] if old.error != new.error else {**old.parts, **new.parts}
            looks = {key: partial(_part, key) for key in keys}
        every = {key: self._all(look) for key, look in looks.items()}
        shown = ((difference(key, *samples[:2]), samples) for key, samples in every.items())
        return [self.weigh(found, samples) for found, samples in shown if found]

    def samples(self, key: str) -> list[Samples]:
        """The old version's, the new one's, and the bystanders'."""
        return self._all(partial(_part, key))

    def _all(self, look: Callable[[Seen], Snapshot]) -> list[Samples]:
        others = ([seen for seen in side if seen.parts] for side in self.others)
        return [list(map(look, side)) for side in (self.olds, self.news, *others)]


def _part(key: str, seen: Seen) -> Snapshot:
    return seen.parts.get(key, NOTHING)


class Pair:
    """`load` are the modules that each child imports first, and `roots` where imports start.

    Those that are `one_sided` wait for the survey, since only one version has them.
    """

    def __init__(
        self,
        comparison: Comparison,
        load: list[str],
        one_sided: list[str],
        roots: list[str],
        settings: str | None,
    ) -> None:
        self.comparison, self.load, self.roots = comparison, load, roots
        self._job = {"load": load, "one_sided": one_sided, "settings": settings}
        self.imported: set[Statement] = set()  # The changed files that loading has read.
        self.work = 0  # Budgets count steps, since seconds would not repeat.
        self._workers: dict[object, Worker] = {}

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def worker(
        self, workspace: Workspace, limits: Limits, hash_seed: int = 0, **planned: Any
    ) -> Worker:
        """One for each set of arguments, kept until `close`."""
        key = workspace, limits, hash_seed, repr(planned)
        if key not in self._workers:
            roots = [str(workspace.tree / root) for root in self.roots]
            plan = workspace.plan._replace(always=True, roots=roots, **planned)
            job = {"plan": plan._asdict(), **self._job}
            limits = limits if limits is _ASKING else self.comparison.options.limits(limits)
            order = workspace.order(limits, {}, kind="examples", examples=job)
            conditions = replace(workspace.sandbox.first, hash_seed=hash_seed)
            self._workers[key] = Worker(workspace.sandbox, workspace.subject, order, conditions)
        return self._workers[key]

    def ask(self, side: int, method: str, **arguments: Any) -> Outcome:
        worker = self.worker(self.comparison.workspace(side), _ASKING)
        return worker.call(protocol.call([method, arguments]))

    def run(self, values: Sequence[Any], *, brief: bool = True) -> list[Run]:
        """Fewer come back than were given where a version kept hanging or crashing."""
        calls = [_request("observe", value, brief) for value in values]
        return self._runs(values, [brief] * len(values), calls, _BRIEF if brief else _LONG)

    def afresh(self, runs: Sequence[Run], hash_seed: int) -> list[Run]:
        """The same inputs, each in a process that has run no other."""
        calls = [_request("observe_apart", run.value, run.brief) for run in runs]
        values, briefs = [run.value for run in runs], [run.brief for run in runs]
        return self._runs(values, briefs, calls, _ASKING, hash_seed)

    def _runs(
        self,
        values: Sequence[Any],
        briefs: list[bool],
        calls: list[bytes],
        limits: Limits,
        hash_seed: int = 0,
    ) -> list[Run]:
        comparison, runs = self.comparison, []
        if not calls:
            return []
        sides = comparison.both(
            lambda side: list(
                _observed(self.worker(comparison.workspace(side), limits, hash_seed), calls)
            )
        )
        for value, brief, old, new in zip(values, briefs, *sides, strict=False):
            self.work += max(old.work, new.work)
            hit = comparison.code.hit(OLD, old.probes) | comparison.code.hit(NEW, new.probes)
            runs.append(Run(value, brief, (old,), (new,), frozenset(hit), (), comparison.weigh))
        differing = [at for at, run in enumerate(runs) if comparison.bystanders and run.differences]
        for workspace in comparison.workspaces_beside() if differing else ():
            worker = self.worker(workspace, limits, hash_seed)
            every = chain(_observed(worker, [calls[at] for at in differing]), repeat(Seen()))
            for at, seen in zip(differing, every, strict=False):
                runs[at] = replace(runs[at], others=(*runs[at].others, (seen,)))
        return runs

    def with_sources(self, runs: Sequence[Run], sources: Mapping[str, str]) -> Iterator[Seen]:
        """The new version's, with some of its files replaced."""
        worker = self.worker(self.comparison.workspace(NEW), _LONG, replaced=sources)
        return _observed(worker, [_request("observe", run.value, run.brief) for run in runs])

    def plainly(self, workspace: Workspace, codes: Sequence[str], hash_seed: int = 0) -> list[Any]:
        """What each gives as plain Python, in a process that has run no other."""
        calls = [
            protocol.call(["plainly", {"code": code, "seconds": PLAIN_SECONDS}]) for code in codes
        ]
        outcomes = self.worker(workspace, _ASKING, hash_seed).calls(calls)
        return [outcome.answer or {RAISED: ENDLESS} for outcome in outcomes]

    def plainly_once(self, workspace: Workspace, codes: Sequence[str]) -> list[Any]:
        with closing(self.worker(workspace, _ASKING)):
            return self.plainly(workspace, codes)


def _request(method: str, value: Any, brief: bool) -> bytes:
    written = script(value, watching=True)
    code = "\n".join(written.imports + written.statements)
    asked = {"code": code, "last": written.last, "watched": written.watched, "brief": brief}
    return protocol.call([method, asked])


def _observed(worker: Worker, calls: list[bytes]) -> Iterator[Seen]:
    stops = 0
    for seen in map(Seen.of, worker.calls(calls)):
        yield seen
        if (stops := stops + bool(seen.stopped)) >= MAX_STOPS_IN_BATCH:
            return

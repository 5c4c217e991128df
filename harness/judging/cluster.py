"""Spreading shards over a Dask cluster. Each carries its own files, so no disk is shared."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from harness.execution.sandbox import Sandbox
from harness.judging.cache import Cache
from harness.judging.checker import Checker
from harness.judging.exhaustive import Compared, Shard, compare_shards
from harness.judging.observing import Observer
from harness.loading import packing
from harness.loading.submissions import Submission
from harness.values.errors import HarnessError, InputError
from harness.values.model import Program, Target
from harness.values.options import Options
from harness.values.results import Result
from harness.version import __version__

Item = TypeVar("Item")

# A task costs Dask milliseconds and a worker a warm-up, so each should be about a second's work.
_QUICK_SHARD, _FULL_SHARD, _EXHAUSTIVE_SHARD = 200, 20, 4
_TASKS_PER_THREAD = 3
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60


def check_on_cluster(
    options: Options,
    checkers: Mapping[str, Checker],
    given: Iterable[Submission],
    notes: list[str],
    *,
    samples: bool,
) -> Generator[Result, None, None]:
    waiting: deque[list[tuple[Checker, str | None, Result | None]]] = deque()

    def tasks() -> Iterator[tuple[Any, ...]]:
        for shard in _in_groups(given, _QUICK_SHARD if options.quick else _FULL_SHARD):
            slots, programs = [], []
            targets: dict[str, tuple[int, Target]] = {}
            for target, program in shard:
                checker = checkers[target.name]
                key = checker.key(program)
                slots.append((checker, key, known := checker.recall(program, key)))
                if known is None:
                    index = targets.setdefault(target.name, (len(targets), target))[0]
                    programs.append(packing.pack_program(program, index, target.engine.files))
            waiting.append(slots)
            yield [packing.pack_target(t) for _, t in targets.values()], programs, samples

    with closing(_spread(options, _check_shard, tasks())) as shards:
        for results, missing_guards in shards:
            notes += {f"on a worker, {note}" for note in missing_guards}.difference(notes)
            fresh = map(Result.from_json, results)
            for checker, key, known in waiting.popleft():
                yield known or checker.remember(next(fresh), key)


def compare_on_cluster(
    observer: Observer, program: Program, shards: Sequence[Shard]
) -> Generator[Compared, None, None]:
    engine = observer.engine
    target = packing.pack_target(Target(engine, None, engine.fixtures))
    packed = packing.pack_program(program, 0, engine.files)
    tasks = (([target], [packed], group) for group in _in_groups(shards, _EXHAUSTIVE_SHARD))
    with closing(_spread(observer.sandbox.options, _compare_shards, tasks)) as groups:
        for group in groups:
            yield from group


def _in_groups(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])


def _spread(
    options: Options, work: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]
) -> Generator[Any, None, None]:
    """Results in order. Dask runs a lost worker's tasks again elsewhere."""
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs the dask extra: pip install ".[dask]"') from None
    dask: Any = distributed
    try:
        client = dask.Client(options.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {options.scheduler}: cannot connect: {error}") from None
    local = replace(options, jobs=1, cache=False, scheduler=None)
    pending: deque[Any] = deque()
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            window = _TASKS_PER_THREAD * max(2, sum(client.nthreads().values()))
            for task in tasks:
                # One opaque argument, or Dask would search every list for tasks of its own.
                pending.append(client.submit(_Task(work, local, task), pure=False))
                if len(pending) > window:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except (InputError, HarnessError):
            raise
        except Exception as error:
            raise HarnessError(f"the cluster at {options.scheduler} failed: {error!r}") from None


class _Task:
    def __init__(self, work: Callable[..., Any], options: Options, task: tuple[Any, ...]) -> None:
        self._work, self._options, self._task, self._version = work, options, task, __version__

    def __call__(self) -> Any:
        if self._version != __version__:
            raise HarnessError(f"a worker has fixture-harness {__version__}, not {self._version}")
        return self._work(self._options, *self._task)


@contextmanager
def _unpacked(
    options: Options, targets: list[packing.Packed], programs: list[packing.Packed]
) -> Iterator[tuple[Sandbox, list[Target], list[Program]]]:
    with TemporaryDirectory(prefix="harness-shard-") as name:
        scratch = Path(name).resolve()
        loaded = [packing.unpack_target(t, scratch / f"engine-{i}") for i, t in enumerate(targets)]
        ready = [packing.unpack_program(p, scratch / str(i)) for i, p in enumerate(programs)]
        with Sandbox(options, [target.engine for target in loaded]) as sandbox:
            yield sandbox, loaded, ready


def _check_shard(
    options: Options, targets: list[packing.Packed], programs: list[packing.Packed], samples: bool
) -> tuple[list[dict[str, Any]], list[str]]:
    if not programs:
        return [], []
    with _unpacked(options, targets, programs) as (sandbox, loaded, ready):
        cache = Cache(sandbox, enabled=False)
        checkers = [Checker(sandbox, target, cache, samples=samples) for target in loaded]
        pairs = zip(programs, ready, strict=True)
        results = [checkers[packed["engine"]].check(program).to_json() for packed, program in pairs]
        return results, sandbox.missing_guards()


def _compare_shards(
    options: Options,
    targets: list[packing.Packed],
    programs: list[packing.Packed],
    shards: list[Shard],
) -> list[Compared]:
    with _unpacked(options, targets, programs) as (sandbox, (target,), (program,)):
        return list(compare_shards(Observer(sandbox, target.engine, ()), program, shards))

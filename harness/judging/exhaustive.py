"""Comparing a candidate with the reference on every input up to a size."""

import hashlib
import queue
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import Any

from harness.execution.hooks import EngineHooks
from harness.execution.worker import Worker
from harness.judging.cache import Cache
from harness.judging.enumerating import ChunkJudge, chunks
from harness.judging.findings import settle
from harness.judging.observing import Observer
from harness.judging.oracle import Oracle
from harness.judging.parallel import Progress, in_order
from harness.values.canonical import digest
from harness.values.errors import HarnessError, InputError
from harness.values.model import Program
from harness.values.results import Counterexample

Shard = tuple[int, Any]  # A size, and one of its parts.
Compared = dict[str, Any]  # A shard's "inputs", "unanswered", "digest" and "counterexample".


def run_exhaustively(
    observer: Observer,
    program: Program,
    cache: Cache,
    key: str | None,
    progress: Progress,
    *,
    keep: bool,
) -> tuple[dict[str, Any], Counterexample | None]:
    """Finished shards go into the cache, which is what lets an interrupted run resume.

    Without `keep`, they are removed when the run ends.
    """
    options, enumeration = observer.sandbox.options, observer.engine.manifest["enumeration"]
    with EngineHooks(observer.sandbox, observer.engine) as hooks:
        sizes = range((options.exhaustive or 0) + 1)
        shards = [(size, part) for size in sizes for part in hooks.ask("parts", size=size)]
    keys = [key and digest([key, shard]) for shard in shards]
    stored = [cache.get(each) for each in keys]
    missing = [shard for shard, known in zip(shards, stored, strict=True) if known is None]
    if options.scheduler:
        from harness.judging.cluster import compare_on_cluster

        fresh = compare_on_cluster(observer, program, missing)
    else:
        fresh = compare_shards(observer, program, missing)
    chain, inputs, unanswered, found = hashlib.sha256(), 0, 0, None
    with closing(fresh):
        for done, (shard_key, known) in enumerate(zip(keys, stored, strict=True)):
            progress(f"comparing every input ({inputs:,} so far)", done, len(shards))
            compared = known or next(fresh)
            if shard_key and not known:
                cache.put(shard_key, compared)
            chain.update(compared["digest"].encode())
            inputs, unanswered = inputs + compared["inputs"], unanswered + compared["unanswered"]
            if compared["counterexample"]:
                found = Counterexample(**compared["counterexample"])
                break
    for shard_key in () if keep else filter(None, keys):
        cache.forget(shard_key)
    if not inputs and not found:
        raise InputError(
            f"--exhaustive: {observer.engine.name} has no input up to size {sizes[-1]}"
        )
    return {
        "size": options.exhaustive,
        "domain": enumeration["domain"],
        "unit": enumeration.get("unit"),
        "inputs": inputs,
        "unanswered": unanswered,
        "complete": found is None,
        "digest": chain.hexdigest(),
    }, found


def compare_shards(
    observer: Observer, program: Program, shards: Iterable[Shard]
) -> Generator[Compared, None, None]:
    """Each lane keeps its children from one shard to the next."""
    sandbox = observer.sandbox
    idle: queue.LifoQueue[_Lane] = queue.LifoQueue()
    lanes = [_Lane(observer, program) for _ in range(sandbox.options.lanes)]

    def compare(shard: Shard) -> Compared:
        lane = idle.get()
        try:
            return lane.compare(*shard)
        finally:
            idle.put(lane)

    def stop() -> None:
        for lane in lanes:
            lane.stopped = True

    with ExitStack() as stack:
        for lane in lanes:
            stack.enter_context(closing(lane.oracle))
            stack.enter_context(lane.worker)
            idle.put(lane)
        yield from in_order(compare, shards, len(lanes), stop)


class _Lane:
    def __init__(self, observer: Observer, program: Program) -> None:
        self.oracle = Oracle(observer)
        self.worker: Worker = observer.worker(program)
        self.stopped = False
        self._judge = ChunkJudge(self.oracle, self.worker)
        self._strict = observer.sandbox.options.strict_search

    def compare(self, size: int, part: Any) -> Compared:
        hashed, inputs, unanswered, found = hashlib.sha256(), 0, 0, None
        for chunk in chunks(self.oracle, size, [part], None):
            if self.stopped:
                raise HarnessError("the run was stopped")
            if raw := self._judge.first_failure(chunk):
                found = settle(raw, self.oracle, self.worker, shortest=True, strict=self._strict)
                break
            answered = chunk.count if chunk.probes is None else len(chunk.probes)
            inputs, unanswered = inputs + answered, unanswered + chunk.count - answered
            if chunk.count:
                # The same however it was cut into chunks and slices.
                hashed.update(chunk.inputs[1:-1].replace(b"\t", b"") + b",")
        return {
            "inputs": inputs,
            "unanswered": unanswered,
            "digest": hashed.hexdigest(),
            "counterexample": asdict(found) if found else None,
        }

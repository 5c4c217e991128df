"""Growing a corpus: proposals go to the contract and the reference, which feed back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from harness.execution import protocol
from harness.execution.worker import Worker
from harness.judging.observing import Observer
from harness.search import sources
from harness.search.corpus import Corpus, Proposal, look_of
from harness.search.coverage import Coverage
from harness.search.oracle import STEPS, Oracle, Probe
from harness.search.shapes import trimmed
from harness.values.errors import HarnessError
from harness.values.results import Outcome

_LEAST_SECONDS = 0.1
_BYTES_PER_INPUT = 500  # On average, so that large examples get fewer variations.
_MAX_UNANSWERED = 40
_MAX_TIMEOUTS = 6


class Explorer:
    def __init__(
        self, observer: Observer, oracle: Oracle, corpus: Corpus, *, drawing: bool
    ) -> None:
        self._observer, self.oracle, self.corpus, self._drawing = observer, oracle, corpus, drawing
        self.coverage = Coverage()
        self.followed = self.coverage  # That of the program which steers, if it is a candidate.
        self.unanswered: list[tuple[Any, str]] = []  # Inputs that the reference refuses, and how.
        self.drawn_patterns: list[list[Any]] = []
        self._workers: dict[bool, Worker] = {}
        self._timeouts = 0
        self._given_steps = [0]  # The reference's, on each input that the engine gives.

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def start_from(
        self, values: Iterable[Any], *, valid: bool = False, keep: bool = True
    ) -> list[Probe]:
        """Inputs that an engine gives. They get the reference's full time, and are varied later."""
        made = self._try(self.corpus.fresh(values), valid=valid, varied=False)
        usual = sorted(self._given_steps)[len(self._given_steps) // 2]
        self.oracle.steps = max(self.oracle.steps, 4 * usual)
        small = (Proposal(trimmed(p.value), p.text[:4000]) for p, _ in made)
        self.corpus.starts += sources.evenly(list(small), 100) if keep else []
        return [probe for _, probe in made]

    def propose(self, count: int) -> list[Probe]:
        """About `count` new inputs inside the contract, with the reference's answers."""
        self._draw_matches(self.followed.patterns)
        self._draw_matches(self.coverage.patterns)
        probes: list[Probe] = []
        room = count * _BYTES_PER_INPUT
        for _ in range(3):
            if len(probes) > 0.8 * count or room <= 0 or self._timeouts >= _MAX_TIMEOUTS:
                break
            proposals = self.corpus.propose(self._affordable(count - len(probes), room))
            room -= sum(len(each.text) for each in proposals)
            probes += (probe for _, probe in self._try(proposals, valid=False, varied=True))
        return probes

    def _affordable(self, count: int, room: int) -> int:
        starts = self.corpus.starts
        usual = sum(len(each.text) for each in starts) // len(starts) if starts else 1
        return min(count, room // max(usual, 1) + 1)

    def _draw_matches(self, patterns: Sequence[list[Any]]) -> None:
        material = self.corpus.editor.material
        new = [each for each in patterns if each not in self.drawn_patterns]
        if new and self._drawing and len(self.drawn_patterns) < 8:
            self.drawn_patterns += new
            try:
                seed = self._observer.sandbox.options.seed
                material.matches += sources.matches(self._observer, new, seed)
            except HarnessError:  # A program's pattern is no fault of the engine.
                self.oracle.drop("unanswered", "no text could be drawn for a pattern", len(new))

    def _try(
        self, proposals: list[Proposal], *, valid: bool, varied: bool
    ) -> list[tuple[Proposal, Probe]]:
        engine, corpus = self._observer.engine, self.corpus
        # Only an edit of a tag can spoil an input for its engine.
        usable = [p for p in proposals if '"$' not in p.text or sources.fits(p.value, engine)]
        values = [p.value for p in usable]
        inside = set(
            map(id, self.oracle.covered(values if valid else self.oracle.well_formed(values)))
        )
        for proposal in proposals:
            if id(proposal.value) not in inside:
                corpus.refused(proposal)
        pending, made = [p for p in usable if id(p.value) in inside], []
        while pending:
            batch, pending = pending, []
            for done, (proposal, outcome) in enumerate(
                zip(batch, self._outcomes(batch, varied), strict=False), 1
            ):
                self.coverage.add(outcome.trace)
                self._given_steps += [] if varied else [outcome.trace.get("steps", 0)]
                if probe := self.oracle.probe(proposal.value, outcome, varied=varied):
                    look = probe.fixture.raises or look_of(outcome.answer)
                    corpus.accepted(proposal, outcome.trace, [look])
                    made.append((proposal, probe))
                    continue
                corpus.refused(proposal, costly=outcome.failure != "raised")
                if outcome.failure == "raised":
                    self._keep_unanswered(proposal, outcome)
                elif outcome.failure in ("timeout", "memory") and "steps" not in outcome.trace:
                    self._timeouts += 1  # Those that follow are larger, so many would do the same.
                    rest = batch[done:] if self._timeouts < _MAX_TIMEOUTS else []
                    pending = [p for p in rest if corpus.editor.allows(p.value)]
                    self.oracle.drop(
                        "unanswered", self.oracle.TOO_COSTLY, len(batch) - done - len(pending)
                    )
                    break
        return made

    def _keep_unanswered(self, proposal: Proposal, outcome: Outcome) -> None:
        if len(proposal.text) < 200 and "RecursionError" not in outcome.errors:
            self.unanswered.append((proposal.value, outcome.errors[0]))
            self.unanswered.sort(key=lambda each: len(str(each[0])))
            del self.unanswered[_MAX_UNANSWERED:]

    def _outcomes(self, batch: list[Proposal], varied: bool) -> Iterable[Outcome]:
        engine = self._observer.engine
        if engine.reference is None:
            return [Outcome()] * len(batch)
        if varied not in self._workers:
            limits = self.oracle.reference_limits
            if varied:
                limits = replace(
                    limits,
                    cpu_seconds=max(_LEAST_SECONDS, limits.cpu_seconds / 4),
                    result_bytes=min(limits.result_bytes, self.oracle.steps * 25),
                )
            subject = self._observer.own(engine.reference)
            steps = self.oracle.steps if varied else 50 * STEPS
            self._workers[varied] = self._observer.worker(subject, limits=limits, steps=steps)
        calls = [protocol.traced(p.text, stop=varied) for p in batch]
        return self._workers[varied].calls(calls)

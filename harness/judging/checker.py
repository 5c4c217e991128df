"""Checking candidates against one target: fixtures, then stability, then search."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from harness.execution.sandbox import Sandbox
from harness.judging import verdicts
from harness.judging.cache import Cache
from harness.judging.observing import Observer
from harness.judging.parallel import Once, Progress, no_progress
from harness.judging.stability import check_stability
from harness.loading.selfcheck import checks_itself, without_self_check
from harness.values.errors import HarnessError
from harness.values.model import Program, Target
from harness.values.results import Counterexample, Result

if TYPE_CHECKING:
    from harness.judging.search import Search

# After other verdicts, thousands more calls would only be slow or say the same.
_WORTH_SEARCHING = ("pass", "wrong", "raised", "invalid-output")
_FAILURE_CPU_SECONDS = 0.5


def judged_part(program: Program) -> Program:
    """A published program that runs its own checks is judged without them."""
    if program.command or not checks_itself(program.source):
        return program
    return replace(program, source=without_self_check(program.source))


class Checker:
    """Thread-safe. What all candidates share is worked out once, when first needed."""

    def __init__(
        self,
        sandbox: Sandbox,
        target: Target,
        cache: Cache,
        progress: Progress = no_progress,
        *,
        samples: bool = False,
    ) -> None:
        self.target, self._cache, self._progress = target, cache, progress
        self._options, self._samples = sandbox.options, samples
        self._observer = Observer(sandbox, target.engine, target.fixtures)
        self.require_sound = Once(self._check_reference)
        self._failure_fails = Once(self._observe_failure)
        self._search = Once(self._plan_search)

    def key(self, program: Program) -> str | None:
        return self._cache.key(program, self.target, self._samples)

    def recall(self, program: Program, key: str | None) -> Result | None:
        stored = self._cache.get(key)
        return replace(Result.from_json(stored), candidate=program.name) if stored else None

    def remember(self, result: Result, key: str | None) -> Result:
        if key and result.verdict != "harness-error":
            self._cache.put(key, result.to_json())
        return result

    def check(self, program: Program) -> Result:
        key = self.key(program)
        try:
            return self.recall(program, key) or self.remember(self._check(program, key), key)
        except HarnessError as error:
            if self._observer.sandbox.launcher.closed:
                raise
            cause = str(error)
            skipped = [verdicts.not_run(f, "harness-error", cause) for f in self.target.fixtures]
            return Result(
                program.name,
                program.sha256,
                "harness-error",
                tuple(skipped),
                cause,
                None,
                self.target.name,
            )

    def _check(self, given: Program, key: str | None) -> Result:
        self.require_sound()
        program, options = judged_part(given), self._options
        worker = self._observer.worker(program)
        observations = self._observer.observe(worker, max_timeouts=options.max_timeouts)
        verdict, cause = verdicts.overall(observations)
        failed = self._failure_fails()
        result = Result(
            given.name,
            given.sha256,
            verdict,
            tuple(observations),
            cause,
            target=self.target.name,
            changes=None if failed is None else verdicts.changes(observations, failed),
            output=worker.output,
            notes=() if program is given else ("its own self-check was ignored",),
        )
        if not options.quick and verdict == "pass":
            stability, cause = check_stability(self._observer, program)
            result = replace(result, stability=stability, cause=cause)
            result = replace(result, verdict="unstable") if cause else result
        if self._should_search(result) and (search := self._search()):
            result = _with_finding(result, "search", *search.run(program))
        if options.exhaustive is not None and result.verdict == "pass":
            from harness.judging.exhaustive import run_exhaustively

            shards = key or self._cache.checkpoint_key(given, self.target)
            found = run_exhaustively(
                self._observer, program, self._cache, shards, self._progress, keep=bool(key)
            )
            result = _with_finding(result, "exhaustive", *found)
        if (
            failed == frozenset()
            and result.verdict == "pass"
            and not (result.search or result.exhaustive)
        ):
            raise HarnessError(
                f"the failure of {self.target.name} also passes every fixture that can be run, "
                "so they cannot tell a fix from the bug"
            )
        return result

    def _should_search(self, result: Result) -> bool:
        if self._samples:
            return self._options.search_samples and result.verdict == "pass"
        return not self._options.quick and result.verdict in _WORTH_SEARCHING

    def _plan_search(self) -> "Search | None":
        from harness.judging.search import Search, why_not_searchable

        if why_not_searchable(self.target.engine):
            return None
        return Search(self._observer, self._progress)

    def _check_reference(self) -> None:
        engine = self.target.engine
        if engine.reference is None:
            return
        limits = self._options.generous(engine.limits)
        worker = self._observer.worker(engine.reference, limits=limits, trusted=True)
        verdict, cause = verdicts.overall(self._observer.observe(worker, max_timeouts=1))
        if verdict != "pass":
            raise HarnessError(f"the reference of {engine.name} fails its own fixtures: {cause}")

    def _observe_failure(self) -> frozenset[str] | None:
        """The checks that the case's failure fails."""
        case = self.target.case
        roles = {each.role: each for each in case.implementations} if case else {}
        if self._samples or (failure := roles.get("failure")) is None:
            return None
        if failure.fails is not None:
            return frozenset(failure.fails)
        limits = self._observer.limits
        limits = replace(limits, cpu_seconds=min(limits.cpu_seconds, _FAILURE_CPU_SECONDS))
        worker = self._observer.worker(judged_part(failure.program), limits=limits, trusted=True)
        observations = self._observer.observe(worker, max_timeouts=2)
        ran = (observations[index] for index in self._observer.runnable)
        return frozenset(each.check for each in ran if not each.passed)


def _with_finding(
    result: Result, stage: str, tried: dict[str, Any], found: Counterexample | None
) -> Result:
    changed: dict[str, Any] = {stage: tried, "counterexample": found or result.counterexample}
    if found and not found.advisory and result.verdict == "pass":
        changed |= {
            "verdict": found.verdict,
            "cause": f"on an input beyond the fixtures: {found.cause}",
        }
    return replace(result, **changed)

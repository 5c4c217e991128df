"""From a raw finding to a counterexample: confirmed in a fresh process, shrunk and explained."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.execution.worker import Worker
from harness.judging.oracle import Oracle
from harness.judging.shrinking import shrink
from harness.judging.variations import Shapes
from harness.values.results import Counterexample


def settle(
    found: Counterexample, oracle: Oracle, worker: Worker, *, shortest: bool, strict: bool
) -> Counterexample:
    """`shortest` says that every smaller size was exhausted, so there is nothing to shrink."""

    def first_failure(inputs: Sequence[Any]) -> Counterexample | None:
        inside = oracle.covered(oracle.well_formed(inputs))
        return oracle.first_failure(worker, oracle.probes(inside))

    def confirm(finding: Counterexample) -> Counterexample | None:
        worker.close()
        return oracle.first_failure(worker, oracle.probes([finding.input]))

    advisory = oracle.engine.domain_unknown and not strict
    if not advisory:
        oracle.require_steady(found.input)
    confirmed = confirm(found)
    if confirmed is None:
        cause = f"{found.cause}, but only after other calls or only sometimes"
        return replace(found, verdict="unstable", cause=cause, advisory=advisory)
    if not shortest:
        smaller = shrink(confirmed, Shapes(oracle.engine), first_failure)
        confirmed = (smaller is not confirmed and confirm(smaller)) or confirmed
    answered = confirmed.verdict == "wrong"
    broken = oracle.broken(worker, [(confirmed.input, confirmed.actual)] * answered).get(0, {})
    statements = oracle.hooks.ask("statements") if broken else {}
    invariants = {name: statements[name] for name in broken}
    return replace(confirmed, invariants=invariants, shortest=shortest, advisory=advisory)

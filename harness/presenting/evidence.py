"""A result's evidence as plain text, for reports and test runners."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from harness.values.compare import differences
from harness.values.results import Counterexample, Observation, Result

MAX_VALUE_CHARACTERS = 2000
MAX_FAILURES_SHOWN = 10
# Controls, marks that reorder text, and what XML or UTF-8 cannot hold.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Text with everything that a reader could act on spelt as an escape, such as `\\x1b`."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def shown(value: Any, limit: int = MAX_VALUE_CHARACTERS) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text):,} characters in all)"


def answered(finding: Observation | Counterexample) -> bool:
    return finding.actual is not None or finding.verdict in ("pass", "wrong")


def facts(finding: Observation | Counterexample) -> Iterator[tuple[str, str]]:
    """What went wrong on one input, as labelled texts."""
    expected: str | None = shown(finding.expected)
    if isinstance(finding, Counterexample) and finding.raises:
        expected = f"raises {finding.raises}"
    elif isinstance(finding, Counterexample) and not finding.has_expected:
        expected = None
    yield "input", shown(finding.input)
    if answered(finding):
        yield "actual", shown(finding.actual)
    if expected:
        yield "expected", expected
    if finding.cause:
        yield "cause", finding.cause
    elif isinstance(finding.expected, list | dict) and answered(finding):
        for difference in islice(differences(finding.actual, finding.expected), 5):
            yield "difference", difference
    if isinstance(finding, Counterexample):
        for name, statement in finding.invariants.items():
            yield "breaks", f"{name}: {statement}"
    if finding.traceback:
        yield "traceback", finding.traceback.rstrip()


def heading(found: Counterexample) -> str:
    if found.advisory:
        return "A difference that may lie outside the contract"
    return "Shortest counterexample" if found.shortest else "Counterexample"


def summary(result: Result) -> str:
    """Why a result is what it is, in one line."""
    failed = [observation for observation in result.observations if observation.failed]
    if result.cause:
        return result.cause.partition("\n")[0]
    if failed:
        return f"fails {len(failed):,} of {len(result.observations):,} fixtures"
    if result.counterexample and not result.counterexample.advisory:
        return f"fails on {shown(result.counterexample.input, 80)}"
    return f"passes {sum(observation.passed for observation in result.observations):,} fixtures"


def explain(finding: Observation | Counterexample) -> str:
    return "\n".join(
        f"{label + ':':<12}" + text.replace("\n", "\n" + " " * 12) for label, text in facts(finding)
    )


def explain_result(result: Result) -> str:
    failed = [observation for observation in result.observations if observation.failed]
    parts = [f"{result.verdict}: {result.cause or summary(result)}", *result.notes]
    parts += [f"Fixture {each.check}\n{explain(each)}" for each in failed[:MAX_FAILURES_SHOWN]]
    if len(failed) > MAX_FAILURES_SHOWN:
        parts.append(f"and {len(failed) - MAX_FAILURES_SHOWN:,} more fixtures")
    if found := result.counterexample:
        parts.append(f"{heading(found)}\n{explain(found)}")
    return "\n\n".join(parts)

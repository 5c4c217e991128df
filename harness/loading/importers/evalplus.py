"""EvalPlus's HumanEval+ and MBPP+: tasks that hold inputs, which the canonical solution answers."""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from harness.loading.importers import evalplus_hooks, evalplus_tasks
from harness.loading.importers.drafts import (
    NO_LICENCE,
    Deferred,
    Draft,
    Finding,
    Omission,
    Remark,
    Source,
    documents,
)
from harness.loading.importers.evalplus_tasks import Task
from harness.loading.importers.task_lists import read_tasks
from harness.values.canonical import compact
from harness.values.codec import Tagging, tag_of
from harness.values.errors import InputError
from harness.values.model import Calling, Limits
from harness.values.results import Outcome

# For all of a task's answers, which each command loads and each sample's result repeats.
MAX_ANSWER_BYTES = 16 << 20
_FLOAT_TOLERANCE, _RELATIVE_TOLERANCE = 1e-6, 1e-7
# EvalPlus gives a call a second, or four times what the canonical solution took.
_LEAST_SECONDS, _TIMES_THE_REFERENCE = 1, 4
_FIXTURE_LEVEL = 4  # In a case.json, below its variants.
_ORIGINS = {
    "HumanEval": {
        "source": "HumanEval+ (evalplus/humanevalplus_release), built on openai/human-eval",
        "licence": "Apache-2.0, and MIT for HumanEval",
    },
    "Mbpp": {
        "source": "MBPP+ (evalplus/mbppplus_release), built on Google Research's MBPP",
        "licence": "Apache-2.0, and CC-BY-4.0 for MBPP",
    },
}


def recognises(source: Source) -> bool:
    marks = r'"(base|plus)_input"\s*:|def assertion\(out, exp, atol\)'
    return all(re.search(mark, source.glimpse) for mark in (r'"task_id"\s*:', marks))


def read(source: Source) -> Iterator[Finding | Deferred]:
    def one(record: dict[str, Any]) -> Iterator[Deferred]:
        task = evalplus_tasks.task_of(record, source.base_only)
        yield Deferred(task.name, partial(_answered, task, source))

    yield from read_tasks(source, one, evalplus_tasks.fields_used)
    if source.base_only:
        yield Remark("the plus inputs are left out, as --base-only asks")


def _answered(task: Task, source: Source) -> Iterator[Finding]:
    calling = Calling(
        task.function, arguments=True, tagged=Tagging.BASIC, may_change_arguments=True
    )
    checks = [(group, index) for group, some in task.inputs.items() for index in range(len(some))]
    inputs = [task.inputs[group][index] for group, index in checks]
    outcomes = source.answer(task.program, calling, Limits(result_bytes=MAX_ANSWER_BYTES), inputs)
    fixtures: dict[str, list[dict[str, Any]]] = {group: [] for group, _ in checks}
    answers, total, longest, slowest = [], 0, 0, 0.0
    for (group, index), value, outcome in zip(checks, inputs, outcomes, strict=True):
        size = len(compact(outcome.answer))
        fixture = {"id": index, "input": value, "expected": outcome.answer}
        if why := _unusable(outcome, total + size):
            fixture |= {"expected": None, "skip": why}
            yield Omission(f"{task.name}, check {group}/{index}", f"skipped: {why}")
        else:
            answers.append(outcome.answer)
            total, longest = total + size, max(longest, size)
            slowest = max(slowest, outcome.seconds)
        fixtures[group].append(fixture)
    if not answers:
        raise InputError("its canonical solution answers none of its inputs")
    engine: dict[str, Any] = {
        "name": task.name,
        "title": task.function,
        "contract": task.statement,
        "calling": {
            "function": task.function,
            "arguments": True,
            "tagged": True,
            "may_change_arguments": True,
        },
        "compare": _comparison(task.tolerance, answers),
        "reference": "repair.py",
        "prompt": task.prompt,
        "limits": {"cpu_seconds": _time_limit(slowest)},
    }
    if 2 * longest > Limits.result_bytes:
        engine["limits"]["result_bytes"] = 2 * longest
    files = {"repair.py": task.program.encode()}
    if task.domain:
        engine["covers"], files["domain.py"] = "domain.py:covers", task.domain.encode()
    if checker := evalplus_hooks.checker_of(task.corpus, task.function, task.tolerance):
        engine["checker"], files["checker.py"] = "checker.py:accepts", checker.encode()
    if warning := evalplus_hooks.LENIENT.get((task.corpus, task.function)):
        yield Remark(f"{task.name}: as in EvalPlus, {warning}; see its checker.py")
    case = {
        "id": task.name,
        "title": task.function,
        "family": task.name,
        "evaluation_group": task.name,
        "provenance": _ORIGINS.get(
            task.corpus, {"source": source.path.name, "licence": NO_LICENCE}
        ),
        "variants": [{"id": group, "fixtures": some} for group, some in fixtures.items()],
        "implementations": {"repair": {"source": "repair.py"}},
    }
    yield Draft(tuple(task.name.split("/", 1)), documents(engine, case, _FIXTURE_LEVEL) | files)


def _time_limit(slowest: float) -> int:
    """Rounded up to a power of two, so that another import will seldom write another."""
    return 1 << math.ceil(math.log2(max(_LEAST_SECONDS, _TIMES_THE_REFERENCE * slowest)))


def _unusable(outcome: Outcome, total: int) -> str | None:
    if outcome.failure in ("timeout", "memory"):  # Their causes hold figures that vary.
        limit = "half the limit on CPU time" if outcome.failure == "timeout" else "its memory"
        return f"the canonical solution cannot answer it within {limit}"
    if outcome.failure:
        return f"the canonical solution gives no answer: {outcome.cause}"
    if total > MAX_ANSWER_BYTES:
        return f"the task's answers would take over {MAX_ANSWER_BYTES >> 20} MiB"
    return None


def _comparison(tolerance: float, answers: list[Any]) -> dict[str, Any]:
    """Python's `==`, with the task's tolerance, or with a small one where answers are floats."""
    if not (tolerance or any(map(_is_floats, answers))):
        return {"numbers": "python"}
    return {
        "numbers": "python",
        "absolute_tolerance": tolerance or _FLOAT_TOLERANCE,
        "relative_tolerance": _RELATIVE_TOLERANCE,
        "exact_integers": True,
    }


def _is_floats(answer: Any) -> bool:
    items = answer["$tuple"] if tag_of(answer) == "$tuple" else answer
    items = items if isinstance(items, list) else [items]
    return bool(items) and all(type(item) is float for item in items)

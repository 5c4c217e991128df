"""HumanEval and HumanEvalFix: JSON Lines of tasks whose tests are Python assertions."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from harness.loading.importers.assertions import fixtures_of
from harness.loading.importers.drafts import (
    NO_LICENCE,
    Draft,
    Finding,
    Omission,
    Source,
    documents,
    records,
)
from harness.loading.statements import UNPARSABLE, parse
from harness.values.errors import InputError

_REQUIRED = ("task_id", "prompt", "entry_point", "canonical_solution", "test")
_ORIGINS = {
    "HumanEval": {"source": "HumanEval (openai/human-eval)", "licence": "MIT"},
    "Python": {"source": "HumanEvalFix (bigcode-project/octopack)", "licence": "MIT"},
}
_TEXTS = {"root_cause": "bug_type", "symptom": "failure_symptoms"}


def recognises(source: Source) -> bool:
    keys = ("task_id", "canonical_solution")
    return all(re.search(rf'"{key}"\s*:', source.glimpse) for key in keys)


def read(source: Source) -> Iterator[Finding]:
    seen: dict[str, str] = {}
    for place, task in records(source.text):
        what = place
        try:
            _require_fields(task)
            what = f"{task['task_id']} ({what})"
            if (first := seen.setdefault(task["task_id"], place)) != place:
                raise InputError(f"{first} has the same task_id")
            yield _draft(task, source.path.name)
        except InputError as error:
            yield Omission(what, str(error))
        except UNPARSABLE as error:
            yield Omission(what, f"it cannot be read as Python: {error}")


def _require_fields(task: Any) -> None:
    if isinstance(task, InputError):
        raise task
    for key in _REQUIRED:
        if not (isinstance(task, dict) and isinstance(task.get(key), str)):
            raise InputError(f'expected an object with a string "{key}"')


def _draft(task: dict[str, Any], file_name: str) -> Draft:
    name, function, prompt = task["task_id"], task["entry_point"], task["prompt"]
    bodies = {"failure": task.get("buggy_solution"), "repair": task["canonical_solution"]}
    programs = {role: prompt + body for role, body in bodies.items() if isinstance(body, str)}
    contract = _docstring(programs["repair"], function) or prompt.strip()
    fixtures = [{"id": i, **each} for i, each in enumerate(fixtures_of(task["test"], function))]
    if not fixtures:
        raise InputError("its test asserts nothing")
    corpus, _, number = name.partition("/")
    engine = {
        "name": name,
        "title": function,
        "contract": contract,
        "calling": {"function": function, "arguments": True, "tagged": True},
        "compare": {"numbers": "python"},
        "reference": "repair.py",
        "prompt": prompt,
    }
    case = {
        "id": name,
        "title": function,
        **{key: task[field] for key, field in _TEXTS.items() if isinstance(task.get(field), str)},
        "family": name,
        # HumanEvalFix's tasks are HumanEval's, so a split must keep each pair together.
        "evaluation_group": f"HumanEval/{number}" if corpus in _ORIGINS else name,
        "provenance": _ORIGINS.get(corpus, {"source": file_name, "licence": NO_LICENCE}),
        "fixtures": fixtures,
        "implementations": {role: {"source": f"{role}.py"} for role in programs},
    }
    files = {f"{role}.py": program.encode() for role, program in programs.items()}
    folder = (corpus, number) if number else (corpus,)
    return Draft(folder, documents(engine, case) | files, screen=True)


def _docstring(program: str, function: str) -> str | None:
    for node in parse(program):
        if isinstance(node, ast.FunctionDef) and node.name == function:
            return ast.get_docstring(node)
    return None

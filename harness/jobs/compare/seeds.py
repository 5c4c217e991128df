"""Where inputs start: the calls of tests and doctests, the user's own, and type hints."""

import ast
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from harness.execution.hooks import EngineHooks
from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.inputs import as_input, calls_in, operation
from harness.jobs.compare.pair import Pair
from harness.jobs.compare.targets import Names, owner
from harness.repos.statements import NEW, OLD, expressions_in
from harness.search.sources import evenly
from harness.values.call import Step
from harness.values.canonical import compact
from harness.values.errors import HarnessError, InputError
from harness.values.model import Engine, Limits

_MAX_RECORDED, _MAX_HINTS, _MAX_PATTERNS = 2000, 12, 6
_AKIN = 0.3  # The least share that two versions of one pattern have in common.
_DRAWING = Limits(cpu_seconds=10, result_bytes=1 << 24, load_seconds=60)
_PATTERN = re.compile(r"\\[bdsw]|\(\?|\[\^|[].)][*+?]", re.IGNORECASE)
_FLAGS = {f"re.{name}": int(flag) for name, flag in re.RegexFlag.__members__.items()}


def doctests(pair: Pair, side: int, words: list[str]) -> list[Step]:
    outcome = pair.ask(side, "doctests", words=words) if words else None
    if outcome and outcome.failure:
        pair.comparison.notes.append(f"the doctests gave no calls: {outcome.cause}")
    return list(outcome.answer or ()) if outcome else []


def typed(pair: Pair, source: str, targets: Sequence[str]) -> list[Step]:
    module = targets[0].partition(":")[0] if targets else ""
    outcome = pair.ask(NEW, "typed", source=source, module=module)
    if outcome.failure or not outcome.answer:
        nothing = "it calls nothing public with arguments that can be written down"
        raise InputError(f"--call {source}: {outcome.cause or nothing}")
    return list(outcome.answer)


def last_call(pair: Pair, source: str) -> list[Step]:
    """Of an example that an earlier report has shown, if it still makes one."""
    return list(pair.ask(NEW, "typed", source=source, module="").answer or ())[-1:]


def shared(calls: Sequence[Step], old: Names, new: Names, targets: Sequence[str]) -> list[Any]:
    """As inputs, those whose names both versions have. A target goes by the name given to it."""
    spelling = {old[target]["same_as"]: target for target in targets}
    inputs = []
    for call in calls:
        names = {each["of"] for each in calls_in(as_input(call)) if each["of"]}
        own = {n for n in names if re.split("[.:]", n)[0] not in sys.stdlib_module_names}
        if all(owner(name) in old and owner(name) in new for name in own):
            text = json.dumps(call)
            for name in own:
                respelt = name.replace(owner(name), spelling.get(owner(name), owner(name)))
                text = text.replace(f'"of": {json.dumps(name)}', f'"of": {json.dumps(respelt)}')
            inputs.append(as_input(json.loads(text)))
    return inputs


def starts_with(value: Any, targets: Sequence[str], names: Names) -> bool:
    """Whether an input starts with a target, or with a subclass of one that a test made."""
    if (first := owner(operation(value)[0])) != "builtins:type":
        return first in targets
    text = compact(value)
    return any(f'"{name}"' in text for t in targets for name in (t, names[t]["same_as"]))


def spread(values: Iterable[Any]) -> list[Any]:
    """At most so many, shared fairly among the operations."""
    by_operation: dict[object, list[Any]] = {}
    for value in values:
        by_operation.setdefault(operation(value), []).append(value)
    share = max(8, min(400, _MAX_RECORDED // max(1, len(by_operation))))
    return [value for some in by_operation.values() for value in evenly(some, share)]


def for_hints(comparison: Comparison, entries: Sequence[Any]) -> dict[str, list[Any]]:
    """Values for the type hints of functions and classes, by hint."""
    parts = (part for entry in entries for part in (entry, *entry.get("members", {}).values()))
    every = {compact(p["hint"]): p["hint"] for e in parts for p in e.get("parameters") or ()}
    hints = dict([(key, hint) for key, hint in every.items() if hint][:_MAX_HINTS])
    values = _drawn(comparison, "draw_values", hints=list(hints.values())) if hints else []
    return dict(zip(hints, values, strict=False))


class Matches(NamedTuple):
    drawn: Sequence[str]
    disputed: Sequence[str]  # An old pattern and the new one read each differently.

    @property
    def texts(self) -> list[str]:
        """Half are disputed."""
        times = math.ceil(len(self.drawn) / max(1, len(self.disputed)))
        return [*self.drawn, *[*self.disputed] * times]


def for_changed_patterns(comparison: Comparison) -> Matches:
    """Of each text that only one version has, if it reads as a regular expression."""
    old, new = (set(_texts(comparison, side)) for side in (OLD, NEW))
    patterns = sorted(each for each in old ^ new if _PATTERN.search(each[0]))
    pairs = set()
    for pattern in patterns[:_MAX_PATTERNS]:
        others = dict(sorted(new - old if pattern in old else old - new))
        for twin in get_close_matches(pattern[0], others, n=1, cutoff=_AKIN):
            pairs.add(tuple(sorted([pattern, (twin, others[twin])])))
    if not ((drawn := matches(comparison, patterns)) and pairs):
        return Matches(drawn, ())
    return Matches(drawn, _drawn(comparison, "draw_disputed", patterns=sorted(pairs)))


def _texts(comparison: Comparison, side: int) -> Iterator[tuple[str, int]]:
    """Those of the changed statements, each with the flags of `re` that stand beside it."""
    for statement in (s for s in comparison.code.required if s.node and s.side == side):
        parts = list(expressions_in(statement.node))
        named = (n for n in parts if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name))
        flags = sum({_FLAGS.get(ast.unparse(node), 0) for node in named})
        constants = (node.value for node in parts if isinstance(node, ast.Constant))
        yield from ((text, flags) for text in constants if type(text) is str)


def matches(comparison: Comparison, patterns: Sequence[Any]) -> list[str]:
    """Texts for a search to use. A pattern comes with its flags."""
    if not patterns or comparison.options.examples == 0:
        return []
    return list(_drawn(comparison, "draw_matches", patterns=patterns[:_MAX_PATTERNS]))


def _drawn(comparison: Comparison, method: str, **what: Any) -> Any:
    """Hypothesis draws in a child of the harness's own Python."""
    workspace = comparison.workspace(OLD)
    engine = Engine("the inputs", workspace.metadata, {})
    with EngineHooks(workspace.sandbox, engine, own_python=True, limits=_DRAWING) as hooks:
        try:
            return hooks.ask(method, **what, seed=comparison.options.seed, count=15)
        except HarnessError:  # Some patterns take minutes. The other sources of inputs remain.
            comparison.notes.append(f"no inputs could be drawn for the code's {' '.join(what)}")
            return []

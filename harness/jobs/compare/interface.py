"""What a module offers: whether it imports, its public names and signatures, and its constants."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness.jobs.compare.differences import RESULT, difference
from harness.jobs.compare.findings import Finding
from harness.jobs.compare.inputs import as_input
from harness.jobs.compare.observations import ROUNDS
from harness.jobs.compare.pair import Pair, Run
from harness.loading.statements import ASSIGNMENTS, IMPORTS
from harness.observer.recording import is_public
from harness.repos.statements import NEW, OLD, Statement
from harness.values.call import Step
from harness.values.errors import InputError

MAX_LISTED = 200
_READ_AT_ONCE = 10  # Constants.
_SIGNATURE = """import inspect
from {module} import {first}
[str(p.replace(annotation=p.empty)) for p in inspect.signature({name}).parameters.values()]"""
_KINDS = _SIGNATURE.replace("str(p.replace(annotation=p.empty))", "(p.name, p.kind.name)")

Surveys = tuple[dict[str, Any], dict[str, Any]]
Candidate = tuple[
    str, str, bool
]  # A target, code that may show a change in it, and if it is minor.


def failed_imports(
    pair: Pair, modules: Mapping[str, str], surveys: Surveys, asked: Sequence[str]
) -> list[Finding]:
    """A module that imported and no longer does is a change. Any other failure is a gap."""
    comparison, (old, new) = pair.comparison, (survey["failed"] for survey in surveys)
    files = {name: file for file, name in modules.items()}
    broken: dict[str, str] = {}
    for module, why in sorted(new.items()):
        is_gone = files[module] not in comparison.versions[NEW].files
        offered = (
            e["public"] for name, e in surveys[0]["names"].items() if name.startswith(f"{module}:")
        )
        if is_gone and not any(offered):
            continue
        comparison.failures.add(why)
        if module not in old:
            broken.setdefault(why, module)
        elif any(target.partition(":")[0] == module for target in asked):
            hints = "".join(f"; {hint}" for hint in comparison.lacking())
            raise InputError(
                f"{comparison.versions[NEW].label}: {module} does not import: {why}{hints}"
            )
        elif files[module] not in comparison.versions[OLD].files:
            comparison.gaps.append(f"{module} is new, and does not import: {why}")
        elif files[module] in comparison.differing:
            comparison.notes.append(f"{module} does not import: {why}")
    found = _confirmed(pair, [(m, f"import {m}\n{m}.__name__", False) for m in broken.values()])
    at_import = [s for s in comparison.code.statements if not s.in_function]
    for finding, why in zip(found, broken, strict=False):
        finding.difference = finding.difference._replace(kind="now-raises", after=f"raises {why}")
        finding.edits = comparison.code.edits_of(at_import)
    return found


def changes(pair: Pair, surveys: Surveys, named: Collection[str]) -> list[Finding]:
    return _confirmed(pair, list(_candidates(*surveys, named)))


def parameters_gone(findings: Sequence[Finding]) -> set[str]:
    gone = set()
    for found in (finding.difference for finding in findings):
        before, after = (
            set(re.findall(r"['\"](\w+)", text)) for text in (found.before, found.after)
        )
        gone |= before - after
    return gone


def additions(pair: Pair, old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Finding]:
    """New public names, as minor changes. They have no old behaviour to be compared with."""
    fresh = (t for t, entry in new.items() if entry["public"] and entry["same_as"] == t)
    return _confirmed(pair, [(t, _presence(t), True) for t in fresh if t not in old])


def constants(pair: Pair, modules: Mapping[str, str]) -> list[Run]:
    """Reads what changed statements bind on import. Returns the runs of the public names.

    A value that is the same needs no more checking. One that differs is checked only by a finding,
    since a run through its users may have read another part of it.
    """
    comparison, code, binders = pair.comparison, pair.comparison.code, dict[str, set[Statement]]()
    makers = {s for s in pair.imported if s.in_function}  # They ran on import, and made a value.
    every = (s for _, new in code.parsed.values() for s in new) if makers else ()
    made = [s for s in every if not s.mentions.isdisjoint(code.distances)]
    for s, causes in (*((s, {s}) for s in code.required), *((s, makers) for s in made)):
        is_export = isinstance(s.node, IMPORTS) and s.file.endswith("__init__.py")
        if (isinstance(s.node, ASSIGNMENTS) or is_export) and not s.in_function and s.only_binds:
            for name in s.binds if s.file in modules else ():
                dotted = f"{s.scope}.{name}".lstrip(".")
                binders.setdefault(f"{modules[s.file]}:{dotted}", set()).update(causes)
    reads = [as_input(Step(of=name, args=[], kwargs={}, read=True)) for name in binders]
    public = []
    for (name, statements), run in zip(binders.items(), _in_time(pair, reads), strict=False):
        if any(seen.error for seen in run.sides):
            continue
        comparison.reached |= statements
        is_literal = all(_is_data(statement.node) for statement in statements)
        if not run.differences and all(seen.is_whole for seen in run.sides) and is_literal:
            comparison.checked |= statements
        elif run.differences and is_literal:
            comparison.opaque |= statements
            if is_public(name):
                public.append(replace(run, statements=frozenset(statements)))
    return public


def _in_time(pair: Pair, reads: Sequence[Any]) -> Iterator[Run]:
    """A value may be a whole grammar. Half of the time is left for the search."""
    comparison, kept = pair.comparison, pair.comparison.time_left() / 2
    for start in range(0, len(reads), _READ_AT_ONCE):
        if comparison.time_left() < max(0, kept):
            comparison.gaps.append("the time of --budget ran out before all constants were read")
            return
        yield from (runs := _steadily(pair, some := reads[start : start + _READ_AT_ONCE]))
        if len(runs) < len(some):  # A version kept hanging or crashing.
            return


def _steadily(pair: Pair, reads: Sequence[Any]) -> list[Run]:
    """A value that is made on import shows what varies in it only when it is imported again."""
    runs = pair.run(reads, brief=False)
    for seed in range(1, ROUNDS):
        differing = [at for at, run in enumerate(runs) if run.differences]
        again = pair.afresh([runs[at] for at in differing], seed)
        for at, run in zip(differing, again, strict=False):
            runs[at] = runs[at].joined(run)
    return runs


def _is_data(node: ast.AST) -> bool:
    """What a function does cannot be read from it."""
    return not any(isinstance(part, ast.Lambda) for part in ast.walk(node))


def _presence(target: str, member: str = "") -> str:
    module, _, name = target.partition(":")
    if member:
        return f"from {module} import {name}\nhasattr({name}, {member!r})"
    return f"import {module}\nhasattr({module}, {name!r})"


def _confirmed(pair: Pair, found: list[Candidate]) -> list[Finding]:
    comparison, findings = pair.comparison, []
    if len(found) > MAX_LISTED:
        comparison.gaps.append(f"{len(found) - MAX_LISTED:,} more names or signatures differ")
    found = sorted(found, key=lambda each: each[2])[:MAX_LISTED]
    codes = [code for _, code, _ in found]
    results = comparison.both(lambda side: pair.plainly(comparison.workspace(side), codes))
    others = (pair.plainly(each, codes) for each in comparison.workspaces_beside() if codes)
    for (target, code, minor), *seen in zip(found, *results, *others, strict=True):
        if shown := difference(RESULT, seen[:1], seen[1:2]):
            name = target.partition(":")[2]
            heads = [
                s
                for s in comparison.code.statements
                if s.top == name and s.binds and max(s.binds) in code
            ]
            shown = shown._replace(kind="interface", minor=minor)
            shown = comparison.weigh(shown, [[each] for each in seen])
            findings.append(Finding(shown, comparison.code.edits_of(heads), target, code=code))
    return findings


def _candidates(
    old: Mapping[str, Any], new: Mapping[str, Any], named: Collection[str]
) -> Iterator[Candidate]:
    gone: set[str] = set()
    seen: set[object] = set()
    for target, entry in old["names"].items():
        module, _, name = target.partition(":")
        if (target not in named if named else not entry["public"]) or entry["same_as"] in gone:
            continue
        if module in new["failed"]:
            continue  # That is the change.
        other = new["names"].get(target)
        if other is None and name not in new["present"].get(module, ()):
            gone.add(entry["same_as"])
            yield target, _presence(target), False
        elif (
            other
            and (named or entry["same_as"] == target)
            and "parameters" in entry.keys() & other.keys()
        ):
            yield from _signature(target, name, entry["parameters"], other["parameters"])
            for member, about in entry["members"].items():
                if (key := (about["home"], member, member in other["members"])) in seen:
                    continue  # It is inherited, and was shown for another class.
                seen.add(key)
                if member not in other["members"]:
                    yield target, _presence(target, member), False
                else:
                    yield from _signature(
                        target,
                        f"{name}.{member}",
                        about["parameters"],
                        other["members"][member]["parameters"],
                    )


def _signature(target: str, name: str, old: Any, new: Any) -> Iterator[Candidate]:
    if old is None or new is None:
        return
    before, after = (
        [(p["name"], p["kind"], p["optional"], p["default"]) for p in side] for side in (old, new)
    )
    if before == after:
        return
    ordered = [[p[0] for p in side if p[1].startswith("POS")] for side in (before, after)]
    kept = all(
        p in after
        or p[1].startswith("VAR")
        or (p[0], p[1], True) in [q[:3] for q in after if not p[2]]
        for p in before
    )
    added = all(p[2] or p[1].startswith("VAR") for p in after if p[0] not in [q[0] for q in before])
    minor = name.endswith("__") or (kept and added and ordered[1][: len(ordered[0])] == ordered[0])
    only_kinds = [(p[0], *p[2:]) for p in before] == [(p[0], *p[2:]) for p in after]
    module, _, first = target.partition(":")
    yield (
        target,
        (_KINDS if only_kinds else _SIGNATURE).format(module=module, first=first, name=name),
        minor,
    )

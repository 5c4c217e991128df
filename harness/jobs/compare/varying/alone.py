"""Statements that may stand for a program's test. Only running them tells whether they do."""

import ast
import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from harness.jobs.compare.outcomes import definitions
from harness.jobs.compare.varying.programs import (
    Program,
    bound_by,
    free_in,
    giving,
    needed,
    top_level,
)
from harness.jobs.compare.versions import Version
from harness.loading.statements import IMPORTS, UNPARSABLE, parse
from harness.repos.statements import FUNCTIONS

_SET_UP = ("setUpClass", "setUp")


def prelude(tests: Version, file: str, program: Program, facts: Mapping[str, Any]) -> list[str]:
    """Its plain parameters, its fixtures, an object for `self`, and the imports of all these."""
    function, block = definitions(tests, file, program.test)[0], parse(program.code)
    own, *shared = _modules(tests, file)
    owners = [n for n in own if isinstance(n, ast.ClassDef) and _has(n, function)]
    near = [*own, *(member for owner in owners for member in owner.body)]
    made: list[ast.stmt] = []
    pending = [each.arg for each in function.args.args]
    for name in pending:
        if name not in free_in([*made, *block]):
            continue
        if literal := facts.get(name, {}).get("literal"):
            made[:0] = parse(f"{name} = {literal}")
        elif name == "self" and owners:
            made[:0] = _instance(owners[0], own, [*made, *block])
        for module in (near, *shared) if name in free_in([*made, *block]) else ():
            if fixtures := [n for n in module if isinstance(n, FUNCTIONS) and n.name == name]:
                steps, asked = giving(fixtures[-1]), [p.arg for p in fixtures[-1].args.args]
                made[:0] = [*needed(module, free_in(steps).difference(asked, [name])), *steps]
                pending += [each for each in asked if each not in pending]
                break
    stars = [node for node in own if isinstance(node, IMPORTS) and bound_by(node) == {"*"}]
    above = needed(own, free_in([*made, *block]).difference(pending))
    return list(dict.fromkeys(map(ast.unparse, [*stars, *above, *made])))


@lru_cache(16)
def module_of(tests: Version, file: str) -> list[ast.stmt]:
    return top_level(parse(tests.source(file)))


def _modules(tests: Version, file: str) -> Iterator[list[ast.stmt]]:
    """A test's file, and then those that may hold its fixtures, the nearest first."""
    yield module_of(tests, file)
    for folder in PurePosixPath(file).parents:
        with suppress(*UNPARSABLE):
            yield module_of(tests, str(folder / "conftest.py"))


def _has(owner: ast.ClassDef, function: ast.FunctionDef) -> bool:
    return any(member.lineno == function.lineno for member in owner.body)


def _instance(
    owner: ast.ClassDef, module: Sequence[ast.stmt], users: Sequence[ast.stmt]
) -> list[ast.stmt]:
    """Its class and those bases that the file defines, without the methods that nothing names."""
    classes = {node.name: node for node in module if isinstance(node, ast.ClassDef)}
    family = [copy.copy(owner)]
    for each in family:
        bases = (name for name in map(ast.unparse, each.bases) if name in classes)
        family += [copy.copy(classes.pop(name)) for name in bases]
    members = [member for each in family for member in each.body if bound_by(member)]
    names = {name for member in members for name in bound_by(member)}
    steps = parse("\n".join(f"self.{name}()" for name in _SET_UP if name in names))
    kept = [*steps, *users, *(member for member in members if not isinstance(member, FUNCTIONS))]
    for node in kept:
        named = {part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)}
        kept += [member for member in members if member not in kept and bound_by(member) & named]
    for each in family:
        each.body, each.decorator_list = [n for n in each.body if n in kept] or [ast.Pass()], []
    return [*reversed(family), *parse(f"self = {owner.name}()"), *steps]

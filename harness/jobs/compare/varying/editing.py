"""One edit of a program, which must keep the names it needs and still end in a public call."""

import ast
import builtins
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from harness.jobs.compare.varying.edits import EDITS, Edit, Place, spelling
from harness.jobs.compare.varying.programs import (
    Program,
    bound_by,
    callee_of,
    free_in,
    is_public,
    names_in,
    needed,
    span_of,
)
from harness.jobs.compare.varying.stock import NOT_PLAIN, Stock, slots_in
from harness.loading.statements import (
    DEFINITIONS,
    IMPORTS,
    UNPARSABLE,
    parse,
    parse_expression,
    parse_module,
)
from harness.search.shapes import Slot


def places_in(tree: ast.Module) -> list[tuple[Slot, ast.expr]]:
    """What is given to something, and then the whole of each statement, which has no slot."""
    done = (node for node in tree.body if not isinstance(node, DEFINITIONS))
    statements = (part for node in done for part in ast.walk(node) if isinstance(part, ast.Expr))
    return [*slots_in(tree), *(((), node.value) for node in statements)]


@lru_cache(500)
def _taken_apart(code: str) -> tuple[ast.Module, list[tuple[Slot, ast.expr]], set[str]]:
    """With the names that it takes for granted."""
    tree = ast.Module(parse(code), [])
    return tree, places_in(tree), free_in(tree.body) | vars(builtins).keys()


def edited(
    program: Program, stock: Stock, known: set[str], only: Edit | None = None
) -> Program | None:
    """By one edit. `known` are the names that its test has without any statement."""
    m, (tree, places, free) = stock.material, _taken_apart(program.code)
    for edit in [only] if only else m.random.sample(EDITS, len(EDITS)):
        for slot, node in m.random.sample(places, min(len(places), 6)):
            if not stock.editor.promising(move := (slot, edit.__name__)):
                continue
            at = Place(stock, program.test, tree, slot, node)
            with suppress(*NOT_PLAIN, *UNPARSABLE, LookupError, AttributeError):
                if (text := edit(at)) and text != at.text and not _uses_an_assertion(slot, text):
                    code = program.code
                    for each in _with_its_repeats(node, places) if m.chance(0.3) else [node]:
                        code = with_replaced(code, each, text)
                    block = parse("\n".join([*_prelude(at.needs, text, tree, known), code]))
                    has_names = "*" in known or free_in(block) - free <= known
                    if (
                        has_names
                        and isinstance(last := block[-1], ast.Expr)
                        and is_public(last.value)
                    ):
                        edits, doubt = (*program.edits, move), max(program.doubt, at.doubt)
                        return Program(program.test, pruned(block), edits, doubt, at.is_final)
    return None


def _uses_an_assertion(slot: Slot, text: str) -> bool:
    """As a value. A helper that asserts gives None, or raises."""
    given = slots_in(parse_expression(f"({text})"), slot or None) if "assert" in text else ()
    return any(isinstance(n, ast.Call) and callee_of(n).startswith("assert") for _, n in given)


def _with_its_repeats(node: ast.expr, places: Sequence[tuple[Slot, ast.expr]]) -> list[ast.expr]:
    """So that a key and its look-up stay in step. The last comes first, to keep the positions."""
    alike = (other for _, other in places if spelling(other) == spelling(node))
    return sorted(alike, key=span_of, reverse=True)


def pruned(block: list[ast.stmt]) -> str:
    """Without what only binds a name that nothing reads any more."""
    read = names_in(ast.Module(block, []))
    idle = (n for n in block if isinstance(n, (*IMPORTS, ast.Assign)) and bound_by(n))
    unread = {node for node in idle if bound_by(node).isdisjoint({*read, "*"})}
    return ast.unparse(ast.Module([node for node in block if node not in unread], []))


def _prelude(needs: Sequence[str], text: str, tree: ast.Module, known: set[str]) -> list[str]:
    if not needs:
        return []
    have = known | bound_by(tree)
    missing = [node for need in needs for node in parse(need) if not bound_by(node) <= have]
    return list(map(ast.unparse, needed(missing, names_in(parse_module(f"({text})")) - have)))


def with_replaced(code: str, node: Any, text: str) -> str:
    lines = code.encode().split(b"\n")
    before = b"\n".join([*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]])
    after = b"\n".join(
        [lines[node.end_lineno - 1][node.end_col_offset :], *lines[node.end_lineno :]]
    )
    return f"{before.decode()}({text}){after.decode()}"


def tidied(code: str) -> str:
    return ast.unparse(ast.Module(parse(code), []))

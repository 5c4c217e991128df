"""One edit of a program, which must keep the names it needs and still end in a public call."""

import ast
import builtins
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from harness.jobs.compare.varying.edits import EDITS, Edit
from harness.jobs.compare.varying.places import Place, spelling
from harness.jobs.compare.varying.programs import (
    Program,
    bound_by,
    callee_of,
    ends_publicly,
    free_in,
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

Places = Sequence[tuple[Slot, ast.expr]]
_OF_SELF = re.compile(r"\bself\.([^\W_]\w*)")
_ANYWHERE = 0.2  # The share of edits that may also be made where changed code is over.


def places_in(tree: ast.Module) -> list[tuple[Slot, ast.expr]]:
    """What is given to something, and then the whole of each statement, which has no slot."""
    done = (node for node in tree.body if not isinstance(node, DEFINITIONS))
    statements = (part for node in done for part in ast.walk(node) if isinstance(part, ast.Expr))
    return [*slots_in(tree), *(((), node.value) for node in statements)]


@lru_cache(500)
def _taken_apart(code: str) -> tuple[ast.Module, Places, set[str]]:
    """With the names that it takes for granted."""
    tree = ast.Module(parse(code), [])
    return tree, places_in(tree), free_in(tree.body) | vars(builtins).keys()


def edited(
    program: Program, stock: Stock, known: set[str], only: Edit | None = None
) -> Program | None:
    """By one edit. `known` are the names that its test has without any statement."""
    m, (tree, places, _) = stock.material, _taken_apart(program.code)
    usable = places if m.chance(_ANYWHERE) else _feeding(places, stock.facts[program.test])
    for edit in [only] if only else m.random.sample(EDITS, len(EDITS)):
        for slot, node in m.random.sample(usable, min(len(usable), 6)):
            at = Place(stock, program.test, tree, slot, node)
            with suppress(*NOT_PLAIN, *UNPARSABLE, LookupError, AttributeError):
                if (
                    (text := edit(at))
                    and stock.editor.promising(move := (at.topic, edit.__name__))
                    and _makes_sense(at, text)
                    and (code := _rewritten(program.code, at, text, known))
                ):
                    edits, doubt = (*program.edits, move), max(program.doubt, at.doubt)
                    return Program(program.test, code, edits, doubt, at.is_final)
    return None


def _makes_sense(at: Place, text: str) -> bool:
    """A value of another type lacks the method, and another test's class has other attributes."""
    if (text == at.text and not at.before) or _uses_an_assertion(at.slot, text):
        return False
    own = at.facts(ast.Name("self"))
    has = {
        *own.get("attributes", ()),
        *at.stock.members.get(own.get("type", ""), ()),
        *_OF_SELF.findall(at.text),
    }
    is_foreign = own and not has.issuperset(_OF_SELF.findall(text))
    is_another_owner = at.is_owner and at.doubt and not isinstance(at.node, ast.Call)
    return not (is_foreign or is_another_owner)


def _rewritten(code: str, at: Place, text: str, known: set[str]) -> str | None:
    """None if it would lack a name, or end in a private call."""
    tree, places, free = _taken_apart(code)
    for each in _with_its_repeats(at.node, places) if at.m.chance(0.3) else [at.node]:
        code = with_replaced(code, each, text)
    lines = code.split("\n")
    lines[at.node.lineno - 1 : at.node.lineno - 1] = at.before
    block = parse("\n".join([*_prelude(at.needs, [*at.before, f"({text})"], tree, known), *lines]))
    has_names = "*" in known or free_in(block) - free <= known
    return pruned(block) if has_names and ends_publicly(block) else None


def _feeding(places: Places, facts: Mapping[str, Any]) -> Places:
    """Whole statements, and the places that come no later than the last run of changed code."""
    unseen = {"hot": True}  # A call that raises is never described.
    calls = (node for _, node in places if isinstance(node, ast.Call | ast.BinOp | ast.Compare))
    hot = [span_of(node)[2:] for node in calls if facts.get(spelling(node), unseen).get("hot")]
    return [(s, n) for s, n in places if not (s and hot) or span_of(n)[2:] <= max(hot)]


def _uses_an_assertion(slot: Slot, text: str) -> bool:
    """As a value. A helper that asserts gives None, or raises."""
    given = slots_in(parse_expression(f"({text})"), slot or None) if "assert" in text else ()
    return any(isinstance(n, ast.Call) and callee_of(n).startswith("assert") for _, n in given)


def _with_its_repeats(node: ast.expr, places: Places) -> list[ast.expr]:
    """So that a key and its look-up stay in step. The last comes first, to keep the positions."""
    alike = (other for _, other in places if spelling(other) == spelling(node))
    return sorted(alike, key=span_of, reverse=True)


def pruned(block: list[ast.stmt]) -> str:
    """Without a bare constant, and what only binds a name that nothing reads any more."""
    read = names_in(ast.Module(block, []))
    idle = (n for n in block if isinstance(n, (*IMPORTS, ast.Assign)) and bound_by(n))
    unread: set[ast.stmt] = {node for node in idle if bound_by(node).isdisjoint({*read, "*"})}
    unread |= {n for n in block[:-1] if isinstance(n, ast.Expr) and type(n.value) is ast.Constant}
    return ast.unparse(ast.Module([node for node in block if node not in unread], []))


def _prelude(
    needs: Sequence[str], new: Sequence[str], tree: ast.Module, known: set[str]
) -> list[str]:
    if not needs:
        return []
    have = known | bound_by(tree)
    missing = [node for need in needs for node in parse(need) if not bound_by(node) <= have]
    return list(map(ast.unparse, needed(missing, names_in(parse_module("\n".join(new))) - have)))


def with_replaced(code: str, node: Any, text: str) -> str:
    lines = code.encode().split(b"\n")
    before = b"\n".join([*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]])
    after = b"\n".join(
        [lines[node.end_lineno - 1][node.end_col_offset :], *lines[node.end_lineno :]]
    )
    return f"{before.decode()}({text}){after.decode()}"


def tidied(code: str) -> str:
    return ast.unparse(ast.Module(parse(code), []))

"""A test cut into short programs: one for each thing that it looks at, without its assertions."""

import ast
import copy
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from harness.loading.statements import DEFINITIONS, IMPORTS, parse, parse_module
from harness.search.edits.editor import Move
from harness.values.canonical import digest

Span = tuple[int, ...]  # The first line and column, and the last.
RETYPED, GUESSED = 1, 2  # Degrees of doubt.
RESULT_NAME = "result"  # Holds the last expression, where that stands inside a `with`.
_MAX_SET_UP = 6  # Statements that are kept only because they may have done something.


@dataclass(frozen=True)
class Program:
    """Statements and a last expression, to be run with the fixtures and globals of `test`."""

    test: str
    code: str
    edits: tuple[Move, ...] = field(default=(), compare=False)
    doubt: int = field(default=0, compare=False)  # That the project's authors would call it valid.
    is_final: bool = field(default=False, compare=False)  # It is edited no further.
    parent: "Program | None" = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return f"{self.test}[~{digest(self.code)[:12]}]"

    @property
    def strangeness(self) -> int:
        return len(self.code) + 20 * len(self.edits) + 200 * self.doubt


class Look(NamedTuple):
    """An expression of a test, and what comes before. A `with` that has no body is still open."""

    earlier: Sequence[ast.stmt]
    expression: ast.expr
    statement: ast.stmt

    def needs(self, *, set_up: bool = True) -> list[ast.stmt]:
        return needed(self.earlier, names_in(self.expression), _MAX_SET_UP * set_up)

    @property
    def code(self) -> str:
        lines, indent = [], ""
        for node in self.needs():
            lines += [indent + line for line in ast.unparse(node).split("\n")]
            indent += "    " * _is_open(node)
        last = ast.unparse(self.expression)
        return "\n".join(
            [*lines, f"{indent}{RESULT_NAME} = {last}\n{RESULT_NAME}" if indent else last]
        )


def looks(
    block: Iterable[ast.stmt], raising: Collection[int] = (), earlier: Sequence[ast.stmt] = ()
) -> Iterator[Look]:
    """`raising` are the lines that were seen to raise. A `with` around one only expects that."""
    for node in block:
        inner = earlier
        if isinstance(node, ast.With) and not any(line in raising for line in lines_of(node)):
            inner = [*earlier, ast.copy_location(ast.With(node.items, []), node)]
        elif isinstance(node, ast.For):
            last_turn = parse_module(f"*_, ({ast.unparse(node.target)}) = {ast.unparse(node.iter)}")
            inner = [*earlier, ast.copy_location(last_turn.body[0], node.target)]
        for part in ("body", "orelse") if not isinstance(node, DEFINITIONS) else ():
            yield from looks(getattr(node, part, ()), raising, inner)
        yield from (Look(earlier, each, node) for each in _looked_at(node) if is_public(each))
        if not any(line in raising for line in lines_of(node)):
            earlier = [*earlier, *_without_assertions([node])]


def _looked_at(node: ast.stmt) -> Iterator[ast.expr]:
    if isinstance(node, ast.Assert):
        yield from _operands(node.test)
    elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        name, args = callee_of(call), call.args
        if deferred := [a.body for a in args if isinstance(a, ast.Lambda) and not a.args.args]:
            yield from deferred
        elif "raises" in name.lower() and (made := args[1 + ("Regex" in name) :]):
            yield ast.copy_location(ast.Call(made[0], made[1:], call.keywords), call)
        else:
            yield from (part for a in args if _is_assertion(node) for part in _operands(a))
            yield call
    elif isinstance(node, ast.Expr | ast.Assign) and not isinstance(node.value, ast.Constant):
        yield node.value


def _operands(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp):
        yield from (part for value in node.values for part in _operands(value))
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield from _operands(node.operand)
    elif isinstance(node, ast.Compare):
        yield from (part for part in (node.left, *node.comparators, node) if names_in(part))
    elif names_in(node) and not isinstance(node, ast.Starred):
        yield node


def is_public(node: ast.expr) -> bool:
    """Whether a caller could have written it. A private helper may change its contract."""
    inner: Any = node
    while isinstance(inner, ast.Call | ast.Attribute | ast.Subscript):
        name = callee_of(inner) if isinstance(inner, ast.Call) else getattr(inner, "attr", "")
        if name.startswith("_") and not name.endswith("__"):
            return False
        inner = inner.func if isinstance(inner, ast.Call) else inner.value
    return not any(isinstance(part, ast.Await | ast.Yield) for part in ast.walk(node))


def ends_publicly(block: Sequence[ast.stmt]) -> bool:
    """As a program must: in an expression that a caller could have written."""
    return any(isinstance(last, ast.Expr) and is_public(last.value) for last in block[-1:])


def _is_assertion(node: ast.stmt) -> bool:
    """Also a call of unittest's, NumPy's or a mock's `assert…`, and one that expects an error."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return callee_of(node.value).startswith(("assert", "raises"))
    return isinstance(node, ast.Assert | ast.Return)


def _without_assertions(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    for node in block:
        if isinstance(node, ast.With | ast.For | ast.If):
            kept = copy.copy(node)
            kept.body = list(_without_assertions(node.body))
            yield from [kept] if kept.body else []
        elif not _is_assertion(node):
            yield node


def _is_open(node: ast.stmt) -> bool:
    return isinstance(node, ast.With) and not node.body


def needed(earlier: Sequence[ast.stmt], wanted: set[str], set_up: int = 0) -> list[ast.stmt]:
    """Those that bind or may change these names, and so many others that may have an effect."""
    kept = []
    for node in reversed(earlier):
        binds, used, changes = _effects(node)
        only_binds = isinstance(node, (*IMPORTS, *DEFINITIONS)) or (
            isinstance(node, ast.Assign) and all(map(bound_by, node.targets))
        )
        if binds & wanted or (set_up and _is_open(node)) or (not only_binds and changes & wanted):
            wanted = (wanted - binds if only_binds else wanted) | used
        elif set_up > 1 and isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            wanted, set_up = wanted | used, set_up - 1
        else:
            continue
        kept.append(node)
    return kept[::-1]


@lru_cache(2000)
def _effects(node: ast.stmt) -> tuple[set[str], set[str], set[str]]:
    """The names that it binds, reads, and stores into or calls a method of for its effect."""
    changed = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            part = part.value.func
        elif not isinstance(getattr(part, "ctx", None), ast.Store | ast.Del):
            continue
        if isinstance(part, ast.Attribute | ast.Subscript):
            changed |= names_in(part.value)
    return bound_by(node), names_in(node), changed


def giving(fixture: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.stmt]:
    """Its steps up to its value, which then gets the fixture's name."""
    steps = fixture.body[ast.get_docstring(fixture) is not None :]
    for at, step in enumerate(steps):
        value = getattr(step, "value", None)
        if isinstance(step, ast.Return) or isinstance(value, ast.Yield):
            given = value.value if isinstance(value, ast.Yield) else value
            return [*steps[:at], *parse(f"{fixture.name} = {given and ast.unparse(given)}")]
    return steps


def names_in(tree: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Load}


def free_in(block: Sequence[ast.stmt]) -> set[str]:
    """The names that it reads before it has bound them."""
    found: set[str] = set()
    for node in reversed(block):
        parts = list(ast.walk(node))
        own = {part.arg for part in parts if isinstance(part, ast.arg)}
        own |= {n for p in parts if isinstance(p, ast.comprehension) for n in bound_by(p.target)}
        inner = bound_by(node) if hasattr(node, "body") else set()
        found = (found - bound_by(node)) | (names_in(node) - own - inner)
    return found


def bound_by(node: ast.AST) -> set[str]:
    if isinstance(node, IMPORTS):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.expr) and not isinstance(
        node, ast.Name | ast.Tuple | ast.List | ast.Starred
    ):
        return set()  # A comprehension's variables are its own.
    if isinstance(node, ast.Name):
        return {node.id} if type(node.ctx) is ast.Store else set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_by(child)}


def callee_of(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))


def lines_of(node: Any) -> range:
    return range(node.lineno, node.end_lineno + 1)


def span_of(node: Any) -> Span:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def top_level(module: Sequence[ast.stmt]) -> list[ast.stmt]:
    """What a file does on import, with one name to each import."""
    found: list[ast.stmt] = []
    for node in module:
        if isinstance(node, IMPORTS):
            for alias in node.names:
                found.append(single := copy.copy(node))
                single.names = [alias]
        else:
            found.append(node)
    return found

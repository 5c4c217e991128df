"""A Python file as statements, without its comments, docstrings, layout and idle annotations."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import decode_source
from typing import Any

from harness.loading.statements import ASSIGNMENTS, DEFINITIONS, IMPORTS, parse

OLD, NEW = 0, 1
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_GUARDS = (ast.If, ast.While, ast.Raise, ast.Assert, ast.ExceptHandler)
_PLAIN_DECORATORS = {"property", "staticmethod", "classmethod", "setter", "deleter"}


@dataclass(frozen=True, eq=False)
class Statement:
    """Of a compound statement, only the head. A file that is not Python is one, at line 0."""

    side: int
    file: str
    lines: range = range(0)
    text: str = ""
    probe: str = ""
    scope: str = ""  # The function or class that it is part of, a function's head included.
    node: Any = None
    essence: str = ""  # Equal for statements that mean the same.
    in_function: bool = False
    mentions: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    decorators: tuple[str, ...] = ()  # Those that the standard library lacks.
    before_raise: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}:{self.lines.start}" if self.lines else self.file

    @property
    def top(self) -> str:
        """The name in its module that it is part of."""
        return self.scope.partition(".")[0] or min(self.binds, default="")

    @property
    def defines(self) -> set[str]:
        """Names that others may use: what it binds, and its parameters or attributes."""
        own = self.node.args if isinstance(self.node, FUNCTIONS) else self.node
        parts = () if isinstance(own, ast.ClassDef) else list(ast.walk(own))
        stored = (p for p in parts if isinstance(p, ast.Attribute) and type(p.ctx) is ast.Store)
        return {
            *self.binds,
            *(p.attr for p in stored),
            *(p.arg for p in parts if type(p) is ast.arg),
        }

    @property
    def is_guard(self) -> bool:
        """Whether an error that follows it shows what it does."""
        return isinstance(self.node, _GUARDS) or self.before_raise

    @property
    def only_binds(self) -> bool:
        if isinstance(self.node, ASSIGNMENTS):
            targets = getattr(self.node, "targets", None) or [self.node.target]  # type: ignore[union-attr]
            return all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
        return isinstance(self.node, (*IMPORTS, *DEFINITIONS, ast.If)) and not self.decorators


def statements_of(source: bytes, file: str, side: int) -> list[Statement]:
    """Raises what `loading.statements.UNPARSABLE` lists."""
    return list(_Reader(decode_source(source), file, side).module())


class _Reader:
    def __init__(self, source: str, file: str, side: int) -> None:
        self._body, self._lines = parse(source), source.split("\n")
        self._file, self._side = file, side
        self._standard = set(_PLAIN_DECORATORS)

    def module(self) -> Iterator[Statement]:
        return self._block(self._body, "", "", in_function=False)

    def _block(
        self, nodes: Any, scope: str, nesting: str, in_function: bool
    ) -> Iterator[Statement]:
        for node in nodes:
            if _is_idle(node, in_function):
                continue
            inner, below, within = scope, nesting, in_function
            if isinstance(node, DEFINITIONS) and not in_function:
                inner, below = f"{scope}.{node.name}".lstrip("."), ""
            within = in_function or isinstance(node, FUNCTIONS)
            if isinstance(node, IMPORTS) and not in_function:
                yield from self._imports(node, scope, nesting)
            elif hasattr(node, "lineno") and not hasattr(node, "handlers"):  # Not `try` or `case`.
                statement = self._statement(node, inner, nesting, within)
                yield replace(statement, before_raise=isinstance(nodes[-1], ast.Raise))
            for name in _BLOCKS:
                deeper = f"{below}/{type(node).__name__}.{name}"
                yield from self._block(getattr(node, name, ()), inner, deeper, within)

    def _imports(self, node: Any, scope: str, nesting: str) -> Iterator[Statement]:
        for alias in node.names:
            single: Any = type(node)(**(dict(ast.iter_fields(node)) | {"names": [alias]}))
            module = (getattr(node, "module", None) or alias.name).partition(".")[0]
            if module in sys.stdlib_module_names and not getattr(node, "level", 0):
                self._standard.add(_bound_by(alias))
            yield self._statement(ast.copy_location(single, node), scope, nesting, False)

    def _statement(self, node: Any, scope: str, nesting: str, in_function: bool) -> Statement:
        decorators = getattr(node, "decorator_list", [])
        first = min(each.lineno for each in (node, *decorators))
        body = getattr(node, "body", None)
        last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno
        # A decorator or a class may read annotations: `singledispatch` and `dataclass` do.
        acting = {*map(_root_name, decorators)} - _PLAIN_DECORATORS
        annotated = bool(acting) or (bool(scope) and not in_function)
        parts = list(_parts(node, annotated))
        names = (getattr(part, "id", None) or getattr(part, "attr", "") for part in parts)
        return Statement(
            self._side,
            self._file,
            range(first, last + 1),
            "\n".join(self._lines[first - 1 : last]).rstrip(),
            f"{self._file}:{node.lineno}:{node.col_offset}",
            scope,
            node,
            repr([nesting, *(type(p).__name__ if isinstance(p, ast.AST) else p for p in parts)]),
            in_function,
            frozenset(filter(None, names)),
            frozenset(() if in_function and not isinstance(node, FUNCTIONS) else _bound(node)),
            tuple(ast.dump(each) for each in decorators if _root_name(each) not in self._standard),
        )


def _is_idle(node: Any, in_function: bool) -> bool:
    if isinstance(node, FUNCTIONS):
        return any(ast.unparse(each).endswith("overload") for each in node.decorator_list)
    declaration = in_function and isinstance(node, ast.AnnAssign) and node.value is None
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return declaration or docstring or isinstance(node, ast.Pass)


def _parts(node: Any, annotated: bool, *, head: bool = True) -> Iterator[Any]:
    """The nodes and values of a statement's head, in an order from which it could be rebuilt."""
    if isinstance(node, ast.AnnAssign) and not annotated:
        node = ast.Assign([node.target], node.value)  # type: ignore[arg-type]
    if isinstance(node, ast.AST):
        yield node
        left_out = ("type_comment", "kind", *(() if annotated else ("annotation", "returns")))
        for name, value in ast.iter_fields(node):
            if name == "cases":
                yield from _parts([[c.pattern, c.guard] for c in value], annotated, head=False)
            elif name not in left_out and not (head and name in _BLOCKS):
                yield from _parts(value, annotated, head=False)
    elif isinstance(node, list):
        yield len(node)
        for item in node:
            yield from _parts(item, annotated, head=False)
    else:
        yield node


def _bound(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds, or whose objects it assigns to, in its own scope."""
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield _bound_by(node)
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        yield _root_name(node)
    if not isinstance(node, DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            yield from filter(None, _bound(child))


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _root_name(node: Any) -> str:
    """The `a` of `a.b[c](d)`, but the `setter` of `a.setter`."""
    if getattr(node, "attr", None) in _PLAIN_DECORATORS:
        return str(node.attr)
    inner = getattr(node, "func", None) or getattr(node, "value", None)
    return _root_name(inner) if isinstance(inner, ast.AST) else getattr(node, "id", "")


def expressions_in(statement: ast.AST) -> Iterator[ast.AST]:
    """At any depth, but not those of the statements inside it."""
    heads = (each for each in ast.iter_child_nodes(statement) if isinstance(each, ast.expr))
    return (node for head in heads for node in ast.walk(head))

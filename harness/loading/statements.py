"""Which statements of a Python source depend on which, found without running any."""

import ast
import symtable
import threading
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

# What Python's parser, and any walk of its trees, may raise on a stranger's source.
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)

# All threads share the warning filters and, in some releases of 3.11, the parser's count of its
# depth (python/cpython#106905). So every tree is built here, one at a time.
_PARSING = threading.RLock()


def _tree(source: str | bytes, mode: str) -> Any:
    with _PARSING, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A stranger's odd escapes are not our user's concern.
        return ast.parse(source, mode=mode)  # noqa: TID251


def parse_module(source: str | bytes) -> ast.Module:
    return cast(ast.Module, _tree(source, "exec"))


def parse(source: str | bytes) -> list[ast.stmt]:
    return parse_module(source).body


def parse_expression(source: str) -> ast.expr:
    return cast(ast.Expression, _tree(source, "eval")).body


def literal_value(literal: str | ast.expr) -> Any:
    node = parse_expression(literal.lstrip(" \t")) if isinstance(literal, str) else literal
    return ast.literal_eval(node)  # noqa: TID251


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement, with the global names that it reads and binds."""

    node: ast.stmt
    text: str
    reads: frozenset[str]
    binds: frozenset[str]

    @classmethod
    def of(cls, node: ast.stmt) -> "Statement":
        text = ast.unparse(node)
        top = symtable.symtable(text, "<statement>", "exec")
        symbols, tables = top.get_symbols(), top.get_children()
        for table in tables:
            tables += table.get_children()
            symbols += [symbol for symbol in table.get_symbols() if symbol.is_global()]
        reads = {s.get_name() for s in symbols if s.is_referenced()}
        binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
        return cls(node, text, frozenset(reads), frozenset(binds))

    @property
    def defines(self) -> bool:
        """Whether it is a definition or an import, rather than something done."""
        return isinstance(self.node, DEFINITIONS + IMPORTS)

    def has(self, kind: type[ast.AST]) -> bool:
        return any(isinstance(node, kind) for node in ast.walk(self.node))


class Dependencies:
    """Finds the statements that give names their values. In doubt, a statement is included."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._order = {statement: place for place, statement in enumerate(statements)}
        self._imported = {n for s in self._order if isinstance(s.node, IMPORTS) for n in s.binds}
        self._inside = {
            name: s.reads
            for s in self._order
            if isinstance(s.node, DEFINITIONS)
            for name in s.binds
        }
        bound = {name for statement in self._order for name in statement.binds}
        self._writers: defaultdict[str, list[Statement]] = defaultdict(list)
        for statement in self._order:
            for name in statement.binds | (set(self._changed_by(statement)) & bound):
                self._writers[name].append(statement)
        self._always = [s for s in self._order if s.defines and s.text.endswith("import *")]
        self._always += [s for s in self._order if s.text.startswith("from __future__ ")]

    def needed_for(self, names: Iterable[str], given: Collection[str] = ()) -> list[Statement]:
        """In their order, the statements behind `names`. Those `given` come from elsewhere."""
        pending, seen, found = list(names), set(given), set(self._always)
        for name in pending:
            if name not in seen:
                seen.add(name)
                for statement in self._writers.get(name, ()):
                    if statement not in found:
                        found.add(statement)
                        pending += statement.reads
        return sorted(found, key=self._order.__getitem__)

    def reached_by(self, statement: Statement) -> set[str]:
        """The names that it reads, itself or through the functions that it names."""
        pending, seen = list(statement.reads), set(statement.reads)
        for name in pending:
            fresh = self._inside.get(name, frozenset()) - seen
            seen |= fresh
            pending += fresh
        return seen

    def _changed_by(self, statement: Statement) -> Iterator[str]:
        if statement.defines:
            if getattr(statement.node, "decorator_list", None):  # It may register itself.
                yield from self.reached_by(statement)
        elif not isinstance(statement.node, ASSIGNMENTS):
            yield from self.reached_by(statement)
        else:
            for node in ast.walk(statement.node):
                if isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is ast.Store:
                    yield from _names_in(node.value)
                elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                    yield from _names_in(node.func.value) - self._imported


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}

"""Syntax trees that tell the observer what runs, and what a test's own code receives.

The added code calls built-ins that `observing` provides. No frame comes between a test and what it
calls, so `stacklevel`, `sys._getframe` and tracebacks are as they were.
"""

from __future__ import annotations

import ast
import builtins
from typing import Any, Collection

from ..values.call import OPERATORS
from .plan import abridged

HIT = "__harness_hit__"
CALL, SEE, MADE = "__harness_call__", "__harness_see__", "__harness_made__"
RAISED, LEFT = "__harness_raised__", "__harness_left__"
VARY, NOTE = "__harness_vary__", "__harness_note__"
PRIVATE = "_"  # Starts the site of a private name's result, which no caller could rely on.

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_MIND_THEIR_CALLER = {"super", "locals", "globals", "vars", "dir", "eval", "exec"}


def position(file: str, node: Any) -> str:
    return f"{file}:{node.lineno}:{node.col_offset}"


def _calling(name: str, near: Any, *arguments: Any) -> ast.Call:
    place = {key: getattr(near, key) for key in near._attributes}
    nodes: Any = [a if isinstance(a, ast.AST) else ast.Constant(a, **place) for a in arguments]
    return ast.Call(ast.Name(name, ast.Load(), **place), nodes, [], **place)


def _doing(name: str, near: Any, *arguments: Any) -> ast.stmt:
    return ast.copy_location(ast.Expr(_calling(name, near, *arguments)), near)


def _after_docstring(node: Any) -> int:
    return int(ast.get_docstring(node, clean=False) is not None)


def add_probes(tree: ast.AST, file: str, probes: Collection[str]) -> None:
    """A probe stands before a statement, or first in a function."""
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            for index in reversed(range(len(block))) if isinstance(block, list) else ():
                statement: Any = block[index]  # type: ignore[index]
                probe = position(file, statement)
                if probe in probes and not isinstance(statement, _FUNCTIONS):
                    block.insert(index, _doing(HIT, statement, probe))  # type: ignore[union-attr]
        if isinstance(node, (*_FUNCTIONS, ast.ExceptHandler)) and position(file, node) in probes:
            _begin_with(node, position(file, node))


def probe_functions(node: Any, file: str) -> None:
    """Each that is not inside another."""
    if isinstance(node, _FUNCTIONS):
        _begin_with(node, abridged(position(file, node)))
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            probe_functions(child, file)


def _begin_with(node: Any, probe: str) -> None:
    start = _after_docstring(node) if isinstance(node, _FUNCTIONS) else 0
    # On the first statement's line, so that coverage tools see no line that is new.
    near = node.body[min(start, len(node.body) - 1)]
    node.body.insert(start, _doing(HIT, near, probe))


class TestCode(ast.NodeTransformer):
    """Makes `f(x)` into `SEE(site, CALL(site, f, x)())`. A site is a span of the source."""

    def __init__(self, file: str, source: bytes, lenient: bool) -> None:
        self._file, self._lines, self._lenient = file, source.splitlines(), lenient

    def visit(self, node: Any) -> Any:
        if isinstance(node, (ast.arg, ast.Constant, ast.Name, getattr(ast, "pattern", ast.arg))):
            return node  # Annotations and patterns allow no other form.
        return super().visit(node)

    def _site(self, node: Any, name: str = "") -> str:
        mark = PRIVATE if name.startswith("_") and not name.endswith("__") else ""
        return f"{mark}@{position(self._file, node)}:{node.end_lineno}:{node.end_col_offset}"

    def _call(self, node: Any, function: Any, args: Any, keywords: Any = (), name: str = "") -> Any:
        site = self._site(node, name)
        prepared = _calling(CALL, node, site, function, *args)
        prepared.keywords = list(keywords)
        return _calling(SEE, node, site, ast.copy_location(ast.Call(prepared, [], []), node))

    def visit_Call(self, node: ast.Call) -> Any:
        function: Any = node.func
        name = getattr(function, "id", None) or getattr(function, "attr", "")
        if name in _MIND_THEIR_CALLER and isinstance(function, ast.Name):
            return node
        function = self.generic_visit(function) if name else self.visit(function)
        args, keywords = map(self.visit, node.args), map(self.visit, node.keywords)
        return self._call(node, function, args, keywords, name)

    def _operation(self, node: Any, operator: object, *operands: Any) -> Any:
        name = OPERATORS.get(type(operator).__name__, [None])[0]
        if name is None or all(isinstance(each, ast.Constant) for each in operands):
            return self.generic_visit(node)
        return self._call(node, name, map(self.visit, operands))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return self._operation(node, node.op, node.left, node.right)

    def visit_Compare(self, node: ast.Compare) -> Any:
        operator = None if node.ops[1:] else node.ops[0]
        return self._operation(node, operator, node.left, *node.comparators)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        if (key := _key(node)) and isinstance(node.ctx, ast.Load):
            return self._operation(node, node, node.value, key)
        return self._read(node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        target: Any = node.targets[0]
        if not node.targets[1:] and isinstance(target, ast.Subscript) and (key := _key(target)):
            # The value comes first, as it does when Python runs the statement.
            call = self._operation(node, node, node.value, target.value, key)
            return call if call is node else ast.copy_location(ast.Expr(call), node)
        unpacked = [each for each in node.targets if isinstance(each, (ast.Tuple, ast.List))]
        return [self.generic_visit(node), *self._looks_at(*unpacked)]

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return [self.generic_visit(node), *self._looks_at(node.target)]

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return node if isinstance(node.operand, ast.Constant) else self._read(node)

    def _read(self, node: Any) -> Any:
        self.generic_visit(node)
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        return _calling(SEE, node, self._site(node, getattr(node, "attr", "")), node)

    visit_Attribute = visit_Await = visit_JoinedStr = _read

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        """One that needs only its arguments and the built-ins can be written into an example."""
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        names -= {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        if node.lineno != node.end_lineno or names - vars(builtins).keys():
            return node
        source = self._lines[node.lineno - 1][node.col_offset : node.end_col_offset]
        return _calling(MADE, node, node, source.decode(errors="replace"))

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        """A metaclass may take the attributes away, so they are noted as they are assigned."""
        self.generic_visit(node)
        node.body.append(_doing(MADE, node.body[-1]))
        node.decorator_list.append(ast.copy_location(ast.Name(MADE, ast.Load()), node))
        return node

    def _guarded(self, body: list[ast.stmt], goes_on: bool = False) -> Any:
        """The observer sees the block's error. It says whether to raise that again."""
        near = body[-1]
        again = ast.If(_calling(RAISED, near, self._site(body[0]), goes_on), [ast.Raise()], [])
        handler = ast.ExceptHandler(None, None, [again])
        for each in (again, again.body[0], handler):
            ast.copy_location(each, near)
        return ast.copy_location(ast.Try(body, [handler], [], []), body[0])

    def _block(self, node: Any) -> Any:
        self.generic_visit(node)
        node.body = [self._guarded(node.body)]
        return node

    visit_Try = _block

    def _bound(self, *targets: Any) -> list[ast.Call]:
        """What a loop, a `with` or unpacking binds comes from no call that the test makes."""
        parts = (part for target in targets if target for part in ast.walk(target))
        names = (p for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store))
        return [
            _calling(SEE, n, self._site(n), ast.copy_location(ast.Name(n.id, ast.Load()), n))
            for n in names
        ]

    def _looks_at(self, *targets: Any) -> list[ast.stmt]:
        return [ast.copy_location(ast.Expr(each), each) for each in self._bound(*targets)]

    def visit_With(self, node: Any) -> Any:
        self._block(node).body[:0] = self._looks_at(*(item.optional_vars for item in node.items))
        return node

    def visit_For(self, node: Any) -> Any:
        self.generic_visit(node)
        node.body[:0] = self._looks_at(node.target)
        return node

    visit_AsyncWith, visit_AsyncFor = visit_With, visit_For

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self.generic_visit(node)
        if looks := self._bound(node.target):  # A list of them is true.
            node.ifs.insert(0, ast.copy_location(ast.List([*looks], ast.Load()), node.target))
        return node

    def _function(self, node: Any) -> Any:
        returns, node.returns = node.returns, None
        self.generic_visit(node)
        node.returns, start = returns, _after_docstring(node)
        if body := node.body[start:]:
            steps = [self._guarded([step], True) for step in body] if self._lenient else body
            node.body[start:] = [whole := self._guarded(steps)]
            whole.finalbody = [_doing(LEFT, body[-1])]
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = _function

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        """A name that this version lacks fails only the tests that use it."""
        if not self._lenient or node.col_offset or node.module == "__future__":
            return node
        singles = (ast.ImportFrom(node.module, [name], node.level) for name in node.names)
        return [self._guarded([ast.copy_location(single, node)], True) for single in singles]


class Lending(TestCode):
    """Lets a variant take the place of a test's body. Nothing else in the file is observed."""

    def visit(self, node: Any) -> Any:
        if isinstance(node, _FUNCTIONS):
            near = node.body[-1]
            asking = ast.If(_calling(VARY, near), [ast.copy_location(ast.Return(), near)], [])
            node.body.insert(_after_docstring(node), ast.copy_location(asking, near))
        elif isinstance(node, ast.ImportFrom):
            return self.visit_ImportFrom(node)
        return node if isinstance(node, (ast.expr, *_FUNCTIONS)) else self.generic_visit(node)


def _key(node: ast.Subscript) -> Any:
    """None for a slice. Python 3.8 wraps any other key."""
    key: Any = node.slice
    key = key.value if type(key).__name__ == "Index" else key
    sliced = any(isinstance(part, (ast.Slice, ast.Starred)) for part in ast.walk(key))
    return None if sliced else key

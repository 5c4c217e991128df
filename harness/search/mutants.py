"""Small changes to a reference's source, and a copy of it that reports the branches it takes."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

from harness.loading.statements import parse, parse_module

_SWAPS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Eq),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Eq),
    ast.Eq: (ast.NotEq, ast.GtE, ast.LtE),
    ast.NotEq: (ast.Eq, ast.Lt, ast.Gt),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.FloorDiv),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Mult, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.BitXor: (ast.BitOr,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
_NAMES = {
    "min": "max",
    "max": "min",
    "any": "all",
    "all": "any",
    "sorted": "list",
    "reversed": "list",
}
_REPORTER = """
_taken = set()
def _branch(name, value):
    _taken.add(name + (" is true" if value else " is false"))
    return value
def _loop(name, items):
    for item in items:
        _taken.add(name + " runs")
        yield item
"""
TRACED = "_traced"


@dataclass(frozen=True)
class Mutant:
    change: str
    source: bytes


def mutants(source: bytes) -> Iterator[Mutant]:
    tree = parse_module(source)
    seen = {ast.unparse(tree)}
    for parent, field, index, node in sorted(_places(tree), key=lambda place: place[3].lineno):
        for changed in _changes(node):
            _put(parent, field, index, changed)
            text = ast.unparse(tree)
            _put(parent, field, index, node)
            if text not in seen:
                seen.add(text)
                yield Mutant(_describe(source, node, changed), text.encode())


def _describe(source: bytes, node: ast.stmt | ast.expr, changed: ast.AST) -> str:
    line = source.splitlines()[node.lineno - 1].decode(errors="replace").strip()
    before, after = (ast.unparse(each).partition("\n")[0][:60] for each in (node, changed))
    context = f" in `{line[:70]}`" if len(before) < 12 and before != line else ""
    return f"line {node.lineno}: `{before}` becomes `{after}`{context}"


def _places(parent: ast.AST) -> Iterator[tuple[ast.AST, str, int | None, ast.stmt | ast.expr]]:
    for field, value in ast.iter_fields(parent):
        if field in ("annotation", "returns", "pattern"):
            continue
        for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(node, ast.AST) and not _is_inert(node):
                if isinstance(node, ast.stmt | ast.expr):
                    yield parent, field, index, node
                yield from _places(node)


def _is_inert(node: ast.AST) -> bool:
    """Docstrings and the `__main__` block, which no call can reach."""
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'"
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _put(parent: ast.AST, field: str, index: int | None, node: ast.AST) -> None:
    if index is None:
        setattr(parent, field, node)
    else:
        getattr(parent, field)[index] = node


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(value=bool(flag)):
            yield ast.Constant(not flag)
        case ast.Constant(value=int(number) | float(number)):
            yield from (ast.Constant(number + step) for step in (1, -1))
        case ast.Compare(ops=operators):
            for index, operator in enumerate(operators):
                for other in _SWAPS.get(type(operator), ()):
                    yield _with(node, ops=[*operators[:index], other(), *operators[index + 1 :]])
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            yield from (_with(node, op=other()) for other in _SWAPS.get(type(node.op), ()))
            if isinstance(node, ast.BinOp):
                yield from (node.left, node.right)
            else:
                yield from node.values if isinstance(node, ast.BoolOp) else [ast.Pass()]
        case ast.UnaryOp():
            yield node.operand
        case ast.Name(id=name, ctx=ast.Load()) if name in _NAMES:
            yield ast.Name(_NAMES[name], ast.Load())
        case ast.If() | ast.IfExp():
            yield from (_with(node, test=ast.Constant(always)) for always in (True, False))
        case ast.Break():
            yield ast.Continue()
        case ast.Continue():
            yield ast.Break()
        case ast.Expr(value=ast.Call()):
            yield ast.Pass()


def with_branch_reports(source: bytes, function: str) -> tuple[bytes, list[str]]:
    """A source whose function TRACED answers with the branches taken so far, and all branches."""
    tree, branches = parse_module(source), list[str]()

    def wrapped(reporter: str, node: ast.expr, what: str, endings: tuple[str, ...]) -> ast.expr:
        name = f"line {node.lineno}: {what}`{ast.unparse(node)[:70]}`"
        branches.extend(f"{name} {ending}" for ending in endings)
        return ast.Call(ast.Name(reporter, ast.Load()), [ast.Constant(name), node], [])

    for *_, node in list(_places(tree)):
        if isinstance(node, ast.If | ast.IfExp | ast.While) and not isinstance(
            node.test, ast.Constant
        ):
            node.test = wrapped("_branch", node.test, "", ("is true", "is false"))
        elif isinstance(node, ast.For):
            node.iter = wrapped("_loop", node.iter, "the loop over ", ("runs",))
        for clause in getattr(node, "generators", ()):
            clause.ifs = [
                wrapped("_branch", test, "", ("is true", "is false")) for test in clause.ifs
            ]
    futures = [n for n in tree.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"]
    tree.body = [*futures, *parse(_REPORTER), *(n for n in tree.body if n not in futures)]
    entry = f"""
def {TRACED}(*arguments, **named):
    try:
        answer = {function}(*arguments, **named)
        if hasattr(answer, "__await__"):
            __import__("asyncio").run(answer)
        if hasattr(answer, "__next__"):
            list(answer)
    except Exception:
        pass
    return sorted(_taken)
"""
    return (ast.unparse(tree) + entry).encode(), branches

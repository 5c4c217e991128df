"""The assertions of a `check(candidate)` function as fixtures, found without running them."""

import ast
from collections.abc import Iterator
from typing import Any

from harness.loading.importers.literals import NotLiteral, literal
from harness.loading.statements import ASSIGNMENTS, Dependencies, Statement, parse

MAX_SET_UP = 300
MAX_SCRIPT_BYTES = 16 << 20  # Of one task; each script repeats the statements that it needs.


def fixtures_of(test: str, function: str) -> Iterator[dict[str, Any]]:
    """One fixture for each statement that tests something. Raises what `parse` raises."""
    nodes, parameter = _flattened(parse(test))
    names = {parameter, function}
    statements: list[Statement] = []
    set_up: Dependencies | None = None
    size = 0
    for node in nodes:
        if plain := _plain(node, names):
            yield plain
            continue
        statement = Statement.of(node)
        if _tests(statement, names, statements):
            set_up = set_up or Dependencies(statements)
            lines = [each.text for each in set_up.needed_for(statement.reads, names)]
            alias = [] if parameter in ("candidate", function) else [f"{parameter} = candidate"]
            script = "\n".join([*alias, *lines, statement.text])
            compile(script, "the test", "exec", dont_inherit=True)  # Refuses a `return`.
            if (size := size + len(script)) > MAX_SCRIPT_BYTES:
                raise ValueError(f"its scripts would take over {MAX_SCRIPT_BYTES >> 20} MiB")
            yield {"script": script}
            if isinstance(node, ast.Assert):
                continue
        if len(statements) == MAX_SET_UP:
            raise ValueError(f"its test has more than {MAX_SET_UP} statements besides assertions")
        statements.append(statement)
        set_up = None


def _flattened(module: list[ast.stmt]) -> tuple[list[ast.stmt], str]:
    """The statements around `check` and then those in it, and its name for the candidate."""
    around, inside, parameter = [], [], "candidate"
    for node in module:
        match node:
            case ast.FunctionDef(name="check", args=ast.arguments(args=[first])):
                inside, parameter = node.body, first.arg
            case ast.Expr(ast.Call(ast.Name("check"))):
                pass
            case _:
                around.append(node)
    return around + inside, parameter


def _tests(statement: Statement, names: set[str], earlier: list[Statement]) -> bool:
    """Whether it can fail a candidate: it asserts, or passes on the candidate or an answer."""
    match statement.node:
        case ast.Assert(ast.Constant(always)) if always:
            return False
        case ast.Expr(ast.Call(ast.Name("print"))):
            return False
    if statement.defines or isinstance(statement.node, ASSIGNMENTS):
        return False
    if statement.has(ast.Assert) or statement.has(ast.Raise) or statement.reads & names:
        return True
    needed = Dependencies(earlier).needed_for(statement.reads, names)
    return statement.has(ast.Call) and any(each.reads & names for each in needed)


def _plain(node: ast.stmt, names: set[str]) -> dict[str, Any] | None:
    match node:
        case ast.Assert(ast.Compare(left, [ast.Eq() | ast.Is() as operator], [right])):
            pass
        case _:
            return None
    call, wanted = (left, right) if isinstance(left, ast.Call) else (right, left)
    match call:
        case ast.Call(ast.Name(name), arguments, []) if name in names:
            try:
                fixture = {"input": [*map(literal, arguments)], "expected": literal(wanted)}
            except NotLiteral:
                return None
            if isinstance(operator, ast.Eq):
                return fixture
            if isinstance(fixture["expected"], bool | None):
                return fixture | {"compare": {"numbers": "typed"}}
    return None

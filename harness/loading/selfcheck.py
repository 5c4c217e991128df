"""Published programs that carry their own fixtures, run them on import and then exit."""

import ast
import re

_NAMES = {"fixtures", "observations", "check"}


def checks_itself(source: bytes) -> bool:
    return b"observations" in source and all(
        re.search(pattern, source, re.MULTILINE)
        for pattern in (rb"^observations\s*=\s*\[\]", rb"^def check\(")
    )


def without_self_check(source: bytes) -> bytes:
    """The program with its checks, and the answers in them, blanked. Line numbers are kept."""
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source  # Loading it will report why.
    lines = source.splitlines(keepends=True)
    checking = False
    for statement in body:
        checking = checking or getattr(statement, "name", None) == "check"
        if checking and _is_part_of_check(statement):
            for number in range(statement.lineno - 1, statement.end_lineno or statement.lineno):
                lines[number] = b"\n"
    return b"".join(lines)


def _is_part_of_check(statement: ast.stmt) -> bool:
    """After `def check`, everything but definitions that the author has added."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom):
        return False
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return any(isinstance(node, ast.Name) and node.id in _NAMES for node in ast.walk(statement))
    return True

"""Python literals as fixture values."""

import ast
import math
from typing import Any

from harness.loading.statements import UNPARSABLE, literal_value, parse
from harness.values.codec import Encoder, Tagging, Unencodable

_NUMBERS = {"nan": math.nan, "inf": math.inf}


class NotLiteral(Exception):
    """The expression needs code to evaluate, or its value cannot be stored."""


def literal(node: ast.expr) -> Any:
    """A literal's value, in the tagged encoding."""
    try:
        return Encoder(tagged=Tagging.BASIC).encode(literal_value(node))
    except (*UNPARSABLE, TypeError, OverflowError, Unencodable):
        raise NotLiteral from None


def with_named_numbers(node: ast.expr) -> Any:
    """Like `literal`, where `nan` and `inf` may stand as `repr` writes them."""
    try:
        return literal(node)
    except NotLiteral:
        return literal(_NamedNumbers().visit(node))


def from_repr(text: str | None) -> Any:
    """The value whose `repr` this is, in the tagged encoding."""
    try:
        match parse(text or ""):
            case [ast.Expr(value)]:
                return with_named_numbers(value)
    except UNPARSABLE:
        pass
    raise NotLiteral


class _NamedNumbers(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_NUMBERS[node.id]) if node.id in _NUMBERS else node

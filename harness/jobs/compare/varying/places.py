"""One expression of a program that is being edited, and what is known of it."""

import ast
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from harness.jobs.compare.varying.programs import GUESSED
from harness.jobs.compare.varying.stock import Piece, Stock, encoded
from harness.loading.statements import parse_expression
from harness.search.shapes import Slot

spelling = lru_cache(5000)(ast.unparse)


class Place:
    """An edit notes here what its text needs, and how doubtful it is."""

    def __init__(
        self, stock: Stock, test: str, tree: ast.Module, slot: Slot, node: ast.expr
    ) -> None:
        self.stock, self.m, self._facts = stock, stock.material, stock.facts[test]
        self.tree, self.slot, self.node = tree, slot, node
        self.text = spelling(node)
        self.needs: list[str] = []
        self.before: list[str] = []  # Statements to be run just before its own.
        self.topic: Slot = slot  # What tells best whether this edit will work again.
        self.doubt, self.is_final = 0, False
        # To put a value in its place would leave out the code that is to be tried.
        self.is_result = not slot or bool(self.facts(node).get("hot"))
        self.is_owner = slot[1:] == ("self",)  # Of an attribute, a method or an item.

    @property
    def last(self) -> ast.expr | None:
        return getattr(self.tree.body[-1], "value", None)

    def statements_up_to(self) -> list[ast.stmt]:
        """Those at the top, and its own last. Raises ValueError unless it is the whole of one."""
        wholes = [isinstance(node, ast.Expr) and node.value for node in self.tree.body]
        return self.tree.body[: wholes.index(self.node) + 1]

    def facts(self, node: ast.expr) -> Mapping[str, Any]:
        return self._facts.get(spelling(node), {})  # type: ignore[no-any-return]

    def type_of(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant):
            return f"builtins.{type(node.value).__name__}"
        return str(self.facts(node).get("type", ""))

    def doubt_unless_alike(self, one: ast.expr, other: ast.expr) -> None:
        self.doubt = GUESSED * (self.type_of(one) != self.type_of(other))

    def use(self, pieces: Sequence[Piece]) -> str | None:
        if not pieces:
            return None
        text, needs = self.m.pick(pieces)
        self.needs += needs
        return text

    def known_call(self, callee: str) -> ast.Call | None:
        """One that some test makes."""
        text = self.use(list(self.stock.calls.get(callee, {}).values()))
        node = parse_expression(text) if text else None
        return node if isinstance(node, ast.Call) else None

    def plain(self) -> Any:
        """Its value, encoded. Raises one of NOT_PLAIN."""
        is_object = self.is_result or self.is_owner  # Its name may have been a text's.
        seen = None if is_object else self.facts(self.node).get("literal")
        return encoded(seen or self.node)

    def favouring_changed(self, names: Sequence[str]) -> str:
        named = [name for name in names if name in self.stock.words]
        return self.m.pick(self.m.pick((names, named or names)))

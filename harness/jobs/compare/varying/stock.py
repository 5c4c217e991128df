"""What edits of programs draw on: the project's other tests, and the changed code."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from harness.jobs.compare.scripting import literal
from harness.jobs.compare.varying.programs import (
    Look,
    bound_by,
    callee_of,
    lines_of,
    names_in,
    needed,
)
from harness.loading.statements import ASSIGNMENTS, DEFINITIONS, literal_value
from harness.observer.recording import is_public
from harness.repos.edits import ChangedCode
from harness.repos.statements import NEW, OLD, Statement, expressions_in
from harness.search.edits.editor import Editor
from harness.search.shapes import Shapes, Slot
from harness.values.call import Step
from harness.values.canonical import compact
from harness.values.codec import OBJECT, Encoder, Tagging, Unencodable

_MAX_PIECES, _MAX_NEEDS, _LONGEST, _MAX_RECORDED = 60, 4, 160, 3000
_NEAR = 3  # Lines between an edit and a condition that probably guards it.
HINT: Slot = (":",)  # The annotation of a field.
NOT_PLAIN = (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, Unencodable)


class Piece(NamedTuple):
    """An expression, and the statements that give its names their values."""

    text: str
    needs: tuple[str, ...] = ()


class Stock:
    """A slot is a callee with a position or a keyword, or an operator. Its pieces are alike."""

    def __init__(self, code: ChangedCode, modules: Mapping[str, str], seed: object) -> None:
        self._shapes = Shapes([], False)
        self.editor = Editor(self._shapes, seed)
        self.material = self.editor.material
        self._pieces: defaultdict[Slot, dict[str, Piece]] = defaultdict(dict)
        self.calls: defaultdict[str, dict[str, Piece]] = defaultdict(dict)  # By callee.
        self.keywords: defaultdict[str, set[str]] = defaultdict(set)
        self.members: dict[str, list[str]] = {}  # By type.
        self.facts: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # By test and expression.
        self.changed: list[Piece] = []  # The constants and public names of the changed functions.
        scopes = {(s.file, s.scope) for s in code.statements}
        every = [s for sides in code.parsed.values() for side in sides for s in side]
        old, new = (
            {(s.file, n) for s in every if s.side == at for n in _top(s)} for at in (OLD, NEW)
        )
        public = {(file, name) for file, name in old & new if is_public(modules.get(file, "_"))}
        # To give a changed constant to anything would only show that it has changed.
        public -= {(s.file, name) for s in code.statements if not s.scope for name in s.binds}
        self.words = {word for s in code.statements for word in (*s.mentions, *s.scope.split("."))}
        self.words |= {name for name, distance in code.distances.items() if distance < 2}
        near = (s for s, distance in code.around.items() if distance <= _NEAR)
        self.conditions = {word for s in near if _branches(s) for word in s.mentions}
        for statement in (s for s in every if s.scope and (s.file, s.scope) in scopes):
            self._see_changed(statement, modules.get(statement.file), public)
        for statement in code.statements:  # Once more, since these matter most.
            self._see_changed(statement, modules.get(statement.file), public)

    def _see_changed(self, statement: Statement, module: str | None, known: set[Any]) -> None:
        for node in expressions_in(statement.node):
            value = node.value if isinstance(node, ast.Constant) else None
            if type(value) in (str, int, float) and len(text := repr(value)) < _LONGEST // 4:
                self.material.add_constants([value])
                self.changed.append(Piece(text))
            elif isinstance(node, ast.Name) and module and (statement.file, node.id) in known:
                self.changed.append(Piece(node.id, (f"from {module} import {node.id}",)))

    def see(self, looks: Iterable[Look], module: Sequence[ast.stmt]) -> None:
        """`module` is what the file of these looks does on import."""
        imports = {name: node for node in module for name in bound_by(node)}
        defined: set[ast.stmt] = set()
        for look in looks:
            named = (imports.get(name) for name in sorted(names_in(look.expression)))
            near = *look.earlier, *(node for node in named if isinstance(node, ast.ClassDef))
            fresh = [n for n in near if isinstance(n, DEFINITIONS) and n not in defined]
            defined.update(fresh)
            places = [place for part in (look.expression, *fresh) for place in slots_in(part)]
            for slot, node in places:
                with suppress(*NOT_PLAIN):
                    self._shapes.see_at(slot, encoded(node))
                self._add(self._pieces[slot], node, look, imports)
            for call in (look.expression, *(node for _, node in places)):
                if isinstance(call, ast.Call):
                    self.keywords[callee_of(call)].update(k.arg for k in call.keywords if k.arg)
                    self._add(self.calls[callee_of(call)], call, look, imports)

    def see_recorded(self, calls: Sequence[Step]) -> None:
        """The plain arguments of the whole suite, which has them in tables of parameters too."""
        some = self.material.random.sample(calls, min(len(calls), _MAX_RECORDED))
        for part in (part for call in some for part in (call, *call.get("then", ()))):
            callee = re.split("[.:]", part["of"])[-1]
            for place, node in (*enumerate(part["args"]), *part["kwargs"].items()):
                pieces = self._pieces[callee, place]
                is_wanted = len(pieces) < 2 * _MAX_PIECES and OBJECT not in (text := compact(node))
                if is_wanted and len(text) < _LONGEST:
                    pieces.setdefault(text := literal(node), Piece(text))
                    self._shapes.see_at((callee, place), node)
                    self.keywords[callee].update([place] if isinstance(place, str) else ())

    def _add(
        self, pieces: dict[str, Piece], node: ast.expr, look: Look, module: Mapping[str, ast.stmt]
    ) -> None:
        text = ast.unparse(node) if len(pieces) < _MAX_PIECES else ""
        if not text or len(text) > _LONGEST or text in pieces:
            return
        own = needed(look.earlier, names := names_in(node))
        outer = [module[n] for n in sorted(names.union(*map(names_in, own))) if n in module]
        outer = [module[n] for each in outer for n in sorted(names_in(each)) if n in module] + outer
        short = (n for n in outer if not hasattr(n, "body") or len(lines_of(n)) <= _MAX_NEEDS)
        if len(own) <= _MAX_NEEDS:
            pieces[text] = Piece(text, tuple(map(ast.unparse, [*short, *own])))

    def alike(self, slot: Slot) -> list[Piece]:
        return list(self._pieces.get(slot, {}).values())

    def named_like(self, keyword: str) -> list[Piece]:
        """What any callee gets for a keyword that ends in the same word."""
        word = keyword.rpartition("_")[2]
        slots = ((callee, name) for callee, names in self.keywords.items() for name in names)
        similar = sorted(slot for slot in slots if slot[1].rpartition("_")[2] == word)
        return list(dict.fromkeys(piece for slot in similar for piece in self.alike(slot)))

    def learn(self, test: str, facts: Mapping[str, Any]) -> None:
        """They are a child's word, so they only ever steer."""
        for label, fact in facts.items():
            self.facts[test].setdefault(label, fact)
            if "members" in fact:
                self.members[fact["type"]] = fact["members"]


def _branches(statement: Statement) -> bool:
    parts = (statement.node, *expressions_in(statement.node))
    return any(isinstance(part, ast.If | ast.While | ast.IfExp | ast.BoolOp) for part in parts)


def _top(statement: Statement) -> Iterator[str]:
    is_top = not statement.scope or statement.scope in statement.binds
    return (name for name in statement.binds if is_top and name[0] != "_")


def encoded(node: ast.expr | str) -> Any:
    """Raises one of NOT_PLAIN."""
    return Encoder(tagged=Tagging.BASIC).encode(literal_value(node))


def slots_in(tree: ast.AST, slot: Slot | None = None) -> Iterator[tuple[Slot, ast.expr]]:
    """The expressions that are given to something. An item has its collection's slot and a star."""
    is_slice = any(isinstance(part, ast.Slice) for part in getattr(tree, "elts", [tree]))
    if slot and isinstance(tree, ast.expr) and not (is_slice or isinstance(tree, ast.Starred)):
        yield slot, tree
    inner: list[tuple[ast.AST | None, Slot | None]]
    if isinstance(tree, ast.Call):
        name = callee_of(tree)
        inner = [(node, (name, at)) for at, node in enumerate(tree.args)]
        inner += [(each.value, (name, each.arg)) for each in tree.keywords]
        if isinstance(tree.func, ast.Attribute):
            inner.append((tree.func.value, (name, "self")))
        elif not isinstance(tree.func, ast.Name):
            inner.append((tree.func, None))
    elif isinstance(tree, ast.BinOp):
        inner = [(node, (type(tree.op).__name__,)) for node in (tree.left, tree.right)]
    elif isinstance(tree, ast.Compare):
        inner = [(node, ("Compare",)) for node in (tree.left, *tree.comparators)]
    elif isinstance(tree, ast.List | ast.Tuple | ast.Set | ast.Dict) and slot:
        items = tree.values if isinstance(tree, ast.Dict) else tree.elts
        inner = [(node, (*slot[:2], "*")) for node in items]
        inner += [(node, (*slot[:2], "key")) for node in getattr(tree, "keys", ())]
    elif slot == HINT:  # Its parts are hints too.
        given = getattr(tree, "slice", None)
        inner = [(node, HINT) for node in getattr(given, "elts", [given])]
    elif isinstance(tree, ast.Attribute | ast.Subscript):
        is_read = isinstance(tree.ctx, ast.Load)
        inner = [(tree.value, (getattr(tree, "attr", "[]"), "self") if is_read else None)]
        inner.append((getattr(tree, "slice", None), ("[]", 0)))
    elif isinstance(tree, ast.Assign):
        inner = [(tree.value, ("=", ast.unparse(tree.targets[0]))), (tree.targets[0], None)]
    elif isinstance(tree, DEFINITIONS):  # What it declares and returns, and not how it gets there.
        inner = [(node, ("@",)) for node in tree.decorator_list if isinstance(node, ast.Call)]
        inner += [(n.value, ("return", tree.name)) for n in tree.body if isinstance(n, ast.Return)]
        for member in tree.body if isinstance(tree, ast.ClassDef) else ():
            if isinstance(member, ASSIGNMENTS):
                inner += [(member.value, ("class",)), (getattr(member, "annotation", None), HINT)]
            else:
                inner.append((member, None))
    elif isinstance(tree, ast.JoinedStr | ast.Lambda):
        inner = []
    else:
        inner = [(child, None) for child in ast.iter_child_nodes(tree)]
    for child, place in inner:
        yield from slots_in(child, place) if child else ()

"""Edits of a program. Each gives the text that takes the place of one expression, or None."""

import ast
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from harness.jobs.compare.forms import ONLY_INDEXED, ZONE_HOURS
from harness.jobs.compare.phrasing import crossed, relined, respaced
from harness.jobs.compare.scripting import literal
from harness.jobs.compare.varying.places import Place
from harness.jobs.compare.varying.programs import (
    GUESSED,
    RETYPED,
    callee_of,
    names_in,
)
from harness.jobs.compare.varying.stock import HINT, Piece, encoded, slots_in
from harness.loading.statements import IMPORTS, parse_expression

COLLECTIONS = (ast.List, ast.Tuple, ast.Set)
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**", "|", "&", "^", "@")
_ORDERINGS = ("==", "!=", "<", "<=", ">", ">=", "in")
_ALSO_AS = {  # By type: the forms in which a caller might pass the same content.
    "int": ("float({})", "Fraction({})", "Decimal({})", "-{}", "{} + 0.5"),
    "float": ("int({})", "Fraction({})", "Decimal({})", "-{}"),
    "list": ("tuple({})", "iter({})", "set({})", ONLY_INDEXED),
    "tuple": ("list({})", "iter({})"),
    "set": ("frozenset({})", "sorted({})"),
    "dict": ("list({}.items())", "OrderedDict({})", "SimpleNamespace(**{})"),
    "str": ("{}.encode()", "Path({})", "type('Text', (str,), {{}})({})"),
    "datetime.datetime": (
        "{}.date()",
        "{}.replace(tzinfo=None)",
        *(f"{{}}.replace(tzinfo=timezone(timedelta(hours={at})))" for at in ZONE_HOURS),
    ),
    "bytes": ("bytearray({})", "{}.decode()"),
}
_HOMES = {
    "Fraction": "fractions",
    "Decimal": "decimal",
    "OrderedDict": "collections",
    "Path": "pathlib",
    "timezone": "datetime",
    "timedelta": "datetime",
    "SimpleNamespace": "types",
}
_GENERICS = ("list", "dict", "set", "frozenset", "tuple", "type")


def call_with(node: ast.Call, args: Sequence[str] | None = None, **keywords: str | None) -> str:
    """With other arguments. A keyword that is None is left out."""
    given = {k.arg: ast.unparse(k.value) for k in node.keywords} | keywords
    named = (f"{key}={text}" if key else f"**{text}" for key, text in given.items() if text)
    every = [*(texts_of(node.args) if args is None else args), *named]
    return f"({ast.unparse(node.func)})({', '.join(every)})"


def texts_of(nodes: Sequence[ast.expr]) -> list[str]:
    return [
        f"({ast.unparse(n)})" if isinstance(n, ast.GeneratorExp) else ast.unparse(n) for n in nodes
    ]


def collection(kind: type, items: Sequence[str]) -> str:
    text = "".join(f"{item}, " for item in items)
    return f"[{text}]" if kind is ast.List else f"({text})" if kind is ast.Tuple else f"{{{text}}}"


def option(at: Place) -> str | None:
    """An optional argument that the test leaves alone."""
    return _with_option(at, bool)


def switch(at: Place) -> str | None:
    """An optional argument that a condition at the change names."""
    return _with_option(at, at.stock.conditions.__contains__)


def _with_option(at: Place, is_wanted: Callable[[str], bool]) -> str | None:
    if not isinstance(call := at.node, ast.Call):
        return None
    m, stock, facts = at.m, at.stock, at.facts(call.func)
    options = dict.fromkeys(sorted(stock.keywords[callee_of(call)]))
    if facts.get("open"):
        options |= {word: "False" for word in m.words if word.isidentifier()}
    options |= facts.get("options", {})
    free = (name for name in options if name not in facts.get("placed", ())[: len(call.args)])
    if not (names := [name for name in free if name[0] != "_" and is_wanted(name)]):
        return None
    default = options[name := at.favouring_changed(names)]
    slot = callee_of(call), name
    at.topic = slot if name in facts.get("options", ()) else slot[:1]
    known = stock.alike(slot) if name in stock.keywords[slot[0]] else []
    if default in ("True", "False"):
        return call_with(call, **{name: m.pick(("True", "False", str(default == "False")))})
    if known and m.chance(min(0.7, len(known) / 8)):  # A few values are soon tried.
        return call_with(call, **{name: at.use(known)})
    if (similar := stock.named_like(name)) and m.chance(0.7):
        at.doubt = RETYPED
        return call_with(call, **{name: at.use(similar)})
    if default not in (None, "None"):
        return call_with(call, **{name: literal(m.vary(slot, encoded(default or "")))})
    at.doubt = GUESSED
    return call_with(call, **{name: at.use([*stock.changed[-8:], *map(Piece, "012")])})


def argument(at: Place) -> str | None:
    """One more, or one fewer."""
    if not isinstance(call := at.node, ast.Call):
        return None
    args, (least, most) = texts_of(call.args), at.facts(call.func).get("arity", (0, math.inf))
    spare = [*range(len(args) * (len(args) > least)), *(k.arg or "" for k in call.keywords)]
    at.topic = callee_of(call), len(args)
    if spare and at.m.chance(0.3):
        if isinstance(dropped := at.m.pick(spare), str):
            return call_with(call, **{dropped: None})
        return call_with(call, args[:dropped] + args[dropped + 1 :])
    known = at.stock.alike((callee_of(call), len(args)))
    if not known or at.m.chance(0.4):
        like_the_last = at.stock.alike((callee_of(call), len(args) - 1))
        known, at.doubt = at.m.pick((at.stock.changed, like_the_last or at.stock.changed)), GUESSED
    more = at.use(known) if len(args) < most else None
    return more and call_with(call, [*args, more])


def sibling(at: Place) -> str | None:
    """The same operands through another function, method or operator, or the other way round."""
    node, m = at.node, at.m
    if isinstance(node, ast.BinOp | ast.Compare):
        is_arithmetic = isinstance(node, ast.BinOp)
        left, right = node.left, node.right if isinstance(node, ast.BinOp) else node.comparators[0]
        if isinstance(node, ast.BinOp) and m.chance(0.5):
            return ast.unparse(ast.BinOp(right, node.op, left))
        operator = m.pick(_ARITHMETIC if is_arithmetic else _ORDERINGS)
        return f"({ast.unparse(left)}) {operator} ({ast.unparse(right)})"
    if not isinstance(node, ast.Call):
        return None
    if isinstance(node.func, ast.Attribute):
        return _member(at, node.func.value, node)
    others = [name for name in at.stock.calls if name and not name.startswith(("_", "assert"))]
    if not (others and (other := at.known_call(at.favouring_changed(others)))):
        return None
    at.doubt = GUESSED
    return call_with(
        other,
        [*texts_of(node.args)[: len(other.args) or None], *texts_of(other.args)[len(node.args) :]],
    )


def _member(at: Place, owner: ast.expr, instead_of: ast.Call | None = None) -> str | None:
    """A method or an attribute of its type, called as other tests call it."""
    kind = at.type_of(owner)
    members = [
        m for m in at.stock.members.get(kind, ()) if m in at.stock.words or m in at.stock.calls
    ]
    if not members or kind.startswith(("builtins.", "pandas.", "numpy.")):
        return None
    model = at.known_call(name := at.favouring_changed(members))
    if instead_of and (not model or at.m.chance(0.4)):
        model, at.doubt = instead_of, GUESSED
    member = ast.Attribute(owner, name)
    return ast.unparse(ast.Call(member, model.args, model.keywords) if model else member)


def borrowed(at: Place) -> str | None:
    """What another test gives in this place."""
    return at.use(at.stock.alike(at.slot)) if at.slot else None


def neighbour(at: Place) -> str | None:
    """Another part of the same program, or something that the changed code names."""
    if at.is_result:
        return None
    if at.m.chance(0.3):
        at.doubt = GUESSED
        return at.use(at.stock.changed)
    _, other = at.m.pick(list(slots_in(at.tree)))
    at.doubt_unless_alike(other, at.node)
    # In a real value's place, a mock would show every call that a refactoring has reworded.
    is_no_value = at.doubt and at.type_of(other).startswith(("builtins.module", "unittest.mock."))
    return None if is_no_value else ast.unparse(other)


def nested(at: Place) -> str | None:
    """Inside another of its own kind, or inside what other tests give in this place."""
    node, m = at.node, at.m
    if isinstance(node, COLLECTIONS) and at.slot:
        kind = m.pick((type(node), type(node), ast.List, ast.Tuple))
        return collection(kind, [at.text] * m.pick((1, 1, 2)))
    if isinstance(node, ast.Dict) and node.keys and node.keys[0]:
        return f"{{**{at.text}, {ast.unparse(node.keys[0])}: {at.text}}}"
    outer: Any = parse_expression((m.chance(0.6) and borrowed(at)) or at.text)
    if isinstance(outer, ast.Call) and outer.args:
        args = texts_of(outer.args)
        args[index := m.below(len(args))] = at.text
        at.doubt_unless_alike(outer.args[index], node)
        return call_with(outer, args)
    is_generic = at.slot == HINT and isinstance(outer, ast.Subscript)
    return f"{ast.unparse(outer.value)}[{at.text}]" if is_generic else None


def resized(at: Place) -> str | None:
    """Emptied, repeated, or with one item more or fewer."""
    node, m = at.node, at.m
    if isinstance(node, ast.Dict):
        others = [each for each in at.stock.alike(at.slot) if each.text.startswith("{")]
        dropped = m.below(len(node.keys))
        keys, values = ([*x[:dropped], *x[dropped + 1 :]] for x in (node.keys, node.values))
        fewer = ast.unparse(ast.Dict(keys, values))
        return f"{{**{at.use(others)}, **{at.text}}}" if others and m.chance(0.5) else fewer
    if not (isinstance(node, COLLECTIONS) and at.slot):
        return None
    items, index = texts_of(node.elts), m.below(len(node.elts))
    more = at.use(at.stock.alike((*at.slot[:2], "*"))) or m.pick(items or ["0"])
    ways: Sequence[list[str]] = (
        [],
        items * 2,
        [*items, more],
        [more, *items],
        items[:index] + items[index + 1 :],
        [more],
    )
    return collection(type(node), m.pick(ways))


def value(at: Place) -> str | None:
    """A plain value, edited as the search for a counterexample does."""
    plain = at.plain()
    if type(plain) is int and at.m.chance(0.6):
        return str(at.m.pick((0, 1, 2, 3, -1, plain + 1, plain - 1)))
    if type(plain) is str and at.m.chance(0.1):
        return repr("")
    return literal(at.m.vary(at.slot, plain))


def affixed(at: Place) -> str | None:
    """Text with something before or after it, or after one of its words."""
    if type(text := at.plain()) is not str:
        return None
    m = at.m
    other = m.pick((m.seen(at.slot, text), m.pick(m.words or [text]), "a"))
    piece = m.pick((other, other[m.below(len(other)) :], other[: 1 + m.below(len(other))], "a"))
    piece = m.pick(m.matches) if m.matches and m.chance(0.5) else piece
    gap = m.pick(("", " ", "\n", m.pick(".,:;-_/()'\"")))
    ends = [i for i in range(1, len(text)) if text[i].isspace() and not text[i - 1].isspace()]
    cut = m.pick([len(text.rstrip()), len(text), m.pick(ends or [len(text)])])
    return repr(piece + gap + text if m.chance(0.3) else text[:cut] + gap + piece + text[cut:])


def rephrased(at: Place) -> str | None:
    """Text that goes on as another test's does, or has another gap between two words."""
    if type(text := at.plain()) is not str:
        return None
    return repr(at.m.pick((crossed, crossed, respaced))(at.m, at.slot, text))


def other_lines(at: Place) -> str | None:
    """Text with a line or an indented block more or fewer."""
    return repr(relined(at.m, at.slot, text)) if type(text := at.plain()) is str else None


def retyped(at: Place) -> str | None:
    """The same content in a neighbouring type; or so for all of a call's arguments of one type."""
    args = at.node.args if isinstance(at.node, ast.Call) else []
    kinds = [at.type_of(each).removeprefix("builtins.") for each in args]
    common = next((kind for kind in kinds if kind in _ALSO_AS and kinds.count(kind) > 1), None)
    whole = at.type_of(at.node).removeprefix("builtins.")
    if whole in _ALSO_AS and not at.is_result and at.m.chance(0.5):
        common = None
    kind = common or whole
    if (at.is_result and not common) or kind not in _ALSO_AS:
        return None
    form, at.doubt = at.m.pick(_ALSO_AS[kind]), RETYPED
    at.needs += [f"from {home} import {name}" for name, home in _HOMES.items() if name in form]
    if not (common and isinstance(at.node, ast.Call)):
        return form.format(f"({at.text})")
    each = zip(texts_of(args), kinds, strict=True)
    return call_with(at.node, [form.format(f"({t})") if own == common else t for t, own in each])


def missing(at: Place) -> str | None:
    """None for an item or a keyword's value. In other places no caller would give it."""
    is_keyword = len(at.slot) == 2 and at.slot[1] in at.stock.keywords[at.slot[0]]
    at.doubt = RETYPED
    return "None" if is_keyword or at.slot[-1:] == ("*",) else None


def column(at: Place) -> str | None:
    """A table with a column that is constant, has gaps, is missing, or is one too many."""
    if not (columns := at.facts(at.node).get("columns")):
        return None
    name = repr(at.m.pick(columns))
    gaps = f"lambda table: table[{name}].where([at % 2 == 0 for at in range(len(table))])"
    return f"({at.text})" + at.m.pick(
        (
            f".assign(**{{{name}: lambda table: table[{name}].iloc[0]}})",
            f".assign(**{{{name}: {gaps}}})",
            f".assign(another={gaps})",
            f".drop(columns={name})",
            f".head({at.m.below(4)})",
        )
    )


def used_again(at: Place) -> str | None:
    """A result is used afterwards, or is looked at only after the same call was made again."""
    if at.slot or isinstance(at.node, COLLECTIONS):
        return None
    at.is_final = at.m.chance(0.2)  # Edits of one of the two would only add a call that is idle.
    return f"[{at.text}, {at.text}]" if at.is_final else _member(at, at.node)


def preceded(at: Place) -> str | None:
    """A statement comes after some earlier ones once more, or after another use of an object."""
    block = [node for node in at.statements_up_to() if not isinstance(node, IMPORTS)]
    earlier = block[:-1] if at.node is at.last else block
    at.topic, start = ("before", at.text), at.m.below(len(earlier))
    if at.m.chance(0.5):
        at.before = list(map(ast.unparse, earlier[start : at.m.pick((start + 1, len(earlier)))]))
    else:
        names = sorted({name for node in block for name in names_in(node)})
        uses = (_member(at, ast.Name(name)) for name in at.m.random.sample(names, len(names)))
        at.before = [*islice(filter(None, uses), 1)]
    return at.text if at.before else None


def omitted(at: Place) -> str | None:
    """A statement that was there for its effect."""
    at.topic = "without", at.text
    return None if at.slot or at.node is at.last else "..."


def respelt(at: Place) -> str | None:
    """An annotation with Python's own generics and unions, or as text."""
    if at.slot != HINT:
        return None
    name, bracket, rest = at.text.removeprefix("typing.").partition("[")
    if name.lower() in _GENERICS and at.m.chance(0.5):
        return name.lower() + bracket + rest
    return at.m.pick(("{} | None", "list[{}]", "tuple[{}, ...]", "{!r}")).format(at.text)


def unwrapped(at: Place) -> str | None:
    inner = [n for n in inner_parts(at.node) if isinstance(n, ast.Call) or not at.is_result]
    if not inner:
        return None
    at.doubt_unless_alike(part := at.m.pick(inner), at.node)
    return ast.unparse(part)


def inner_parts(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call):
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        yield from [owner] if owner and not isinstance(owner, ast.Name) else []  # Or a module.
        yield from (each for each in node.args if not isinstance(each, ast.Starred))
    elif isinstance(node, ast.Attribute | ast.Subscript):
        yield node.value
    elif isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, ast.List):
        yield from (each for each in node.elts[:1] if isinstance(each, ast.Call))


Edit = Callable[[Place], str | None]
EDITS: Sequence[Edit] = (
    *(option, borrowed, column, other_lines) * 2,
    *(
        switch,
        argument,
        sibling,
        neighbour,
        nested,
        resized,
        value,
        affixed,
        rephrased,
        retyped,
        missing,
        used_again,
        preceded,
        omitted,
        respelt,
        unwrapped,
    ),
)

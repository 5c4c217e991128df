"""Shorter programs to try in the place of one that shows a difference."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from harness.jobs.compare.varying.editing import places_in, pruned, with_replaced
from harness.jobs.compare.varying.edits import (
    COLLECTIONS,
    call_with,
    collection,
    inner_parts,
    texts_of,
)
from harness.jobs.compare.varying.programs import Program, ends_publicly
from harness.loading.statements import UNPARSABLE, parse


def combined(program: Program, shorter: Sequence[Program]) -> Iterator[Program]:
    """Without any line that one of these has dropped, since each round of trials is costly."""
    lines = program.code.split("\n")
    kept = set(lines)
    for own in (set(each.code.split("\n")) for each in shorter):
        kept &= own if own < set(lines) else kept
    yield from _as_programs(program, ["\n".join(filter(kept.__contains__, lines))])


def simpler(program: Program) -> Iterator[Program]:
    """With a statement, an argument, an item or a part of a text fewer."""
    tree = ast.Module(parse(program.code), [])
    lines, codes = program.code.split("\n"), []
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and node is not tree.body[-1]:
            inside = [ast.unparse(each) for each in node.body] if isinstance(node, ast.With) else []
            indented = [
                " " * node.col_offset + line for text in inside for line in text.split("\n")
            ]
            codes.append(
                "\n".join([*lines[: node.lineno - 1], *indented, *lines[node.end_lineno :]])
            )
    codes += (*_ending_earlier(tree.body, lines), *_written_out(program.code, tree))
    for _, part in places_in(tree):
        codes += (with_replaced(program.code, part, text) for text in _lesser(part))
    yield from _as_programs(program, codes)


def _as_programs(program: Program, codes: Sequence[str]) -> Iterator[Program]:
    for code in codes:
        with suppress(*UNPARSABLE):
            if ends_publicly(block := parse(code)):
                yield replace(program, code=pruned(block))


def _ending_earlier(block: Sequence[ast.stmt], lines: Sequence[str]) -> Iterator[str]:
    """With a call that it makes on the way, since what comes after may only pass that on."""
    for node in (each for each in block if isinstance(each, ast.Assign | ast.Expr)):
        for call in (part for part in ast.walk(node) if isinstance(part, ast.Call)):
            if call is not getattr(block[-1], "value", None):
                yield "\n".join([*lines[: node.lineno - 1], ast.unparse(call)])


def _written_out(code: str, tree: ast.Module) -> Iterator[str]:
    """With a value in the place of a variable that is read only once."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for node in (each for each in tree.body if isinstance(each, ast.Assign)):
        uses = [name for name in names if name.id == ast.unparse(node.targets[0])]
        if len(uses) == 2 and isinstance(uses[1].ctx, ast.Load):
            yield with_replaced(code, uses[1], ast.unparse(node.value))


def _lesser(node: ast.expr) -> Iterator[str]:
    yield from map(ast.unparse, inner_parts(node))
    if isinstance(node, ast.Call):
        yield from (call_with(node, **{each.arg: None}) for each in node.keywords if each.arg)
        yield from [call_with(node, texts_of(node.args)[:-1])] if node.args[1:] else []
    elif isinstance(node, COLLECTIONS) and (items := texts_of(node.elts)):
        half = len(items) // 2
        yield from map(ast.unparse, _calls_among(node))
        yield from (
            collection(type(node), some) for some in (items[:half], items[half:], items[1:])
        )
    elif isinstance(node, ast.Constant) and type(text := node.value) is str and len(text) > 30:
        rows, half = text.splitlines(keepends=True), len(text) // 2
        yield from (repr("".join(rows[:at] + rows[at + 1 :])) for at in range(len(rows))[:12])
        yield from (repr(text[:half]), repr(text[half:]))


def _calls_among(node: ast.expr) -> Iterator[ast.Call]:
    if isinstance(node, ast.Call):
        yield node
    for item in node.elts if isinstance(node, COLLECTIONS) else ():
        yield from _calls_among(item)

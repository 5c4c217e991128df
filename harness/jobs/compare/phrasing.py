"""Texts in a language of the project's, such as SQL or Markdown, as far as its tests show it.

A text is likely to be valid if each of its tokens follows the one before as in some test.
"""

import re
from collections import defaultdict
from itertools import pairwise, takewhile
from typing import Any

from harness.search.edits.material import Material
from harness.search.shapes import Shapes, Slot

_TOKEN = re.compile(r"\w+|[ \t\n]+|.", re.DOTALL)
_GAP = re.compile(r"[ \t\n]+")
_MAX_LINES = 200
_LEAST_PAIRS = 100  # With fewer, a slot holds names or words, and any other is as good.


class PhrasedShapes(Shapes):
    def __init__(self) -> None:
        super().__init__([], False)
        self._pairs: defaultdict[Slot, set[tuple[str, str]]] = defaultdict(set)

    def take_as_usual(self, value: Any) -> None:
        super().take_as_usual(value)
        for _, slot, text in (place for place in self.places(value) if type(place.node) is str):
            self._pairs[slot] |= _pairs(text)

    def seams(self, value: Any) -> int:
        """The number of places in its texts where tokens meet as in no test."""
        texts = ((p.node, self._pairs[p.slot]) for p in self.places(value) if type(p.node) is str)
        return sum(len(_pairs(text) - known) for text, known in texts if len(known) >= _LEAST_PAIRS)


def crossed(m: Material, slot: Slot, text: str) -> str:
    """From one of its tokens on, it goes on as another text does, perhaps to come back."""
    own = _TOKEN.findall(text)
    other = _TOKEN.findall(m.seen(slot, text))
    once = _joined(m, own, other)
    return "".join(_joined(m, once, own) if m.chance(0.5) else once)


def _joined(m: Material, one: list[str], other: list[str]) -> list[str]:
    if not (common := sorted({*map(_form, one)} & {*map(_form, other)} - {" "})):
        return one
    form = m.pick(common)
    here, there = (
        m.pick([at for at, token in enumerate(tokens) if _form(token) == form])
        for tokens in (one, other)
    )
    return one[:here] + other[there:]


def respaced(m: Material, slot: Slot, text: str) -> str:
    """One gap between its words becomes another."""
    if not (gaps := list(_GAP.finditer(text))):
        return text
    gap = m.pick(gaps)
    return text[: gap.start()] + m.pick(("\n", "\n", "\n\n", " ", "  ", "\t")) + text[gap.end() :]


def relined(m: Material, slot: Slot, text: str) -> str:
    """A line, with those that are indented under it, is dropped, or comes from any text."""
    lines = text.split("\n")
    others = m.pick((text, m.seen(slot, text))).split("\n")
    own, spare = _blocks(lines), _blocks(others)
    if not (own[1:] and spare):
        return text
    place, given = m.pick(own), others[m.pick(spare)]
    margin = lines[place.start][: _indent(lines[place.start])]
    new = [line and margin + line[_indent(given[0]) :] for line in given]
    old = lines[place]
    lines[place] = m.pick(([], new, [*new, *old], [*old, *new], [*old, *new], [*old, "", *new]))
    return "\n".join(lines)


def _blocks(lines: list[str]) -> list[slice]:
    filled = [at for at, line in enumerate(lines[:_MAX_LINES]) if line.strip()]
    found = []
    for number, start in enumerate(filled):
        depth = _indent(lines[start])
        under = takewhile(lambda at: _indent(lines[at]) > depth, filled[number + 1 :])  # noqa: B023
        found.append(slice(start, max(under, default=start) + 1))
    return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *map(_form, _TOKEN.findall(text.strip())), ""]))


def _form(token: str) -> str:
    return " " if _GAP.match(token) else "0" if token.isdecimal() else token.lower()

"""Texts that regular expressions match, and those that tell two versions of one apart."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from .drawing import draw

# A space, a letter and a digit come in ASCII and beyond it, where classes of characters part.
_CHARACTERS = "\n\r\t \xa0aAé0\u0663" + string.punctuation
_LONGEST = 24  # Backtracking can take time that doubles with each character.


def draw_matches(patterns: list[list[Any]], seed: int, count: int) -> list[str]:
    drawn = []
    for pattern, flags in patterns:
        with suppress(HypothesisException, re.error, ValueError):
            compiled = re.compile(pattern, flags & ~re.UNICODE | re.ASCII)
            drawn += draw(
                st.from_regex(compiled, fullmatch=True, alphabet=string.printable), seed, count
            )
    return drawn


def draw_disputed(patterns: list[list[list[Any]]], seed: int, count: int) -> list[str]:
    """For each pair, texts that the two read differently, one for each character that does it."""
    disputed = []
    for pair in patterns:
        with suppress(re.error, ValueError):
            old, new = (re.compile(*each) for each in pair)
            texts = sorted(dict.fromkeys(draw_matches(pair, seed, count)), key=len)
            by_cause: dict[object, str] = {}
            for text in (t for t in texts if len(t) <= _LONGEST and _read(old, t) == _read(new, t)):
                for character, edited in _one_edit_from(text):
                    if (before := _read(old, edited)) != (after := _read(new, edited)):
                        by_cause.setdefault((character, len(before), len(after)), edited)
            disputed += list(dict.fromkeys(by_cause.values()))[:count]
    return disputed


def _read(pattern: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    return [match.span() for match in pattern.finditer(text)]


def _one_edit_from(text: str) -> Iterator[tuple[str, str]]:
    """Each with the character that is new in it, if one is."""
    for at in range(len(text)):
        yield "", text[:at] + text[at + 1 :]
    for character in _CHARACTERS:
        for at in range(len(text) + 1):
            yield character, text[:at] + character + text[at:]
            yield character, text[:at] + character + text[at + 1 :]

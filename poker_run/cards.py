"""Card faces, and the hand type that a play makes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

RANK_LETTERS = "23456789TJQKA"
SUITS = ("S", "H", "D", "C")
ACE = 14
DECK_SIZE = 52
MAX_PLAY = 5


class Card(NamedTuple):
    """A face. Ranks run from 2 to 14, the ace."""

    rank: int
    suit: str

    @property
    def chips(self) -> int:
        return 11 if self.rank == ACE else min(self.rank, 10)

    def __str__(self) -> str:
        return RANK_LETTERS[self.rank - 2] + self.suit


FRESH_DECK = tuple(Card(rank, suit) for suit in SUITS for rank in range(2, ACE + 1))
"""The face that each card id starts with."""


def classify(cards: Sequence[Card]) -> tuple[str, frozenset[int]]:
    """Return the hand type's code and the ranks that score, for a play of 1 to 5 cards."""
    ranks, suits = zip(*cards, strict=True)
    return _classify(tuple(sorted(ranks)), suits.count(suits[0]) == MAX_PLAY)


@lru_cache(maxsize=1 << 15)
def _classify(ranks: tuple[int, ...], flush: bool) -> tuple[str, frozenset[int]]:
    every = frozenset(ranks)
    repeated = frozenset(rank for rank in every if ranks.count(rank) > 1)
    counts = sorted((ranks.count(rank) for rank in repeated), reverse=True)
    run = len(every) == MAX_PLAY and (ranks[-1] - ranks[0] == 4 or ranks == (2, 3, 4, 5, ACE))
    rows = (
        ("F5", counts == [5] and flush, every),
        ("HF", counts == [3, 2] and flush, every),
        ("FV", counts == [5], every),
        ("SF", run and flush, every),
        ("FK", counts == [4], repeated),
        ("FH", counts == [3, 2], every),
        ("FL", flush, every),
        ("ST", run, every),
        ("TK", counts == [3], repeated),
        ("TP", counts == [2, 2], repeated),
        ("PR", counts == [2], repeated),
    )
    for code, matches, scoring in rows:
        if matches:
            return code, scoring
    return "HC", frozenset(ranks[-1:])

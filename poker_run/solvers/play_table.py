"""Scores many plays at once, a column at a time, for the searches.

It assumes an unedited deck. Scoring each play with the engine would be too slow for a search, so
this repeats its arithmetic, and the tests hold the two equal.
"""

from collections.abc import Iterable, Sequence
from operator import add, mul
from typing import NamedTuple

from poker_run.cards import FRESH_DECK, MAX_PLAY, SUITS
from poker_run.rules import HAND_CODES, Modifier, Ruleset
from poker_run.scoring import STRAIGHTS, Counters

_REPEATED_RANKS = {"FK": 1, "FH": 2, "TK": 1, "TP": 2, "PR": 1}
_CHIPS = [card.chips for card in FRESH_DECK]
_BITS = [1 << card for card in range(len(FRESH_DECK))]


class Build(NamedTuple):
    """All that a run has bought. `modifiers` is sorted, and `levels` goes with HAND_CODES."""

    modifiers: tuple[str, ...] = ()
    levels: tuple[int, ...] = (1,) * len(HAND_CODES)
    counters: Counters = Counters()


class Play(NamedTuple):
    code: str
    scoring: tuple[int, ...]
    played: int
    earlier: tuple[str, ...] = ()  # The types played before it in the same round.
    last: bool = False


class PlayTable:
    def __init__(self, rules: Ruleset, plays: Sequence[Play]) -> None:
        self._rules = rules
        self._plays = plays
        self._types = [HAND_CODES.index(play.code) for play in plays]
        self._chips = [sum(map(_CHIPS.__getitem__, play.scoring)) for play in plays]
        self._masks = [sum(map(_BITS.__getitem__, play.scoring)) for play in plays]
        self._columns: dict[tuple[str, Counters | None], list[int]] = {}

    def points(self, build: Build, extra_base: int = 0, extra_mult: int = 0) -> list[int]:
        """Each play's points, for a round begun with this build."""
        hands = list(zip(self._rules.hand_types.values(), build.levels, strict=True))
        bases = [
            hand.base + (level - 1) * hand.base_per_level + extra_base for hand, level in hands
        ]
        mults = [
            hand.mult + (level - 1) * hand.mult_per_level + extra_mult for hand, level in hands
        ]
        base: Iterable[int] = map(add, self._chips, map(bases.__getitem__, self._types))
        mult: Iterable[int] = map(mults.__getitem__, self._types)
        factors = []
        for name in build.modifiers:
            modifier = self._rules.modifiers[name]
            if modifier.gain == "base":
                base = map(add, base, self._column(modifier, build.counters))
            elif modifier.gain == "mult":
                mult = map(add, mult, self._column(modifier, build.counters))
            elif modifier.gain == "factor":
                factors.append(self._column(modifier, build.counters))
        for factor in factors:
            mult = map(mul, mult, factor)
        return list(map(mul, base, mult))

    def money(self, build: Build) -> list[int]:
        """The dollars that each play pays."""
        if "ace_dividend" in build.modifiers:
            return self._column(self._rules.modifiers["ace_dividend"], build.counters)
        return [0] * len(self._plays)

    def _column(self, modifier: Modifier, counters: Counters) -> list[int]:
        key = modifier.name, counters if modifier.trigger in ("streak", "straight") else None
        if key not in self._columns:
            combine = pow if modifier.gain == "factor" else mul
            times = self._times(modifier, counters)
            self._columns[key] = [combine(modifier.amount, count) for count in times]
        return self._columns[key]

    def _times(self, modifier: Modifier, counters: Counters) -> Sequence[int]:
        plays = self._plays
        match modifier.trigger:
            case "card":
                wanted = _mask(modifier.suits, modifier.ranks)
                return [(mask & wanted).bit_count() for mask in self._masks]
            case "chip":
                return self._chips
            case "repeated_rank":
                return [_REPEATED_RANKS.get(play.code, 0) for play in plays]
            case "short_play":
                return [play.played <= 3 for play in plays]
            case "full_play":
                return [play.played == MAX_PLAY for play in plays]
            case "last_play":
                return [play.last for play in plays]
            case "streak":
                return [_streak(play, counters) for play in plays]
            case "straight":
                return [counters.collected + _straights(play) for play in plays]
            case "three_or_more_suits":
                return [count >= 3 for count in self._suit_counts()]
            case "exactly_three_suits":
                return [count == 3 for count in self._suit_counts()]
        return [0] * len(plays)

    def _suit_counts(self) -> list[int]:
        a, b, c, d = (_mask([suit], range(2, 15)) for suit in SUITS)
        return [(m & a > 0) + (m & b > 0) + (m & c > 0) + (m & d > 0) for m in self._masks]


def _mask(suits: Sequence[str], ranks: Sequence[int]) -> int:
    cards = zip(_BITS, FRESH_DECK, strict=True)
    return sum(bit for bit, card in cards if card.suit in suits and card.rank in ranks)


def _streak(play: Play, counters: Counters) -> int:
    for steps, code in enumerate(reversed(play.earlier)):
        if code != play.code:
            return steps
    return len(play.earlier) + (counters.streak if play.code == counters.streak_type else 0)


def _straights(play: Play) -> int:
    return (play.code in STRAIGHTS) + sum(map(play.earlier.count, STRAIGHTS))

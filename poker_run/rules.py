"""The Classic and Balanced rulesets, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Literal

from poker_run.cards import ACE, SUITS

START_MONEY = 4
CLEAR_REWARD = 4
INTEREST_STEP = 5
INTEREST_CAP = 5
SAVINGS_CAP = 10
WINDOW = 3
MIN_DECK = 20
MAX_HAND = 10
DISCARDS_PRICE = 8
HANDSIZE_PRICE = 10
REROLL_PRICE = 2

Gain = Literal["base", "mult", "factor", "money", "interest", "reward"]
Trigger = Literal[
    "card",
    "chip",
    "repeated_rank",
    "short_play",
    "full_play",
    "last_play",
    "streak",
    "straight",
    "removed_card",
    "three_or_more_suits",
    "exactly_three_suits",
    "round_cleared",
]

_WORDING: Mapping[Trigger, str] = {
    "chip": "The scoring cards' chips count twice",
    "repeated_rank": "{gain} for each rank that repeats among the scoring cards",
    "short_play": "{gain} if you play at most 3 cards",
    "full_play": "{gain} if you play 5 cards",
    "last_play": "{gain} on the round's last play",
    "streak": "{gain} for each play of this hand type in a row just before",
    "straight": "{gain} for each Straight or Straight Flush played since you bought this",
    "removed_card": "{gain} for each card removed from your deck",
    "three_or_more_suits": "{gain} if the scoring cards show at least 3 suits",
    "exactly_three_suits": "{gain} if the scoring cards show exactly 3 suits",
}
_GAIN_WORDING: Mapping[Gain, str] = {
    "base": "+{} base",
    "mult": "+{} mult",
    "factor": "\u00d7{} points",
    "money": "${}",
    "interest": "Interest is $1 for each ${} held, up to $10",
    "reward": "${} for each unused discard when you clear a round",
}


@dataclass(frozen=True)
class HandType:
    code: str
    name: str
    base: int
    mult: int
    base_per_level: int
    mult_per_level: int


@dataclass(frozen=True)
class Modifier:
    """Adds `amount` to its `gain` each time that its `trigger` is met (a factor multiplies).

    The "card" trigger is met by each scoring card within `ranks` and `suits`, which `which` names.
    """

    name: str
    price: int
    gain: Gain
    amount: int
    trigger: Trigger
    which: str = ""
    ranks: tuple[int, ...] = tuple(range(2, ACE + 1))
    suits: tuple[str, ...] = SUITS

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").title()

    @property
    def text(self) -> str:
        """The effect, in words for a player."""
        gain = _GAIN_WORDING[self.gain].format(self.amount)
        if self.trigger == "card":
            return f"{gain} for each scoring {self.which}"
        return _WORDING.get(self.trigger, "{gain}").format(gain=gain)


@dataclass(frozen=True, eq=False)
class Ruleset:
    name: str
    hand_types: Mapping[str, HandType]
    modifiers: Mapping[str, Modifier]
    edit_price: int
    may_end_last_round: bool


_CLASSIC_HAND_TYPES = (
    HandType("F5", "Flush Five", 150, 12, 50, 3),
    HandType("HF", "Flush House", 120, 11, 40, 3),
    HandType("FV", "Five of a Kind", 100, 10, 35, 3),
    HandType("SF", "Straight Flush", 80, 8, 40, 3),
    HandType("FK", "Four of a Kind", 60, 6, 30, 3),
    HandType("FH", "Full House", 45, 4, 25, 2),
    HandType("FL", "Flush", 35, 4, 25, 2),
    HandType("ST", "Straight", 30, 4, 30, 2),
    HandType("TK", "Three of a Kind", 25, 3, 20, 2),
    HandType("TP", "Two Pair", 20, 2, 20, 1),
    HandType("PR", "Pair", 10, 2, 15, 1),
    HandType("HC", "High Card", 5, 1, 10, 1),
)

# The generator shuffles this order, so changing it would change every deal.
_CLASSIC_MODIFIERS = (
    Modifier("rose_tint", 5, "mult", 3, "card", "heart or diamond", suits=("H", "D")),
    Modifier("coal_seam", 5, "mult", 3, "card", "spade or club", suits=("S", "C")),
    Modifier("low_road", 4, "base", 12, "card", "2, 3, 4, 5 or 6", (2, 3, 4, 5, 6)),
    Modifier("high_court", 5, "mult", 3, "card", "jack, queen or king", (11, 12, 13)),
    Modifier("ace_dividend", 4, "money", 2, "card", "ace", (ACE,)),
    Modifier("twin_engine", 6, "mult", 4, "repeated_rank"),
    Modifier("short_hand", 7, "factor", 2, "short_play"),
    Modifier("full_spread", 5, "base", 40, "full_play"),
    Modifier("last_call", 7, "factor", 3, "last_play"),
    Modifier("momentum", 6, "mult", 2, "streak"),
    Modifier("collector", 6, "base", 10, "straight"),
    Modifier("thin_deck", 6, "mult", 1, "removed_card"),
    Modifier("mirror", 6, "base", 1, "chip"),
    Modifier("tricolor", 6, "factor", 2, "three_or_more_suits"),
    Modifier("savings", 5, "interest", 5, "round_cleared"),
    Modifier("spare_hands", 4, "reward", 2, "round_cleared"),
    Modifier("odd_job", 5, "mult", 2, "card", "ace, 3, 5, 7 or 9", (3, 5, 7, 9, ACE)),
    Modifier("even_split", 5, "base", 15, "card", "2, 4, 6, 8 or 10", (2, 4, 6, 8, 10)),
)

CLASSIC = Ruleset(
    name="classic",
    hand_types=MappingProxyType({hand.code: hand for hand in _CLASSIC_HAND_TYPES}),
    modifiers=MappingProxyType({modifier.name: modifier for modifier in _CLASSIC_MODIFIERS}),
    edit_price=3,
    may_end_last_round=True,
)

_BALANCED_HAND_TYPES = (
    replace(CLASSIC.hand_types["FH"], base=35, base_per_level=20),
    replace(CLASSIC.hand_types["FL"], base=40, mult=5, base_per_level=30),
    replace(CLASSIC.hand_types["TK"], base=30, base_per_level=25),
)

_BALANCED_MODIFIERS = (
    replace(CLASSIC.modifiers["ace_dividend"], price=3, amount=3),
    replace(CLASSIC.modifiers["short_hand"], amount=3),
    replace(CLASSIC.modifiers["momentum"], price=5, amount=3),
    replace(CLASSIC.modifiers["collector"], price=5, amount=20),
    replace(CLASSIC.modifiers["thin_deck"], amount=2),
    replace(CLASSIC.modifiers["tricolor"], price=7, trigger="exactly_three_suits"),
    replace(CLASSIC.modifiers["savings"], price=4, amount=3),
    replace(CLASSIC.modifiers["spare_hands"], price=3, amount=3),
)

BALANCED = Ruleset(
    name="balanced",
    hand_types=MappingProxyType(
        {**CLASSIC.hand_types, **{hand.code: hand for hand in _BALANCED_HAND_TYPES}}
    ),
    modifiers=MappingProxyType(
        {**CLASSIC.modifiers, **{modifier.name: modifier for modifier in _BALANCED_MODIFIERS}}
    ),
    edit_price=2,
    may_end_last_round=False,
)

RULESETS: Mapping[str, Ruleset] = MappingProxyType({"classic": CLASSIC, "balanced": BALANCED})
HAND_CODES = tuple(CLASSIC.hand_types)
MODIFIER_NAMES = tuple(CLASSIC.modifiers)


def get_ruleset(name: str | Ruleset = "classic") -> Ruleset:
    """Return the ruleset of that name; a ruleset is returned as it is."""
    if isinstance(name, Ruleset):
        return name
    if name not in RULESETS:
        raise ValueError(f"unknown ruleset {name!r}: choose {' or '.join(RULESETS)}")
    return RULESETS[name]


def level_price(level: int) -> int:
    """The price of raising a hand type from `level`."""
    return 2 + 2 * level


def sale_price(modifier: Modifier) -> int:
    return modifier.price // 2

"""What a play scores and what a cleared round pays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from poker_run.cards import DECK_SIZE, MAX_PLAY, Card, classify
from poker_run.rules import (
    CLEAR_REWARD,
    INTEREST_CAP,
    INTEREST_STEP,
    SAVINGS_CAP,
    Gain,
    Modifier,
    Ruleset,
)

STRAIGHTS = ("ST", "SF")


@dataclass(frozen=True)
class Effect:
    """What one modifier did to one play."""

    modifier: str
    gain: Gain
    amount: int


@dataclass(frozen=True)
class Score:
    """One play. `cards` and `scoring` hold ids; `faces` goes with `cards`."""

    type: str
    cards: tuple[int, ...]
    faces: tuple[str, ...]
    scoring: tuple[int, ...]
    base: int
    mult: int
    factor: int
    points: int
    money: int
    effects: tuple[Effect, ...]


@dataclass(frozen=True)
class Reward:
    """The money for clearing a round: `plays` and `discards` pay for unused ones."""

    base: int
    plays: int
    interest: int
    discards: int
    total: int


class Counters(NamedTuple):
    """What momentum and collector have seen since they were bought."""

    streak_type: str | None = None
    streak: int = 0
    collected: int = 0

    def after_play(self, code: str, owned: Sequence[str]) -> "Counters":
        streak_type, streak, collected = self
        if "momentum" in owned:
            streak_type, streak = code, streak + 1 if code == streak_type else 1
        if "collector" in owned:
            collected += code in STRAIGHTS
        return Counters(streak_type, streak, collected)

    def after_sale(self, name: str) -> "Counters":
        if name == "momentum":
            return Counters(collected=self.collected)
        return self._replace(collected=0) if name == "collector" else self


@dataclass(frozen=True)
class Scorer:
    """All of a game's state that a play's score depends on."""

    rules: Ruleset
    deck: Mapping[int, Card]
    modifiers: Sequence[str]
    levels: Mapping[str, int]
    counters: Counters
    last_play: bool

    def score(self, ids: Sequence[int]) -> Score:
        """Score 1 to 5 cards of the deck, wherever they are."""
        cards = [self.deck[card] for card in ids]
        code, ranks = classify(cards)
        scoring = [card for card in cards if card.rank in ranks]
        totals, effects = self._tally(code, scoring, len(cards))
        return Score(
            type=code,
            cards=tuple(ids),
            faces=tuple(map(str, cards)),
            scoring=tuple(card for card in ids if self.deck[card].rank in ranks),
            base=totals["base"],
            mult=totals["mult"],
            factor=totals["factor"],
            points=totals["base"] * totals["mult"] * totals["factor"],
            money=totals["money"],
            effects=tuple(Effect(*effect) for effect in effects),
        )

    def points(self, code: str, scoring: Sequence[Card], played: int) -> int:
        """The points alone, for a classified play of `played` cards."""
        totals, _ = self._tally(code, scoring, played)
        return totals["base"] * totals["mult"] * totals["factor"]

    def _tally(
        self, code: str, scoring: Sequence[Card], played: int
    ) -> tuple[dict[str, int], list[tuple[str, Gain, int]]]:
        hand, raises = self.rules.hand_types[code], self.levels[code] - 1
        totals = {
            "base": hand.base + raises * hand.base_per_level + sum(card.chips for card in scoring),
            "mult": hand.mult + raises * hand.mult_per_level,
            "factor": 1,
            "money": 0,
        }
        effects = []
        for name in self.modifiers:
            modifier = self.rules.modifiers[name]
            if amount := modifier.amount * self._times(modifier, code, scoring, played):
                effects.append((name, modifier.gain, amount))
                if modifier.gain == "factor":
                    totals["factor"] *= amount
                else:
                    totals[modifier.gain] += amount
        return totals, effects

    def _times(self, modifier: Modifier, code: str, scoring: Sequence[Card], played: int) -> int:
        """How many times this play meets the modifier's trigger."""
        match modifier.trigger:
            case "card":
                return sum(c.rank in modifier.ranks and c.suit in modifier.suits for c in scoring)
            case "chip":
                return sum(card.chips for card in scoring)
            case "repeated_rank":
                ranks = [card.rank for card in scoring]
                return sum(ranks.count(rank) > 1 for rank in set(ranks))
            case "short_play":
                return played <= 3
            case "full_play":
                return played == MAX_PLAY
            case "last_play":
                return self.last_play
            case "streak":
                return self.counters.streak if code == self.counters.streak_type else 0
            case "straight":
                return self.counters.collected + (code in STRAIGHTS)
            case "removed_card":
                return DECK_SIZE - len(self.deck)
            case "three_or_more_suits":
                return len({card.suit for card in scoring}) >= 3
            case "exactly_three_suits":
                return len({card.suit for card in scoring}) == 3
        return 0


def round_reward(
    rules: Ruleset, owned: Sequence[str], money: int, plays_left: int, discards_left: int
) -> Reward:
    interest = min(INTEREST_CAP, money // INTEREST_STEP)
    if "savings" in owned:
        interest = min(SAVINGS_CAP, money // rules.modifiers["savings"].amount)
    spare = discards_left * rules.modifiers["spare_hands"].amount if "spare_hands" in owned else 0
    total = CLEAR_REWARD + plays_left + interest + spare
    return Reward(CLEAR_REWARD, plays_left, interest, spare, total)

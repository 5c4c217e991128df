"""One player's run. This is the only place in Python that decides whether a move is legal."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from poker_run.cards import ACE, DECK_SIZE, FRESH_DECK, Card
from poker_run.deal import Instance
from poker_run.moves import EDIT_VERBS, ROUND_VERBS, IllegalMove, Move, parse_move
from poker_run.rules import (
    DISCARDS_PRICE,
    HANDSIZE_PRICE,
    MAX_HAND,
    MIN_DECK,
    REROLL_PRICE,
    START_MONEY,
    WINDOW,
    Ruleset,
    get_ruleset,
    level_price,
    sale_price,
)
from poker_run.scoring import Counters, Reward, Score, Scorer, round_reward

__all__ = ["Game", "IllegalMove", "RoundLog"]


@dataclass(frozen=True)
class RoundLog:
    """What happened in one round and in the shop after it."""

    round: int
    target: int
    points: int = 0
    result: Literal["playing", "cleared", "failed"] = "playing"
    plays: tuple[Score, ...] = ()
    reward: Reward | None = None
    bought: tuple[str, ...] = ()
    sold: tuple[str, ...] = ()
    moves: tuple[str, ...] = ()


class Game:
    """A run of a deal. Read its attributes freely; change it only through `apply`."""

    def __init__(self, inst: Instance, rules: str | Ruleset = "classic") -> None:
        self.inst = inst
        self.rules = get_ruleset(rules)
        self.phase: Literal["round", "shop", "over"] = "round"
        self.money = START_MONEY
        self.deck: dict[int, Card] = dict(enumerate(FRESH_DECK))
        self.modifiers: list[str] = []
        self.levels = dict.fromkeys(self.rules.hand_types, 1)
        self.counters = Counters()
        self.hand_size = inst.hand_size
        self.discards = inst.discards
        self.hand: list[int] = []
        self.pile: list[int] = []
        self.history: list[RoundLog] = []
        self._start_round()

    @property
    def round(self) -> int:
        """The round in play or just played, from 1."""
        return len(self.history)

    @property
    def target(self) -> int:
        return self.history[-1].target

    @property
    def round_points(self) -> int:
        return self.history[-1].points

    @property
    def total(self) -> int:
        return sum(log.points for log in self.history)

    @property
    def cleared(self) -> int:
        return sum(log.result == "cleared" for log in self.history)

    @property
    def finished(self) -> bool:
        return self.phase == "over"

    @property
    def moves(self) -> list[str]:
        return [move for log in self.history for move in log.moves]

    def window(self) -> list[str | None]:
        """The shop's offers, with None for a slot bought from. Empty outside the shop."""
        if self.phase != "shop":
            return []
        start = WINDOW * self.rerolls
        offers = self.inst.queues[self.round - 1][start : start + WINDOW]
        return [None if name in self.history[-1].bought else name for name in offers]

    def scorer(self) -> Scorer:
        """Scores cards as if they were played now. It holds until the next move."""
        last_play = self.phase == "round" and self.plays_left == 1
        return Scorer(self.rules, self.deck, self.modifiers, self.levels, self.counters, last_play)

    def preview(self, ids: Sequence[int]) -> Score:
        """What playing these cards would score. Raises IllegalMove if they cannot be played."""
        return self.scorer().score(self._legal(str(Move("play", tuple(ids)))).ids)

    def price(self, move: str) -> int:
        """What a well-formed move costs now, whether or not it is legal. A sale is negative."""
        return self._price(parse_move(move))

    def why_illegal(self, move: str) -> str | None:
        """The reason that `apply` would refuse this move, or None if it is legal."""
        try:
            self._legal(move)
        except IllegalMove as error:
            return str(error)
        return None

    def apply(self, move: str) -> Score | None:
        """Make a move, or raise IllegalMove and change nothing. A play returns its score."""
        legal = self._legal(move)
        self._record(moves=(*self.history[-1].moves, str(legal)))
        if legal.verb in ROUND_VERBS:
            return self._apply_in_round(legal)
        self._apply_in_shop(legal)
        return None

    def copy(self) -> "Game":
        """An independent game in the same state."""
        twin = copy.copy(self)
        twin.deck, twin.levels = dict(self.deck), dict(self.levels)
        twin.hand, twin.pile = list(self.hand), list(self.pile)
        twin.modifiers, twin.history = list(self.modifiers), list(self.history)
        return twin

    def snapshot(self) -> dict[str, Any]:
        """The whole state as plain JSON values, equal to the JavaScript engine's."""
        return {
            "rules": self.rules.name,
            "phase": self.phase,
            "round": self.round,
            "total": self.total,
            "cleared": self.cleared,
            "money": self.money,
            "plays_left": self.plays_left,
            "discards_left": self.discards_left,
            "hand_size": self.hand_size,
            "discards": self.discards,
            "hand": list(self.hand),
            "pile": list(self.pile),
            "deck": [str(self.deck[i]) if i in self.deck else None for i in range(DECK_SIZE)],
            "modifiers": list(self.modifiers),
            "levels": dict(self.levels),
            "counters": self.counters._asdict(),
            "rerolls": self.rerolls,
            "window": self.window(),
            "history": [asdict(log, dict_factory=_with_lists) for log in self.history],
        }

    def _legal(self, text: str) -> Move:
        move = parse_move(text)
        if self.finished:
            reason: str | None = "the run is over"
        elif self.phase == "round":
            reason = self._round_objection(move)
        else:
            reason = self._shop_objection(move)
        if reason:
            raise IllegalMove(reason)
        if (price := self._price(move)) > self.money:
            raise IllegalMove(f"that costs ${price} and you have ${self.money}")
        return move

    def _round_objection(self, move: Move) -> str | None:
        if move.verb not in ROUND_VERBS:
            return f"{move.verb} is a shop move, and the round is not over"
        for card in move.ids:
            if card not in self.hand:
                return f"card {card} is not in your hand"
            if move.ids.count(card) > 1:
                return f"card {card} is named twice"
        if move.verb == "discard" and self.discards_left == 0:
            return "you have no discards left"
        if move.verb == "end":
            if self.round == self.inst.rounds and not self.rules.may_end_last_round:
                return f"the last round cannot be ended early under {self.rules.name} rules"
            if self.round_points < self.target:
                return f"you have {self.round_points} of the {self.target} points needed to end"
        return None

    def _shop_objection(self, move: Move) -> str | None:
        verb, name = move.verb, move.word
        if verb in ROUND_VERBS:
            return f"{verb} is a round move, and you are in the shop"
        if verb in EDIT_VERBS and move.ids[0] not in self.deck:
            return f"card {move.ids[0]} is not in your deck"
        match verb:
            case "buy" if name in self.modifiers:
                return f"you already own {name}"
            case "buy" if name not in self.window():
                return f"{name} is not on offer"
            case "buy" if len(self.modifiers) >= self.inst.slots:
                return "you have no free modifier slot"
            case "sell" if name not in self.modifiers:
                return f"you do not own {name}"
            case "remove" if len(self.deck) <= MIN_DECK:
                return f"your deck cannot go below {MIN_DECK} cards"
            case "promote" if self.deck[move.ids[0]].rank == ACE:
                return "an ace cannot be promoted"
            case "handsize" if self.hand_size >= MAX_HAND:
                return f"your hand cannot go above {MAX_HAND} cards"
            case "reroll" if WINDOW * (self.rerolls + 1) >= self.inst.queue_length:
                return "this shop has no more offers"
        return None

    def _price(self, move: Move) -> int:
        match move.verb:
            case "buy":
                return self.rules.modifiers[move.word].price
            case "sell":
                return -sale_price(self.rules.modifiers[move.word])
            case "level":
                return level_price(self.levels[move.word])
            case "discards":
                return DISCARDS_PRICE * (self.discards - self.inst.discards + 1)
            case "handsize":
                return HANDSIZE_PRICE * (self.hand_size - self.inst.hand_size + 1)
            case "reroll":
                return REROLL_PRICE + self.rerolls
        return self.rules.edit_price if move.verb in EDIT_VERBS else 0

    def _apply_in_round(self, move: Move) -> Score | None:
        score = None
        if move.verb == "play":
            score = self.scorer().score(move.ids)
            log = self.history[-1]
            self._record(points=log.points + score.points, plays=(*log.plays, score))
            self.counters = self.counters.after_play(score.type, self.modifiers)
            self.money += score.money
            self.plays_left -= 1
        elif move.verb == "discard":
            self.discards_left -= 1
        self.hand = [card for card in self.hand if card not in move.ids]
        self._refill()
        if move.verb == "end" or self.plays_left == 0 or not self.hand:
            self._stop_round()
        return score

    def _apply_in_shop(self, move: Move) -> None:
        self.money -= self._price(move)
        match move.verb, *move.ids:
            case ["buy"]:
                self.modifiers.append(move.word)
                self._record(bought=(*self.history[-1].bought, move.word))
            case ["sell"]:
                self.modifiers.remove(move.word)
                self.counters = self.counters.after_sale(move.word)
                self._record(sold=(*self.history[-1].sold, move.word))
            case ["level"]:
                self.levels[move.word] += 1
            case ["remove", int(card)]:
                del self.deck[card]
            case ["paint", int(card)]:
                self.deck[card] = Card(self.deck[card].rank, move.word)
            case ["promote", int(card)]:
                self.deck[card] = Card(self.deck[card].rank + 1, self.deck[card].suit)
            case ["discards"]:
                self.discards += 1
            case ["handsize"]:
                self.hand_size += 1
            case ["reroll"]:
                self.rerolls += 1
            case _:
                self._start_round()

    def _start_round(self) -> None:
        index = len(self.history)
        self.history.append(RoundLog(index + 1, self.inst.targets[index]))
        self.phase = "round"
        self.plays_left = self.inst.plays
        self.discards_left = self.discards
        self.rerolls = 0
        self.pile = [card for card in self.inst.orders[index] if card in self.deck]
        self._refill()

    def _refill(self) -> None:
        wanted = self.hand_size - len(self.hand)
        self.hand += self.pile[:wanted]
        del self.pile[:wanted]

    def _stop_round(self) -> None:
        self.hand, self.pile = [], []
        if self.round_points < self.target:
            self._record(result="failed")
            self.phase = "over"
            return
        reward = round_reward(
            self.rules, self.modifiers, self.money, self.plays_left, self.discards_left
        )
        self.money += reward.total
        self._record(result="cleared", reward=reward)
        self.phase = "over" if self.round == self.inst.rounds else "shop"

    def _record(self, **changes: Any) -> None:
        self.history[-1] = replace(self.history[-1], **changes)


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}

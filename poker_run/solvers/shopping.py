"""Puts a value on positions, and searches a shop for the best ones."""

import math
from collections.abc import Iterable, Iterator, Sequence

from poker_run.moves import Move
from poker_run.rules import HAND_CODES, REROLL_PRICE, WINDOW, level_price, sale_price
from poker_run.solvers.planbook import Planbook, Position
from poker_run.solvers.play_table import Build
from poker_run.solvers.weights import Weights

_TYPES_TO_LEVEL = ("FH", "ST", "FL", "TK")
_MAX_LEVELS_PER_SHOP = 6
# The weights were tuned on deals of this many shops, and money past this sum finds little use.
_MAX_SHOPS_AHEAD = 7
_MAX_USEFUL_MONEY = 60


class Shopper:
    def __init__(self, book: Planbook, weights: Weights) -> None:
        self._book = book
        self._weights = weights
        self._promises: dict[tuple[int, Build], float] = {}

    def value(self, position: Position) -> float:
        """An estimate of the final total, from a position in the shop."""
        rounds_left = self._book.inst.rounds - position.played
        shops = min(rounds_left - 1, _MAX_SHOPS_AHEAD)
        key = position.played, position.build
        if key not in self._promises:
            self._promises[key] = rounds_left * self._promise(*key, shops)
        weights = self._weights
        dollar = weights.money + weights.money_per_shop * shops if shops else weights.last_money
        savings = min(position.money, _MAX_USEFUL_MONEY)
        return position.total + self._promises[key] * math.exp(dollar * savings)

    def best(self, positions: Iterable[Position], width: int) -> list[Position]:
        """The most valuable positions, best first, each with its own build or money."""
        distinct: dict[tuple[Build, int], Position] = {}
        for position in sorted(positions, key=self.value, reverse=True):
            distinct.setdefault((position.build, position.money), position)
            if len(distinct) == width:
                break
        return list(distinct.values())

    def shop(self, positions: Sequence[Position], width: int) -> list[Position]:
        """The best ways through the shop that these positions have all just entered."""
        queue = self._book.inst.queues[positions[0].played - 1]
        browsing, done = list(positions), []
        for rerolls, start in enumerate(range(0, len(queue), WINDOW)):
            if rerolls:
                price = REROLL_PRICE + rerolls - 1
                browsing = [_paid(p, price, Move("reroll")) for p in browsing if p.money >= price]
            for name in queue[start : start + WINDOW]:
                buyers = [buyer for p in browsing for buyer in self._purchases(p, name)]
                browsing = self.best(browsing + buyers, width)
            done += browsing
        browsing = done = self.best(done, width)
        for _ in range(_MAX_LEVELS_PER_SHOP):
            browsing = self.best([raised for p in browsing for raised in _level_ups(p)], width)
            done = done + browsing
        return [_paid(position, 0, Move("next")) for position in self.best(done, width)]

    def _promise(self, played: int, build: Build, shops: int) -> float:
        """The points to expect of each round to come, allowing for the shops on the way."""
        weights = self._weights
        ahead = round(weights.base_per_shop * shops), round(weights.mult_per_shop * shops)
        prior = math.fsum(weights.prior[name] for name in build.modifiers)
        return self._book.outlook(played, build, *ahead) * math.exp(
            (weights.growth + prior) * shops
        )

    def _purchases(self, position: Position, name: str) -> Iterator[Position]:
        """Buy an offer, after a sale if it takes one to find the slot or the money."""
        modifiers, owned = self._book.rules.modifiers, position.build.modifiers
        price = modifiers[name].price
        if name in owned:
            return
        sellers = [position]
        if len(owned) >= self._book.inst.slots or position.money < price:
            sellers = [self._sale(position, other) for other in owned]
        for seller in sellers:
            if seller.money >= price:
                _, levels, counters = seller.build
                build = Build(tuple(sorted((*seller.build.modifiers, name))), levels, counters)
                yield _paid(seller, price, Move("buy", word=name), build)

    def _sale(self, position: Position, name: str) -> Position:
        owned, levels, counters = position.build
        build = Build(tuple([m for m in owned if m != name]), levels, counters.after_sale(name))
        refund = sale_price(self._book.rules.modifiers[name])
        return _paid(position, -refund, Move("sell", word=name), build)


def _level_ups(position: Position) -> Iterator[Position]:
    owned, levels, counters = position.build
    for code in _TYPES_TO_LEVEL:
        at = HAND_CODES.index(code)
        if (price := level_price(levels[at])) <= position.money:
            raised = (*levels[:at], levels[at] + 1, *levels[at + 1 :])
            yield _paid(position, price, Move("level", word=code), Build(owned, raised, counters))


def _paid(position: Position, price: int, move: Move, build: Build | None = None) -> Position:
    played, total, money, unchanged, moves, _ = position
    return Position(played, total, money - price, build or unchanged, (*moves, move))

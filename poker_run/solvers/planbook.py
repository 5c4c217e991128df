"""The round plans found so far for one deal, and what they score under any build.

A plan's moves are legal whatever the run has bought, so a plan found for one build can be priced
for thousands of others without another search.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise, takewhile
from typing import NamedTuple

from poker_run.deal import Instance
from poker_run.moves import Move
from poker_run.rules import HAND_CODES, START_MONEY, Ruleset
from poker_run.scoring import round_reward
from poker_run.solvers.play_table import Build, PlayTable
from poker_run.solvers.round_planner import Plan, RoundPlanner

_OUTLOOK_ROUNDS = 3
_DOLLAR_SHARE = 8  # A dollar is taken to be worth the round's target divided by this.


def _style(code: str, *modifiers: str) -> Build:
    return Build(modifiers, tuple(4 if other == code else 1 for other in HAND_CODES))


# Typical late builds. Their best plans are the yardsticks by which any other build is measured.
_STYLES = (
    _style("FH", "last_call", "tricolor", "twin_engine"),
    _style("ST", "last_call", "tricolor"),
    _style("FL"),
    _style("TK", "short_hand", "tricolor"),
)


class Position(NamedTuple):
    """A run between rounds, with the moves that led to it."""

    played: int = 0
    total: int = 0
    money: int = START_MONEY
    build: Build = Build()
    moves: tuple[Move, ...] = ()
    over: bool = False


class _PlanTable:
    def __init__(self, rules: Ruleset, plans: Iterable[Plan]) -> None:
        self.plans = list(plans)
        self.plays = PlayTable(rules, [play for plan in self.plans for play in plan.plays])
        self._bounds = list(pairwise(accumulate((len(p.plays) for p in self.plans), initial=0)))

    def per_plan(self, per_play: Sequence[int]) -> list[int]:
        running = [0, *accumulate(per_play)]
        return [running[end] - running[start] for start, end in self._bounds]


class Planbook:
    def __init__(self, inst: Instance, rules: Ruleset) -> None:
        self.inst = inst
        self.rules = rules
        self._planners: dict[int, RoundPlanner] = {}
        self._studied: set[tuple[int, Build, int]] = set()
        self._tables = [_PlanTable(rules, ()) for _ in range(inst.rounds)]
        self._late_rounds = range(inst.rounds)[-_OUTLOOK_ROUNDS:]
        yardsticks = [list(self._style_plans(index)) for index in self._late_rounds]
        self._yardsticks = [
            _PlanTable(rules, chain(*yardsticks[start:])) for start in range(len(yardsticks))
        ]

    def study(self, index: int, build: Build, width: int = 1) -> None:
        """Search round `index` (from 0) for plans that suit this build, and keep them."""
        if (index, build, width) in self._studied:
            return
        self._studied.add((index, build, width))
        if index not in self._planners:
            self._planners[index] = RoundPlanner(self.inst, self.rules, index)
        is_last = index + 1 == self.inst.rounds
        dollar = 0 if is_last else self.inst.targets[index] // _DOLLAR_SHARE
        plans = self._tables[index].plans + self._planners[index].plans(build, width, dollar)
        self._tables[index] = _PlanTable(self.rules, dict.fromkeys(plans))

    def outlook(self, played: int, build: Build, extra_base: int, extra_mult: int) -> float:
        """The mean points of this build in the late rounds still to play, in its best style."""
        table = self._yardsticks[max(0, played - self._late_rounds[0])]
        points = table.per_plan(table.plays.points(build, extra_base, extra_mult))
        best = [max(points[at : at + len(_STYLES)]) for at in range(0, len(points), len(_STYLES))]
        return sum(best) / len(best)

    def outcomes(self, position: Position) -> list[Position]:
        """The known ways through the next round: each scores more than any that pays more.

        Where the run ends with this round, won or lost, the one outcome is the highest scoring.
        """
        index, build = position.played, position.build
        if not self._tables[index].plans:
            self.study(index, build)
        table, target = self._tables[index], self.inst.targets[index]
        points = table.per_plan(table.plays.points(build))
        income = table.per_plan(table.plays.money(build))
        ranked = sorted(range(len(points)), key=points.__getitem__, reverse=True)
        if points[best := ranked[0]] < target or index + 1 == self.inst.rounds:
            total, moves = position.total + points[best], position.moves + table.plans[best].moves
            return [Position(index + 1, total, position.money, build, moves, over=True)]
        found: list[Position] = []
        for at in takewhile(lambda at: points[at] >= target, ranked):
            money = self._money_after(table.plans[at], build, position.money + income[at])
            if not found or money > found[-1].money:
                found.append(_cleared(position, table.plans[at], points[at], money))
        return found

    def _money_after(self, plan: Plan, build: Build, money: int) -> int:
        plays_left = self.inst.plays - len(plan.plays)
        discards_left = self.inst.discards - (len(plan.moves) - len(plan.plays))
        reward = round_reward(self.rules, build.modifiers, money, plays_left, discards_left)
        return money + reward.total

    def _style_plans(self, index: int) -> Iterator[Plan]:
        for style in _STYLES:
            self.study(index, style)
            table = self._tables[index]
            points = table.per_plan(table.plays.points(style))
            yield table.plans[points.index(max(points))]


def _cleared(position: Position, plan: Plan, points: int, money: int) -> Position:
    owned, levels, counters = position.build
    for play in plan.plays:
        counters = counters.after_play(play.code, owned)
    moves = position.moves + plan.moves + (() if plan.stops else (Move("end"),))
    build = Build(owned, levels, counters)
    return Position(position.played + 1, position.total + points, money, build, moves)

"""Poker Run with its own handling of counters on a sale."""

from typing import Any

from poker_run.moves import Move
from poker_run.scoring import Counters
from poker_run.sim import Game
from poker_run.tools.transcript import transcript


def after_sale(counters: Counters, name: str) -> Counters:
    return Counters()


class Run(Game):
    def _apply_in_shop(self, move: Move) -> None:
        counters = self.counters
        super()._apply_in_shop(move)
        if move.verb == "sell":
            self.counters = after_sale(counters, move.word)


def solve(run: dict[str, Any]) -> dict[str, Any]:
    return transcript(run, Run)

"""Poker Run with its own shop window."""

from typing import Any

from poker_run.rules import WINDOW
from poker_run.sim import Game
from poker_run.tools.transcript import transcript


class Run(Game):
    def window(self) -> list[str | None]:
        offers = self.inst.queues[self.round - 1][WINDOW * self.rerolls :][:WINDOW]
        gone = self.history[-1].bought
        return [None if name in gone else name for name in offers]


def solve(run: dict[str, Any]) -> dict[str, Any]:
    return transcript(run, Run)

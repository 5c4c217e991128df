"""Poker Run with its own reckoning of interest."""

from typing import Any

from poker_run.scoring import round_reward
from poker_run.sim import Game
from poker_run.tools.transcript import transcript


class Run(Game):
    def _start_round(self) -> None:
        self.opening_money = self.money
        super()._start_round()

    def _stop_round(self) -> None:
        super()._stop_round()
        if reward := self.history[-1].reward:
            self.money -= reward.interest
            earning = self.money - reward.base - reward.plays - reward.discards
            self.money += round_reward(self.rules, self.modifiers, earning, 0, 0).interest


def solve(run: dict[str, Any]) -> dict[str, Any]:
    return transcript(run, Run)

"""Plausible wrong engines: each is the right one with a single rule changed."""

from dataclasses import replace
from typing import Any

from poker_run.cards import ACE
from poker_run.moves import IllegalMove, Move
from poker_run.scoring import Counters, Score, Scorer
from poker_run.sim import Game
from poker_run.tools.transcript import transcript


class Mistaken(Game):
    @classmethod
    def solve(cls, run: dict[str, Any]) -> dict[str, Any]:
        return transcript(run, cls)


class EndsAnyRound(Mistaken):
    def _start_round(self) -> None:
        self.rules = replace(self.rules, may_end_last_round=True)
        super()._start_round()


class AceIsNotOdd(Mistaken):
    def scorer(self) -> Scorer:
        odd_job = self.rules.modifiers["odd_job"]
        odd_job = replace(odd_job, ranks=tuple(rank for rank in odd_job.ranks if rank != ACE))
        rules = replace(self.rules, modifiers={**self.rules.modifiers, "odd_job": odd_job})
        return replace(super().scorer(), rules=rules)


class LastCallComesEarly(Mistaken):
    def scorer(self) -> Scorer:
        return replace(super().scorer(), last_play=self.plays_left <= 2)


class CountersLastOneRound(Mistaken):
    def _start_round(self) -> None:
        self.counters = Counters()
        super()._start_round()


class HandIsSorted(Mistaken):
    def _refill(self) -> None:
        super()._refill()
        self.hand.sort()


class RefusedDiscardIsSpent(Mistaken):
    def apply(self, move: str) -> Score | None:
        try:
            return super().apply(move)
        except IllegalMove:
            if move.startswith("discard "):
                self.discards_left = max(0, self.discards_left - 1)
            raise


class SaleRoundsUp(Mistaken):
    def _price(self, move: Move) -> int:
        if move.verb == "sell":
            return -self.rules.modifiers[move.word].price // 2
        return super()._price(move)


class RerollsStayCheap(Mistaken):
    def _price(self, move: Move) -> int:
        return 2 if move.verb == "reroll" else super()._price(move)


class FailedRoundScoresNothing(Mistaken):
    @property
    def total(self) -> int:
        return sum(log.points for log in self.history if log.result != "failed")

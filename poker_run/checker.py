"""The verdict on a move list."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from poker_run.deal import Instance
from poker_run.formats import FormatError, format_moves, parse_instance, parse_moves
from poker_run.moves import IllegalMove
from poker_run.rules import CLASSIC, Ruleset, get_ruleset
from poker_run.sim import Game


class Outcome(IntEnum):
    """Each value is the checker's exit code."""

    VALID = 0
    ILLEGAL_MOVE = 1
    UNPARSABLE_MOVES = 2
    BAD_INPUT = 3


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    verdict: dict[str, Any]


def check(
    inst: Instance | str | bytes,
    moves: str | bytes | Sequence[str],
    rules: str | Ruleset = "classic",
) -> dict[str, Any]:
    """The contest's JSON verdict on a move list, for a deal or the contents of its file."""
    return judge(inst, moves, rules).verdict


def judge(
    inst: Instance | str | bytes,
    moves: str | bytes | Sequence[str],
    rules: str | Ruleset = "classic",
) -> Judgement:
    """As `check`, with the kind of outcome too."""
    ruleset = get_ruleset(rules)
    try:
        game = Game(inst if isinstance(inst, Instance) else parse_instance(inst), ruleset)
    except FormatError as error:
        return Judgement(Outcome.BAD_INPUT, rejection(str(error), ruleset))
    try:
        lines = parse_moves(moves if isinstance(moves, str | bytes) else format_moves(moves))
    except FormatError as error:
        return Judgement(Outcome.UNPARSABLE_MOVES, rejection(str(error), ruleset))
    for number, line in enumerate(lines, start=1):
        try:
            game.apply(line)
        except IllegalMove as error:
            return Judgement(Outcome.ILLEGAL_MOVE, rejection(str(error), ruleset, move=number))
    verdict = {
        "valid": True,
        "score": game.total,
        "cleared": game.cleared,
        "rounds": game.inst.rounds,
        "finished": game.finished,
        "moves": len(lines),
        "money": game.money,
    }
    return Judgement(Outcome.VALID, verdict | _label(ruleset))


def rejection(error: str, rules: Ruleset, **details: int) -> dict[str, Any]:
    """The verdict of a run that scores nothing."""
    return {"valid": False, "score": 0, "error": error, **details, **_label(rules)}


def _label(rules: Ruleset) -> dict[str, Any]:
    return {} if rules is CLASSIC else {"rules": rules.name}

"""A run as plain JSON, move by move: the contract of the harness's poker-run engine.

transcript.js does the same with the JavaScript engine.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

from poker_run.cards import DECK_SIZE, FRESH_DECK
from poker_run.deal import Instance, generate
from poker_run.rules import MODIFIER_NAMES
from poker_run.sim import Game, IllegalMove

T = TypeVar("T")


def transcript(run: dict[str, Any], engine: type[Game] = Game) -> dict[str, Any]:
    """Try each move in turn. A refused move's step is None, and the run goes on."""
    game = engine(instance(run["deal"]), run["rules"])
    steps = [_step(game, move) for move in run["moves"]]
    return {
        "steps": steps,
        "phase": game.phase,
        "round": game.round,
        "total": game.total,
        "cleared": game.cleared,
        "money": game.money,
        "hand": game.hand,
        "pile": game.pile,
        "removed": [card for card in range(DECK_SIZE) if card not in game.deck],
        "edited": {str(i): str(face) for i, face in game.deck.items() if face != FRESH_DECK[i]},
        "modifiers": game.modifiers,
        "levels": {code: level for code, level in game.levels.items() if level > 1},
    }


def instance(deal: int | dict[str, Any]) -> Instance:
    """The deal for a seed, or one that names only the front of each pile and queue."""
    if not isinstance(deal, dict):
        return generate(int(deal))
    sizes = {key: int(size) for key, size in deal.items() if key != "rounds"}
    rounds = deal["rounds"]
    queues = (_completed(each["shop"], MODIFIER_NAMES) for each in rounds[:-1])
    return Instance(
        **sizes,
        targets=tuple(each["target"] for each in rounds),
        orders=tuple(_completed(map(int, each["top"]), range(DECK_SIZE)) for each in rounds),
        queues=tuple(queue[: sizes["queue_length"]] for queue in queues),
    )


def _completed(front: Iterable[T], every: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys([*front, *every]))


def _step(game: Game, move: str) -> dict[str, Any] | None:
    try:
        score = game.apply(move)
    except IllegalMove:
        return None
    step: dict[str, Any] = {"money": game.money}
    if score:
        step["play"] = [score.type, score.base, score.mult, score.factor, score.points]
    if game.phase == "round":
        step["hand"] = list(game.hand)
    elif game.phase == "shop":
        step["window"] = game.window()
    return step

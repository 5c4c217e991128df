"""What holds of every run, whoever computes it."""

from collections.abc import Generator
from typing import Any

Json = dict[str, Any]


def _made(run: Json, answer: Json) -> list[tuple[str, Json]]:
    """The moves that were accepted, each with its step."""
    return [pair for pair in zip(run["moves"], answer["steps"], strict=True) if pair[1]]


def money_never_negative(run: Json, answer: Json) -> bool:
    """No move leaves the player with less than nothing."""
    return all(state["money"] >= 0 for state in (answer, *filter(None, answer["steps"])))


def cards_conserved(run: Json, answer: Json) -> bool:
    """In a round each of the 52 cards is in one place: the hand, the pile, spent or removed."""
    spent: list[int] = []
    removed: list[int] = []
    for move, _ in _made(run, answer):
        verb, *cards = move.split()
        if verb in ("play", "discard"):
            spent += map(int, cards)
        elif verb == "remove":
            removed += map(int, cards)
        elif verb == "next":
            spent = []
    held = answer["hand"] + answer["pile"]
    if sorted(removed) != answer["removed"]:
        return False
    if answer["phase"] != "round":
        return not held
    return sorted(held + spent + removed) == list(range(52))


def total_is_the_sum_of_plays(run: Json, answer: Json) -> bool:
    """The total is the sum of all plays' points, a failed round's included."""
    plays = [step["play"] for _, step in _made(run, answer) if "play" in step]
    return bool(answer["total"] == sum(play[-1] for play in plays))


def points_are_a_product(run: Json, answer: Json) -> bool:
    """A play's points are its base times its mult times its factor."""
    plays = [step["play"] for _, step in _made(run, answer) if "play" in step]
    return all(base * mult * factor == points for _, base, mult, factor, points in plays)


def illegal_moves_change_nothing(run: Json, answer: Json) -> Generator[Json, Json, bool]:
    """Leaving out the refused moves gives the same run."""
    made = _made(run, answer)
    if len(made) == len(run["moves"]):
        return True
    other = yield run | {"moves": [move for move, _ in made]}
    return other == answer | {"steps": [step for _, step in made]}

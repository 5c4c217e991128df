"""What holds of every chip race, whoever computes it. A refusal makes no claim about chips."""

from collections import Counter
from collections.abc import Generator
from typing import Any

Json = dict[str, Any]


def conservation(table: Json, answer: Json) -> bool:
    """The stacks add up to what they were, plus protection, plus rounding."""
    if "refused" in answer:
        return True
    before = sum(player["stack"] for player in table["players"])
    after = sum(answer["stacks"].values())
    stated = answer["before"] == before and answer["after"] == after
    return bool(stated and after == before + answer["protection"] + answer["rounding"])


def at_most_one_award_each(table: Json, answer: Json) -> bool:
    """Nobody gets more than one chip, and only a player with odd chips gets one."""
    if "refused" in answer:
        return True
    given = Counter(answer["awards"] + answer["protected"])
    entitled = Counter(p["name"] for p in table["players"] if p["stack"] % table["to"])
    return given <= entitled


def nobody_raced_out(table: Json, answer: Json) -> bool:
    """Every player ends with at least one chip."""
    return "refused" in answer or all(
        answer["stacks"].get(player["name"], 0) >= table["to"] for player in table["players"]
    )


def whole_chips_only(table: Json, answer: Json) -> bool:
    """Every final stack is a whole number of the larger chips."""
    return "refused" in answer or all(
        stack % table["to"] == 0 for stack in answer["stacks"].values()
    )


def stacks_follow_the_awards(table: Json, answer: Json) -> bool:
    """A player ends with the whole chips held before, plus those listed as won or protected."""
    if "refused" in answer:
        return True
    given, large = Counter(answer["awards"] + answer["protected"]), table["to"]
    due = {p["name"]: (p["stack"] // large + given[p["name"]]) * large for p in table["players"]}
    return bool(answer["stacks"] == due)


def seat_order_is_irrelevant(table: Json, answer: Json) -> Generator[Json, Json, bool]:
    """Seating the players in reverse changes no stack and no refusal."""
    other = yield table | {"players": table["players"][::-1]}
    return all(answer.get(key) == other.get(key) for key in ("stacks", "refused"))

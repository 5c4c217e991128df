"""A chip race: small chips leave the table, and cards decide who gets the large ones."""

from typing import Any

RANKS = "23456789TJQKA"
SUITS = "CDHS"
DECK_SIZE = 52
DEFAULT_RULES = {"pool": "exact", "protection": "extra", "method": "race"}


def solve(table: dict[str, Any]) -> dict[str, Any]:
    rules = DEFAULT_RULES | table.get("rules", {})
    if reason := refusal(table, rules):
        return {"refused": reason}
    large = int(table["to"])  # JSON may spell a whole number 100.0.
    before = {player["name"]: int(player["stack"]) for player in table["players"]}
    pool = sum(stack % large for stack in before.values())
    short = [name for name, stack in before.items() if stack < large]

    if rules["method"] == "round-up":
        awards = [name for name, stack in before.items() if stack % large]
        funded, protected = len(awards), []
    else:
        funded = funded_chips(pool, large, rules["pool"])
        served = short if rules["protection"] == "from-pool" else []
        racers = [player for player in table["players"] if player["name"] not in served]
        awards = race(racers, funded - len(served))
        protected = short

    stacks = {name: stack - stack % large for name, stack in before.items()}
    for name in awards + protected:
        stacks[name] += large
    return {
        "stacks": stacks,
        "awards": awards,
        "protected": protected,
        "before": sum(before.values()),
        "after": sum(stacks.values()),
        "protection": (len(awards) + len(protected) - funded) * large,
        "rounding": funded * large - pool,
    }


def funded_chips(pool: int, large: int, rounding: str) -> int:
    chips, rest = divmod(pool, large)
    if rounding == "half-up":
        return chips + (2 * rest >= large)
    return chips + (rest > 0)


def race(players: list[dict[str, Any]], chips: int) -> list[str]:
    """Go down all the cards from the highest, passing over players who have already won."""
    dealt = [(card, player["name"]) for player in players for card in player.get("cards", ())]
    winners: list[str] = []
    for _, name in sorted(dealt, key=lambda held: strength(held[0]), reverse=True):
        if len(winners) < chips and name not in winners:
            winners.append(name)
    return winners


def strength(card: str) -> tuple[int, int]:
    return RANKS.index(card[0]), SUITS.index(card[1])


def refusal(table: dict[str, Any], rules: dict[str, str]) -> str | None:
    small, large, players = table["from"], table["to"], table["players"]
    if not 0 < small < large or large % small:
        return "denominations"
    if len({player["name"] for player in players}) < len(players):
        return "duplicate-player"
    if any(player["stack"] <= 0 or player["stack"] % small for player in players):
        return "stack"
    if rules["method"] == "round-up":
        return None
    odd = [player["stack"] % large // small for player in players]
    hands = [player.get("cards", ()) for player in players]
    if sum(odd) > DECK_SIZE:
        return "deck-exhausted"
    if [len(hand) for hand in hands] != odd:
        return "card-count"
    if len({card for hand in hands for card in hand}) < sum(odd):
        return "duplicate-card"
    if rules["pool"] == "exact" and sum(odd) * small % large:
        return "fractional-pool"
    return None

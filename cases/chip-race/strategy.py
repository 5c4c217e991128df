"""Tables for the search. Tables drawn blindly are nearly all refused, so these are built."""

from random import Random
from typing import Any

from hypothesis import strategies as st
from tables import DECK, RULE_CHOICES, seat_name

_DENOMINATIONS = [(25, 100), (25, 100), (1, 2), (1, 3), (5, 25), (100, 500), (100, 300), (10, 100)]
_NEAR_NAMES = ["Zoe", "zoe", "Zoe ", "Zo\u00eb", "10", "9", "constructor", "refused"]
_FLAWS = ["denominations", "name", "stack", "no-stack", "card-more", "card-less", "card-twice"]


def tables() -> st.SearchStrategy[dict[str, Any]]:
    # One seed for a whole table costs a fraction of a draw for each chip and card.
    return st.randoms(use_true_random=True).map(_table)


def _table(random: Random) -> dict[str, Any]:
    small, large = random.choice(_DENOMINATIONS)
    rules = _rules(random)
    must_divide = rules.get("pool", "exact") == "exact"
    odd = _odd_chips(random, large // small, 0.85 if must_divide else 0.1)
    wholes = random.choice([(0, 0, 0, 1), (0, 1, 1, 2, 37)] * 4 + [(0, 1, 10**12 // large - 2)])
    names = [seat_name(seat) for seat in range(len(odd))]
    if random.random() < 0.15:
        names[: len(_NEAR_NAMES)] = random.sample(_NEAR_NAMES, len(_NEAR_NAMES))
    cards = iter(_cards(random, sum(odd)))
    players = [
        {
            "name": names[seat],
            "stack": large * max(random.choice(wholes), not count) + small * count,
            "cards": [next(cards) for _ in range(count)],
        }
        for seat, count in enumerate(odd)
    ]
    random.shuffle(players)  # Seat order must not be the order of the names.
    table = {"from": small, "to": large, "players": players}
    if rules:
        table["rules"] = rules
    # Several flaws at once show which refusal comes first.
    for flaw in random.sample(_FLAWS, random.choice([0, 0, 0, 0, 0, 1, 1, 2, 3])):
        _spoil(table, flaw, random)
    if random.random() < 0.3:
        for player in players:
            if not player["cards"]:
                del player["cards"]
    return table


def _odd_chips(random: Random, ratio: int, chance_to_divide: float) -> list[int]:
    if random.random() < 0.08:  # About as many as a deck has cards.
        full, rest = divmod(random.choice([51, 52, 52, 53, 53, 54]), ratio - 1)
        return [ratio - 1] * full + [rest]
    odd = [random.randrange(ratio) for _ in range(random.choice([1, 2, 2, 3, 3, 4, 5, 6, 10]))]
    if random.random() < chance_to_divide:
        odd[0] = -sum(odd[1:]) % ratio
    return odd


def _cards(random: Random, count: int) -> list[str]:
    """Often neighbours in the deck, so that suits and adjacent ranks decide races."""
    if count > len(DECK):
        return (DECK * 2)[:count]
    width = min(len(DECK), count + random.choice([0, 2, 6, len(DECK)]))
    start = min(max(0, random.randrange(-width, len(DECK))), len(DECK) - width)
    return random.sample(DECK[start : start + width], count)


def _rules(random: Random) -> dict[str, str]:
    rules = random.choice(RULE_CHOICES)
    if random.random() < 0.2:  # Defaults spelt out, and options that round-up must ignore.
        spelt = {"pool": "exact", "protection": "extra", "method": "race"}
        return spelt | random.choice(RULE_CHOICES) | rules
    return dict(rules)


def _spoil(table: dict[str, Any], flaw: str, random: Random) -> None:
    holders = [player for player in table["players"] if player["cards"]] or table["players"]
    player, other = random.choice(holders), random.choice(holders)
    small, large = table["from"], table["to"]
    if flaw == "denominations":
        table["from"], table["to"] = random.choice(
            [(small, small), (large, small), (0, large), (-small, large), (small, 0), (10, 25)]
        )
    elif flaw == "name":
        player["name"] = other["name"]
    elif flaw == "stack":
        player["stack"] += 1
    elif flaw == "no-stack":
        player["stack"] = random.choice([0, -small, -large])
    elif flaw == "card-more":  # Taken from another hand, so that the table's total stays right.
        player["cards"].append(other["cards"].pop() if other["cards"] else random.choice(DECK))
    elif flaw == "card-less":
        del player["cards"][-1:]
    elif player["cards"] and other["cards"]:
        player["cards"][0] = other["cards"][-1]

"""A second opinion on recorded chip races, which shares no code with the reference.

The reference sorts all the cards. This ranks each player by their highest card alone.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

Json = dict[str, Any]

_FACES = {"T": 10, "J": 11, "Q": 12, "K": 13, "A": 14}
_SUITS = {"S": 4, "H": 3, "D": 2, "C": 1}
# The published figures: final stacks, then the totals before and after, and the protection.
_KNOWN = {
    "base": ({"A": 700, "B": 100, "C": 600}, 1300, 1400, 100),
    "b-holds-another-100": ({"A": 700, "B": 100, "C": 600}, 1400, 1400, 0),
    "b-wins-a-chip": ({"A": 700, "B": 100, "C": 500}, 1300, 1300, 0),
}


def verify(observations: list[Json], reference: Callable[[Json], Json]) -> Iterator[str]:
    for seen in observations:
        for fault in _differences(seen["actual"], outcome(seen["input"])):
            yield f"{seen['check']}: {fault}"
    recorded = {seen["check"]: seen["actual"] for seen in observations}
    for check, figures in _KNOWN.items():
        known = dict(zip(("stacks", "before", "after", "protection"), figures, strict=True))
        actual = recorded.get(check)
        if isinstance(actual, dict):
            actual = {key: actual.get(key) for key in known}
        for fault in _differences(actual, known):
            yield f"{check}, against the published figures: {fault}"
    for reason, table in _excluded():
        if (answer := reference(table)) != {"refused": reason}:
            yield f"the reference should refuse {table} for {reason}, but gives {answer}"


def _differences(actual: Any, due: Json, path: str = "") -> Iterator[str]:
    if not isinstance(actual, dict):
        yield f"{path[:-1] or 'the answer'} is {actual!r}, but should be {due!r}"
        return
    for key in due | actual:
        if isinstance(due.get(key), dict):
            yield from _differences(actual.get(key), due[key], f"{path}{key}.")
        elif repr(actual.get(key)) != repr(due.get(key)):
            yield f"{path}{key} is {actual.get(key)!r}, but should be {due.get(key)!r}"


def outcome(table: Json) -> Json:
    """What the contract makes of a table."""
    table = table | {"players": [{"cards": [], **player} for player in table["players"]]}
    if reason := next(_objections(table), None):
        return {"refused": reason}
    large, players, rules = table["to"], table["players"], table.get("rules", {})
    holders = [player for player in players if player["stack"] % large]
    pooled = Fraction(sum(player["stack"] % large for player in holders), large)
    if rules.get("method") == "round-up":
        chips, winners = len(holders), holders
    else:
        half_up = rules.get("pool") == "half-up"
        chips = math.floor(pooled + Fraction(1, 2)) if half_up else math.ceil(pooled)
        racers = holders
        if rules.get("protection") == "from-pool":
            racers = [player for player in holders if player["stack"] > large]
        left = max(0, chips - (len(holders) - len(racers)))
        winners = sorted(racers, key=lambda player: -max(map(_points, player["cards"])))[:left]
    counts = {p["name"]: p["stack"] // large + (p in winners) for p in players}
    before = sum(player["stack"] for player in players)
    after = large * sum(count or 1 for count in counts.values())
    rounding = int((chips - pooled) * large)
    return {
        "stacks": {name: large * (count or 1) for name, count in counts.items()},
        "awards": [player["name"] for player in winners],
        "protected": [name for name, count in counts.items() if not count],
        "before": before,
        "after": after,
        "protection": after - before - rounding,
        "rounding": rounding,
    }


def _points(card: str) -> int:
    return 10 * int(_FACES.get(card[0], card[0])) + _SUITS[card[1]]


def _objections(table: Json) -> Iterator[str]:
    """Reasons to refuse, in order. Each test relies on those before it, so take only the first."""
    small, large, players = table["from"], table["to"], table["players"]
    if small < 1 or large < 2 * small or math.gcd(small, large) != small:
        yield "denominations"
    names = [player["name"] for player in players]
    yield from ("duplicate-player" for name in names if names.count(name) > 1)
    yield from ("stack" for p in players if p["stack"] < small or p["stack"] % small)
    rules = table.get("rules", {})
    if rules.get("method") == "round-up":
        return
    pool = sum(player["stack"] % large for player in players)
    if pool > 52 * small:
        yield "deck-exhausted"
    yield from ("card-count" for p in players if len(p["cards"]) * small != p["stack"] % large)
    cards = [card for player in players for card in player["cards"]]
    yield from ("duplicate-card" for card in cards if cards.count(card) > 1)
    if pool % large and rules.get("pool", "exact") == "exact":
        yield "fractional-pool"


def _excluded() -> Iterator[tuple[str, Json]]:
    def table(*seats: tuple[str, int, str], to: int = 100) -> Json:
        players = [{"name": n, "stack": stack, "cards": hand.split()} for n, stack, hand in seats]
        return {"from": 25, "to": to, "players": players}

    yield "denominations", table(("A", 100, ""), to=110)
    yield "denominations", table(("A", 100, ""), to=25)
    yield "duplicate-player", table(("A", 100, ""), ("A", 200, ""))
    yield "stack", table(("A", 110, ""))
    yield "stack", table(("A", 0, ""))
    yield "stack", table(("A", -100, ""))
    yield "deck-exhausted", table(("A", 53 * 25, ""), to=5000)
    yield "card-count", table(("A", 150, "AS"), ("B", 150, "KS QS JS"))
    yield "duplicate-card", table(("A", 150, "AS KS"), ("B", 150, "AS QS"))
    yield "fractional-pool", table(("A", 175, "AS KS QS"), ("B", 150, "JS TS"))

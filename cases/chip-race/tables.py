"""All small tables, in order of size."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

DECK = [rank + suit for rank in "AKQJT98765432" for suit in "SHDC"]
RULE_CHOICES: list[dict[str, str]] = [
    {},
    {"pool": "half-up"},
    {"pool": "up"},
    {"protection": "from-pool"},
    {"pool": "half-up", "protection": "from-pool"},
    {"pool": "up", "protection": "from-pool"},
    {"method": "round-up"},
]
_SMALL, _LARGE = 25, 100


def seat_name(seat: int) -> str:
    """A to Z, then A1 to Z1 and so on."""
    lap, letter = divmod(seat, 26)
    return chr(ord("A") + letter) + (str(lap) if lap else "")


def of_size(chips: int) -> Iterator[dict[str, Any]]:
    """Every 25-to-100 table with so many chips, dealt high cards in every way."""
    for holdings in _holdings(chips) if chips else ():
        counts = [odd for _, odd in holdings]
        # Starting from each ace in turn lets any two neighbouring suits meet on a small table.
        runs = dict.fromkeys(tuple(DECK[ace:][: sum(counts)]) for ace in range(4))
        for hands in itertools.chain.from_iterable(_deals(run, counts) for run in runs):
            players = [
                {"name": seat_name(seat), "stack": whole * _LARGE + odd * _SMALL, "cards": hand}
                for seat, ((whole, odd), hand) in enumerate(zip(holdings, hands, strict=True))
            ]
            table = {"from": _SMALL, "to": _LARGE, "players": players}
            for rules in RULE_CHOICES:
                yield table | {"rules": rules} if rules else table


def _holdings(chips: int) -> Iterator[list[tuple[int, int]]]:
    """The ways to share chips among seats, as (whole, odd) for each."""
    if not chips:
        yield []
    for held in range(chips, 0, -1):
        for odd in range(min(held + 1, _LARGE // _SMALL)):
            for others in _holdings(chips - held):
                yield [(held - odd, odd), *others]


def _deals(cards: Sequence[str], counts: Sequence[int]) -> Iterator[list[list[str]]]:
    if not counts:
        yield []
        return
    for hand in itertools.combinations(cards, counts[0]):
        for others in _deals([card for card in cards if card not in hand], counts[1:]):
            yield [list(hand), *others]

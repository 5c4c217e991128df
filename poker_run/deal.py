"""Deals, and the generator that makes one from a seed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from poker_run.cards import DECK_SIZE
from poker_run.rules import MODIFIER_NAMES

MAX_SEED = 2**32 - 1
_ROUNDS = 8
_QUEUE_LENGTH = 12
_FIRST_TARGET = 300

T = TypeVar("T")


@dataclass(frozen=True)
class Instance:
    """A deal: all that an input file holds."""

    hand_size: int
    plays: int
    discards: int
    slots: int
    queue_length: int
    targets: tuple[int, ...]
    orders: tuple[tuple[int, ...], ...]
    queues: tuple[tuple[str, ...], ...]

    @property
    def rounds(self) -> int:
        return len(self.targets)


def mulberry32(state: int) -> Iterator[int]:
    """An endless stream of unsigned 32-bit numbers."""
    while True:
        state = (state + 0x6D2B79F5) & MAX_SEED
        a = (state ^ state >> 15) * (state | 1) & MAX_SEED
        b = (a ^ (a + (a ^ a >> 7) * (a | 61))) & MAX_SEED
        yield b ^ b >> 14


def shuffled(items: Iterable[T], stream: Iterator[int]) -> tuple[T, ...]:
    order = list(items)
    for i in range(len(order) - 1, 0, -1):
        j = next(stream) * (i + 1) >> 32
        order[i], order[j] = order[j], order[i]
    return tuple(order)


def generate(seed: int) -> Instance:
    """The standard eight-round deal for a seed from 0 to 4294967295."""
    if not 0 <= seed <= MAX_SEED:
        raise ValueError(f"a seed is a whole number from 0 to {MAX_SEED}, not {seed}")
    stream = mulberry32(seed)
    orders = tuple(shuffled(range(DECK_SIZE), stream) for _ in range(_ROUNDS))
    queues = tuple(shuffled(MODIFIER_NAMES, stream)[:_QUEUE_LENGTH] for _ in range(_ROUNDS - 1))
    return Instance(
        hand_size=8,
        plays=4,
        discards=3,
        slots=5,
        queue_length=_QUEUE_LENGTH,
        targets=tuple(_FIRST_TARGET << index for index in range(_ROUNDS)),
        orders=orders,
        queues=queues,
    )

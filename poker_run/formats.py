"""The two text formats: a deal (the input file) and a move list (the output file)."""

import codecs
import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from poker_run.cards import DECK_SIZE
from poker_run.deal import Instance
from poker_run.rules import MODIFIER_NAMES

MAX_FILE_SIZE = 1 << 20
NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
_TOKEN = re.compile(r"[^ \t\r]+")
_SHOWN_LENGTH = 30
_HEADER = (
    ("rounds", 1, 20),
    ("hand size", 1, 10),
    ("plays", 1, 10),
    ("discards", 0, 10),
    ("modifier slots", 0, 18),
    ("queue length", 1, 18),
)


class FormatError(ValueError):
    """A file does not follow its format. The message names the line and the cause."""


class _Line(NamedTuple):
    number: int
    tokens: list[str]

    def error(self, cause: str) -> FormatError:
        return FormatError(f"line {self.number}: {cause}")

    def require_length(self, length: int, what: str) -> None:
        if len(self.tokens) != length:
            raise self.error(f"{what}: expected {length}, found {len(self.tokens)}")

    def numbers(self, length: int, what: str) -> tuple[int, ...]:
        for token in self.tokens:
            if not NUMBER.fullmatch(token):
                raise self.error(f"{quote(token)} is not a number (1 to 9 digits, no leading 0)")
        self.require_length(length, what)
        return tuple(map(int, self.tokens))

    def require_distinct(self) -> None:
        for position, token in enumerate(self.tokens):
            if token in self.tokens[:position]:
                raise self.error(f"{quote(token)} appears twice")


def tokenize(line: str) -> list[str]:
    return _TOKEN.findall(line)


def quote(token: str) -> str:
    """A token for a message: short, and in printable ASCII."""
    return json.dumps(token[:_SHOWN_LENGTH] + "..." * (len(token) > _SHOWN_LENGTH))


def _lines(source: str | bytes) -> list[_Line]:
    if len(source) > MAX_FILE_SIZE:
        raise FormatError("the file is larger than 1 MiB")
    if isinstance(source, bytes):
        wide = source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = source.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    else:
        text = source.removeprefix("\ufeff")
    rows = enumerate(map(tokenize, text.split("\n")), start=1)
    lines = [_Line(number, tokens) for number, tokens in rows if tokens]
    if not lines:
        raise FormatError("the file is empty")
    if "\r" in text and "\n" not in text and len(lines[0].tokens) > 1:
        raise FormatError("lines must end in LF or CRLF, not in CR alone")
    return lines


def parse_instance(source: str | bytes) -> Instance:
    """Read an input file, or raise FormatError."""
    header, *body = _lines(source)
    sizes = header.numbers(len(_HEADER), "numbers in the header")
    for size, (name, low, high) in zip(sizes, _HEADER, strict=True):
        if not low <= size <= high:
            raise header.error(f"{name} must be {low} to {high}, not {size}")
    rounds, hand_size, plays, discards, slots, queue_length = sizes
    if len(body) != 2 * rounds:
        raise header.error(f"lines after the header: expected {2 * rounds}, found {len(body)}")
    return Instance(
        hand_size=hand_size,
        plays=plays,
        discards=discards,
        slots=slots,
        queue_length=queue_length,
        targets=body[0].numbers(rounds, "targets"),
        orders=tuple(_draw_order(line) for line in body[1 : rounds + 1]),
        queues=tuple(_queue(line, queue_length) for line in body[rounds + 1 :]),
    )


def _draw_order(line: _Line) -> tuple[int, ...]:
    order = line.numbers(DECK_SIZE, "cards in a draw order")
    if max(order) >= DECK_SIZE:
        raise line.error(f"card ids run from 0 to 51, not to {max(order)}")
    line.require_distinct()
    return order


def _queue(line: _Line, length: int) -> tuple[str, ...]:
    for name in line.tokens:
        if name not in MODIFIER_NAMES:
            raise line.error(f"{quote(name)} is not a modifier")
    line.require_length(length, "modifiers in a shop queue")
    line.require_distinct()
    return tuple(line.tokens)


def format_instance(inst: Instance) -> str:
    header = (inst.rounds, inst.hand_size, inst.plays, inst.discards, inst.slots, inst.queue_length)
    rows: list[Iterable[object]] = [header, inst.targets, *inst.orders, *inst.queues]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def parse_moves(source: str | bytes) -> list[str]:
    """Split a move list into its moves, or raise FormatError. The moves are not judged here."""
    header, *body = _lines(source)
    (count,) = header.numbers(1, "numbers on the first line (the move count)")
    if len(body) != count:
        raise header.error(f"moves: expected {count}, found {len(body)}")
    return [" ".join(line.tokens) for line in body]


def format_moves(moves: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in (len(moves), *moves))

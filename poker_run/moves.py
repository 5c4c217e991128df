"""The grammar of one move."""

from typing import NamedTuple

from poker_run.cards import MAX_PLAY, SUITS
from poker_run.formats import NUMBER, quote, tokenize
from poker_run.rules import HAND_CODES, MODIFIER_NAMES

ROUND_VERBS = ("play", "discard", "end")
EDIT_VERBS = ("remove", "paint", "promote")
_ARGUMENTS = {
    "end": (),
    "buy": ("NAME",),
    "sell": ("NAME",),
    "level": ("CODE",),
    "remove": ("ID",),
    "paint": ("ID", "SUIT"),
    "promote": ("ID",),
    "discards": (),
    "handsize": (),
    "reroll": (),
    "next": (),
}
_WORDS = {
    "NAME": (MODIFIER_NAMES, "a modifier"),
    "CODE": (HAND_CODES, "a hand type"),
    "SUIT": (SUITS, "a suit (S, H, D or C)"),
}


class IllegalMove(ValueError):
    """A move was refused and nothing changed. The message says why."""


class Move(NamedTuple):
    verb: str
    ids: tuple[int, ...] = ()
    word: str = ""  # A modifier's name, a hand type's code or a suit.

    def __str__(self) -> str:
        return " ".join((self.verb, *map(str, self.ids), self.word)).rstrip()


def parse_move(text: str) -> Move:
    """Read one line of a move list, or raise IllegalMove if it is malformed."""
    verb, *arguments = tokenize(text) or [""]
    ids, word = [], ""
    for kind, token in zip(_argument_kinds(verb, len(arguments)), arguments, strict=True):
        if kind == "ID":
            if not NUMBER.fullmatch(token):
                raise IllegalMove(f"{quote(token)} is not a card id")
            ids.append(int(token))
        else:
            choices, what = _WORDS[kind]
            if token not in choices:
                raise IllegalMove(f"{quote(token)} is not {what}")
            word = token
    return Move(verb, tuple(ids), word)


def _argument_kinds(verb: str, count: int) -> tuple[str, ...]:
    if verb in ("play", "discard"):
        if not 1 <= count <= MAX_PLAY:
            raise IllegalMove(f"{verb} takes 1 to 5 cards, not {count}")
        return ("ID",) * count
    if verb not in _ARGUMENTS:
        raise IllegalMove(f"{quote(verb)} is not a move")
    kinds = _ARGUMENTS[verb]
    if count != len(kinds):
        raise IllegalMove(f"write this move as: {' '.join((verb, *kinds))}")
    return kinds

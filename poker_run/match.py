"""Race, Rounds and Draft: turns, the shared pool, leaving and places. Seats count from 0."""

from collections.abc import Iterable
from typing import NamedTuple

from poker_run.deal import Instance
from poker_run.moves import IllegalMove, parse_move
from poker_run.rules import Ruleset
from poker_run.scoring import Score
from poker_run.sim import Game, RoundLog

MODES = ("race", "rounds", "draft")
MIN_SEATS = 2
MAX_SEATS = 4


class Event(NamedTuple):
    """An entry of a match's log: a seat's move, or its leaving when `move` is None."""

    seat: int
    move: str | None


class Match:
    """Separate runs of one deal. Passing its `log` to the constructor rebuilds a match."""

    def __init__(
        self,
        inst: Instance,
        mode: str,
        seats: int,
        rules: str | Ruleset = "classic",
        log: Iterable[tuple[int, str | None]] = (),
    ) -> None:
        if mode not in MODES:
            raise ValueError(f"unknown mode {mode!r}: choose race, rounds or draft")
        if not MIN_SEATS <= seats <= MAX_SEATS:
            raise ValueError(f"a match has {MIN_SEATS} to {MAX_SEATS} seats, not {seats}")
        self.mode = mode
        self.games = tuple(Game(inst, rules) for _ in range(seats))
        self.left: set[int] = set()
        self.log: list[Event] = []
        for seat, move in log:
            if move is None:
                self.leave(seat)
            else:
                self.apply(seat, move)

    @property
    def finished(self) -> bool:
        return not self.to_move()

    def is_playing(self, seat: int) -> bool:
        """Whether the seat is still in: its run is not over and it has not left."""
        return not self._game(seat).finished and seat not in self.left

    def to_move(self) -> list[int]:
        """The seats that may move now: all still in for a Race, otherwise at most one."""
        playing = [seat for seat in range(len(self.games)) if self.is_playing(seat)]
        return playing if self.mode == "race" else sorted(playing, key=self._turn_order)[:1]

    def drafted(self, seat: int) -> dict[str, int]:
        """The modifiers that this seat cannot buy, each with the seat that owns it."""
        own = self._game(seat)
        if self.mode != "draft":
            return {}
        others = ((owner, game) for owner, game in enumerate(self.games) if game is not own)
        return {name: owner for owner, game in others for name in game.modifiers}

    def why_illegal(self, seat: int, move: str) -> str | None:
        """The reason that `apply` would refuse this move, or None if it is legal."""
        game = self._game(seat)
        if seat in self.left:
            return "you have left the match"
        if not game.finished and seat not in self.to_move():
            return "it is not your turn"
        if reason := game.why_illegal(move):
            return reason
        verb, _, name = parse_move(move)
        if verb == "buy" and name in self.drafted(seat):
            return f"{name} is drafted by another player"
        return None

    def apply(self, seat: int, move: str) -> Score | None:
        """Make a seat's move, or raise IllegalMove and change nothing."""
        if reason := self.why_illegal(seat, move):
            raise IllegalMove(reason)
        self.log.append(Event(seat, str(parse_move(move))))
        return self.games[seat].apply(move)

    def leave(self, seat: int) -> None:
        """Stop a seat's run; it keeps its score and modifiers. No effect on a seat that is out."""
        if self.is_playing(seat):
            self.left.add(seat)
            self.log.append(Event(seat, None))

    def places(self) -> list[int]:
        """Each seat's place, from 1, by total and then rounds cleared. Equals share a place."""
        results = [(game.total, game.cleared) for game in self.games]
        return [1 + sum(other > result for other in results) for result in results]

    def revealed(self, viewer: int, seat: int) -> list[RoundLog]:
        """The rounds of `seat` that `viewer` may know of.

        A Race hides each round until the viewer has finished it or is out. The logs are whole,
        so leave out their `moves` and cards when showing an opponent's.
        """
        history, own = self._game(seat).history, self._game(viewer)
        if self.mode != "race" or viewer == seat or not self.is_playing(viewer):
            return list(history)
        return history[: own.cleared]

    def _game(self, seat: int) -> Game:
        if not 0 <= seat < len(self.games):
            raise ValueError(f"there is no seat {seat}")
        return self.games[seat]

    def _turn_order(self, seat: int) -> tuple[int, ...]:
        game = self.games[seat]
        if self.mode == "draft" and game.phase == "shop":
            return game.round, 1, game.total, (seat - (game.round - 1)) % len(self.games)
        return game.round, 0, seat

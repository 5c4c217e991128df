"""The bots' turns. They think in another process, so that no room waits for them."""

import asyncio
import logging
import multiprocessing
import os
import signal
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor

from poker_run.bot import choose_move
from poker_run.deal import generate
from poker_run.server.hall import Hall
from poker_run.server.room import Room, Settings
from poker_run.sim import Game

log = logging.getLogger(__name__)


def thinking_process() -> Executor:
    # A thread would hold the interpreter lock that the event loop needs.
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _serve_only_the_parent)


class Bots:
    def __init__(self, hall: Hall, new_executor: Callable[[], Executor]) -> None:
        self._hall = hall
        self._new_executor = new_executor
        self._executor = new_executor()
        self._turns: dict[str, asyncio.Task[None]] = {}

    def wake(self, room: Room) -> None:
        """Have the room's bots move for as long as it is their turn."""
        if room.code not in self._turns and _next_bot(room):
            self._turns[room.code] = asyncio.create_task(self._play(room.code))

    def close(self) -> None:
        for task in self._turns.values():
            task.cancel()
        self._executor.shutdown(cancel_futures=True)

    async def _play(self, code: str) -> None:
        """One move is thought about at a time, so the rooms take turns at the executor."""
        executor = self._executor
        try:
            while (room := self._hall.rooms.get(code)) and room.match and (bot := _next_bot(room)):
                seat, level = bot
                moves, drafted = room.match.games[seat].moves, list(room.match.drafted(seat))
                thought = executor.submit(_think, room.settings, moves, level, drafted)
                move = await asyncio.wrap_future(thought)
                if self._hall.rooms.get(code) is room and seat in room.match.to_move():
                    with self._hall.changing(room) as now:
                        room.move(seat, len(moves) + 1, move, now)
        except (BrokenExecutor, sqlite3.Error, OSError) as error:
            log.error("a bot in room %s could not move, and will try again: %s", code, error)
            if isinstance(error, BrokenExecutor) and executor is self._executor:
                executor.shutdown(wait=False)
                self._executor = self._new_executor()
        finally:
            del self._turns[code]


def _next_bot(room: Room) -> tuple[int, str] | None:
    """The seat and level of a bot that may move; in a Race, of the one furthest behind."""
    if room.match is None:
        return None
    games = room.match.games
    bots = [(seat, level) for seat in room.match.to_move() if (level := room.players[seat].level)]
    return min(bots, key=lambda bot: games[bot[0]].round, default=None)


def _think(settings: Settings, moves: list[str], level: str, drafted: list[str]) -> str:
    game = Game(generate(settings.seed), settings.rules)
    for move in moves:
        game.apply(move)
    return choose_move(game, level, drafted)


def _serve_only_the_parent() -> None:
    """Leave Ctrl-C and the first claim on the CPU to the server. End with it, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()

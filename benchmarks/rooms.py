"""Load the room server on loopback, and time each move until every seat has its update.

Run from the checkout: python3 -m benchmarks.rooms. It starts its own server on a temporary
database, stops by itself, and exits with 1 if a target is missed.
"""

import argparse
import asyncio
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import h11
from argon2 import PasswordHasher

from poker_run.bot import play_run
from poker_run.deal import generate
from poker_run.server.accounts import Accounts
from poker_run.server.api import COOKIE
from poker_run.server.database import open_database
from poker_run.server.limits import Limiter

SEATS = 4
SEED = 1  # The Hard bot's run of this deal has 46 moves and reaches round 7.
P99_TARGET_MS = 100
GRACE_SECONDS = 10


class Connection:
    """One kept-alive HTTP connection. A pooling client would cost more CPU than the server."""

    def __init__(self, port: int, token: str) -> None:
        self._port, self._token = port, token
        self._http = h11.Connection(h11.CLIENT)
        self._lock = asyncio.Lock()
        self._socket: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def chunks(self, method: str, path: str, body: bytes = b"") -> AsyncIterator[bytes]:
        self._socket = self._socket or await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._socket
        headers = [
            ("Host", "127.0.0.1"),
            ("Cookie", f"{COOKIE}={self._token}"),
            ("Content-Type", "application/json"),
            ("Content-Length", str(len(body))),
        ]
        request = h11.Request(method=method, target=f"/api/{path}", headers=headers)
        events = (request, h11.Data(body), h11.EndOfMessage())
        writer.write(b"".join(self._http.send(event) or b"" for event in events))
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                self._http.receive_data(await reader.read(1 << 16))
            elif isinstance(event, h11.Response) and event.status_code != 200:
                raise RuntimeError(f"{method} {path} answered {event.status_code}")
            elif isinstance(event, h11.Data):
                yield event.data
        self._http.start_next_cycle()

    async def post(self, path: str, **fields: object) -> Any:
        async with self._lock:
            chunks = self.chunks("POST", path, json.dumps(fields).encode())
            return json.loads(b"".join([chunk async for chunk in chunks]))

    def close(self) -> None:
        if self._socket:
            self._socket[1].close()


@dataclass
class Table:
    """One room, with when each version was due and when each seat received it."""

    code: str
    seats: list[Connection]
    due: dict[int, float] = field(default_factory=dict)
    arrived: dict[tuple[int, int], float] = field(default_factory=dict)

    async def listen(self, seat: int, stream: Connection, tasks: list[asyncio.Task[Any]]) -> None:
        """Do as a page does: read every view, and answer each ping with a check-in."""
        rest = b""
        async for chunk in stream.chunks("GET", f"rooms/{self.code}/events"):
            *blocks, rest = (rest + chunk).split(b"\n\n")
            for block in blocks:
                event, data = block.split(b"\ndata: ")
                if event == b"event: ping":
                    check_in = self.seats[seat].post(f"rooms/{self.code}/check-in")
                    tasks.append(asyncio.create_task(check_in))
                else:
                    version = json.loads(data)["version"]
                    self.arrived.setdefault((seat, version), time.perf_counter())

    async def play(self, times: list[float], moves: list[str]) -> None:
        for index, due in enumerate(times):
            await asyncio.sleep(due - time.perf_counter())
            made, seat = divmod(index, SEATS)
            path = f"rooms/{self.code}/move"
            view = await self.seats[seat].post(path, number=made + 1, move=moves[made])
            # Timed from the schedule, not from the sending, so that a backlog counts too.
            self.due[view["version"]] = due

    def delays(self) -> list[float | None]:
        """For each move and seat, the seconds until the update, or None if it has not come."""
        return [
            self.arrived[seat, version] - due if (seat, version) in self.arrived else None
            for version, due in self.due.items()
            for seat in range(SEATS)
        ]


async def open_table(seats: list[Connection], bots: int = 0) -> Table:
    host, *guests = seats
    code = (await host.post("rooms", mode="race", seats=SEATS, seed=SEED))["code"]
    for guest in guests:
        await guest.post(f"rooms/{code}/join")
        await guest.post(f"rooms/{code}/ready", ready=True)
    for _ in range(bots):
        await host.post(f"rooms/{code}/add-bot", level="hard")
    await host.post(f"rooms/{code}/start")
    return Table(code, seats)


async def measure(port: int, tokens: list[str], args: argparse.Namespace) -> dict[str, float]:
    moves = play_run(generate(SEED), "hard").moves
    people = [Connection(port, token) for token in tokens]
    streams = [Connection(port, token) for token in tokens]
    players = args.rooms * SEATS
    tables = [await open_table(people[at : at + SEATS]) for at in range(0, players, SEATS)]
    tasks: list[asyncio.Task[Any]] = []
    for at in range(players):
        tasks.append(
            asyncio.create_task(tables[at // SEATS].listen(at % SEATS, streams[at], tasks))
        )
    while any(len(table.arrived) < SEATS for table in tables):
        await asyncio.sleep(0.05)
    for host in people[players:]:
        await open_table([host], bots=SEATS - 1)

    start = time.perf_counter()
    schedule = [start + index / args.rate for index in range(args.rate * args.seconds)]
    await asyncio.gather(
        *(table.play(schedule[at :: args.rooms], moves) for at, table in enumerate(tables))
    )
    elapsed = time.perf_counter() - start
    deadline = time.perf_counter() + GRACE_SECONDS
    while any(None in table.delays() for table in tables) and time.perf_counter() < deadline:
        await asyncio.sleep(0.1)
    for task in tasks:
        if task.done():
            task.result()  # A refused check-in or a broken stream fails the run.
        task.cancel()
    for connection in people + streams:
        connection.close()
    return summarise([delay for table in tables for delay in table.delays()], schedule, elapsed)


def summarise(
    delays: list[float | None], schedule: list[float], elapsed: float
) -> dict[str, float]:
    ms = sorted(1000 * delay for delay in delays if delay is not None) or [math.inf]
    received = len(delays) - delays.count(None)
    return {
        "moves": len(schedule),
        "moves_per_second": round(len(schedule) / elapsed, 1),
        "updates": received,
        "lost": len(schedule) * SEATS - received,
        **{f"p{p}_ms": round(ms[math.ceil(len(ms) * p / 100) - 1], 1) for p in (50, 99)},
        "max_ms": round(ms[-1], 1),
    }


def make_accounts(db: Path, count: int) -> list[str]:
    """Straight into the database, since one address may not register hundreds of accounts."""
    with ExitStack() as resources:
        hasher = PasswordHasher()
        accounts = Accounts(open_database(db, resources), time.time, Limiter(time.time), hasher)
        password_hash = hasher.hash("benchmark")
        people = [accounts.add(f"player{number}", password_hash) for number in range(count)]
        return [accounts.open_session(person) for person in people]


@contextmanager
def running_server(db: Path) -> Iterator[int]:
    command = [sys.executable, "-m", "poker_run", "serve", "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen([*command, "--db", str(db)], stdout=subprocess.PIPE, text=True) as server:
        try:
            words = server.stdout.readline().split() if server.stdout else []
            if not words:
                sys.exit("error: the server did not start")
            yield urlsplit(words[-1]).port or 0
        finally:
            server.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, default=100)
    parser.add_argument("--rate", type=int, default=100, help="moves a second, in all")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--bot-rooms", type=int, default=0, help="more rooms, of three Hard bots")
    args = parser.parse_args()
    most = len(play_run(generate(SEED), "hard").moves) * SEATS
    if min(args.rooms, args.rate, args.seconds) < 1 or args.rate * args.seconds > most * args.rooms:
        parser.error(f"rate times seconds must be from 1 to {most} moves for each room")
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "rooms.db")
        tokens = make_accounts(db, args.rooms * SEATS + args.bot_rooms)
        with running_server(db) as port:
            limit = 2 * args.seconds + 60
            figures = asyncio.run(asyncio.wait_for(measure(port, tokens, args), limit))
    print(json.dumps({"rooms": args.rooms, "bot_rooms": args.bot_rooms, **figures}))
    return 0 if figures["lost"] == 0 and figures["p99_ms"] < P99_TARGET_MS else 1


if __name__ == "__main__":
    sys.exit(main())

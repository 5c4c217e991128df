"""Accounts, passwords and sign-in sessions."""

import asyncio
import hashlib
import re
import secrets
import sqlite3
import unicodedata
from dataclasses import dataclass

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from poker_run.server import limits
from poker_run.server.errors import Refusal

SESSION_SECONDS = 30 * 24 * 3600
NAME_LENGTHS = range(2, 21)
PASSWORD_LENGTHS = range(8, 201)
# The letters and marks that Unicode lists as Default_Ignorable_Code_Point, after NFKC.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)


@dataclass(frozen=True)
class Account:
    id: int
    name: str


class Accounts:
    def __init__(
        self,
        database: sqlite3.Connection,
        clock: limits.Clock,
        limiter: limits.Limiter,
        hasher: PasswordHasher,
    ) -> None:
        self._database = database
        self._clock = clock
        self._limiter = limiter
        self._hasher = hasher
        self._hashing = asyncio.Semaphore(2)  # Each hash takes 64 MiB and a core.

    async def register(self, name: str, password: str, address: str) -> Account:
        name, password = _normal(name).strip(), _normal(password)
        _check_name(name)
        if len(password) not in PASSWORD_LENGTHS:
            raise Refusal(400, "bad-password", "A password has 8 to 200 characters.")
        self._limiter.spend((limits.REGISTRATIONS, address))
        async with self._hashing:
            return self.add(name, await asyncio.to_thread(self._hasher.hash, password))

    def add(self, name: str, password_hash: str) -> Account:
        try:
            with self._database:
                cursor = self._database.execute(
                    "INSERT INTO accounts (name, folded_name, password_hash) VALUES (?, ?, ?)",
                    (name, name.casefold(), password_hash),
                )
        except sqlite3.IntegrityError:
            raise Refusal(409, "name-taken", f"The name {name} is taken.") from None
        return Account(cursor.lastrowid or 0, name)

    async def verify(self, name: str, password: str, address: str) -> Account:
        folded = _normal(name).strip().casefold()
        key = folded[: NAME_LENGTHS.stop]  # Long made-up names must not fill the limiter.
        buckets = [
            (limits.SIGN_INS_BY_ADDRESS_AND_NAME, (address, key)),
            (limits.SIGN_INS_BY_ADDRESS, address),
            (limits.SIGN_INS_BY_NAME, key),
        ]
        # Paid in advance, or guesses sent together would all get in before the first one failed.
        self._limiter.spend(*buckets)
        row = self._database.execute(
            "SELECT id, name, password_hash FROM accounts WHERE folded_name = ?", (folded,)
        ).fetchone()
        # An unknown name answers sooner. That tells nothing: registering shows taken names too.
        if row is None or not await self._matches(row[2], _normal(password)):
            raise Refusal(401, "wrong-password", "Wrong name or password.")
        self._limiter.refund(*buckets)
        return Account(row[0], row[1])

    async def _matches(self, password_hash: str, password: str) -> bool:
        async with self._hashing:
            try:
                return await asyncio.to_thread(self._hasher.verify, password_hash, password)
            except VerificationError:
                return False

    def open_session(self, account: Account) -> str:
        """Return a new secret token. Only its digest is stored."""
        token = secrets.token_urlsafe(32)
        with self._database:
            self._database.execute(
                "INSERT INTO sessions VALUES (?, ?, ?)",
                (_digest(token), account.id, self._clock() + SESSION_SECONDS),
            )
            self._database.execute(
                "DELETE FROM sessions WHERE rowid IN (SELECT rowid FROM sessions WHERE account = ?"
                " ORDER BY expires_at DESC, rowid DESC LIMIT -1 OFFSET ?)",
                (account.id, limits.SESSIONS_PER_ACCOUNT),
            )
        return token

    def signed_in(self, token: str) -> Account | None:
        row = self._database.execute(
            "SELECT id, name FROM sessions JOIN accounts ON id = account"
            " WHERE token_hash = ? AND expires_at > ?",
            (_digest(token), self._clock()),
        ).fetchone()
        return Account(*row) if row else None

    def close_session(self, token: str) -> None:
        with self._database:
            self._database.execute("DELETE FROM sessions WHERE token_hash = ?", (_digest(token),))


def _normal(text: str) -> str:
    """Keyboards spell the same accented letter in different ways."""
    return unicodedata.normalize("NFKC", text)


def _check_name(name: str) -> None:
    # Bots' names contain a space, so nobody can pose as one.
    plain = all(char in "_-." or unicodedata.category(char)[0] in "LMN" for char in name)
    visible = name[:1].isalnum() and not _INVISIBLE.search(name)
    if not (len(name) in NAME_LENGTHS and plain and visible):
        message = "A name has 2 to 20 letters, digits, _ - or . and starts with a letter or digit."
        raise Refusal(400, "bad-name", message)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()

"""Every limit on size, number and rate. docs/poker-run-server.md lists them for operators."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from poker_run.server.errors import Refusal

Clock = Callable[[], float]

BODY_BYTES = 4096
BODY_SECONDS = 10.0
ROOMS_PER_ACCOUNT = 5
ROOMS_IN_ALL = 2000
STREAMS_PER_ACCOUNT = 10
STREAM_BACKLOG = 256
SESSIONS_PER_ACCOUNT = 20
MATCHES_PER_PAGE = 20
TRACKED_KEYS = 100_000


@dataclass(frozen=True)
class Rate:
    """`burst` at once; the allowance then grows back evenly, and is whole after `seconds`."""

    what: str
    burst: int
    seconds: float


REQUESTS = Rate("requests", 200, 10)
REGISTRATIONS = Rate("new accounts from this address", 30, 3600)
SIGN_INS_BY_ADDRESS = Rate("failed sign-ins from this address", 30, 900)
SIGN_INS_BY_ADDRESS_AND_NAME = Rate("failed sign-ins", 5, 300)
# Above what one address is allowed, so that one address cannot lock the owner out.
SIGN_INS_BY_NAME = Rate("failed sign-ins to this account", 100, 900)
NEW_ROOMS = Rate("new rooms", 30, 600)
ROOM_CODES = Rate("room codes tried", 60, 600)


class Limiter:
    """A token bucket per rate and key, each kept as the time at which it will be full again."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._full_at: OrderedDict[tuple[Rate, Hashable], float] = OrderedDict()

    def spend(self, *buckets: tuple[Rate, Hashable]) -> None:
        """Take a token from every bucket, or refuse and take none."""
        now = self._clock()
        debts = {bucket: max(self._full_at.get(bucket, now) - now, 0) for bucket in buckets}
        for (rate, _), debt in debts.items():
            # The rounding keeps floating-point dust from costing the last token of a burst.
            wait = math.ceil(round(debt + rate.seconds / rate.burst - rate.seconds, 3))
            if wait > 0:
                message = f"Too many {rate.what}. Try again in {wait} s."
                raise Refusal(429, "too-fast", message, retry_after=wait)
        for (rate, key), debt in debts.items():
            self._full_at[rate, key] = now + debt + rate.seconds / rate.burst
            self._full_at.move_to_end((rate, key))
        while len(self._full_at) > TRACKED_KEYS:
            self._full_at.popitem(last=False)

    def refund(self, *buckets: tuple[Rate, Hashable]) -> None:
        for rate, key in buckets:
            if (rate, key) in self._full_at:
                self._full_at[rate, key] -= rate.seconds / rate.burst

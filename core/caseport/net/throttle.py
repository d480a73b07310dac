"""How hard a service may be pressed, and when to stop trying."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from caseport.errors import Unavailable

OUTAGE = 90.0
"""Seconds of nothing but failures after which a service counts as down."""
RATE_LIMIT_WAIT = 300.0
"""The same for rate limits, and the longest `Retry-After` that is waited for."""
_FEWEST_FAILURES = 5


class Throttle:
    """Admits requests. It halves the number in flight when the service pushes back.

    Failures are tracked by HTTP method, since a service may answer reads and fail every write.
    """

    def __init__(self, concurrency: int) -> None:
        self._changed = threading.Condition()
        self._widest = concurrency
        self._width = float(concurrency)
        self._in_flight = 0
        self._narrowed_at = 0.0
        self._paused_until = 0.0
        self._failing: dict[str, tuple[float, int]] = {}
        self._down: dict[str, str] = {}
        self._ended: str | None = None

    @contextmanager
    def admit(self, method: str) -> Iterator[float]:
        """Wait for a turn, and give the time at which it came."""
        with self._changed:
            while True:
                if why := self._ended or self._down.get(method):
                    raise Unavailable(why)
                pause = self._paused_until - time.monotonic()
                if pause <= 0 and self._in_flight < int(self._width):
                    break
                self._changed.wait(pause if pause > 0 else None)
            self._in_flight += 1
        try:
            yield time.monotonic()
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def answered(self, method: str) -> None:
        """The service dealt with a request."""
        with self._changed:
            self._failing.pop(method, None)
            self._width = min(self._widest, self._width + 1 / self._width)

    def push_back(self, admitted_at: float, retry_after: float) -> None:
        """The service asked for less."""
        now = time.monotonic()
        with self._changed:
            # Requests that were already in flight at the last narrowing tell nothing new.
            if admitted_at >= self._narrowed_at:
                self._width = max(1.0, self._width / 2)
                self._narrowed_at = now
            self._paused_until = max(self._paused_until, now + retry_after)

    def pause(self, seconds: float) -> None:
        """Admit nothing for a while, because the service's allowance is used up."""
        with self._changed:
            until = time.monotonic() + min(seconds, RATE_LIMIT_WAIT)
            self._paused_until = max(self._paused_until, until)

    def failed(self, method: str, reason: str, *, rate_limited: bool) -> None:
        """Count a failure. Once the service is down, requests fail without being sent."""
        now = time.monotonic()
        with self._changed:
            since, count = self._failing.get(method, (now, 0))
            self._failing[method] = since, count + 1
            pause = self._paused_until - now
            limit = RATE_LIMIT_WAIT if rate_limited else OUTAGE
            if pause > RATE_LIMIT_WAIT:
                self._ended = f"{reason} and asks for a wait of {pause:.0f} s. Run it later"
            elif count >= _FEWEST_FAILURES and now - since >= limit:
                self._down[method] = f"{reason} for {now - since:.0f} s. Run it again later"
            self._changed.notify_all()

    def close(self) -> None:
        """Release every waiting request with an error."""
        with self._changed:
            self._ended = "the run has ended"
            self._changed.notify_all()

"""A time after which a write is no longer to be sent, however long a rate limit holds it up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class Outdated(Exception):
    """The write was not sent, and what it rests on should be read again."""


@contextmanager
def deadline(moment: float | None) -> Iterator[None]:
    """For this thread's requests, by `time.monotonic`."""
    token = _deadline.set(moment)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_deadline() -> None:
    """Raise `Outdated` if it has passed."""
    if (moment := _deadline.get()) is not None and time.monotonic() > moment:
        raise Outdated

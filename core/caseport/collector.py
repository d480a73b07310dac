"""Keeping the garbage collector out of the way of a large run."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
_in_charge = threading.Lock()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Cases and records hold no cycles, and searching them for some takes a fifth of a run."""
    # Of runs that overlap, only the first changes the setting, so that it is restored rightly.
    if not gc.get_threshold()[0] or not _in_charge.acquire(blocking=False):
        yield
        return
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], _ALLOCATIONS_BETWEEN_COLLECTIONS), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        _in_charge.release()

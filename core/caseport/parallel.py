"""Running calls side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def batched(items: Sequence[_In], size: int) -> list[list[_In]]:
    """The items in order, `size` at a time."""
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


def in_parallel(call: Callable[[_In], _Out], items: Sequence[_In], workers: int) -> list[_Out]:
    """Map in order. An error or an interrupt drops the calls that have not begun."""
    if len(items) <= 1 or workers == 1:
        return [call(item) for item in items]
    pool = ThreadPoolExecutor(workers, thread_name_prefix="caseport")
    wait = True
    try:
        return list(pool.map(call, items))
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait=wait, cancel_futures=True)

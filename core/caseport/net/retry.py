"""The one retry policy: jittered backoff for as long as a per-minute limit could last."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import stamina
from stamina.instrumentation import RetryDetails, RetryHook, get_on_retry_hooks, set_on_retry_hooks

from caseport import log
from caseport.errors import ServiceError, Unsettled

PATIENCE = 75.0
"""Seconds from an operation's first failure until it is given up."""

_NAME = "caseport"
_Result = TypeVar("_Result")


def attempts(
    *retried: type[ServiceError], patience: Callable[[ServiceError], float] | None = None
) -> Iterator[stamina.Attempt]:
    """Yield attempts until one raises none of `retried`, or patience runs out."""
    first_failure: float | None = None

    def worth_retrying(error: BaseException) -> bool:
        nonlocal first_failure
        if not isinstance(error, retried):
            return False
        if first_failure is None:
            first_failure = time.monotonic()
        if time.monotonic() - first_failure >= (patience(error) if patience else PATIENCE):
            return False
        _keep_out_of_stamina_hooks()
        log.event(logging.INFO, "retry", reason=error.reason)
        return True

    return iter(
        stamina.retry_context(
            on=worth_retrying,
            attempts=None,
            timeout=None,
            wait_initial=0.1,
            wait_jitter=0.2,
            wait_max=8.0,
            name=_NAME,
        )
    )


def pause(seconds: float) -> None:
    """Wait, except in stamina's testing mode."""
    if not stamina.is_testing():
        time.sleep(seconds)


def settled(read: Callable[[], _Result]) -> _Result:
    """Read, and again for as long as what is read does not add up."""
    for attempt in attempts(Unsettled):
        with attempt:
            result = read()
    return result


@cache
def _keep_out_of_stamina_hooks() -> None:
    """Stamina's default hook prints each error to stdout. Other code's retries still reach it."""

    def for_others(hook: RetryHook) -> RetryHook:
        def filtered(details: RetryDetails) -> AbstractContextManager[None] | None:
            return None if details.name == _NAME else hook(details)

        return filtered

    set_on_retry_hooks([for_others(hook) for hook in get_on_retry_hooks()])

"""Watching and disturbing an adapter's requests, wherever its httpx client is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any
from unittest.mock import patch

import httpx

Forward = Callable[[], httpx.Response]
Fault = Callable[[int, httpx.Request, Forward], httpx.Response]
"""Gets each request's number, from 0, and the function that sends it."""


@contextmanager
def on_the_wire(fault: Fault = lambda n, request, forward: forward()) -> Iterator[list[str]]:
    """Give the list of requests, which fills as they are made."""
    requests: list[str] = []
    numbers, send = count(), httpx.Client.send

    def watched(client: httpx.Client, request: httpx.Request, **settings: Any) -> httpx.Response:
        # A stand-in server in this process may use httpx too.
        if request.headers.get("User-Agent") != "caseport":
            return send(client, request, **settings)
        requests.append(f"{request.method} {request.url.path}")
        return fault(next(numbers), request, lambda: send(client, request, **settings))

    with patch.object(httpx.Client, "send", watched):
        yield requests


def losing_reply(number: int) -> Fault:
    """One request takes effect, and its reply never arrives."""

    def fault(n: int, request: httpx.Request, forward: Forward) -> httpx.Response:
        response = forward()
        if n == number:
            raise httpx.ReadError("the connection was reset", request=request)
        return response

    return fault


def failing_from(number: int, status: int, detail: str = "") -> Fault:
    """One request and all later ones get this status."""

    def fault(n: int, request: httpx.Request, forward: Forward) -> httpx.Response:
        if n < number:
            return forward()
        return httpx.Response(status, json={"detail": detail}, request=request)

    return fault

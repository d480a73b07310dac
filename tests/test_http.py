"""The HTTP layer, on a clock that the test moves."""

import time
from contextlib import ExitStack
from email.utils import formatdate

import httpx
import pytest

from caseport.errors import ServiceError, Unavailable, Unsettled
from caseport.net import http
from caseport.net.throttle import Throttle
from tests.support.registry import problem


def client(handle):
    transport = httpx.MockTransport(handle)
    return http.Http(
        "Tool", "http://localhost", headers={}, secrets=["s3cret"], transport=transport
    )


def replies(*responses):
    remaining = list(responses)
    return client(lambda request: remaining.pop(0))


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(clock, as_date):
    wait = formatdate(time.time() + 121, usegmt=True) if as_date else "120"
    assert replies(problem(429, Retry_After=wait), httpx.Response(200, json=1)).get("/") == 1
    assert 110 < clock.seconds < 122


def test_an_absurd_retry_after_ends_the_run(clock):
    with pytest.raises(Unavailable, match="wait of 86400 s"):
        replies(problem(429, Retry_After="86400")).get("/")
    assert clock.seconds < 5


@pytest.mark.parametrize("status", [429, 503])
def test_a_per_minute_limit_is_outlasted(clock, status):
    limited = client(
        lambda _: problem(status) if clock.seconds < 61 else httpx.Response(200, json=1)
    )
    assert limited.get("/") == 1


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_dead_service_ends_every_request_within_minutes(clock, status):
    dead = client(lambda _: problem(status))
    for _ in range(100):
        with pytest.raises(Unavailable):
            dead.get("/")
    assert clock.seconds < 320


def test_a_mistyped_address_fails_within_seconds(clock):
    def refuse(request):
        raise httpx.ConnectError("refused")

    with pytest.raises(Unavailable, match="cannot be reached at localhost"):
        client(refuse).get("/")
    assert clock.seconds < 10


def test_an_unsafe_request_is_resent_only_if_it_was_not_received(clock):
    tool = replies(problem(429), problem(504), httpx.Response(200))
    with pytest.raises(Unsettled, match="504"):
        tool.request("POST", "/", body={}, safe_to_resend=False)


def test_retries_print_nothing(clock, capsys):
    replies(problem(503), httpx.Response(200)).get("/")
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (problem(422, "you sent s3cret"), r"422.*trace t-1.*you sent \[secret\]$"),
        (httpx.Response(302, headers={"Location": "http://localhost/other"}), "302"),
        (httpx.Response(200, text="<html>Sign in</html>"), "not JSON"),
    ],
)
def test_a_reply_that_is_no_answer_is_an_error(response, message):
    with pytest.raises(ServiceError, match=message):
        replies(response).get("/")


def width(gate):
    """How many requests are let in before one has to wait."""
    with ExitStack() as admitted:
        for count in range(99):
            try:
                admitted.enter_context(gate.admit("GET"))
            except TypeError:  # The test's clock cannot wait without an end.
                return count
    return None


def test_pushback_halves_the_requests_in_flight_once_for_each_wave(clock):
    gate = Throttle(16)
    assert width(gate) == 16
    clock.seconds = 1
    for _ in range(16):
        gate.push_back(admitted_at=0.5, retry_after=0)
    assert width(gate) == 8
    for _ in range(200):
        gate.answered("GET")
    assert width(gate) == 16

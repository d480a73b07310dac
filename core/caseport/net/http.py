"""The one HTTP layer: retries, throttling, error wording and secret-keeping for all adapters."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from ssl import SSLContext
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from caseport import log
from caseport.errors import (
    Denied,
    NotFound,
    RateLimited,
    Refused,
    ServiceError,
    Stale,
    Unavailable,
    Unsettled,
    UsageError,
)
from caseport.net import LOOPBACK, retry
from caseport.net.deadline import check_deadline
from caseport.net.throttle import Throttle
from caseport.values import Json

_Shape = TypeVar("_Shape", bound=BaseModel)
_TIMEOUT = httpx.Timeout(60.0, connect=10.0)
_FIRST_CONTACT_PATIENCE = 3.0
_DETAIL_LENGTH = 300
_ERRORS: dict[int, type[ServiceError]] = {
    **dict.fromkeys((401, 403), Denied),
    404: NotFound,
    **dict.fromkeys((409, 412), Stale),
    **dict.fromkeys((400, 413, 422), Refused),
    **dict.fromkeys((408, 425, *range(500, 600)), Unsettled),
}

# httpx logs each URL and each redirect, and a signed one is a credential.
_url_is_secret = ContextVar("url_is_secret", default=False)
logging.getLogger("httpx").addFilter(lambda _: not _url_is_secret.get())
logging.getLogger("httpcore.http11").addFilter(
    lambda r: "b'location'" not in r.getMessage().lower()
)


class _NotConnected(Unsettled):
    """The request never left, so any request may be sent again."""


@dataclass(slots=True)
class Reply:
    """A successful response."""

    data: Json
    """The parsed JSON, or the bytes of a `raw` request."""
    headers: Mapping[str, str]
    resent: bool
    """An earlier attempt at this request may have taken effect."""
    status: int
    sent_at: float


class Http:
    """A JSON client for one service, safe to share between threads. It follows no redirect."""

    def __init__(
        self,
        service: str,
        base_url: str,
        *,
        headers: Mapping[str, str],
        secrets: Sequence[str] = (),
        settings: str = "its settings",
        concurrency: int = 16,
        auth: httpx.Auth | None = None,
        review: Callable[[httpx.Response], float | None] | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """`settings` names the variables that a user checks when access fails.

        `review` sees every response first, for services that signal trouble in their own way. It
        may raise a `ServiceError`, such as `RateLimited`, or give seconds to hold later requests.
        """
        self.service = service
        self.concurrency = concurrency
        self.secrets = list(secrets)
        """Text that never appears in an error."""
        self._settings = settings
        self._review = review
        self._throttle = Throttle(concurrency)
        self._has_answered = self._has_succeeded = False
        self._base = httpx.URL(base_url)
        self._client = _client(
            self._base,
            base_url=base_url,
            headers={"User-Agent": "caseport", "Accept": "application/json", **headers},
            auth=auth,
            limits=httpx.Limits(max_connections=concurrency, max_keepalive_connections=concurrency),
            transport=transport,
        )

    def close(self) -> None:
        """End waiting requests and release the connections."""
        self._throttle.close()
        self._client.close()

    def get(self, path: str, **params: Any) -> Json:
        """Read a JSON document."""
        return self.request("GET", path, params=params, safe_to_resend=True).data

    def request(
        self,
        method: str,
        path: str,
        *,
        safe_to_resend: bool,
        body: Json = None,
        files: Any = None,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        raw: bool = False,
    ) -> Reply:
        """Send a request, and retry what is safe to retry.

        `body` is sent as JSON unless it is bytes. A request that is not `safe_to_resend` raises
        `Unsettled` when its reply is lost. A `raw` reply is not parsed, and may be a redirect.
        """
        content, typed = _encoded(body)
        request = self._client.build_request(
            method,
            path,
            params={name: value for name, value in (params or {}).items() if value is not None}
            or None,
            content=content,
            files=files,
            headers={**typed, **(headers or {})},
        )
        if (request.url.scheme, request.url.netloc) != (self._base.scheme, self._base.netloc):
            raise self.malformed("an address on another host")
        request.read()
        return self._exchange(self._client, request, safe_to_resend, raw)

    def signed(
        self, method: str, url: str, body: Json = None, *, safe_to_resend: bool = True
    ) -> bytes:
        """Call a URL that is its own credential, with none of this client's. It is never logged."""
        try:
            target = httpx.URL(url)
        except httpx.InvalidURL:
            raise self.malformed("an address that is not one") from None
        is_local = target.host in LOOPBACK and self._base.host in LOOPBACK
        if target.userinfo or not (
            target.scheme == "https" or (target.scheme == "http" and is_local)
        ):
            raise self.malformed("an address that is not plain HTTPS")
        self.secrets += filter(None, [url, target.query.decode()])
        content, headers = _encoded(body)
        token = _url_is_secret.set(True)
        try:
            with _client(target) as client:
                request = client.build_request(method, target, content=content, headers=headers)
                reply = self._exchange(client, request, safe_to_resend, raw=True)
        finally:
            _url_is_secret.reset(token)
        if reply.status >= 300:
            raise self.error(reply.status, None)
        return bytes(reply.data)

    def error(self, status: int, problem: Json) -> ServiceError:
        """The error for a status and its body, be it a response or one slot of a batch."""
        facts = problem if isinstance(problem, dict) else {"detail": problem}
        reason = f"{self.service} answered {status}"
        with suppress(ValueError):
            reason += f" {HTTPStatus(status).phrase}"
        if trace := facts.get("trace_id"):
            reason += f" (trace {self._quote(trace)})"
        if status == 429:
            return RateLimited(reason)
        kind = _ERRORS.get(status, ServiceError)
        if kind is Denied or 300 <= status < 400:
            return kind(f"{reason}. Check {self._settings}", status=status)
        said = (
            facts.get(name) for name in ("detail", "message", "Message", "error", "errorMessages")
        )
        detail = next(filter(None, said), "")
        if isinstance(detail, dict):
            detail = detail.get("message", detail)
        return kind(reason, status=status, detail=self._quote(detail))

    def slow_down(self, reply: Reply) -> None:
        """Push back as for a 429, when a successful reply says that a part of it was limited."""
        self._throttle.push_back(reply.sent_at, _retry_after(reply.headers))

    def malformed(self, what: str) -> ServiceError:
        """The error for a successful reply that is not what the service's API promises."""
        return ServiceError(f"{self.service} sent {what}. Check {self._settings}")

    def parsed(self, shape: type[_Shape], data: Json) -> _Shape:
        """A reply as a model. The error names the member at fault, and never quotes a value."""
        try:
            return shape.model_validate(data)
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"])) or "body"
            raise self.malformed(f"a reply without a usable {where}") from None

    def clock(self, headers: Mapping[str, str]) -> datetime:
        """The service's own time at a reply."""
        try:
            return parsedate_to_datetime(headers.get("Date", ""))
        except ValueError:
            raise self.malformed("a reply without a date") from None

    def _exchange(
        self, client: httpx.Client, request: httpx.Request, safe_to_resend: bool, raw: bool
    ) -> Reply:
        not_received = (_NotConnected, RateLimited)
        retried = (Unsettled,) if safe_to_resend else not_received
        resent, sent_at = False, time.monotonic()
        try:
            for attempt in retry.attempts(*retried, patience=self._patience):
                with attempt:
                    try:
                        response = self._send(client, request, raw)
                    except ServiceError as error:
                        resent |= isinstance(error, Unsettled) and not isinstance(
                            error, not_received
                        )
                        error.may_have_landed = resent
                        raise
        except retried as error:
            way_out = "Run it again later" if self._has_answered else f"Check {self._settings}"
            given_up = Unavailable(f"{error.reason}. {way_out}", status=error.status)
            given_up.may_have_landed = resent
            raise given_up from None
        try:
            data = response.content if raw else from_json(response.content or b"null")
        except ValueError:
            raise self.malformed("a reply that is not JSON") from None
        return Reply(data, response.headers, resent, response.status_code, sent_at)

    def _send(self, client: httpx.Client, request: httpx.Request, raw: bool) -> httpx.Response:
        method = request.method
        with self._throttle.admit(method) as admitted_at:
            check_deadline()
            asked_wait = 0.0
            try:
                response = self._transmit(client, request, admitted_at)
                asked_wait = _retry_after(response.headers)
                if self._review and client is self._client and (pause := self._review(response)):
                    self._throttle.pause(pause)
                if self._has_succeeded and request.content and _is_firewall_page(response):
                    raise Refused(f"a firewall in front of {self.service} blocked its content")
                if not (response.is_success or (raw and response.has_redirect_location)):
                    raise self.error(response.status_code, _problem(response))
            except Unsettled as error:
                if error.status in (429, 503):
                    self._throttle.push_back(
                        admitted_at, asked_wait or getattr(error, "seconds", 0)
                    )
                self._throttle.failed(method, error.reason, rate_limited=error.status == 429)
                raise
            except ServiceError:
                self._throttle.answered(method)
                raise
            self._throttle.answered(method)
            self._has_succeeded = True
            return response

    def _transmit(
        self, client: httpx.Client, request: httpx.Request, start: float
    ) -> httpx.Response:
        try:
            response = client.send(request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as cause:
            host = request.url.netloc.decode()
            raise _NotConnected(
                f"{self.service} cannot be reached at {host} ({self._quote(cause)})"
            ) from None
        except httpx.RequestError as cause:
            raise Unsettled(f"{self.service} did not reply ({type(cause).__name__})") from None
        # httpx ties a response and its stream in a cycle, which would keep each body in memory.
        response.stream = httpx.ByteStream(b"")
        self._has_answered = True
        log.event(
            logging.DEBUG,
            "request",
            method=request.method,
            path=request.url.path if client is self._client else "(signed)",
            status=response.status_code,
            ms=round((time.monotonic() - start) * 1000),
        )
        return response

    def _patience(self, error: ServiceError) -> float:
        if self._client.is_closed:
            return 0.0
        if error.status == 429:
            return math.inf  # Others may be getting through; the throttle ends a real outage.
        if isinstance(error, _NotConnected) and not self._has_answered:
            return _FIRST_CONTACT_PATIENCE  # Most likely a mistyped address.
        return retry.PATIENCE

    def _quote(self, said: object) -> str:
        text = str(said)
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "[secret]")
        return text[:_DETAIL_LENGTH]


def _client(url: httpx.URL, **settings: Any) -> httpx.Client:
    try:
        # Plain HTTP has no certificates to check, and loading them takes as long as a request.
        verify = _certificates() if url.scheme == "https" else False
        return httpx.Client(
            timeout=_TIMEOUT, verify=verify, trust_env=url.host not in LOOPBACK, **settings
        )
    except OSError:
        raise UsageError("The certificates cannot be loaded. Check SSL_CERT_FILE.") from None
    except (ValueError, ImportError, httpx.InvalidURL):
        # The cause would quote the proxy's address, with its password.
        raise UsageError(
            "HTTPS_PROXY or ALL_PROXY is not a proxy that httpx can use. SOCKS needs httpx[socks]."
        ) from None


@cache
def _certificates() -> SSLContext:
    return httpx.create_ssl_context()


def _encoded(body: Json) -> tuple[bytes | None, dict[str, str]]:
    if body is None:
        return None, {}
    if isinstance(body, bytes):
        return body, {"Content-Type": "application/octet-stream"}
    return to_json(body), {"Content-Type": "application/json"}


def _is_firewall_page(response: httpx.Response) -> bool:
    """Test cases are full of what looks like an attack. The API's own 403 is not a web page."""
    return response.status_code == 403 and "html" in response.headers.get("Content-Type", "")


def _problem(response: httpx.Response) -> dict[str, Json]:
    """An error's body, with the ID that the service's support asks for."""
    try:
        body = from_json(response.content)
    except ValueError:
        body = response.text if "text/plain" in response.headers.get("Content-Type", "") else None
    traces = map(response.headers.get, ("x-request-id", "x-bt-internal-trace-id"))
    return {
        "trace_id": next(filter(None, traces), None),
        **(body if isinstance(body, dict) else {"detail": body}),
    }


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a response asks to wait: the header holds a number or a date."""
    if value := headers.get("Retry-After"):
        with suppress(ValueError):
            return max(0.0, float(value))
        with suppress(ValueError):
            return parsedate_to_datetime(value).timestamp() - time.time()
    return 0.0

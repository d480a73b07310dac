"""The one HTTP layer: retries, throttling, error wording and secret-keeping for all adapters."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx
from pydantic_core import from_json, to_json

from caseport import log, retry
from caseport.errors import Denied, NotFound, Refused, ServiceError, Stale, Unavailable, Unsettled
from caseport.throttle import Throttle
from caseport.values import Json

_TIMEOUT = httpx.Timeout(60.0, connect=10.0)
_FIRST_CONTACT_PATIENCE = 3.0
_DETAIL_LENGTH = 300
_ERRORS: dict[int, type[ServiceError]] = {
    **dict.fromkeys((401, 403), Denied),
    404: NotFound,
    **dict.fromkeys((409, 412), Stale),
    **dict.fromkeys((400, 413, 422), Refused),
    **dict.fromkeys((408, 429, *range(500, 600)), Unsettled),
}


class _NotReceived(Unsettled):
    """The service did not act on the request, so any request may be sent again."""


@dataclass(slots=True)
class Reply:
    """A successful response."""

    data: Json
    headers: Mapping[str, str]
    resent: bool
    """An earlier attempt at this request may have taken effect."""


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
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """`settings` names the variables that a user checks when access fails."""
        self.service = service
        self.concurrency = concurrency
        self._secrets = secrets
        self._settings = settings
        self._throttle = Throttle(concurrency)
        self._has_answered = False
        # Plain HTTP is for loopback only: it needs no certificates and must bypass any proxy.
        is_remote = httpx.URL(base_url).scheme == "https"
        self._client = httpx.Client(
            base_url=base_url,
            headers={"User-Agent": "caseport", "Accept": "application/json", **headers},
            timeout=_TIMEOUT,
            limits=httpx.Limits(max_connections=concurrency, max_keepalive_connections=concurrency),
            transport=transport,
            verify=is_remote,
            trust_env=is_remote,
        )

    def close(self) -> None:
        """End waiting requests and release the connections."""
        self._throttle.close()
        self._client.close()

    def get(self, path: str, **params: str | int) -> Json:
        """Read a JSON document."""
        return self.request("GET", path, params=params, safe_to_resend=True).data

    def request(
        self,
        method: str,
        path: str,
        *,
        safe_to_resend: bool,
        body: Json = None,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """Send a request, and retry what is safe to retry.

        A request that is not `safe_to_resend` raises `Unsettled` when its reply is lost.
        """
        content = None
        if body is not None:
            content, headers = (
                to_json(body),
                {**(headers or {}), "Content-Type": "application/json"},
            )
        request = self._client.build_request(
            method, path, params=params or None, content=content, headers=headers
        )
        retried = Unsettled if safe_to_resend else _NotReceived
        resent = False
        try:
            for attempt in retry.attempts(retried, patience=self._patience):
                with attempt:
                    try:
                        response = self._send(request)
                    except Unsettled as error:
                        resent = resent or not isinstance(error, _NotReceived)
                        raise
        except retried as error:
            way_out = "Run it again later" if self._has_answered else f"Check {self._settings}"
            raise Unavailable(f"{error.reason}. {way_out}", status=error.status) from None
        return Reply(self._parse(response), response.headers, resent)

    def error(self, status: int, problem: Json) -> ServiceError:
        """The error for a status and its JSON body, be it a response or one slot of a batch."""
        facts = problem if isinstance(problem, dict) else {}
        reason = f"{self.service} answered {status}"
        with suppress(ValueError):
            reason += f" {HTTPStatus(status).phrase}"
        if trace := facts.get("trace_id"):
            reason += f" (trace {self._quote(trace)})"
        kind = _NotReceived if status == 429 else _ERRORS.get(status, ServiceError)
        if kind is Denied or 300 <= status < 400:
            return kind(f"{reason}. Check {self._settings}", status=status)
        detail = facts.get("detail") or facts.get("message") or facts.get("error") or ""
        return kind(reason, status=status, detail=self._quote(detail))

    def malformed(self, what: str) -> ServiceError:
        """The error for a successful reply that is not what the service's API promises."""
        return ServiceError(f"{self.service} sent {what}. Check {self._settings}")

    def _send(self, request: httpx.Request) -> httpx.Response:
        method = request.method
        with self._throttle.admit(method) as admitted_at:
            try:
                response = self._client.send(request)
            except httpx.RequestError as cause:
                error = self._transport_error(cause)
            else:
                self._has_answered = True
                status = response.status_code
                elapsed = round((time.monotonic() - admitted_at) * 1000)
                path = request.url.path
                log.event(
                    logging.DEBUG, "request", method=method, path=path, status=status, ms=elapsed
                )
                if response.is_success:
                    self._throttle.answered(method)
                    return response
                if status in (429, 503):
                    self._throttle.push_back(admitted_at, _retry_after(response))
                error = self.error(status, _json_or_none(response))
            if isinstance(error, Unsettled):
                self._throttle.failed(method, error.reason, rate_limited=error.status == 429)
            else:
                self._throttle.answered(method)
            raise error

    def _transport_error(self, cause: httpx.RequestError) -> ServiceError:
        if isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout):
            host = self._client.base_url.netloc.decode()
            return _NotReceived(
                f"{self.service} cannot be reached at {host} ({self._quote(cause)})"
            )
        return Unsettled(f"{self.service} did not reply ({type(cause).__name__})")

    def _patience(self, error: ServiceError) -> float:
        if error.status == 429:
            return math.inf  # Others may be getting through; the throttle ends a real outage.
        if isinstance(error, _NotReceived) and not self._has_answered:
            return _FIRST_CONTACT_PATIENCE  # Most likely a mistyped address.
        return retry.PATIENCE

    def _parse(self, response: httpx.Response) -> Json:
        try:
            return from_json(response.content) if response.content else None
        except ValueError:
            raise self.malformed("a reply that is not JSON") from None

    def _quote(self, said: object) -> str:
        text = str(said)
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text[:_DETAIL_LENGTH]


def _json_or_none(response: httpx.Response) -> Json:
    try:
        return from_json(response.content)
    except ValueError:
        return None


def _retry_after(response: httpx.Response) -> float:
    """The seconds that a response asks to wait: the header holds a number or a date."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0.0

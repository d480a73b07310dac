"""GitHub's GraphQL API, where most trouble arrives with status 200."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx
from pydantic_core import from_json

from caseport.kit import Context, Denied, Json, NotFound, RateLimited, ServiceError
from caseport_adapters.github.payloads import Page, Payload

PAGE = 50

_Shape = TypeVar("_Shape", bound=Payload)
_SECONDARY_WAIT = 60.0
_PAGES_BEFORE_GROWING = 10


class _TooMuch(ServiceError):
    """A smaller page may succeed."""


class Api:
    """One request at a time, as GitHub asks of its clients."""

    def __init__(self, context: Context) -> None:
        variable = context.first_set("GH_TOKEN", "GITHUB_TOKEN")
        [token] = context.credentials(
            variable, hint="GitHub needs one even for a public repository: try `gh auth token`."
        )
        self._url = context.base_url("GITHUB_GRAPHQL_URL", "https://api.github.com/graphql")
        self._variable = variable
        self._page_size, self._can_shrink = PAGE, False
        self._date = ""
        self._http = context.http(
            "GitHub",
            self._url,
            headers={"Authorization": f"Bearer {token}"},
            secrets=[token],
            settings=f"{variable} and GITHUB_GRAPHQL_URL",
            concurrency=1,
            review=self._review,
        )

    def clock(self) -> datetime:
        """The server's time at its last reply."""
        return self._http.clock({"Date": self._date})

    def get(self, shape: type[_Shape], query: str, *path: str, **variables: Json) -> _Shape:
        """The part of a query's result at `path`. Data that comes with an error is not used."""
        self._can_shrink = variables.get("first", 1) > 1
        body = {"query": query, "variables": variables}
        reply = self._http.request("POST", self._url, body=body, safe_to_resend=True)
        self._date, found = reply.headers.get("Date", ""), reply.data
        if errors := _errors(found):
            raise self._error(errors)
        for name in ("data", *path):
            found = found.get(name) if isinstance(found, dict) else None
        return self._http.parsed(shape, found)

    def pages(
        self, shape: type[Page[_Shape]], query: str, after: str | None = None, **variables: Json
    ) -> Iterator[list[_Shape]]:
        """A page that GitHub cannot finish in time is asked for again at half the size."""
        cursors = {None, after}
        while True:
            try:
                page = self.get(
                    shape, query, "parent", "page", first=self._page_size, after=after, **variables
                )
            except _TooMuch:
                self._page_size //= 2
                continue
            yield page.nodes
            if not page.has_next:
                return
            if page.end in cursors:
                raise self._http.malformed("a page that leads to no next one")
            cursors.add(after := page.end)
            if len(cursors) % _PAGES_BEFORE_GROWING == 0:
                self._page_size = min(PAGE, self._page_size * 2)

    def _error(self, errors: list[Json]) -> ServiceError:
        """An error's message may quote a thread, so only its type is told."""
        kinds = {str(error.get("type")) for error in errors}
        if kinds == {"NOT_FOUND"} and all(len(error.get("path") or ()) <= 1 for error in errors):
            return NotFound("GitHub does not have it")
        if kinds & {"FORBIDDEN", "INSUFFICIENT_SCOPES"}:
            return Denied(
                f"GitHub refused access. Let {self._variable} read the repository's issues and "
                "discussions, or pass --set only=issues"
            )
        named = ", ".join(sorted(kind for kind in kinds if re.fullmatch("[A-Z_]{1,40}", kind)))
        reason = f"GitHub could not finish a query ({named or 'no reason'}). Run it again later"
        return _TooMuch(reason) if self._can_shrink else ServiceError(reason)

    def _review(self, response: httpx.Response) -> float | None:
        if response.status_code in (502, 504) and self._can_shrink:
            raise _TooMuch("GitHub ran out of time")
        wait = until_reset(response)
        if _is_rate_limit(response):
            raise RateLimited("GitHub's rate limit is used up", wait or _SECONDARY_WAIT)
        # A longer wait is left to the next request, if there is one, to report.
        return wait if wait and wait <= _SECONDARY_WAIT else None


def until_reset(response: httpx.Response) -> float | None:
    """Seconds until the hour's points come back, if none is left."""
    if response.headers.get("x-ratelimit-remaining") == "0":
        with suppress(KeyError, ValueError):
            now = parsedate_to_datetime(response.headers["Date"]).timestamp()
            return max(1.0, float(response.headers["x-ratelimit-reset"]) - now)
    return None


def _is_rate_limit(response: httpx.Response) -> bool:
    if response.status_code in (403, 429):
        is_told = "retry-after" in response.headers or "rate limit" in response.text.lower()
        return is_told or response.status_code == 429 or bool(until_reset(response))
    with suppress(ValueError):
        return b'"errors"' in response.content and any(
            error.get("type") in ("RATE_LIMITED", "RATE_LIMIT")
            or "rate limit" in str(error.get("message")).lower()
            for error in _errors(from_json(response.content))
        )
    return False


def _errors(body: Json) -> list[Json]:
    errors = (body.get("errors") if isinstance(body, dict) else None) or []
    return [
        error if isinstance(error, dict) else {}
        for error in (errors if isinstance(errors, list) else [errors])
    ]

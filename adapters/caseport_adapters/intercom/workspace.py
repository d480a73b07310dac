"""The requests that read a workspace."""

from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from itertools import count
from urllib.parse import quote

import httpx
from pydantic import AliasPath, BaseModel, Field

from caseport.kit import Context, Json, NotFound, RateLimited, Unsettled
from caseport_adapters.intercom.thread import Conversation, Heading

_SEARCH_PAGE, _DELETIONS_PAGE = 150, 60
_RATE_SLICE = 10.0


class App(BaseModel):
    """The workspace that a token belongs to."""

    id: str = Field(pattern=r"^[\w-]+$", validation_alias=AliasPath("app", "id_code"))
    region: str | None = Field(None, validation_alias=AliasPath("app", "region"))

    def link(self, conversation: str) -> str:
        """Where staff find a conversation."""
        region = (self.region or "")[:2].lower()
        host = f"app.{region}.intercom.com" if region in ("eu", "au") else "app.intercom.com"
        return f"https://{host}/a/inbox/{self.id}/inbox/conversation/{conversation}"


class _Found(BaseModel):
    conversations: list[Heading]
    total_count: int
    cursor: str | None = Field(None, validation_alias=AliasPath("pages", "next", "starting_after"))


class _Deletion(BaseModel):
    id: str
    deleted_at: int


class _Deletions(BaseModel):
    conversations: list[_Deletion]
    total_pages: int = Field(validation_alias=AliasPath("pages", "total_pages"))


class _Sharing(BaseModel):
    id: str
    category: str | None = None
    is_shared: Json = None


class Workspace:
    """Addresses are built from cursors. No link in a reply is followed."""

    def __init__(self, context: Context) -> None:
        variable = context.first_set("INTERCOM_API_KEY", "INTERCOM_ACCESS_TOKEN")
        [token] = context.credentials(variable, hint="It is the access token of a private app.")
        self._http = context.http(
            "Intercom",
            context.base_url("INTERCOM_BASE_URL", "https://api.intercom.io"),
            headers={"Authorization": f"Bearer {token}", "Intercom-Version": "2.16"},
            secrets=[token],
            settings=f"{variable} and its permissions, and INTERCOM_BASE_URL for your region",
            review=self._hold_back,
        )

    def identify(self) -> tuple[App, int]:
        """Which workspace this is, and the time on Intercom's clock."""
        reply = self._http.request("GET", "/me", safe_to_resend=True)
        app = self._http.parsed(App, reply.data)
        try:
            return app, _clock(reply.headers)
        except ValueError:
            raise self._http.malformed("a reply without a date") from None

    def updated(self, after: int, before: int) -> Iterator[Heading]:
        """The conversations last updated between two times, in no order."""
        bounds = [
            {"field": "updated_at", "operator": operator, "value": time}
            for operator, time in ((">", after), ("<", before))
        ]
        paging: dict[str, Json] = {"per_page": _SEARCH_PAGE}
        body = {"query": {"operator": "AND", "value": bounds}, "pagination": paging}
        ids: set[str] = set()
        cursors, totals = set(), []
        while True:
            reply = self._http.request(
                "POST", "/conversations/search", body=body, safe_to_resend=True
            )
            page = self._http.parsed(_Found, reply.data)
            yield from page.conversations
            ids.update(heading.id for heading in page.conversations)
            totals.append(page.total_count)
            if not page.cursor:
                break
            if page.cursor in cursors:
                raise self._http.malformed("the same page of conversations twice")
            cursors.add(page.cursor)
            paging["starting_after"] = page.cursor
        # The total falls as conversations are updated meanwhile. The next run finds those.
        if len(ids) < min(totals):
            raise Unsettled(
                f"Intercom listed {len(ids):,} of {min(totals):,} conversations. Run it again"
            )

    def deleted(self, after: int) -> Iterator[str]:
        """The IDs of conversations deleted since a time, which no search finds."""
        for number in count(1):
            reply = self._http.get(
                "/conversations/deleted", page=number, per_page=_DELETIONS_PAGE, order="desc"
            )
            page = self._http.parsed(_Deletions, reply)
            recent = [gone.id for gone in page.conversations if gone.deleted_at > after]
            yield from recent
            if not recent or number >= page.total_pages:
                return

    def conversation(self, id: str) -> Conversation:
        """One conversation, with its latest parts."""
        reply = self._http.get(f"/conversations/{quote(id, safe='')}")
        return self._http.parsed(Conversation, reply)

    def is_shared(self, conversation: Conversation) -> bool:
        """Whether the customer can see it at all. One that is also a ticket may be for staff."""
        if not conversation.ticket:
            return True
        try:
            reply = self._http.get(f"/tickets/{conversation.id}")
        except NotFound:
            return False
        ticket = self._http.parsed(_Sharing, reply)
        return ticket.category == "Customer" and ticket.is_shared is True

    def _hold_back(self, response: httpx.Response) -> float | None:
        """Wait for the next slice once the requests in flight could use up this one's allowance."""
        headers = response.headers
        try:
            wait = float(headers["X-RateLimit-Reset"]) - _clock(headers)
        except (KeyError, ValueError):
            wait = _RATE_SLICE
        if response.status_code == 429:
            raise RateLimited("Intercom answered 429 Too Many Requests", wait)
        remaining = headers.get("X-RateLimit-Remaining", "")
        return wait if remaining.isdecimal() and int(remaining) < self._http.concurrency else None


def _clock(headers: Mapping[str, str]) -> int:
    return int(parsedate_to_datetime(headers.get("Date", "")).timestamp())

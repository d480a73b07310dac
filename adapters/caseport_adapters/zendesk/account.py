"""The requests that read an account."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from caseport.kit import Http, Json, NotFound, Unsettled, batched, in_parallel
from caseport_adapters.zendesk.thread import Comment, Heading, User

_LARGEST_PAGE, _SMALLEST_PAGE = 1000, 125
_COMMENTS_PER_PAGE = _USERS_PER_REQUEST = 100


class Changes(BaseModel):
    tickets: list[Heading]
    after_cursor: str | None = None
    end_of_stream: bool


class _One(BaseModel):
    ticket: Heading


class _Users(BaseModel):
    users: list[User]


class _Comments(BaseModel):
    comments: list[Comment]
    users: list[User] = []
    has_more: bool = Field(validation_alias=AliasPath("meta", "has_more"))
    after_cursor: str | None = Field(None, validation_alias=AliasPath("meta", "after_cursor"))


class _Event(BaseModel):
    ticket_id: int
    child_events: list[dict[str, Json]]


class _Events(BaseModel):
    ticket_events: list[_Event]
    end_time: int | None = None
    end_of_stream: bool


class Account:
    """Addresses are built from cursors. No link in a reply is followed."""

    def __init__(self, http: Http) -> None:
        self._http = http
        self._page_size = _LARGEST_PAGE
        self.users: dict[int, User] = {}
        """Everyone met so far."""

    def changes(self, start_time: int, cursor: str | None) -> Iterator[Changes]:
        """The pages of changed tickets, from the cursor if there is one."""
        seen = {None, cursor}
        while True:
            start = {"cursor": cursor} if cursor else {"start_time": start_time}
            page = self._http.parsed(Changes, self._stream_page(start))
            yield page
            if page.end_of_stream:
                return
            if (cursor := page.after_cursor) in seen:
                raise self._http.malformed("a page of tickets that leads to no next one")
            seen.add(cursor)

    def heading(self, id: str) -> Heading:
        """One ticket."""
        reply = self._http.get(f"/tickets/{quote(id, safe='')}")
        return self._http.parsed(_One, reply).ticket

    def comments(self, id: int) -> list[Comment]:
        """A ticket's comments as they are now, oldest first. Their authors come with them."""
        comments: list[Comment] = []
        cursor: str | None = None
        seen = {cursor}
        while True:
            paging = {"page[size]": _COMMENTS_PER_PAGE, "page[after]": cursor}
            reply = self._http.get(f"/tickets/{id}/comments", include="users", **paging)
            page = self._http.parsed(_Comments, reply)
            comments += page.comments
            self.users.update({user.id: user for user in page.users})
            if not page.has_more:
                return comments
            if (cursor := page.after_cursor) in seen:
                raise self._http.malformed("a page of comments that leads to no next one")
            seen.add(cursor)

    def comments_since(self, start_time: int, ids: Collection[int]) -> dict[int, list[Comment]]:
        """These tickets' comments as they were written, but for any known to have changed since."""
        threads: defaultdict[int, dict[int | None, Comment]] = defaultdict(dict)
        changed = set()
        for event in self._events(start_time):
            for child in event.child_events if event.ticket_id in ids else ():
                kind = str(child.get("event_type"))
                if kind == "Comment":
                    comment = self._http.parsed(Comment, child)
                    threads[event.ticket_id][comment.id] = comment  # Pages overlap.
                elif "Comment" in kind:
                    changed.add(event.ticket_id)
        return {id: list(thread.values()) for id, thread in threads.items() if id not in changed}

    def meet(self, ids: Iterable[int]) -> None:
        """Add these to `users`."""
        batches = batched([id for id in ids if id not in self.users], _USERS_PER_REQUEST)
        in_parallel(self._meet, batches, self._http.concurrency)

    def _meet(self, ids: list[int]) -> None:
        reply = self._listing("users", "/users/show_many", ids=",".join(map(str, ids)))
        found = {user.id: user for user in self._http.parsed(_Users, reply).users}
        self.users.update({id: found.get(id) or User(id=id) for id in ids})

    def _events(self, start_time: int) -> Iterator[_Event]:
        while True:
            reply = self._listing(
                "events",
                "/incremental/ticket_events",
                start_time=start_time,
                include="comment_events",
            )
            page = self._http.parsed(_Events, reply)
            yield from page.ticket_events
            if page.end_of_stream:
                return
            if not page.end_time or page.end_time <= start_time:
                raise self._http.malformed("a page of events that leads to no next one")
            start_time = page.end_time

    def _listing(self, what: str, path: str, **params: Json) -> Json:
        try:
            return self._http.get(path, **params)
        except NotFound:
            # It must not pass for a deleted ticket.
            raise self._http.malformed(f"no list of {what}") from None

    def _stream_page(self, start: dict[str, Json]) -> Json:
        # A page that timed out would do so again, so it is sent again as it is only when small.
        while True:
            try:
                return self._http.request(
                    "GET",
                    "/incremental/tickets/cursor",
                    params={**start, "per_page": self._page_size},
                    safe_to_resend=self._page_size <= _SMALLEST_PAGE,
                ).data
            except Unsettled:
                self._page_size //= 2

"""`zendesk:SUBDOMAIN`."""

import re
import threading
import time
from collections.abc import Iterator

from caseport.kit import Context, UsageError
from caseport_adapters.tickets import Ticket, TicketSource
from caseport_adapters.zendesk.access import connect
from caseport_adapters.zendesk.account import Account
from caseport_adapters.zendesk.thread import Comment, Heading, add_thread, as_ticket

_YOUNGEST_START = 120
"""Zendesk refuses a start within the last minute, and this machine's clock may be ahead."""


class ZendeskSource(TicketSource):
    """Follows the stream of changed tickets, whose cursor needs no overlap."""

    tool = "zendesk"

    def __init__(self, name: str, context: Context) -> None:
        subdomain = _subdomain(name, context)
        super().__init__(subdomain, context)
        self._site = f"https://{subdomain}.zendesk.com"
        self._bots = context.names("bots")
        self._backfills = bool(context.setting("backfill", "bulk")) and not context.options.limit
        self._account = Account(connect(context, self._site))
        self._in_stream: dict[int, Heading] = {}
        """The tickets whose every comment is in the event stream."""
        self._streamed: dict[int, list[Comment]] = {}
        self._streaming = threading.Lock()

    def changed(self) -> Iterator[Ticket]:
        since, cursor = self.window.since, self.window.cursor
        # Events do not say for sure what is public now, so they never judge an existing case.
        backfills = self._backfills and not (cursor or self.window.held)
        for page in self._account.changes(self._start_time(), cursor):
            cursor = page.after_cursor or cursor
            for heading in page.tickets:
                if backfills and heading.created_at and heading.created_at > since:
                    self._in_stream[heading.id] = heading
                yield as_ticket(heading, self._site)
        self.cursor = cursor

    def by_id(self, id: str) -> Ticket:
        return as_ticket(self._account.heading(id), self._site)

    def read_thread(self, ticket: Ticket) -> None:
        heading: Heading = ticket.native
        comments = self._from_stream(heading.id) or self._account.comments(heading.id)
        self._account.meet(heading.participants(comments))
        add_thread(ticket, comments, self._account.users, self._bots)

    def _from_stream(self, id: int) -> list[Comment] | None:
        """The stream is read with the first thread, when the target is known to have room."""
        with self._streaming:
            headings, self._in_stream = self._in_stream, {}
            if headings:
                self._streamed = self._account.comments_since(self._start_time(), headings)
                threads = self._streamed.items()
                self._account.meet({p for n, c in threads for p in headings[n].participants(c)})
            return self._streamed.pop(id, None)

    def _start_time(self) -> int:
        return int(min(self.window.since.timestamp(), time.time() - _YOUNGEST_START))


def _subdomain(name: str, context: Context) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,62}", name):
        raise UsageError("Name the account by its subdomain: zendesk:acme for acme.zendesk.com.")
    owner = context.environ.get("ZENDESK_SUBDOMAIN", "").strip()
    if owner and owner.lower() != name.lower():
        raise UsageError(
            f"ZENDESK_SUBDOMAIN says that the credentials are for {owner!r}, so they are not sent "
            f"to {name!r}. Correct the address or the variable."
        )
    return name.lower()

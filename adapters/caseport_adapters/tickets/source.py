"""Reading a helpdesk: list what changed, then fetch only the threads that matter."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from itertools import islice

from caseport.kit import (
    Context,
    IncrementalSource,
    Json,
    NotFound,
    SourceError,
    Table,
    in_parallel,
)
from caseport_adapters.tickets.model import Ticket, Unreadable
from caseport_adapters.tickets.rows import ticket_table, why_unwanted


class TicketSource(IncrementalSource):
    """Subclasses fetch. What is fetched, and what becomes of it, is decided here."""

    filters: Collection[str] = ("since", "tag", "status")

    def __init__(self, name: str, context: Context) -> None:
        self.name = f"{self.tool}:{name}"
        self.options = context.options
        self.workers = context.options.concurrency
        self.cursor: Json = None
        """Set by `changed`, from the server's own cursor or clock."""
        self.notes: list[str] = []

    @abstractmethod
    def changed(self) -> Iterator[Ticket]:
        """Tickets in any status that changed in `self.window`. A later one replaces its twin."""

    @abstractmethod
    def by_id(self, id: str) -> Ticket:
        """One ticket, as `changed` would give it. Raise `NotFound` if it is gone."""

    @abstractmethod
    def read_thread(self, ticket: Ticket) -> None:
        """Fill in `messages` and `people`. It is called from several threads at once."""

    def read(self) -> Table:
        tickets = {ticket.id: ticket for ticket in islice(self.changed(), self.options.limit)}
        carried = [id for id in self.window.carried if id not in tickets]
        tickets.update(zip(carried, in_parallel(self._carried, carried, self.workers), strict=True))

        held = self.window.held
        wanted = {id for id, ticket in tickets.items() if not why_unwanted(ticket, self.options)}
        self._check_room(len(wanted.difference(held)))
        # A ticket with a case is read in any status, since a text of it may now be private.
        unread = [
            ticket
            for id, ticket in tickets.items()
            if (id in wanted or id in held)
            and ticket.messages is None
            and not (ticket.deleted or ticket.problem)
        ]
        in_parallel(self._thread, unread, self.workers)

        table = ticket_table(tickets.values(), self.options)
        table.cursor, table.notes = self.cursor, self.notes
        return table

    def _check_room(self, new: int) -> None:
        room = self.window.room
        if room is not None and new > room:
            raise SourceError(
                f"{self.name} has {new:,} new tickets to read, and the target has room for "
                f"{room:,}. Narrow it with --since, --tag or --status, or pass --split."
            )

    def _carried(self, id: str) -> Ticket:
        try:
            return self.by_id(id)
        except NotFound:
            return Ticket(id, deleted=True)

    def _thread(self, ticket: Ticket) -> None:
        try:
            self.read_thread(ticket)
        except NotFound:
            ticket.deleted = True
        except Unreadable as error:
            ticket.problem = str(error)
        ticket.native = None

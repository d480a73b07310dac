"""A helpdesk in memory, behind the shared ticket source, and what tests of helpdesks share."""

import threading
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

from caseport.kit import Adapter, NotFound
from caseport_adapters.tickets import Message, Ticket, TicketSource

MARKER = "zqinternalzq"


class Helpdesk:
    def __init__(self):
        self.tickets = {}
        self.changes = []
        self.threads_read = []

    def put(self, id, *texts, **members):
        """Texts alternate between the customer and staff, unless they are messages already."""
        messages = [
            Message(("customer", "staff")[n % 2], text) if isinstance(text, str) else text
            for n, text in enumerate(texts)
        ]
        members = {"resolved": True, "url": f"https://desk.example/{id}", **members}
        self.tickets[str(id)] = Ticket(str(id), messages=messages, **members)
        self.changes.append(str(id))

    def adapter(self):
        desk = self

        class Source(TicketSource):
            tool = "desk"

            def changed(self):
                yield from map(self.by_id, desk.changes[self.window.cursor or 0 :])
                self.cursor = len(desk.changes)

            def by_id(self, id):
                if id not in desk.tickets:
                    raise NotFound("no such ticket")
                return replace(desk.tickets[id], messages=None)

            def read_thread(self, ticket):
                desk.threads_read.append(ticket.id)
                ticket.messages = desk.tickets[ticket.id].messages

        return Adapter(source=Source)


class Allowance:
    """A rate limit whose period ends shortly after it runs low, however slow the machine is."""

    def __init__(self, limit, low, seconds=0.2):
        self.limit, self.low, self.seconds = limit, low, seconds
        self.remaining, self.refused = limit, 0
        self._ends_at = None
        self._lock = threading.Lock()

    def take(self):
        """What remains after one more request. Below zero, the request is refused."""
        with self._lock:
            if self._ends_at and time.monotonic() >= self._ends_at:
                self.remaining, self._ends_at = self.limit, None
            self.remaining -= 1
            if self.remaining < self.low and not self._ends_at:
                self._ends_at = time.monotonic() + self.seconds
            self.refused += self.remaining < 0
            return self.remaining


def in_company(matches, size):
    """A quirk: the first `size` such requests are answered only once all of them have arrived."""
    barrier, arrivals = threading.Barrier(size, timeout=10), count()

    def quirk(request, forward):
        if matches(request) and next(arrivals) < size:
            barrier.wait()
        return forward(request)

    quirk.met = lambda: next(arrivals) >= size and not barrier.broken
    return quirk


def every_output(run, atlan, address):
    """All that the commands print, log, reject and send to the registry."""
    sync = ("sync", address, "atlan:cases", "-v", "--rejects", "rejects.jsonl")
    commands = [("preview", address), ("preview", address, "--json", "--mapping", "ticket-chat")]
    commands += [(*sync, "--dry-run"), (*sync, "--dry-run", "--json"), sync]
    commands += [(*sync, "--full", "--json"), ("verify", address, "atlan:cases")]
    said = [run(*command).output for command in commands]
    said += [path.read_text() for path in Path().glob("rejects.jsonl")]
    return "".join([*said, *(request.content.decode() for request in atlan.requests)])

"""A helpdesk in memory, behind the shared ticket source."""

from dataclasses import replace

from caseport.kit import Adapter, NotFound
from caseport_adapters.tickets import Message, Ticket, TicketSource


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

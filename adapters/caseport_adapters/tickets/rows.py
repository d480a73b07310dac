"""From a ticket to a row, for the `ticket` presets to map."""

from collections.abc import Iterable

from caseport.kit import ReadOptions, Row, Table, digest
from caseport_adapters.tickets.answer import question, split_at_answer
from caseport_adapters.tickets.model import Ticket

COLUMNS = ("id", "subject", "question", "answer", "conversation", "tags", "status")

_CHAT_ROLES = {"customer": "user", "other": "user", "staff": "assistant"}


def ticket_table(tickets: Iterable[Ticket], options: ReadOptions) -> Table:
    """A table that is redacted, and mapped by the `ticket` preset, unless a mapping says else."""
    rows = (_row(ticket, options) for ticket in tickets)
    return Table(rows, COLUMNS, preset="ticket", private=True)


def why_unwanted(ticket: Ticket, options: ReadOptions) -> str | None:
    """Why a ticket gives no case, as far as is known without its thread."""
    if ticket.deleted:
        return "it was deleted"
    if options.tag and _folded(options.tag).isdisjoint(_folded(ticket.tags)):
        return "it has none of the tags"
    if options.status and ticket.status.casefold() not in _folded(options.status):
        return "it has another status"
    if not options.status and not ticket.resolved:
        return "it is not resolved"
    return ticket.skip


def _row(ticket: Ticket, options: ReadOptions) -> Row:
    place = f"ticket {ticket.id}" if ticket.id else None
    row = Row({}, id=ticket.id, place=place, url=ticket.url, deleted=ticket.deleted)
    row.problem, row.skip = ticket.problem, why_unwanted(ticket, options)
    if ticket.problem or (ticket.messages is None and not ticket.deleted):
        return row
    messages = [message for message in ticket.messages or () if message.text.strip()]
    before, answer = split_at_answer(messages)
    asked = question(ticket.subject, before)
    conversation = [
        {"role": _CHAT_ROLES[message.role], "content": message.text}
        for message in before
        if message.role != "bot"
    ]
    found = (ticket.id, ticket.subject, asked, answer, conversation, ticket.tags, ticket.status)
    row.values = dict(zip(COLUMNS, found, strict=True))
    # To redaction, a leading @ means that only the mention is to be hidden.
    names = [name.lstrip("@") for name in ticket.people]
    row.people = names + ticket.mentioned
    if not ticket.deleted:
        row.basis = sorted({digest(message.text, 3) for message in messages})
    if not asked:
        row.skip = row.skip or "it has no public question from a customer"
    elif not answer:
        row.skip = row.skip or "it has no public answer from staff"
    return row


def _folded(names: Iterable[str]) -> set[str]:
    return {name.strip().casefold() for given in names for name in given.split(",")}

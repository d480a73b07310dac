"""Zendesk's export files. The JSON one holds internal notes, and the CSV one no comments."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pydantic import ValidationError

from caseport.kit import Context, Json, Row, SourceError, Table
from caseport_adapters.tickets import Ticket, Unreadable, ticket_table
from caseport_adapters.zendesk.thread import Comment, Heading, User, add_thread, as_ticket

_WITHOUT_COMMENTS = (
    {"Summation column", "Requester"},
    {"Requester id", "Subject", "Via"},
    {"Id", "Requester", "Submitter", "Subject", "Status"},
    {"raw_subject", "description"},
    {"generated_timestamp", "description"},
)

_PARTIES = ("requester", "submitter", "assignee")
_TOO_LARGE = "MaximumCommentsSizeExceeded"
_SITE = re.compile(r"https://[\w-]+\.zendesk\.com(?=/api/)")


def as_tickets(table: Table, name: str, context: Context) -> Table | None:
    """The tickets of a JSON export, or None for any other file."""
    rows = list(table.rows)
    if not any(_is_comment(c) for row in rows for c in _listed(row.values.get("comments"))):
        if any(columns <= set(table.columns or ()) for columns in _WITHOUT_COMMENTS):
            raise SourceError(
                f"{name} is a Zendesk export without comments, as every CSV export is, so it has "
                "no questions and answers. Export the tickets as JSON, or read zendesk:SUBDOMAIN."
            )
        return None
    # A comment names its author by ID alone, and an agent may be described on another ticket.
    users = {user.id: user for row in rows for user in _users(row.values)}
    tickets = ticket_table((_ticket(row, users) for row in rows), context.options)
    tickets.rows = _on_their_lines(tickets.rows, rows)
    return tickets


def _ticket(row: Row, users: dict[int, User]) -> Ticket:
    values = row.values
    id = str(values["id"]) if isinstance(values.get("id"), int) else ""
    parties = {f"{party}_id": id for party in _PARTIES for id in _ids(values.get(party))}
    site = _SITE.match(str(values.get("url")))
    comments = _listed(values.get("comments"))
    try:
        heading = Heading.model_validate(
            {"collaborator_ids": _ids(values.get("collaborator")), **values, **parties}
        )
        ticket = as_ticket(heading, site[0] if site else None)
        if ticket.deleted or ticket.messages is not None:
            return ticket
        if not comments or any(isinstance(c, dict) and "error" in c for c in comments):
            raise Unreadable(
                "the export leaves out its comments, as it does above 1 MB. "
                "Read it from zendesk:SUBDOMAIN"
            )
        add_thread(ticket, [Comment.model_validate(comment) for comment in comments], users)
    except ValidationError:
        return Ticket(id, problem="it is not a ticket as Zendesk writes one. Export the file again")
    except Unreadable as error:
        return Ticket(id, problem=str(error))
    return ticket


def _on_their_lines(rows: Iterable[Row], originals: list[Row]) -> Iterator[Row]:
    for row, original in zip(rows, originals, strict=True):
        row.line = original.line
        if not row.id:
            row.id, row.place = None, original.place
        yield row


def _is_comment(value: Json) -> bool:
    return isinstance(value, dict) and (
        ("author_id" in value and not value.keys().isdisjoint(("public", "html_body", "audit_id")))
        or value.get("error") == _TOO_LARGE
    )


def _users(values: dict[str, Json]) -> Iterator[User]:
    for party in (*_PARTIES, "collaborator"):
        for user in _listed(values.get(party)):
            with suppress(ValidationError):
                yield User.model_validate(user)


def _ids(users: Json) -> list[Json]:
    return [user["id"] for user in _listed(users) if isinstance(user, dict) and "id" in user]


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []

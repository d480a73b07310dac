"""Helpdesks' export files. They hold internal notes, so they must never be read as plain rows."""

from importlib import import_module
from itertools import chain, islice

from caseport.kit import Context, Json, SourceError, Table

TELLTALES = {
    "zendesk": {"comments", "Requester", "Requester id", "raw_subject", "generated_timestamp"},
    "jira": {"Issue key", "Issue id", "Vorgangsschlüssel", "Clé de ticket", "Clave de incidencia"},
    "github": {"comments"},
}
"""A file with none of a tool's columns is spared the loading of that tool's reader."""

SETTINGS = dict.fromkeys(
    ("unmarked", "private", "staff", "bots", "skip_resolutions"),
    "For a Jira or GitHub export, as on that tool's page.",
)
_ROWS_TO_TELL = 1_000


def as_tickets(table: Table, name: str, context: Context) -> Table | None:
    """The file's tickets, or None if it is no helpdesk's export."""
    rest = iter(table.rows)
    first = list(islice(rest, _ROWS_TO_TELL))
    table.rows = chain(first, rest)
    columns = {*(table.columns or ()), *(column for row in first for column in row.values)}
    for row in first:
        if address := _api_address(row.values):
            raise SourceError(
                f"{name} holds replies of a helpdesk's API, with internal comments among the "
                f"public ones. Read {address} instead."
            )
    for tool, telltales in TELLTALES.items():
        if columns & telltales:
            table.rows = rows = list(table.rows)
            whole = Table(rows, [*columns.union(*(row.values for row in rows))])
            export = import_module(f"caseport_adapters.{tool}.export")
            tickets: Table | None = export.as_tickets(whole, name, context)
            if tickets:
                tickets.notes += table.notes
                return tickets
    return None


def _api_address(values: dict[str, Json]) -> str | None:
    """Where to read this row from, if it is a ticket as an API gives it."""
    fields = values.get("fields")
    comment = fields.get("comment") if isinstance(fields, dict) else None
    if isinstance(comment, dict) and "comments" in comment:
        return "jira:PROJECT"
    return "intercom:NAME" if "conversation_parts" in values or "ticket_parts" in values else None

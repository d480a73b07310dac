"""Helpdesks' export files. They hold internal notes, so they must never be read as plain rows."""

from importlib import import_module
from itertools import chain, islice

from caseport.kit import Context, Table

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

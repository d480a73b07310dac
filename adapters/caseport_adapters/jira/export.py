"""Jira's CSV export."""

import re

from caseport.kit import Context, Json, Row, SourceError, Table
from caseport_adapters.jira.settings import RESTRICTED, Settings
from caseport_adapters.tickets import Message, Ticket, ticket_table, tidy

_TRANSLATED = (
    {"Vorgangsschlüssel", "Zusammenfassung"},
    {"Clé de ticket", "Résumé"},
    {"Clave de incidencia", "Resumen"},
)
_SIGNATURES = (
    *(
        {id, text}
        for id in ("Issue key", "Issue id")
        for text in ("Summary", "Description", "Comment")
    ),
    *_TRANSLATED,
)

_NEEDED = ("Issue id", "Summary", "Reporter", "Resolution", "Comment")
_PEOPLE = ("Reporter", "Creator", "Assignee", "Watchers")
_COMMENT = re.compile(r"[^;\n]{0,40}\d:\d\d[^;\n]{0,20};([^;\n]*);(.*)", re.DOTALL)
_MENTION = re.compile(r"\[~(accountid:)?([^\[\]\n]+)\]")


def as_tickets(table: Table, name: str, context: Context) -> Table | None:
    """The file's issues, or None if it is not Jira's."""
    columns = set(table.columns or ())
    if not any(signature <= columns for signature in _SIGNATURES):
        return None
    if missing := [column for column in _NEEDED if column not in columns]:
        raise SourceError(
            f"{name} is a Jira export without the columns {', '.join(missing)}. Export all "
            "fields, with Jira's language set to English, or read jira:PROJECT."
        )
    settings = Settings(context)
    if not settings.unmarked_is_public:
        raise SourceError(
            f"{name} is a Jira export, in which internal notes look like replies. Read "
            "jira:PROJECT, or pass --set unmarked=public if no comment in the file is internal."
        )
    return ticket_table((_ticket(row, settings) for row in table.rows), context.options)


def _ticket(row: Row, settings: Settings) -> Ticket:
    def cells(column: str) -> list[str]:
        value: Json = row.values.get(column)
        return [str(cell) for cell in (value if isinstance(value, list) else [value]) if cell]

    def cell(column: str) -> str:
        return "".join(cells(column)[:1]).strip()

    if row.skip:
        return Ticket("", resolved=True, skip=row.skip)
    if row.problem or not cell("Issue id").isdecimal():
        return Ticket("", problem=f"line {row.line}: {row.problem or 'its Issue id is no number'}")
    category = cell("Status Category")
    ticket = Ticket(
        cell("Issue id"),
        status=cell("Status"),
        resolved=category == "Done" if category else cell("Resolution") not in ("", "Unresolved"),
        tags=cells("Labels"),
    )
    if cell("Security Level"):
        ticket.skip, ticket.messages = RESTRICTED, []
        return ticket
    comments = [_COMMENT.fullmatch(comment) for comment in cells("Comment")]
    if not all(comments):
        ticket.problem = "a comment is not written as date;author;text"
        return ticket

    people = [person for column in _PEOPLE for person in cells(column)]
    reporter = {cell("Reporter"), cell("Reporter Id")} - {""}
    asked = _text(cell("Description"), people) or cell("Summary")
    ticket.messages = [Message(settings.role(reporter, None, is_reporter=True), asked)]
    for author, body in (comment.groups() for comment in comments if comment):
        kind = "customer" if author.startswith("qm:") else None  # Cloud's portal accounts.
        role = settings.role({author} - {""}, kind, is_reporter=author in reporter)
        ticket.messages.append(Message(role, _text(body, people)))
        people += filter(None, [author])
    ticket.subject, ticket.people = cell("Summary"), list(dict.fromkeys(people))
    ticket.skip = settings.why_no_fix(cell("Resolution"))
    return ticket


def _text(markup: str, people: list[str]) -> str:
    people += [login for is_id, login in _MENTION.findall(markup) if not is_id]
    return tidy(_MENTION.sub(lambda found: "@someone" if found[1] else f"@{found[2]}", markup))

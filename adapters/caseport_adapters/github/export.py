"""The JSON that `gh issue list --json` prints."""

import re

from caseport.kit import Context, Json, Row, SourceError, Table
from caseport_adapters.github.settings import Settings
from caseport_adapters.tickets import Ticket, ticket_table

_FIELDS = "id,url,title,body,author,labels,state,stateReason,closedAt,comments"
_COMMAND = f"gh issue list --state all --limit 10000 --json {_FIELDS}"
_NEEDED = ("title", "body", "author", "stateReason")
_DEFAULT_LIMIT = 30
_MOST_COMMENTS = 100


def as_tickets(table: Table, name: str, context: Context) -> Table | None:
    """The file's issues, or None if `gh` did not write it."""
    rows, columns = list(table.rows), set(table.columns or ())
    if not any(_is_issue(row.values) for row in rows):
        return None
    missing = [field for field in _NEEDED if field not in columns]
    if missing := missing + ["id"] * columns.isdisjoint({"id", "number"}):
        raise SourceError(
            f"{name} lists GitHub issues without {', '.join(missing)}. Make it with: {_COMMAND}"
        )
    settings = Settings(context)
    if not settings.includes_private:
        raise SourceError(
            f"{name} lists GitHub issues, and does not say whether their repository is public. "
            "Read github:OWNER/REPO, or pass --set private=include."
        )
    from caseport_adapters.github.threads import GUESSED

    tickets = ticket_table((_ticket(row, settings) for row in rows), context.options)
    tickets.notes.append(GUESSED)
    if len(rows) == _DEFAULT_LIMIT:
        tickets.complete = False
        tickets.notes.append(f"gh stops at {_DEFAULT_LIMIT} issues unless it is given --limit.")
    return tickets


def _is_issue(values: dict[str, Json]) -> bool:
    return isinstance(comments := values.get("comments"), list) and (
        "stateReason" in values
        or bool(re.search(r"/issues/\d+$", str(values.get("url"))))
        or any(isinstance(one, dict) and "authorAssociation" in one for one in comments)
    )


def _ticket(row: Row, settings: Settings) -> Ticket:
    from pydantic import ValidationError

    from caseport_adapters.github.payloads import Issue
    from caseport_adapters.github.threads import issue_ticket

    values = row.values
    id = values.get("id") or values.get("number")
    if row.problem or not re.fullmatch(r"[\w=+/-]{1,100}", str(id or "")):
        where = f"line {row.line}" if row.line else "an entry"
        return Ticket("", problem=f"{where} is not an issue with an ID")
    is_open = values.get("stateReason") in (None, "", "REOPENED")
    page = {"nodes": values.get("comments"), "pageInfo": {"hasNextPage": False, "endCursor": None}}
    try:
        issue = Issue.model_validate(
            {"state": "OPEN" if is_open else "CLOSED", **values, "id": str(id), "comments": page}
        )
    except ValidationError as error:
        return Ticket(str(id), problem=f"its {error.errors()[0]['loc'][0]} cannot be read")
    ticket = issue_ticket(issue, settings)
    if len(issue.comments.nodes) == _MOST_COMMENTS and ticket.resolved and not ticket.skip:
        ticket.problem = f"gh may have cut it at {_MOST_COMMENTS} comments. Read github:OWNER/REPO"
    return ticket

"""Who wrote what in a ticket, and who could see it. The API and the export share these shapes."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from caseport.kit import Json
from caseport_adapters.tickets import Message, Ticket, from_html, tidy

_SYSTEM_USER = -1
_AUTOMATIC_MAIL = 4
_MERGE_NOTE = re.compile(r"#\d+[^\n]{0,400} (?:was|were) closed and merged into this request")


class User(BaseModel):
    id: int
    role: str | None = None
    name: str | None = None
    alias: str | None = None


class Comment(BaseModel):
    id: int | None = None
    author_id: int | None
    type: str = "Comment"
    public: Json = None
    html_body: str | None = None
    body: str | None = None
    channel: str | int | None = Field(None, validation_alias=AliasPath("via", "channel"))
    relation: str | None = Field(None, validation_alias=AliasPath("via", "source", "rel"))
    flags: list[Json] | None = Field(None, validation_alias=AliasPath("metadata", "flags"))


class Heading(BaseModel):
    """A ticket without its comments. `description` is left out, since it may be a private one."""

    id: int
    status: str
    subject: str | None = None
    tags: list[str] | None = None
    is_public: bool | None = None
    created_at: AwareDatetime | None = None
    requester_id: int | None = None
    submitter_id: int | None = None
    assignee_id: int | None = None
    collaborator_ids: list[int] | None = None

    def participants(self, comments: Sequence[Comment]) -> list[int]:
        """The IDs of all who wrote, or who may be addressed by name."""
        ids = [self.requester_id, self.submitter_id, self.assignee_id]
        ids += [*(self.collaborator_ids or ()), *(comment.author_id for comment in comments)]
        return sorted({id for id in ids if id and id != _SYSTEM_USER})


def as_ticket(heading: Heading, site: str | None) -> Ticket:
    """All that is known before the comments are read."""
    ticket = Ticket(
        str(heading.id),
        status=heading.status,
        resolved=heading.status in ("solved", "closed"),
        tags=heading.tags or [],
        url=site and f"{site}/agent/tickets/{heading.id}",
        deleted=heading.status == "deleted",
        native=heading,
    )
    if heading.is_public is False:
        ticket.skip, ticket.messages = "it has no public comment", []
    elif "closed_by_merge" in ticket.tags:
        ticket.skip = "it was merged into another ticket"
    return ticket


def add_thread(
    ticket: Ticket,
    comments: Sequence[Comment],
    users: Mapping[int, User],
    bots: Collection[str] = (),
) -> None:
    """Give a ticket its public messages and its people."""
    heading: Heading = ticket.native
    known = {id: users[id] for id in heading.participants(comments) if id in users}
    ticket.people = [name for user in known.values() for name in (user.name, user.alias) if name]
    # The subject of a ticket that was opened with a note is for staff too.
    if comments and comments[0].public is True:
        ticket.subject = heading.subject or ""
    messages = []
    for comment in comments:
        if comment.public is not True or comment.type != "Comment":
            continue
        if comment.channel in ("chat", "chat_transcript"):
            ticket.skip = ticket.skip or "it is a chat, whose transcript mixes all speakers"
            continue
        text = _text(comment)
        # A merge note quotes the other ticket's last comment, which may have been private.
        if comment.relation != "merge" and not _MERGE_NOTE.search(text, 0, 1000):
            author = known.get(comment.author_id or _SYSTEM_USER)
            messages.append(Message(_role(comment, author, heading, bots), text))
    ticket.messages = messages


def _text(comment: Comment) -> str:
    if not comment.html_body:
        return tidy(comment.body or "")
    # An agent's reply is sent as mail, signature and all, wherever it was typed.
    is_mail = comment.channel == "email" or 'class="signature"' in comment.html_body
    return from_html(comment.html_body, is_mail=is_mail)


def _role(
    comment: Comment, author: User | None, heading: Heading, bots: Collection[str]
) -> Literal["customer", "staff", "bot", "other"]:
    id, role = comment.author_id, author and author.role
    if (
        id == _SYSTEM_USER
        or comment.channel in ("rule", "system")
        or _AUTOMATIC_MAIL in (comment.flags or ())
        or str(id) in bots
        or (author and author.name and author.name.casefold() in bots)
    ):
        return "bot"
    if id is None:
        return "other"
    # An agent who leaves becomes an end user, but stays the assignee of closed tickets.
    if role in ("agent", "admin") or (id == heading.assignee_id and id != heading.requester_id):
        return "staff"
    return "customer" if role == "end-user" or id == heading.requester_id else "other"

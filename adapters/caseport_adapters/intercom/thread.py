"""Who wrote what in a conversation, and who could see it. Only a part's type tells the latter."""

import re
from dataclasses import dataclass, field
from typing import Literal

from pydantic import AliasPath, BaseModel, Field

from caseport.kit import Json
from caseport_adapters.tickets import Message, Ticket, from_html

MOST_PARTS = 500

_ACTION = re.compile(r"assignment|assign_and_\w+|away_mode_assignment|open|close")
_OPERATOR = re.compile(r"operator\+.*@intercom\.io")

_Role = Literal["customer", "staff", "bot", "other"]


class _Author(BaseModel):
    type: str | None = None
    name: str | None = None
    email: str | None = None
    from_ai_agent: bool | None = None
    is_ai_answer: bool | None = None

    @property
    def role(self) -> _Role:
        is_operator = _OPERATOR.fullmatch(self.email or "")
        if self.type == "bot" or self.from_ai_agent or self.is_ai_answer or is_operator:
            return "bot"
        if self.type in ("user", "lead", "contact"):
            return "customer"
        return "staff" if self.type in ("admin", "team") else "other"


class _Part(BaseModel):
    part_type: str | None = None
    body: str | None = None
    author: _Author | None = None
    redacted: bool | None = None
    email_message_metadata: Json = None


class _Opening(_Part):
    type: str | None = None
    delivered_as: str | None = None
    subject: str | None = None


class _Tag(BaseModel):
    name: str


class Heading(BaseModel):
    """A conversation as a search lists it."""

    id: str = Field(pattern=r"^[\w-]+$")
    state: str
    tags: list[_Tag] = Field([], validation_alias=AliasPath("tags", "tags"))


class Conversation(Heading):
    """A conversation with its parts. The first message is `source`, and is not among them."""

    source: _Opening | None = None
    parts: list[_Part] = Field(
        validation_alias=AliasPath("conversation_parts", "conversation_parts")
    )
    part_count: int | None = Field(
        None, validation_alias=AliasPath("statistics", "count_conversation_parts")
    )
    resolution: str | None = Field(None, validation_alias=AliasPath("ai_agent", "resolution_state"))
    ticket: Json = None


@dataclass(frozen=True)
class ThreadReader:
    """Turns parts into messages, with the user's opt-ins."""

    action_text_is_public: bool
    takes_confirmed_ai_answers: bool
    left_out: dict[str, int] = field(default_factory=dict)
    """For each conversation, how many texts by staff are neither replies nor notes."""

    def add_thread(self, ticket: Ticket, conversation: Conversation) -> None:
        """Give a ticket its public messages and its people."""
        opening = conversation.source or _Opening()
        authors = (part.author for part in (opening, *conversation.parts) if part.author)
        names = (a.name for a in authors if a.name and a.type != "team" and a.role != "bot")
        ticket.people = list(dict.fromkeys(names))

        is_mail = opening.type == "email"
        messages = []
        if opening.delivered_as == "customer_initiated" and not opening.redacted:
            ticket.subject = from_html(opening.subject or "")
            text = from_html(opening.body or "", is_mail=is_mail)
            messages.append(Message(self._role(opening, conversation), text))

        answer_is_in_doubt = False
        for part in conversation.parts:
            kind, role = part.part_type or "", self._role(part, conversation)
            if "note" in kind or part.redacted or not part.body:
                continue
            is_trusted = role == "customer" or (role == "staff" and self.action_text_is_public)
            if kind == "comment" or (is_trusted and _ACTION.fullmatch(kind)):
                text = from_html(part.body, is_mail=is_mail or bool(part.email_message_metadata))
                messages.append(Message(role, text))
                answer_is_in_doubt &= role != "staff"
            elif role == "staff" and kind != "quick_reply":
                self.left_out[ticket.id] = self.left_out.get(ticket.id, 0) + 1
                answer_is_in_doubt = True
        ticket.messages = messages

        if len(conversation.parts) >= MOST_PARTS or (conversation.part_count or 0) > MOST_PARTS:
            ticket.skip = f"Intercom gives only the last {MOST_PARTS} of its parts"
        elif answer_is_in_doubt:
            ticket.skip = "the last text by staff came with an action, and may not be public"

    def _role(self, part: _Part, conversation: Conversation) -> _Role:
        author = part.author or _Author()
        is_confirmed = conversation.resolution == "confirmed_resolution"
        if self.takes_confirmed_ai_answers and is_confirmed and author.is_ai_answer:
            return "staff"
        return author.role

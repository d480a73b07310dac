"""A ticket. These fields are the allow-list: nothing else leaves a helpdesk."""

from dataclasses import dataclass, field
from typing import Literal

from caseport.kit import Json


class Unreadable(Exception):
    """Why one ticket cannot be read, in words that do not quote it."""


@dataclass(frozen=True, slots=True)
class Message:
    """Clean text that the customer is known to be able to see. Never make one from a note."""

    role: Literal["customer", "staff", "bot", "other"]
    text: str
    accepted: bool = False
    """The tool marks it as the answer, whoever wrote it."""


@dataclass(slots=True)
class Ticket:
    """One thread of a helpdesk."""

    id: str
    status: str = ""
    """In the tool's own word, which `--status` is compared with."""
    resolved: bool = False
    tags: list[str] = field(default_factory=list)
    url: str | None = None
    subject: str = ""
    """Empty unless the customer wrote it or saw it."""
    messages: list[Message] | None = None
    """The public ones, oldest first. None until the thread has been read."""
    people: list[str] = field(default_factory=list)
    """The names and logins of all who took part, for redaction."""
    mentioned: list[str] = field(default_factory=list)
    """Each `@login` in its prose, which may as well be a word of code."""
    deleted: bool = False
    skip: str | None = None
    """Why it gives no case. With `messages` set, whatever they leave out is withdrawn."""
    problem: str | None = None
    """Why it could not be read. The row is rejected, and tried again on the next run."""
    native: Json = None
    """What the adapter keeps between listing the ticket and reading its thread."""

"""From a thread to a ticket: who wrote what, and what counts as resolved."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from caseport_adapters.github.markdown import from_markdown
from caseport_adapters.github.payloads import Author, Comment, Discussion, Issue, Thread, Written
from caseport_adapters.github.settings import Settings
from caseport_adapters.tickets import Message, Ticket

GUESSED = "An issue has no accepted answer, so its expected value is a guess: the last staff reply."

_STAFF = ("OWNER", "MEMBER", "COLLABORATOR")
# People often close an issue first, and then say why.
_GRACE = timedelta(minutes=30)


def issue_ticket(issue: Issue, settings: Settings) -> Ticket:
    """Its thread is left unread if the issue has more comments than came with it."""
    ticket = _ticket(issue, issue.state.lower(), resolved=issue.state == "CLOSED")
    if ticket.resolved and issue.state_reason != "COMPLETED":
        ticket.skip = "it was not closed as completed"
    if issue.comments.has_next:
        ticket.native = issue
    else:
        add_comments(ticket, issue, issue.comments.nodes, settings)
    return ticket


def add_comments(
    ticket: Ticket, issue: Issue, comments: Sequence[Comment], settings: Settings
) -> None:
    """Fill in an issue's messages, up to the time at which it was closed."""
    closed_at = issue.closed_at if ticket.resolved else None
    ticket.people = _people([issue, *comments])
    ticket.messages = [_opening(issue, ticket, settings)] + [
        Message(_role(comment, issue, settings), from_markdown(comment.body, ticket.mentioned))
        for comment in comments
        if not (comment.is_minimized or (closed_at and comment.created_at - closed_at > _GRACE))
    ]


def discussion_ticket(discussion: Discussion, settings: Settings) -> Ticket:
    """The opening post and the chosen answer."""
    answer = discussion.answer
    ticket = _ticket(discussion, "answered" if answer else "unanswered", resolved=bool(answer))
    ticket.tags.append(discussion.category.name)
    if discussion.closed_as in ("OUTDATED", "DUPLICATE"):
        ticket.skip = "it was closed as outdated or as a duplicate"
    ticket.people = _people([discussion, *filter(None, [answer]), *discussion.others])
    ticket.messages = [_opening(discussion, ticket, settings)]
    if answer and not answer.is_minimized:
        role, text = (
            _role(answer, discussion, settings),
            from_markdown(answer.body, ticket.mentioned),
        )
        # A person chose it, so only the user's own list overrules that.
        is_banned = answer.author and answer.author.login.lower() in settings.bots
        ticket.messages.append(Message(role, text, accepted=not is_banned))
    return ticket


def _ticket(thread: Thread, status: str, *, resolved: bool) -> Ticket:
    tags = [label.name for label in thread.labels]
    return Ticket(thread.id, status, resolved, tags, thread.url, thread.title)


def _opening(thread: Thread, ticket: Ticket, settings: Settings) -> Message:
    text = from_markdown(thread.body, ticket.mentioned) or thread.title
    return Message("bot" if _is_bot(thread.author, settings) else "customer", text)


def _role(
    comment: Comment, thread: Thread, settings: Settings
) -> Literal["customer", "staff", "bot", "other"]:
    login = comment.author.login if comment.author else ""
    if _is_bot(comment.author, settings):
        return "bot"
    if login and thread.author and login == thread.author.login:
        return "customer"
    is_staff = comment.author_association in _STAFF or login.lower() in settings.staff
    return "staff" if is_staff else "other"


def _is_bot(author: Author | None, settings: Settings) -> bool:
    return author is not None and (
        author.kind == "Bot"
        or author.login.startswith("app/")  # As the gh command spells a bot.
        or author.login.lower() in settings.bots
    )


def _people(posts: Sequence[Written]) -> list[str]:
    authors = (post.author for post in posts if post.author and post.author.kind != "Bot")
    return [*dict.fromkeys(name for one in authors for name in (one.name, one.login) if name)]

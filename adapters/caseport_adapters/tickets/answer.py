"""Finding the question, and the reply that resolved it."""

import re
from collections.abc import Sequence
from itertools import groupby

from caseport_adapters.tickets.courtesies import COURTESY
from caseport_adapters.tickets.model import Message

_CLAUSE_END = re.compile(r"(?<=[.!?。\uff01\uff1f])\s+|\n+|\s[-\u2013\u2014]\s")
_SIGN_OFF = re.compile(r"(?:(?:best|kind|warm) )?(?:regards|wishes)|best|cheers|sincerely|thanks")
_IT_WORKED = re.compile(
    r"\b(?:that|it|this) (?:worked|works|fixed|solved|did (?:it|the trick))|\b(?:works|working) now"
)
_IT_DID_NOT = re.compile(r"\b(?:not|never|still|but|however|until|before|yesterday)\b|n't|\?")
_LONGEST_COURTESY = 200


def split_at_answer(messages: Sequence[Message]) -> tuple[list[Message], str | None]:
    """The messages before the answer, and the answer."""
    for index, message in enumerate(messages):
        if message.accepted:
            return list(messages[:index]), message.text
    before, answer, seen = list(messages), None, list[Message]()
    for role, group in groupby(messages, key=lambda message: message.role):
        # Chat splits one thought into several messages.
        turn = list(group)
        if role == "staff" and any(message.role == "customer" for message in seen):
            if telling := [message.text for message in turn if _tells_something(message.text)]:
                before, answer = list(seen), "\n\n".join(telling)
        elif role == "customer" and answer and any(_confirms(message.text) for message in turn):
            break  # Whatever follows is about something else.
        seen += turn
    return before, answer


def question(subject: str, messages: Sequence[Message]) -> str | None:
    """What the customer wrote before staff took it up, under its subject."""
    asked: list[str] = []
    for message in messages:
        if message.role == "customer" and any(not _is_courtesy(c) for c in _clauses(message.text)):
            asked.append(message.text)
        elif message.role == "staff" and asked:
            break
    body = "\n\n".join(asked)
    subject = re.sub(r"^(?:(?:re|fwd?|aw): *)+", "", subject.strip(), flags=re.IGNORECASE)
    repeats_body = " ".join(subject.rstrip(".…").split()) in " ".join(body.split())
    return "\n\n".join(filter(None, ["" if repeats_body else subject, body])) or None


def _tells_something(text: str) -> bool:
    """A reply that only greets, asks, stalls or closes resolves nothing."""
    clauses = list(_clauses(text))
    for index, clause in enumerate(clauses):
        is_suggestion = bool(
            re.match(r"(?:(?:can|could|would) you (?:please )?try|have you tried) ", clause)
        )
        if (
            _SIGN_OFF.fullmatch(clause.rstrip(",.!"))
            and clause.endswith(",")
            and _are_short(clauses[index + 1 :])
        ):
            return False  # Only a name and a job title follow.
        if is_suggestion or not (clause.endswith(("?", "\uff1f")) or _is_courtesy(clause)):
            return True
    return False


def _are_short(clauses: list[str]) -> bool:
    return all(len(clause.split()) <= 4 and not clause.endswith(".") for clause in clauses)


def _confirms(text: str) -> bool:
    return any(
        _IT_WORKED.search(clause) and not _IT_DID_NOT.search(clause) for clause in _clauses(text)
    )


def _clauses(text: str) -> list[str]:
    parts = _CLAUSE_END.split(text.replace("\u2019", "'").lower())
    return [part.strip() for part in parts if any(map(str.isalnum, part))]


def _is_courtesy(clause: str) -> bool:
    words = re.sub(r"\W+\Z", "", clause[:_LONGEST_COURTESY])
    return len(clause) <= _LONGEST_COURTESY and bool(COURTESY.fullmatch(words))

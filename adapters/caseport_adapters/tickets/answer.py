"""Finding the question, and the reply that resolved it."""

import re
from collections.abc import Sequence
from itertools import groupby

from caseport_adapters.tickets.courtesies import (
    PROMISE,
    clauses,
    is_courtesy,
    is_question,
    is_request,
)
from caseport_adapters.tickets.model import Message
from caseport_adapters.tickets.reactions import Reaction, reaction

_SUGGESTION = re.compile(r"(?:(?:can|could|would) you (?:please )?try|have you tried) ")


def split_at_answer(messages: Sequence[Message]) -> tuple[list[Message], str | None]:
    """The messages before the answer, and the answer."""
    for index, message in enumerate(messages):
        if message.accepted:
            return list(messages[:index]), message.text
    start, answer, position = len(messages), None, 0
    has_written = has_asked = is_interim = False
    stance = Reaction.OPEN
    for role, group in groupby(messages, key=lambda message: message.role):
        # Chat splits one thought into several messages.
        texts = [message.text for message in group]
        said = [clause for text in texts for clause in clauses(text)]
        if role == "staff" and has_written and not stance.settles:
            if telling := [text for text in texts if _tells_something(text)]:
                start, answer, stance = position, "\n\n".join(telling), Reaction.OPEN
                is_interim = not has_asked or any(map(PROMISE.search, said))
        elif role == "customer":
            if answer:
                stance = reaction(said, stance, is_interim=is_interim)
            if stance is Reaction.MOVED_ON:
                break
            has_written, has_asked = True, has_asked or not all(map(is_courtesy, said))
        position += len(texts)
    return list(messages[:start]), answer


def question(subject: str, messages: Sequence[Message]) -> str | None:
    """What the customer wrote before staff took it up, under its subject."""
    asked: list[str] = []
    for message in messages:
        if message.role == "customer" and not all(map(is_courtesy, clauses(message.text))):
            asked.append(message.text)
        elif message.role == "staff" and asked:
            break
    body = "\n\n".join(asked)
    subject = re.sub(r"^(?:(?:re|fwd?|aw): *)+", "", subject.strip(), flags=re.IGNORECASE)
    repeats_body = " ".join(subject.rstrip(".…").split()) in " ".join(body.split())
    return "\n\n".join(filter(None, ["" if repeats_body else subject, body])) or None


def _tells_something(text: str) -> bool:
    """A reply that only greets, asks, stalls or closes resolves nothing."""
    return any(
        _SUGGESTION.match(clause)
        or not (is_question(clause) or is_courtesy(clause) or is_request(clause))
        for clause in clauses(text)
    )

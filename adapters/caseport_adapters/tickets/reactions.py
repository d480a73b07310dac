"""What a customer makes of an answer."""

import re
from enum import Enum, auto

from caseport_adapters.tickets.courtesies import is_courtesy, is_question

_THANKS = re.compile(
    r"\b(?:thanks|thank you|thx|cheers|perfect|appreciated?|danke|merci|gracias)\b"
)
# The phrase must end there: "it works in Firefox" describes the fault.
_IT_WORKED = re.compile(
    r"\b(?:(?:that|it|this) (?:worked|works|helped|helps|did (?:it|the trick)"
    r"|(?:fixed|solved) (?:it|(?:the|my) \w+))|(?:works|working|fixed|solved|sorted) (?:\w+ )?now"
    r"|all (?:good|set|sorted)|problem solved)"
    r"(?: (?:now|great|fine|perfectly|a lot|for me|like a charm))*+(?= ?[^\w ]| thank|$)"
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|nothing|cannot|still|but|however|tried|errors?|fail\w*|wrong)\b|n't"
)
_RELAPSE = re.compile(
    r"\b(?:still|(?<!thanks )(?<!thank you )(?<!works )(?<!working )again|is back|too soon|no luck"
    r"|same (?:problem|issue|error))\b|(?:n't| not) (?:work|help|fix)"
)
_NEW_TOPIC = re.compile(
    r"\b(?:(?:another|one more|separate|different|second) (?:quick )?(?:question|thing|issue)"
    r"|unrelated|separately|by the way|btw|(?P<also>also))\b"
)


class Reaction(Enum):
    OPEN = auto()
    DISPUTED = auto()
    THANKED = auto()
    CONFIRMED = auto()
    MOVED_ON = auto()
    """Whatever follows is about something else."""

    @property
    def settles(self) -> bool:
        return self in (Reaction.THANKED, Reaction.CONFIRMED)


def reaction(said: list[str], earlier: Reaction, *, is_interim: bool) -> Reaction:
    """Where an answer stands after these clauses. Thanks for an interim one are mere politeness."""
    text = "\n".join(said)
    topic = _NEW_TOPIC.search(text)
    on_answer = text[: topic.start()] if topic else text
    if _RELAPSE.search(on_answer):
        return Reaction.DISPUTED
    substance = [clause for clause in said if not is_courtesy(clause)]
    if earlier is Reaction.CONFIRMED:
        return Reaction.MOVED_ON if substance else earlier
    # Once an answer has failed, a bare "it works" replies to a question such as "and in Firefox?".
    is_ambiguous = earlier is Reaction.DISPUTED and re.search(r"\bit works(?! now)", text)
    if any(map(_confirms, said)) and not is_ambiguous:
        return Reaction.MOVED_ON if topic or any(map(is_question, said)) else Reaction.CONFIRMED
    if any(_DOUBT.search(clause) and not is_courtesy(clause) for clause in on_answer.split("\n")):
        return Reaction.DISPUTED
    if is_interim or earlier is Reaction.DISPUTED:
        return earlier
    thanked = earlier is Reaction.THANKED or _THANKS.search(on_answer)
    if not substance:
        return Reaction.THANKED if thanked else earlier
    only_asks = all(map(is_question, substance))
    # On its own, "also" more often adds a detail than a subject.
    is_new = (thanked or only_asks or not topic["also"]) if topic else (thanked and only_asks)
    return Reaction.MOVED_ON if is_new else Reaction.OPEN


def _confirms(clause: str) -> bool:
    worked = _IT_WORKED.search(clause)
    return bool(
        worked
        and not _DOUBT.search(clause, 0, worked.start())
        and not re.search(r"\b(?:but|however|except|until)\b", clause)
        and not clause.startswith("?", worked.end())
    )

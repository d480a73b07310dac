"""A message's clauses, and those that carry no question and no answer: mostly English ones."""

import re

_NAME = r"(?:, [@\w'.-]+|(?: [@\w'.-]+){0,2})"
# No comma, since "sorry for the wait, clear your cache" is an answer.
_REST = r"[^.,;:]{0,70}"
_WE = r"(?:i|we)(?:'ll| will|'m| am|'re| are|'ve| have)(?: now| currently| going to| go ahead and)?"
_FILLER = (
    "great|ok|okay|sure(?: thing)?|perfect|awesome|wonderful|excellent|brilliant|noted|understood"
    "|got it|of course|go ahead|i see|(?:much|i) appreciated?(?: it)?"
)
_HELLO = rf"(?:hi|hello|hey|dear|hallo|bonjour|hola|good (?:morning|afternoon|evening)){_NAME}"
_SIGN_OFF = "(?:best|kind|warm) (?:regards|wishes)|regards|cheers|sincerely"
_TICKET = "(?:ticket|issue|request|case|conversation)"

_GREETINGS = (
    _FILLER,
    _HELLO,
    rf"(?:many )?(?:thanks|thank you|thx|danke|merci|gracias)(?: (?:so|very) much| a lot)?{_NAME}",
    rf"(?:thanks|thank you) (?:again )?for{_REST}",
    rf"(?:(?:you're|you are) (?:very |most )?welcome|no problem|no worries|my pleasure){_NAME}",
    r"any ?time|you bet|(?:that's|that is|how) (?:odd|strange|weird|great|good)(?: news| to hear)?",
    rf"(?:{_WE} )?(?:so |very |really )?(?:sorry|glad|happy|great|good) "
    rf"(?:to hear|to help|for the|about th|that|it|i could|we could){_REST}",
)
_HUMAN = r"(?:an? )?(?:real |live |human )?(?:human|person|agent|representative|someone|support)"
_OPENERS = (
    r"(?:(?:(?:can|could|may) i|i (?:want|need|would like) to|i'd like to|let me) (?:please )?)?"
    rf"(?:talk|speak|chat) (?:to|with) {_HUMAN}(?:,? please)?",
    rf"{_HUMAN},? please|human|agent|representative",
    r"(?:(?:i|we)(?: have|'ve got| had) )?(?:an? )?(?:quick |small )?(?:question|problem|issue)"
    r"(?: for you)?|(?:can|may) i ask (?:you )?(?:something|a (?:quick )?question)",
    r"(?:(?:i|we) need (?:some |your )?|(?:can|could) (?:you|someone) )?(?:please )?help"
    r"(?: me| us)?(?: with something)?(?:,? please)?",
    r"(?:is )?any(?:one|body) (?:there|here|around|available)|are you there",
)
_STALLS = (
    rf"{_WE} (?:(?:forward|pass)(?:ed|ing)? (?:this|it|that|your {_TICKET}) "
    rf"(?:on|along|to (?:our|the))|keep you (?:posted|updated)|update you|let you know)\b{_REST}",
    rf"(?:{_WE}|let me) (?:look|looking|check|checking|investigat\w+|escalat\w+|get back"
    rf"|follow up|following up|take a look)\b{_REST}",
    rf"(?:looking into|just checking in|just following up|(?:just a|one) (?:moment|second)){_REST}",
)
_CLOSINGS = (
    rf"(?:{_SIGN_OFF}|bye|goodbye){_NAME}|(?:all the )?best|take care|you too",
    r"(?:have an? \w+|enjoy(?: the| your)?) (?:rest of (?:the|your) )?"
    rf"(?:day|week|weekend|evening|afternoon|night|holidays?|one){_NAME}",
    r"(?:i )?hope (?:this|that) helps|(?:no, )?that(?:'s| is) all",
    r"(?:please |just )?(?:let (?:me|us) know|don't hesitate|do not hesitate"
    rf"|feel free to (?:reach|contact|re-?open|reply|ask|get)){_REST}",
    r"if (?:you (?:have|need) any(?:thing)?|there(?:'s| is) anything) "
    r"(?:else|other|more|further|questions)[^.]{0,100}",
    rf"(?:{_WE} (?:close|closed|mark|marked)|(?:{_WE} )?(?:closing|marking|resolving|solving)) "
    rf"(?:this|it|(?:the|your) {_TICKET}|as|for now|due)\b{_REST}",
    rf"(?:this|your|the) {_TICKET}(?: \(?#?\d+\)?)? (?:is|has been|was|will be)(?: now)? "
    r"(?:closed|solved|resolved|received|escalated|marked as \w+)(?: now| automatically)?",
    r"(?:since |as )?(?:we|i) (?:haven't|have not|didn't) hear[^.]{0,100}",
    rf"please (?:rate|take a moment|complete (?:our|the) survey){_REST}",
    r"closed|closing|solved|resolved|done|fixed",
    r"(?:should be )?(?:fixed|closed|resolved|duplicate) (?:in|by|via|of) (?:pr )?"
    r"(?:#\d+|[0-9a-f]{7,40}|https://\S+/pull/\d+)",
)

_ONE = "|".join((*_GREETINGS, *_OPENERS, *_STALLS, *_CLOSINGS))
_COURTESY = re.compile(rf"(?:{_ONE})(?:(?:, (?:and |so )?| and )(?:{_ONE})){{0,2}}")
_REQUEST = re.compile(
    r"(?:(?:to|so|before) [^,]{1,60}, )?"
    r"(?:(?:please|kindly) (?:send|share|provide|attach|confirm|tell)|(?:send|give|tell) (?:us|me)"
    r"|(?:i|we)(?:'ll| will|'d| would)? need)\b[^.,;:]{0,50}"
    r"\b(?:screenshots?|recording|logs?|version|details|information|steps|example|number|id|url"
    r"|address|message|browser|more)\b(?! (?:by|to|in|at|under) )[^.;:]*"
)
PROMISE = re.compile(
    r"\b(?:get back to you|keep you (?:posted|updated)|update you|let you know|looking into"
    r"|look into|investigating|working on|escalated)\b"
)
_LONGEST_COURTESY = 200

_CLAUSE_END = re.compile(r"(?<=[.!?。\uff01\uff1f])\s+|\n+|\s[-\u2013\u2014]\s")
_LEADS_IN = re.compile(rf"{_HELLO}\W*|.*:", re.IGNORECASE)
_SIGNS_OFF = re.compile(rf"(?:{_SIGN_OFF}|best|thanks|thank you)\W*", re.IGNORECASE)
_CONTACT = re.compile(r"\S@\S|https?://|www\.|\d[\d ()-]{7}")
_IN_TITLES = {"team", "support", "from", "at", "of", "and", "de", "van", "von"}
_LONGEST_SIGNATURE = 8


def clauses(text: str) -> list[str]:
    """In lower case, and without the signature."""
    parts = _CLAUSE_END.split(_unsigned(text).replace("\u2019", "'").lower())
    return [part.strip() for part in parts if any(map(str.isalnum, part))]


def is_courtesy(clause: str) -> bool:
    return _is_all(_COURTESY, clause)


def is_request(clause: str) -> bool:
    """Whether staff ask for details, without a question mark."""
    return _is_all(_REQUEST, clause)


def is_question(clause: str) -> bool:
    return clause.endswith(("?", "\uff1f"))


def _is_all(pattern: re.Pattern[str], clause: str) -> bool:
    return len(clause) <= _LONGEST_COURTESY and bool(
        pattern.fullmatch(re.sub(r"\W+\Z", "", clause))
    )


def _unsigned(text: str) -> str:
    """A signature is a name on its own line, with only titles and contacts under it."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    for index in range(max(1, len(lines) - _LONGEST_SIGNATURE), len(lines)):
        above, name, *below = lines[index - 1 :]
        if not _is_name(name) or _LEADS_IN.fullmatch(above):
            continue
        is_announced = _SIGNS_OFF.fullmatch(above)
        if all(
            _is_name(line) or (_is_label(line) and (is_announced or _CONTACT.search(line)))
            for line in below
        ):
            return "\n".join(lines[:index])
    return text


def _is_label(line: str) -> bool:
    return len(line.split()) <= 7 and line[-1] not in ".!?:。\uff01\uff1f"


def _is_name(line: str) -> bool:
    words = re.findall(r"[^\s,|&\u2013\u2014*_~-]+", line)
    return (
        _is_label(line)
        and not any(map(str.isdigit, line))
        and words not in ([], ["Yes"], ["No"])
        and all(word[0].isupper() or word in _IN_TITLES for word in words)
    )

"""Clauses that carry no question and no answer, in lower case. They are mostly English."""

import re

_NAME = r"(?:, [@\w'.-]+|(?: [@\w'.-]+){0,2})"
# No comma, since "sorry for the wait, clear your cache" is an answer.
_REST = r"[^.,;:]{0,70}"
_WE = r"(?:i|we)(?:'ll| will|'m| am|'re| are|'ve| have)(?: now| currently| going to| go ahead and)?"
_FILLER = "great|ok|okay|sure|perfect|awesome|wonderful|noted|understood|got it"
_TICKET = "(?:ticket|issue|request|case|conversation)"

_GREETINGS = (
    _FILLER,
    rf"(?:hi|hello|hey|dear|hallo|bonjour|hola|good (?:morning|afternoon|evening)){_NAME}",
    rf"(?:many )?(?:thanks|thank you|thx|danke|merci|gracias)(?: (?:so|very) much)?{_NAME}",
    rf"(?:thanks|thank you) (?:again )?for{_REST}",
    rf"(?:(?:you're|you are) (?:very |most )?welcome|no problem|no worries|my pleasure){_NAME}",
    rf"(?:{_WE} )?(?:so |very |really )?(?:sorry|glad|happy|great|good) "
    rf"(?:to hear|to help|for the|about th|that|it|i could|we could){_REST}",
)
_STALLS = (
    rf"(?:{_WE}|let me) (?:look|looking|check|checking|investigat\w+|escalat\w+|get back"
    rf"|follow up|following up|take a look)\b{_REST}",
    rf"(?:looking into|just checking in|just following up|(?:just a|one) (?:moment|second)){_REST}",
)
_CLOSINGS = (
    rf"(?:(?:best|kind|warm) (?:regards|wishes)|regards|cheers|sincerely|bye|goodbye){_NAME}",
    rf"have a \w+ (?:day|week|weekend|evening){_NAME}|take care|(?:i )?hope (?:this|that) helps",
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

_ONE = "|".join((*_GREETINGS, *_STALLS, *_CLOSINGS))
COURTESY = re.compile(rf"(?:{_ONE})(?:, (?:and |so )?(?:{_ONE})){{0,2}}")

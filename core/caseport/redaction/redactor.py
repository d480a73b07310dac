"""Runs the finders over a text and numbers what they find."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from caseport.errors import UsageError
from caseport.redaction import addresses, payments, secrets
from caseport.redaction.names import Names
from caseport.redaction.phones import PHONE_CUE, REGIONS, Phones
from caseport.redaction.plain import has_escapes, unescaped
from caseport.redaction.spans import HOLE, REACH, Span, united
from caseport.values import Json

_KINDS = ("EMAIL", "PHONE", "CARD", "IBAN", "IP", "SECRET", "NAME")
_TYPE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_NUMBER = re.compile(r"[0-9+(][0-9+() ./\n-]{5,}[0-9]")
_DATE = re.compile(r"20\d\d-\d\d-\d\d(?: \d\d)?")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")

# Hiding one thing can lay bare its neighbour, so the finders run until they find nothing. That is
# also why a second redaction changes nothing. The cap keeps the time linear.
_MAX_ROUNDS = 8


class _Thing(NamedTuple):
    kind: str
    identity: Hashable = None
    written: str = ""
    """Set for a placeholder that the text came with."""


class Redactor:
    """The rules. `patterns` adds placeholder types; `regions` says whose national phone formats."""

    def __init__(
        self, *, patterns: Mapping[str, str] = {}, regions: Sequence[str] = REGIONS
    ) -> None:
        self._patterns = [_compile(kind, pattern) for kind, pattern in patterns.items()]
        self._phones = Phones(regions)
        kinds = "|".join((*_KINDS, *(kind for kind, _ in self._patterns)))
        self._placeholder = re.compile(rf"\[({kinds})_[0-9]+\]|{HOLE}")

    def scope(self, people: Sequence[str] = ()) -> "Scope":
        """A numbering for one ticket or row, in which `people` are the names and logins to hide."""
        return Scope(self, people)


class Scope:
    """Gives one thing the same placeholder in every text that it redacts."""

    def __init__(self, redactor: Redactor, people: Sequence[str]) -> None:
        self._rules = redactor
        self._names = Names(people)
        self._given: dict[_Thing, str] = {}
        self._counts: dict[str, int] = defaultdict(int)
        self._taken: set[str] = set()

    def text(self, text: str) -> str:
        return self._redact(text, "")

    def value(self, value: Json) -> Json:
        """A copy of `value` with every string and member name redacted."""
        return self._value(value, "")

    def _value(self, value: Json, name: str) -> Json:
        if isinstance(value, list):
            return [self._value(member, name) for member in value]
        if isinstance(value, dict):
            return self._object(value, name)
        if isinstance(value, str):
            if secrets.is_secret(name, value) and not self._rules._placeholder.fullmatch(value):
                return self._placeholder(_Thing("SECRET", value))
            return self._redact(value, _label(name))
        if isinstance(value, int) and 10**6 <= value < 10**19:
            label = _label(name)
            if payments.CARD_CUE.search(label) or PHONE_CUE.search(label):
                hidden = self._redact(str(value), label)
                return value if hidden.isdigit() else hidden
        return value

    def _object(self, members: dict[str, Json], outer: str) -> dict[str, Json]:
        result: dict[str, Json] = {}
        repeats: dict[str, int] = defaultdict(lambda: 1)
        for name, member in members.items():
            free = hidden = self.text(name)
            # Two spellings of one address become one name, and neither member may be lost.
            while free in result:
                repeats[hidden] += 1
                free = f"{hidden} ({repeats[hidden]})"
            telling = outer if name in ("number", "value") and outer else hidden
            result[free] = self._value(member, telling)
        return result

    def _redact(self, text: str, label: str) -> str:
        things: list[_Thing] = []

        def keep(match: re.Match[str]) -> str:
            things.append(_Thing(match[1] or "", written=match[0]))
            self._taken.add(match[0])
            return HOLE

        if "[" in text or HOLE in text:
            text = self._rules._placeholder.sub(keep, text)
        for again in range(_MAX_ROUNDS):
            spans = [*self._custom(text, things), *self._built_in(text, label, bool(again))]
            if not spans:
                break
            text, things = _cut(text, things, united(spans))
        if not things:
            return text
        first, *rest = text.split(HOLE)
        pairs = zip(things, rest, strict=True)
        return first + "".join([self._placeholder(thing) + after for thing, after in pairs])

    def _built_in(self, written: str, label: str, again: bool) -> list[Span]:
        view = unescaped(written) if has_escapes(written) else None
        text = view.text if view else written
        spans = secrets.find(text)
        spans += addresses.emails(text)
        spans += payments.ibans(text)
        for run in _NUMBER.finditer(text):
            # A number is judged by the words near it, so only a hole there can change the verdict.
            settled = again and HOLE not in text[max(0, run.start() - REACH) : run.end() + REACH]
            if settled or _DATE.fullmatch(run[0]):
                continue
            spans += payments.cards(run, label)
            spans += addresses.ipv4(run)
            spans += self._rules._phones.find(run, label)
        spans += addresses.ipv6(text)
        spans += self._names.find(text)
        if view and text != written:
            # A secret goes on past an escaped space or slash, where its plain form seems to end.
            spans = [*map(view.in_source, spans), *secrets.find(written)]
        if not spans:
            return spans
        # In a URL, "password@host" is no email address.
        ends = {span.end for span in spans if span.kind == "SECRET"}
        return [
            span
            for span in spans
            if span.kind != "EMAIL" or written.rfind("@", span.start, span.end) not in ends
        ]

    def _custom(self, text: str, things: list[_Thing]) -> Iterator[Span]:
        for kind, pattern in self._rules._patterns:
            position = holes = 0
            for match in pattern.finditer(text):
                # In `a(x)|b`, a match of `b` has no group and is hidden whole.
                start, end = match.span(1 if pattern.groups and match[1] is not None else 0)
                holes += text.count(HOLE, position, start)
                position = start
                found = text[start:end]
                inside = things[holes : holes + found.count(HOLE)]
                if found.strip(HOLE) and all(thing.kind != kind for thing in inside):
                    yield Span(start, end, kind, (found, *inside))

    def _placeholder(self, thing: _Thing) -> str:
        if thing.written:
            return thing.written
        while thing not in self._given:
            self._counts[thing.kind] += 1
            placeholder = f"[{thing.kind}_{self._counts[thing.kind]}]"
            if placeholder not in self._taken:
                self._given[thing] = placeholder
        return self._given[thing]


def _cut(text: str, things: list[_Thing], spans: list[Span]) -> tuple[str, list[_Thing]]:
    """The text with a hole for each span, and what each of its holes stands for."""
    pieces: list[str] = []
    result: list[_Thing] = []
    position = passed = 0
    for span in spans:
        pieces.append(text[position : span.start])
        kept = passed + pieces[-1].count(HOLE)
        result += (*things[passed:kept], _Thing(span.kind, span.identity))
        position, passed = span.end, kept + text.count(HOLE, span.start, span.end)
    return HOLE.join((*pieces, text[position:])), result + things[passed:]


@lru_cache(maxsize=1024)
def _label(name: str) -> str:
    """A member's name as the words that would come before its value in a text."""
    return _WORD_BREAK.sub(" ", name[-48:]).lower() + ": " if name else ""


def _compile(kind: str, pattern: str) -> tuple[str, re.Pattern[str]]:
    if not _TYPE_NAME.fullmatch(kind):
        raise UsageError(
            f"The redaction type {kind!r} cannot name a placeholder. "
            "Use letters, digits and underscores, starting with a letter, as in EMPLOYEE_ID."
        )
    try:
        return kind.upper(), re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise UsageError(
            f"The redaction pattern for {kind} is not a regular expression: {error}. "
            "Correct it, with a backslash before any sign that is meant literally."
        ) from None

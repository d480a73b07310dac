"""Finds the names and logins of the people who take part in a conversation."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from caseport.redaction.plain import unaccented, unescaped
from caseport.redaction.spans import Span, lead
from caseport.redaction.words import FILLERS, MONTHS, ORDINARY, PARTICLES, ROLES


class Needs(IntEnum):
    """What a spelling needs around it to count as a name."""

    NOTHING = 0
    CAPITAL = 1
    CAPITAL_ALWAYS = 2
    """Even next to another part of the name."""
    GREETING = 3


class _Hit(NamedTuple):
    start: int
    end: int
    spelling: str
    owners: frozenset[int]
    sure: bool


_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_PART = re.compile(r"[^\s,.;:()\[\]<>\"|/@_+&・·\0-]+")
_LETTER = re.compile(r"[^\W\d]")
_EMPLOYER = re.compile(r" (?:from|at|[|@-]) .*|\([^()]*\)$")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_HONORIFIC = re.compile("先生|女士|小姐|经理|老师|さん|様|さま|氏|님|씨")
_CASE_ENDING = re.compile(r"(?:ами|[ыоеи]м|[оеы]и|[оу]ю|ого|ому|[аеиоуыюяь])?\b")  # noqa: RUF001
_BETWEEN = re.compile(rf"[._+-]?| (?:[a-z]\.? |(?:{'|'.join(sorted(PARTICLES))}) ){{0,2}}")

_GREETING = re.compile(
    r"(?:\b(?:hi|hello|hey|dear|thanks|thank you|thx|cheers|regards|best|sincerely|morning|hallo"
    r"|hola|bonjour|name is|cc)[\s,:!-]+|(?:\A|\n)-+ ?)\Z"
)
_TITLE = re.compile(r"\b(?:mr|mrs|ms|mx|dr|prof|herr|frau)\.? \Z")
_PAUSE = re.compile(r"[,.!?:;)]|'s\b| - |[ \t\r]*+(?:\n|\Z)")
_SENTENCE_START = re.compile(r"(?:\A|[.!?:\n])[\s\"'*_>#(\[\0-]*\Z|[\"'*>`] ?\Z")
_ARTICLE = re.compile(r"\b(?:the|an?|my|your|our|their|each|every|click|press|select|tap) \Z")
_AS_VERB = re.compile(r" (?:(?:as|do|be|not|i|we|they|all|\d+)\b|#)")
_AS_QUESTION = re.compile(r" (?:you|it|this|that|the|my|there|he|she)\b")
_AS_SUBJECT = re.compile(
    r" (?:[a-z]{2,}ed|said|says|told|wrote|sent|gave|took|thinks|wants|needs|asks|has|had|is|was"
    r"|will|can|could|would|should|did|does|and|from|here|also|just)\b"
)
_DATE_BEFORE = re.compile(
    r"(?:\b(?:in|since|until|till|of|last|next|this|early|late|mid|during|before|after|end|on"
    r"|(?:january|february|march|april|may|june|july) (?:and|to|or))|\d(?:st|nd|rd|th|\.)?)[ -]\Z"
)
_DATE_AFTER = re.compile(r"[ ,.-]{1,2}\d| (?:invoice|bill|statement|payment|charge|release)")

_MENTION_OR_CODE = re.compile(
    r"(?s:```.*?```|~~~.*?~~~)|`[^`\n]++`|(?<=\n\n)(?:(?: {4}|\t).*\n?)++|(?<!\w)@(\w[\w-]*+)"
)


class Names:
    def __init__(self, people: Sequence[str]) -> None:
        self._spellings: dict[str, tuple[frozenset[int], Needs]] = {}
        mentions = dict.fromkeys(given for given in people if re.fullmatch(r"@[\w-]+", given))
        named = (_person(given) for given in people if given not in mentions)
        fullest_first = sorted(named, key=lambda person: -len(person.aliases))
        owner_of: dict[str, int] = {}
        for index, person in enumerate(fullest_first):
            # "mgarcia" and "Garcia, Maria" are the same person as "Maria Garcia".
            owner = owner_of.get(person.handle, index)
            for alias in person.aliases:
                owner_of.setdefault(alias, owner)
            owners = frozenset((owner,))
            for spelling, needs in person.spellings:
                if shared := self._spellings.get(spelling):
                    self._spellings[spelling] = owners | shared[0], min(needs, shared[1])
                else:
                    self._spellings[spelling] = owners, needs
        self._mentioned: dict[str, frozenset[int]] = {}
        for index, mention in enumerate(mentions, len(fullest_first)):
            owner = owner_of.get(_person(mention).handle, index)
            self._mentioned.setdefault(mention[1:].lower(), frozenset((owner,)))

    def find(self, text: str) -> list[Span]:
        spans = self._names(text)
        if self._mentioned and "@" in text:
            for match in _MENTION_OR_CODE.finditer(text):
                if match[1] and (owners := self._mentioned.get(match[1].lower())):
                    spans.append(Span(*match.span(1), "NAME", owners))
        return spans

    def _names(self, text: str) -> list[Span]:
        if not self._spellings:
            return []
        if text.isascii():
            return self._find(text)
        view = unaccented(text)
        return [view.in_source(span) for span in self._find(view.text)]

    def _find(self, text: str) -> list[Span]:
        lower = text.lower()
        hits = [hit for s in self._spellings if s in lower for hit in self._hits(s, text, lower)]
        if not hits:
            return []
        hits.sort(key=lambda hit: (hit.start, -hit.end))
        joined: list[_Hit] = []
        for hit in hits:
            last = joined[-1] if joined else None
            if last and hit.end <= last.end and last.sure:
                continue
            if last and _continues(last, hit, lower):
                end = max(last.end, hit.end)
                joined[-1] = _Hit(last.start, end, hit.spelling, last.owners & hit.owners, True)
            else:
                joined.append(hit)
        return [Span(hit.start, hit.end, "NAME", hit.owners) for hit in joined if hit.sure]

    def _hits(self, spelling: str, text: str, lower: str) -> Iterator[_Hit]:
        owners, needs = self._spellings[spelling]
        start = lower.find(spelling)
        while start >= 0:
            end = start + len(spelling)
            if "\u0430" <= spelling[-1] <= "\u044f" and text[start].isupper():
                ending = _CASE_ENDING.match(lower, end)
                end = ending.end() if ending else end
            if _is_edge(lower, start) and _is_edge(lower, end) and lower[end : end + 2] != "'t":
                sure = needs is Needs.NOTHING or _is_used_as_name(text, start, end, needs)
                if sure or needs is not Needs.CAPITAL_ALWAYS or text[start].isupper():
                    yield _Hit(start, end, spelling, owners, sure)
            start = lower.find(spelling, end)


def _continues(last: _Hit, hit: _Hit, lower: str) -> bool:
    """Whether the two are parts of one person's name."""
    if last.spelling == hit.spelling or last.owners.isdisjoint(hit.owners):
        return False
    return hit.start >= last.end and bool(_BETWEEN.fullmatch(lower, last.end, hit.start))


def _is_edge(text: str, index: int) -> bool:
    if index in (0, len(text)):
        return True
    pair = text[index - 1 : index + 1]
    if pair.isascii():
        return not pair.isalnum()
    in_word = all(unicodedata.category(character)[0] in "LMN" for character in pair)
    return not in_word or bool(_UNSPACED.search(pair))


def _is_used_as_name(text: str, start: int, end: int, needs: Needs) -> bool:
    word, before = text[start:end], lead(text, start)
    if before.endswith(("@", "~")) or _TITLE.search(before) or _HONORIFIC.match(text, end):
        return True
    pause = _PAUSE.match(text, end)
    if pause and _GREETING.search(before):
        return True
    if needs is Needs.GREETING or not word.istitle():
        return False
    after = text[end : end + 16].lower()
    if word.lower() in MONTHS and (_DATE_BEFORE.search(before) or _DATE_AFTER.match(after)):
        return False
    if _ARTICLE.search(before) or _AS_VERB.match(after):
        return False
    if _SENTENCE_START.search(before):
        return bool(pause or _AS_SUBJECT.match(after))
    return not (before.endswith(", ") and _AS_QUESTION.match(after))


class _Person(NamedTuple):
    spellings: tuple[tuple[str, Needs], ...]
    handle: str
    """The name's letters, run together."""
    aliases: tuple[str, ...]
    """The handles that other names of this person may have."""


def _fold(text: str) -> str:
    return (text if text.isascii() else unaccented(text).text).lower()


@lru_cache(maxsize=4096)
def _person(given: str) -> _Person:
    name = (given if given.isascii() else unescaped(given).text)[:200].strip().lstrip("@")
    is_login = " " not in name
    if is_login:
        name = name.partition("@")[0]
    name = _EMPLOYER.sub("", name) or name
    words = _PART.findall(_fold(name))
    parts = [word.strip("'") for word in words if word not in ROLES and _LETTER.search(word)]
    has_role = not ROLES.isdisjoint(words)
    # Al, Le and Van are names too, when the name has little else.
    if len(parts) > 2 or has_role:
        parts = [part for part in parts if part not in FILLERS]
    if not parts:
        return _Person((), "", ())

    least = Needs.NOTHING
    if has_role and len(parts) == 1:
        least = Needs.GREETING  # "Acme Support" may as well be "Maria Support".
    elif is_login and "-" in name and name.islower():
        least = Needs.CAPITAL_ALWAYS  # The words of "dark-mode-fan" are not names.
    spellings = {form: least or _needs(form) for part in parts for form in _forms(part)}
    if not name.isascii():
        for part in _PART.findall(_fold(name.lower().translate(_UMLAUTS))):
            if part not in words and _LETTER.search(part):
                spellings[part] = _needs(part)
    if is_login and len(words) > 1:
        spellings[_fold(name)] = Needs.NOTHING

    handle = "".join(parts).rstrip("0123456789")
    aliases = [handle]
    if len(parts) > 1:
        first, last = parts[0], parts[-1]
        aliases += (first + last, last + first, first[0] + last, first + last[0], first, last)
        spellings.setdefault(first + last, _needs(first + last))
        if len(last) > 4 and not is_login:
            spellings.setdefault(first[0] + last, Needs.GREETING)
    return _Person(tuple(spellings.items()), handle, tuple(aliases))


def _forms(part: str) -> Iterator[str]:
    """The part, and the pieces of it that stand for it."""
    if part.isascii():
        if len(part) > 1:
            yield part
        if "'" in part:
            yield part.replace("'", "")
        return
    yield part
    if _UNSPACED.match(part) and 2 <= len(part) <= 5:
        # Family and given names are written as one word; the first has one or two characters.
        yield from (part[:1], part[1:]) if len(part) < 4 else ()
        yield from (part[:2], part[2:]) if len(part) > 2 else ()
    elif len(part) > 3 and part[-1] in "\u0430\u044f\u0438\u044c":
        yield part[:-1]  # Cyrillic names change their last letter with the grammatical case.


def _needs(spelling: str) -> Needs:
    if not spelling.isascii() and _UNSPACED.match(spelling):
        return Needs.NOTHING if len(spelling) > 1 else Needs.GREETING
    short = len(spelling) < 3 and spelling.upper() != spelling
    return Needs.CAPITAL if short or spelling in ORDINARY or spelling in FILLERS else Needs.NOTHING

"""Finds phone numbers. The less a number looks like one, the more the words near it must say."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from caseport.errors import UsageError
from caseport.redaction.references import is_reference
from caseport.redaction.spans import Span, any_of, cue, lead

REGIONS = ("US", "CA", "GB", "IE", "AU", "NZ", "IN", "DE", "FR", "ES", "IT", "NL", "BR", "JP")

_CANDIDATE = re.compile(
    r"""(?:(?<![0-9A-Za-z])\(?\+[ ]?\(?|(?<![0-9A-Za-z+])(?<![0-9][.:/-])\(?)
    [0-9]{1,15}+(?:(?:[ ./-]|[ ][/-][ ]|[ -]?\(|\)[ .-]?\(?)[0-9]{1,12}+){0,7}""",
    re.VERBOSE,
)
_GROUP = re.compile(r"[0-9]+")
_GOES_ON = re.compile(
    r"(?!x[0-9]|ext)[A-Za-z]|[.:-][0-9]|,[0-9]{2}\b(?!,)|-[0-9a-fA-F]{4}|@", re.ASCII
)
_OTHER_NUMBER = re.compile(
    r"""(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d(?!\d)
    | [0-3]?\d([./-])[0-3]?\d\2(?:(?:19|20)\d\d(?!\d)|\d\d(?![\d./-]))
    | [0-3]\d[ ][01]\d[ ](?:19|20)\d\d
    | (?:19|20)\d\d[ ]?[/-][ ]?(?:19|20)\d\d\Z
    | \d\d?\.\d\d[ ]?-[ ]?\d\d?\.\d\d | [01]\d[03]0[ ]?-[ ]?[0-2]\d[03]0(?!\d)
    | \+?\d+\.\d\d?\Z | \d\.\d+\Z | \+?\d{1,3}(?:\.\d{3})*\.\d{1,2}\.\d{1,3}\Z""",
    re.VERBOSE,
)
_UNIT = re.compile(r" ?(?:[%€$£]|(?:usd|eur|gbp|[kmg]b|ms|bytes|rows|records|times|users)\b)", re.I)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}")

# Groupings in daily use that differ from the region's official one.
_HABITS = {"IN": [5, 5], "ES": [3, 3, 3]}

_WORDS = (
    r"(?:tele|cell|mobile)?phones? tel ph mobile mob cell fax whatsapp sms landline hotline msisdn"
    r" call text dial t[eé]l[eé]fon[oe]? telefonnummer téléphone tél portable handy handynummer"
    r" mobil rufnummer m[oó]vil celular cellulare телефон тел"
)
PHONE_CUE = cue(
    rf"{_WORDS} (?:reach|ring|contact)\s(?:me|us|him|her) reach(?:ed|able) callback"
    r" (?:my|his|her|new|contact|direct)\snumber (?m:^[tmp]:) \w*(?:電話|电话|手机|전화)\w*",
    "me us him her back at on to home work",
)
_MENTION = re.compile(rf"(?<![^\W_]){any_of(_WORDS)}(?:s|ed|ing)?(?![^\W_])")
_CUE_AFTER = re.compile(rf" ?(?:\(|is my ){any_of(_WORDS + ' home work office number')}\b", re.I)


class Phones:
    def __init__(self, regions: Sequence[str]) -> None:
        self._regions = tuple(region.upper() for region in regions)
        if self._regions != REGIONS:
            from phonenumbers import SUPPORTED_REGIONS

            for region in self._regions:
                if region not in SUPPORTED_REGIONS:
                    raise UsageError(
                        f"The redaction region {region!r} is unknown. "
                        "Give a list of two-letter country codes, such as US, GB and DE."
                    )

    def find(self, run: re.Match[str], label: str) -> Iterator[Span]:
        """The phone numbers in a `run` of digits and separators."""
        text, position = run.string, run.start()
        while run.end() - position >= 7 and (
            candidate := _CANDIDATE.search(text, position, run.end())
        ):
            first = position == run.start() or "\n" in text[position : candidate.start()]
            if len(candidate[0]) >= 7 and (span := self._longest(candidate, label, first=first)):
                yield span
                position = span.end
            else:
                position = candidate.start() + len(candidate[0].partition(" ")[0])

    def _longest(self, candidate: re.Match[str], label: str, *, first: bool) -> Span | None:
        """The number that `candidate` starts with, since "24 hours" or a date may follow it."""
        text, start = candidate.string, candidate.start()
        if candidate[0][0] == "(" and ")" not in candidate[0]:
            start += 1
        international = "+" in candidate[0]
        if not (first or international or _stands_out(candidate[0])):
            return None
        readings = _readings(text, start, candidate.end())
        if not readings:
            return None
        before = lead(text, start, label)
        announced = bool(PHONE_CUE.search(before) or _CUE_AFTER.match(text, candidate.end()))
        if not (announced or international) and is_reference(before, candidate[0]):
            return None
        mentioned = announced or international or bool(_MENTION.search(before))
        for end, digits in readings:
            written = text[start:end]
            if international:
                number = _international(digits, valid=True)
            elif digits.startswith(("00", "011")) and (mentioned or written != digits):
                abroad = digits[2:] if digits[1] == "0" else digits[3:]
                number = _international(abroad, valid=True) or _national(digits, self._regions)
            elif _NORTH_AMERICAN.fullmatch(written) and {"US", "CA"}.intersection(self._regions):
                number = digits[-10:]
            elif mentioned or (len(digits) >= 10 and (digits[0] == "0" or written[0] == "(")):
                number = _national(digits, self._regions)
            elif first and end == candidate.end() and written != digits and len(digits) >= 9:
                number = _national(digits, self._regions, tuple(_GROUP.findall(written)))
            else:
                continue
            if number:
                return Span(start, end, "PHONE", number)
        for end, digits in readings:
            number = _international(digits, valid=False) if international else None
            if number or (announced and len(digits) <= 15):
                return Span(start, end, "PHONE", number or digits.lstrip("0"))
        return None


def _readings(text: str, start: int, limit: int) -> list[tuple[int, str]]:
    """Where a number that begins at `start` may end, and its digits. The longest comes first."""
    readings = []
    digits = ""
    for group in _GROUP.finditer(text, start, limit):
        digits += group[0]
        end = group.end()
        fits = 7 <= len(digits) <= 16 and not _GOES_ON.match(text, end)
        if fits and not _OTHER_NUMBER.match(text, start, end) and not _UNIT.match(text, end):
            readings.append((end, digits))
    return readings[::-1]


def _stands_out(written: str) -> bool:
    """Whether a number that follows other numbers may be more than the next cell of a table."""
    first = written.partition(" ")[0]
    return first[0] in "(0" or len(first) >= 10 or bool(_NORTH_AMERICAN.fullmatch(written))


@lru_cache(maxsize=1024)
def _international(digits: str, *, valid: bool) -> str | None:
    """The number without its country code, if it is `valid` or, failing that, of a fit length."""
    import phonenumbers

    for size in (1, 2, 3):
        code, rest = int(digits[:size]), digits[size:]
        if digits[0] != "0" and code in phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
            significant = rest.lstrip("0")
            # Italy's leading zero is part of the number; that of "+44 (0)20" is not.
            italian = code == 39 and rest[0] == "0"
            number = phonenumbers.PhoneNumber(code, int(rest), italian_leading_zero=italian)
            check = phonenumbers.is_valid_number if valid else phonenumbers.is_possible_number
            return significant if len(digits) >= 8 and check(number) else None
    return None


@lru_cache(maxsize=1024)
def _national(digits: str, regions: tuple[str, ...], groups: tuple[str, ...] = ()) -> str | None:
    """The number without its trunk prefix, if a region has it, and writes it in these `groups`."""
    import phonenumbers

    for region in regions:
        prefix = phonenumbers.ndd_prefix_for_region(region, True) or ""
        rest = digits.removeprefix(prefix)
        if len(rest) < 8 or rest.startswith("00" if region == "IT" else "0"):
            continue
        code = phonenumbers.country_code_for_region(region)
        number = phonenumbers.PhoneNumber(code, int(rest), italian_leading_zero=rest[0] == "0")
        if not phonenumbers.is_valid_number_for_region(number, region):
            continue
        if groups:
            style = phonenumbers.PhoneNumberFormat.NATIONAL
            usual = _GROUP.findall(phonenumbers.format_number(number, style))
            if usual != list(groups) and _HABITS.get(region) != list(map(len, groups)):
                continue
        return rest.lstrip("0")
    return None

"""Finds card numbers and IBANs."""

import re
from collections.abc import Iterator
from functools import cache

from caseport.redaction.references import is_reference
from caseport.redaction.spans import Span, cue, lead

# Only the first digit is consumed, so that a number before the card cannot mask it.
_CARD = re.compile(
    r"""[2-6](?<![0-9A-Za-z].)(?<![0-9]\..)
    (?=( [0-9]{12,18}
       | [0-9]{3}([ .-]|[ ][ ]|[ ]-[ ])
         (?:[0-9]{6}\2[0-9]{4,5}|[0-9]{4}\2[0-9]{4}(?:\2|\n)[0-9]{1,4})
       )(?![0-9A-Za-z]|-[0-9A-Za-z]{4})([ -][0-9]{3}(?![0-9]))?)""",
    re.VERBOSE,
)
_LOOKAHEAD = 5
_ISSUED = re.compile(
    r"4.{15}|4.{18}|(?:5[0-8]|2[2-7]|35|6.).{14}|3[47].{13}|3[0689].{12}|(?:62|35|60).{17}"
)
CARD_CUE = cue(
    "cards? creditcard cc pan visa mastercard amex discover maestro kreditkarte carte tarjeta"
)
_NOT_DIGITS = re.compile(r"[^0-9]")

_IBAN_START = re.compile(
    r"[0-9](?<=[A-Za-z][A-Za-z].)(?<![0-9A-Za-z]...)[0-9](?=[ -]?[0-9A-Za-z]{4})"
)
_IBAN_GROUP = re.compile(r"[ -]?([0-9A-Za-z]{1,30}+)(?![0-9A-Za-z])")
_IBAN_CUE = cue("iban")


def cards(run: re.Match[str], label: str) -> Iterator[Span]:
    """The cards in a `run` of digits and separators."""
    if len(run[0]) < 13:
        return
    text = run.string
    for match in _CARD.finditer(text, run.start(), run.end() + _LOOKAHEAD):
        from stdnum import luhn

        start = match.start()
        before = lead(text, start, label)
        announced = CARD_CUE.search(before)
        if not announced and is_reference(before, match[1]):
            continue
        for end in (match.end(1), match.end(3)):
            digits = _NOT_DIGITS.sub("", text[start:end]) if end > 0 else ""
            # A card with one digit mistyped is still private.
            if (announced and digits) or (_ISSUED.fullmatch(digits) and luhn.is_valid(digits)):
                if announced and match[3] and luhn.is_valid(digits + match[3][1:]):
                    end, digits = match.end(3), digits + match[3][1:]
                yield Span(start, end, "CARD", digits)
                break


def ibans(text: str) -> Iterator[Span]:
    for match in _IBAN_START.finditer(text):
        start, end = match.start() - 2, match.end()
        number = text[start:end].upper()
        length = _iban_length(number[:2])
        while len(number) < length and (group := _IBAN_GROUP.match(text, end)):
            number, end = number + group[1].upper(), group.end()
        if len(number) == length:
            from stdnum.iso7064 import mod_97_10

            if mod_97_10.is_valid(number[4:] + number[:4]) or _IBAN_CUE.search(lead(text, start)):
                yield Span(start, end, "IBAN", number)


@cache
def _iban_length(country: str) -> int:
    """How long the country's IBANs are, or 0 if it has none."""
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall("[0-9]+", layout))) if layout else 0

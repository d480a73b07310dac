"""What a finder reports, and how overlapping reports become one."""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

HOLE = "\0"
"""Stands for something already hidden while the finders look at the rest."""

REACH = 48
"""How many characters away a word may be and still say what a number is."""


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    identity: Hashable
    """Equal for all spellings of one thing."""


def united(spans: Iterable[Span]) -> list[Span]:
    """Spans in order. Overlapping ones are hidden whole, as the first and longest of them."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not result or span.start >= result[-1].end:
            result.append(span)
        elif span.end > result[-1].end:
            result[-1] = result[-1]._replace(end=span.end)
    return result


def lead(text: str, start: int, label: str = "") -> str:
    """The few words before `start`, in lower case. A member's `label` comes before its text."""
    return (text[start - REACH : start] if start > REACH else label + text[:start]).lower()


def any_of(words: str) -> str:
    """A regular expression for any one of the space-separated `words`."""
    return f"(?:{'|'.join(words.split())})"


def cue(words: str, fillers: str = "") -> re.Pattern[str]:
    """Finds one of `words` at the end of a `lead`, with only punctuation and `fillers` after it."""
    fillers = any_of(f"number numbers num no nr id is was are ist est es numero numéro {fillers}")
    gap = r"[\s:=#.*_`'\"(\[|/°-]"
    return re.compile(rf"(?<![^\W_]){any_of(words)}(?:{gap}*+{fillers}\b){{0,4}}{gap}*+\Z")

"""Text as a reader sees it, with a way back to positions in the text as it was written."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote

from caseport.redaction.spans import Span

_ESCAPE = re.compile(
    r"""
      %(?:25)?[2-7][0-9A-Fa-f] | %0[9ADad]
    | %[CDcd][0-9A-Fa-f]%[89ABab][0-9A-Fa-f] | %[Ee][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f]){2}
    | \\[_*.+@()\-] | \\u00[2-9A-Fa-f][0-9A-Fa-f] | \\[nt](?=[A-Z0-9])
    | &(?:\#[0-9]{2,5}|\#x[0-9A-Fa-f]{2,4}|[A-Za-z]{2,6});
    | [\u00a0\u00ad\u2007\u2009\u200b\u200e-\u2013\u2019\u202a-\u202f\u2060\u2212\ufeff]
    | [\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u3000\uff08-\uff5a]
    """,
    re.VERBOSE,
)
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "ς": "\u03c3"})


class View:
    """`text` is the source with each match of `pattern` rewritten."""

    def __init__(self, source: str, pattern: re.Pattern[str], rewrite: Callable[[str], str]):
        # Positions in the view and in the source that correspond, after each change in length.
        here = self._here = [0]
        there = self._there = [0]

        def replace(match: re.Match[str]) -> str:
            new = rewrite(match[0])
            if len(new) != len(match[0]):
                here.append(here[-1] + match.start() - there[-1] + len(new))
                there.append(match.end())
            return new

        self.text = pattern.sub(replace, source)

    def position(self, index: int) -> int:
        last = bisect_right(self._here, index) - 1
        return self._there[last] + index - self._here[last]

    def in_source(self, span: Span) -> Span:
        return Span(self.position(span.start), self.position(span.end), span.kind, span.identity)


def has_escapes(text: str) -> bool:
    """A quick test that spares most texts the making of a view."""
    return not text.isascii() or "%" in text or "&" in text or "\\" in text


def unescaped(text: str) -> View:
    """Without URL, Markdown and HTML escapes, and with plain spaces, dashes and digits."""
    return View(text, _ESCAPE, _unescape)


def unaccented(text: str) -> View:
    """Without accents. Its `text.lower()` has the same length."""
    return View(text, _NOT_ASCII, _unaccent)


@lru_cache(maxsize=4096)
def _unescape(escape: str) -> str:
    if escape[0] == "%":
        return unquote(unquote(escape))
    if escape in ("\\n", "\\t"):
        return "\n"
    if escape[0] == "\\":
        return escape[1] if len(escape) == 2 else chr(int(escape[2:], 16))
    if escape[0] == "&":
        return html.unescape(escape).replace("\u00a0", " ")
    if escape.isdecimal():
        return str(int(escape))
    if escape in "\u2010\u2011\u2012\u2013\u2212":
        return "-"
    if unicodedata.category(escape) == "Cf":
        return ""
    return "'" if escape == "\u2019" else unicodedata.normalize("NFKC", escape)


@lru_cache(maxsize=16384)
def _unaccent(character: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", character.casefold()))
    bare = unicodedata.normalize("NFC", bare).translate(_STROKED)
    return bare.capitalize() if character.isupper() else bare

"""From a message's body to clean text. When in doubt, text stays."""

import re
from functools import cache
from typing import Any

from caseport_adapters.tickets.model import Unreadable

_QUOTED_MAIL = (
    # What Gmail has between its blockquotes is the writer's own.
    *(
        ".gmail_quote:not(:has(> blockquote))",
        ".gmail_quote > blockquote",
        "blockquote.gmail_quote",
    ),
    *(".gmail_attr", ".gmail_signature", ".yahoo_quoted", ".moz-cite-prefix", ".moz-signature"),
    *("blockquote[type=cite]", "div.signature", "#Signature"),
)
_WROTE = re.compile(
    r"^[> ]*(?:On|Am|Le|El|Em|Op|Il) [^\n]{0,160}\d[^\n]{0,160}(?:\n[^\n]{0,120})?"
    r"(?:wrote|schrieb[^\n:]{0,120}|a écrit|escribió|escreveu|schreef[^\n:]{0,120}|ha scritto) ?:$",
    re.MULTILINE,
)
_HEADER_LINE = r"[^\n]{1,2000}+\n{1,2}+"
_SUBJECT = r"\*{0,2}(?:Subject|Betreff|Objet|Asunto) ?:"
_EARLIER_MAIL = re.compile(
    r"^(?:-{2,40} ?(?:Original Message|Ursprüngliche Nachricht) ?-{2,40}"
    r"|##- Please type your reply above this line -##"
    r"|(?:[_-]{3,80}\n{1,2})?\*{0,2}(?:From|Von|De) ?:[^\n]{1,200}\n{1,2}"
    r"\*{0,2}(?:(?:Sent|Gesendet|Envoyé|Enviado) ?:|(?:Date|Datum|Fecha) ?:"
    rf"(?:{_HEADER_LINE}){{2,5}}{_SUBJECT}))",
    re.MULTILINE | re.IGNORECASE,
)
_FORWARD = re.compile(
    r"^(?:> )?(?:-{2,40} ?Forwarded message ?-{2,40}|Begin forwarded message:)\s*",
    re.MULTILINE | re.IGNORECASE,
)
_FORWARDS_HEADER = re.compile(
    rf"(?:(?!{_SUBJECT}){_HEADER_LINE}){{1,8}}{_SUBJECT}[* ]*(?:FWD?|WG|TR|RV) ?:", re.IGNORECASE
)
_SIGNATURE = re.compile(
    r"^(?:--|Sent from my [\w ]{1,30}|Get Outlook for [^\n]{1,80})$", re.MULTILINE
)
_LONGEST_SIGNATURE = 10


def from_html(html: str, *, is_mail: bool = False) -> str:
    """Markdown that keeps links, lists and code. Raise `Unreadable` if it is nested absurdly."""
    from bs4 import BeautifulSoup

    try:
        soup = BeautifulSoup(f"<div>{html}</div>", "html.parser")
        for unseen in soup.find_all(["head", "script", "style"]):
            unseen.decompose()
        whole = tidy(_converter().convert_soup(soup))
        if not is_mail:
            return whole
        # A forwarded mail is the question, though it is marked up as a quote.
        if not _is_forward(whole) and (quotes := soup.select(", ".join(_QUOTED_MAIL))):
            for quote in quotes:
                quote.extract()
            whole = tidy(_converter().convert_soup(soup)) or whole
    except RecursionError:
        raise Unreadable("a message's HTML is nested too deeply") from None
    return without_mail_trail(whole)


def tidy(text: str) -> str:
    """One kind of line break, and no spaces or blank lines that say nothing."""
    lines = (line.rstrip() for line in text.replace("\r\n", "\n").replace("\xa0", " ").split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def without_mail_trail(text: str) -> str:
    """A mail without the earlier mails under it and without its signature."""
    text = kept = tidy(text)
    if (earlier := _earlier_mail(kept)) and _is_prose(kept, earlier.start()):
        kept = kept[: earlier.start()]
    if (wrote := _WROTE.search(kept)) and _is_prose(kept, wrote.start()):
        lines = kept[wrote.end() :].split("\n")
        is_quoted = any(line.startswith(">") for line in lines)
        # Replies between or below the quoted lines are the writer's own.
        own = [line for line in lines if is_quoted and not line.startswith(">")]
        kept = "\n".join([kept[: wrote.start()], *own])
    kept = tidy(kept)
    for signature in _SIGNATURE.finditer(kept, max(0, len(kept) - 100 * _LONGEST_SIGNATURE)):
        below = kept[signature.end() :].split("\n")
        is_short = sum(map(bool, below)) <= (_LONGEST_SIGNATURE if signature[0] == "--" else 0)
        if (
            is_short
            and "?" not in {line[-1:] for line in below}
            and _is_prose(kept, signature.start())
        ):
            kept = kept[: signature.start()]
            break
    return tidy(kept) or text


def _is_forward(text: str) -> bool:
    """A reply that merely quotes a forward is none."""
    forward = _FORWARD.search(text)
    return forward is not None and not _WROTE.search(text, 0, forward.start())


def _earlier_mail(text: str) -> re.Match[str] | None:
    """The first header of a mail that is quoted rather than forwarded."""
    forwarded = {forward.end() for forward in _FORWARD.finditer(text)}
    for header in _EARLIER_MAIL.finditer(text):
        if header.start() not in forwarded and not _FORWARDS_HEADER.match(text, header.start()):
            return header
    return None


def _is_prose(text: str, position: int) -> bool:
    return text.count("```", 0, position) % 2 == 0


@cache
def _converter() -> Any:
    from markdownify import MarkdownConverter

    class Converter(MarkdownConverter):
        def convert_img(self, *_: Any, **__: Any) -> str:
            return "[image]"  # Its address is often signed, and soon expires.

    # Escapes would hide an address such as a_b@example.com from redaction.
    return Converter(
        escape_underscores=False, escape_asterisks=False, heading_style="ATX", bullets="-"
    )

"""From GitHub's Markdown to what a reader of the page sees. Code is left as it is."""

import re

from caseport_adapters.tickets import tidy, without_mail_trail

_PART = re.compile(
    r"""
      ^[ \t>]*+ (?P<fence>`{3,}+|~{3,}+) [^\n`]*+ \n .*? (?: ^[ \t>]*+ (?P=fence) [`~]*+ $ | \Z )
    | (?<=\n\n) (?: (?:[ ]{4}|\t) [^\n]*+ \n? )++
    | (?<!`) (?P<ticks>`{1,3}+) (?!`) [^\n]*? (?<!`) (?P=ticks) (?!`)
    | (?P<unseen> <!-- .*? --> | ^(?:\#\#\#[ ][^\n]*+\n++)? _No[ ]response_$ )
    | <!-- .*  # One that is never closed stays, and is not searched for again.
    | (?<![\w@/]) @ (?P<login>[A-Za-z0-9][\w-]*+) (?![/(]|\.\w)
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
# GitHub masks the addresses in a comment that came by mail.
_CAME_BY_MAIL = ("***@***", "Reply to this email directly")


def from_markdown(body: str, mentioned: list[str]) -> str:
    """The text without a template's hints and blanks. Each @login is added to `mentioned`."""

    def kept(part: re.Match[str]) -> str:
        if part["login"]:
            mentioned.append(part[0])
        return "" if part["unseen"] else part[0]

    text = tidy(_PART.sub(kept, tidy(body)))
    return without_mail_trail(text) if any(sign in text for sign in _CAME_BY_MAIL) else text

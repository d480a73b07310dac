"""Finds email and IP addresses."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address

from caseport.redaction.spans import Span, cue, lead

# Scripts that put no space between an address and the words around it are left out.
_LETTER = r"a-zA-Z\u00c0-\u024f\u0300-\u052f\u1e00-\u1eff"
_AT = re.compile(r"@|\[(?:at|AT)\] ?|\((?:at|AT)\) ?")
_DOMAIN = re.compile(
    rf"""((?:[{_LETTER}0-9-]{{1,63}}+(?:\.|[ ]?[\[(](?:dot|DOT|\.)[\])][ ]?)){{1,8}}
     (?:xn--[a-z0-9-]{{2,59}}|[{_LETTER}]{{2,24}}+))""",
    re.VERBOSE,
)
_SPELLED_DOT = re.compile(r" ?[\[(](?:dot|\.)[\])] ?")
# Matched on reversed text, from the @ outwards, so that no letter is read twice.
_MAILBOX = re.compile(rf"(?:[{_LETTER}0-9_+-]|[.'](?!\.)){{0,127}}[{_LETTER}0-9]|\w{{1,64}}")
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css", ".service")

_IPV4 = re.compile(r"[0-9](?<![^\W_][0-9])(?<![0-9]\.[0-9])[0-9]{0,2}(?:\.[0-9]{1,3}){3}", re.ASCII)
_MORE_VERSION = re.compile(r"[a-zA-Z0-9]|\.[0-9]|[-+.](?:alpha|beta|rc|dev|build|jar|zip|exe|tar)")
_PLAINLY_VERSION = cue("version firmware build release")
_VERSION = cue(
    r"v ver versions versión fw sdk app agent client driver plugin patch"
    r" chrome edge firefox safari windows android ios macos section clause chapter oid"
    r" upgrad\w+ updat\w+ downgrad\w+ install\w* rolled rollback fixed introduced",
    "to from in back the it",
)
_EARLIER_VERSION = re.compile(
    r"(?:version|grad|updat|build|release)[^\n]*\d\.\d+,? (?:to|and|or|->|→) \Z"
    r"|(?:[a-z][=~<>]=|(?:chrome|edg|safari|firefox)/)\Z"
)
_NETWORK = re.compile(
    r"(?<![a-z])(?:ips?|ipv4|address(?:es)?|host|dns|gateway|ping|ssh|nameservers?|resolvers?|proxy"
    r"|(?:allow|white|block)list\w*|server|firewall|connect\w*|requests?|log ?in)(?![a-z])|//\Z|@\Z"
)
_IPV6 = re.compile(
    r"(?<![0-9A-Za-z])(?:[0-9A-Fa-f]{0,4}:){2,8}(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9A-Fa-f]{0,4})"
    r"(?![0-9A-Za-z])"
)


def emails(text: str) -> Iterator[Span]:
    for sign in _AT.finditer(text):
        if not (match := _DOMAIN.match(text, sign.end())):
            continue
        at = sign.start() - (sign[0] != "@" and text.endswith(" ", 0, sign.start()))
        before = text[max(0, at - 128) : at]
        found = _MAILBOX.match(before[::-1])
        if not found:
            continue
        domain = _SPELLED_DOT.sub(".", match[1].lower())
        mailbox = found[0][::-1].lower()
        if mailbox != "git" and not domain.endswith(_FILE_ENDINGS):
            yield Span(at - found.end(), match.end(), "EMAIL", (mailbox, domain))


def ipv4(run: re.Match[str]) -> Iterator[Span]:
    """The addresses in a `run` of digits and separators."""
    if "." not in run[0]:
        return
    for match in _IPV4.finditer(run.string, *run.span()):
        parts = tuple(map(int, match[0].split(".")))
        anonymous = parts[0] in (0, 127, 255)
        if max(parts) < 256 and not anonymous and not _is_version(match, parts):
            yield Span(*match.span(), "IP", parts)


def _is_version(match: re.Match[str], parts: tuple[int, ...]) -> bool:
    if _MORE_VERSION.match(match.string, match.end()):
        return True
    before = lead(match.string, match.start())
    if _PLAINLY_VERSION.search(before):
        return True
    if _NETWORK.search(before, max(0, len(before) - 32)) or parts[:2] == (192, 168):
        return False
    if _VERSION.search(before) or _EARLIER_VERSION.search(before):
        # "Client 203.0.113.7" is an address; only browsers count their versions that high.
        return parts[0] < 100 or parts[1:3] == (0, 0)
    # Few addresses are made of such low numbers, outside 10.0.0.0/8 and the likes of 8.8.8.8.
    low = parts[0] < 30 and (max(parts[1:3]) < 10 or max(parts[1:]) < 20)
    return low and parts[0] != 10 and len(set(parts)) > 1


def ipv6(text: str) -> Iterator[Span]:
    if "::" not in text and text.count(":") < 7:
        return
    for match in _IPV6.finditer(text):
        written = match[0] if match[0].endswith("::") else match[0].rstrip(":")
        try:
            address = IPv6Address(written)
        except ValueError:
            continue
        # Code such as `a::b` and `Face::add` is valid too, as are the loopback and `[::2]`.
        if address.ipv4_mapped:
            yield Span(*match.span(), "IP", tuple(address.ipv4_mapped.packed))
        elif written.find(":") == 4 and not written.replace(":", "").isalpha():
            yield Span(match.start(), match.start() + len(written), "IP", address)

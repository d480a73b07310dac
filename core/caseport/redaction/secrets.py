"""Finds API keys, tokens and passwords."""

import re
from collections.abc import Iterator
from functools import lru_cache

from caseport.redaction.spans import HOLE, Span, any_of

_PREFIXED = re.compile(
    r"""(?<![A-Za-z0-9])(
      (?:sk|rk|pk)_(?:live|test|prod)_\w{8,} | whsec_[\w+/=]{16,}          # Stripe
    | sk-[\w-]{16,} | (?:gsk|hf|r8|lsv2|sk)_\w{20,} | (?:xai|pplx)-\w{20,}   # model providers
    | gh[pousr]_\w{16,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt)-[\w-]{16,}
    | xox[a-z][.-][\w.-]{9,}\w | xapp-[\w-]{10,}                           # Slack
    | (?:AKIA|ASIA)[A-Z0-9]{16,}                                           # AWS
    | AIza[\w-]{30,} | ya29\.[\w.-]{20,}[\w-] | GOCSPX-[\w-]{20,}          # Google
    | SG\.[\w-]{16,64}\.[\w-]{16,} | (?:SK|key-)[0-9a-f]{32}\b | [0-9a-f]{32}-us\d\d?\b
    | (?:npm|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|ntn|secret|sbp|dckr_pat|glsa)_[\w-]{24,}
    | (?:pypi-AgE|ATATT|ATBB|sq0[a-z]{3}-|hv[sb]\.|dapi|PMAK-|NRAK-|xkeysib-|sntry[su]_)[\w=-]{20,}
    | pat-(?:na|eu)\d-[\w-]{30,} | \d{8,10}:AA[\w-]{30,}                   # HubSpot, Telegram
    | (?<![_-])eyJ[\w-]{8,}+(?:\.[\w-]*+(?=\.[\w-])){0,3}\.[\w-]++          # JWT
    )""",
    re.VERBOSE | re.ASCII,
)
_LONG_WORD = re.compile(r"[A-Za-z0-9_.:+/=-]{15,}")
_KEY_START = re.compile(r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_KEY_END = re.compile(r"-----END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINES = re.compile(r"(?:(?:[\s>]|\\n)*+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):.*))*+")

# These read lower-cased text, and each choice starts with a letter, which lets `re` skip ahead.
_PASSWORDS = (
    r"pass(?:word|wd|phrase|code|wort) pwd kennwort contraseña senha wachtwoord mot\sde\spasse"
    r" пароль pw(?<![a-z]..) pin(?<![a-z]...) cv[vc](?<![a-z]...) pass(?:(?<=_....)|(?==))"
)
_PASSWORD = re.compile(any_of(_PASSWORDS))
_CUE = re.compile(any_of(f"{_PASSWORDS} secret token credentials? session[_-]?id key"))
_KIND_OF_KEY = re.compile(
    r"(?:api|access|secret|private|account|auth|app|licen[cs]e|signing|encryption|master|client"
    r"|subscription)[\s_-]?\Z"
)
_ASSIGNED = re.compile(
    r"""[\\"'`*\]]{0,3}(?:[ ](?:for|on)(?:[ ][^\s:=]{1,64}){1,3}?(?=:|[ ]is[ ]))?
    (?P<link>[ \t]{0,20}(?:=>|:=|[:=])|[ ](?:is|was|ist|est|es|to)(?:[ ]now)?:?(?=\s)|(?=[ ]))
    (?:\*\*(?=\s))?(?P<gap>\s{0,20})(?:\*\*)?
    (?=\\?(?P<quote>["'`])(?P<quoted>[^\n]{1,4096}?)\\?(?P=quote)|(?P<bare>\S))""",
    re.VERBOSE | re.IGNORECASE,
)
_IN_NEXT_CELL = re.compile(
    r"""[:*`]{0,3}[ \t]{0,40}(?P<link>\|)\|?(?P<gap>[ \t]{0,40})\*{0,2}
    (?=(?P<quote>["'`])(?P<quoted>[^\n]{1,4096}?)(?P=quote)|[^\s|])""",
    re.VERBOSE,
)
_ROW_START = re.compile(r"^[> ]{0,8}\|.*\Z", re.MULTILINE)
_CELL = re.compile(r"(?:\\\||[^\s\"`<>|])++")
# A row above a rule is a heading, and holds no values.
_ROW_END = re.compile(r"[ *]*+\|++[ \t\r]*+(?:\Z|\n(?![ |:]*+---))")
_BARE = re.compile(r"(?:(?![&;][\w-]{1,40}=)[^\s\"`<>])++")
_IN_URLS = (
    re.compile(r"://[^\s/:?#]{0,128}:([^\s/?]{1,256})@"),
    re.compile(r"://(\w{20,256})@", re.ASCII),
    re.compile(
        r"[?&;](?:[\w-]{0,24}(?:token|secret|signature|password|api_?key)|key|sig|auth|jwt|sid|otp"
        r"|session|code(?==[\w./%-]{16}))=([^\s&#\"'`<>)\]]*[^\s&#\"'`<>)\].,;])",
        re.IGNORECASE,
    ),
    re.compile(r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})"),
)
_SCHEME = re.compile(
    r"(?:(authorization[\"']?[:=] ?[\"']?(?:bearer |basic |token )?)|bearer |basic )"
    r"([\w.~+/-]{7,}[\w~+/-]=*)",
    re.IGNORECASE | re.ASCII,
)
_USER_OPTION = re.compile(r" (?:-u|--user) [\"']?[^\s:]{1,128}:([^\s\"']+)")
_COOKIE = re.compile(r"[Cc]ookie: ?([\w.-]{1,64}=[^\s;\"']+(?:; ?[\w.-]{1,64}=[^\s;\"']+)*)")

_PROSE = re.compile(
    r"[A-Z]?[^\W\dA-Z_]+(?:['/-][^\W\dA-Z_]+)*|[A-Z]+|\d{4}-\d\d-\d\d\S*|\d+-[a-z]+"
)
_STAND_IN = re.compile(
    r"[\W_]*|x+|null|none|nil|true|false|undefined|string|str|(?-i:\$[A-Z_]+)|\$?\{.*|<.*>"
    r"|your[_ -].*|https?://.*|(?:os|process|self|config|settings)\.[a-z_].*|[a-z_.]+\([^0-9]*",
    re.IGNORECASE,
)
_ERROR_CODE = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+|[a-z]+(?:_[a-z]+)+|[A-Z]{1,5}-?\d{3,5}")
_VERSION = re.compile(r"v?\d+(?:\.\d+)+")
_STATE = re.compile(
    r"\w+(?:ed|ing|ly|ble)|(?:in)?(?:valid|correct)|wrong|right|fine|okay|good|weak|strong|long"
    r"|short|empty|blank|same|reset|lost|gone|forgotten|stolen|broken|hidden|unknown|optional|safe"
    r"|secure|different|mandatory|(?:case-)?sensitive|below|here|there|work|login|error|help|none"
    r"|continue|proceed|match|something|falsch|abgelaufen|incorrecta",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.,;)]|[ \t\r]*+(?:\n|\Z)")
_WORD = re.compile(r"[^\s\"'`(<=*]{6,}")
_PUNCTUATION = ".,;:)]}'*"


def is_secret(name: str, value: str) -> bool:
    """Whether the member called `name` holds nothing but a secret."""
    return _is_telling(name[-32:]) and not _STAND_IN.fullmatch(value)


@lru_cache(maxsize=1024)
def _is_telling(name: str) -> bool:
    lower = _lower(name)
    last = any(cue.end() == len(name) for cue in _cues(name, lower))
    return last or lower.endswith(("authorization", "cookie"))


def _lower(text: str) -> str:
    """In lower case, at the same length: only İ would grow."""
    return text.replace("İ", "i").lower()


def _cues(text: str, lower: str) -> Iterator[re.Match[str]]:
    for cue in _CUE.finditer(lower):
        start = cue.start()
        # Most keys open nothing: a sort key, a cache key.
        variable = start > 0 and text.startswith("_KEY", start - 1)
        if cue[0] != "key" or variable or _KIND_OF_KEY.search(lower, max(0, start - 13), start):
            yield cue


def find(text: str) -> list[Span]:
    places = [*_by_shape(text), *_by_place(text)]
    if not places:
        return []
    found = [(start, end) for start, end in places if not _STAND_IN.fullmatch(text[start:end])]
    # A password is announced once, and may then be repeated without a cue.
    known = {text[start:end] for start, end in found}
    for match in _WORD.finditer(text):
        word = match[0].rstrip(_PUNCTUATION)
        if word in known and not word.isalpha():
            found.append((match.start(), match.start() + len(word)))
    return [Span(start, end, "SECRET", text[start:end]) for start, end in found]


def _by_shape(text: str) -> Iterator[tuple[int, int]]:
    for word in _LONG_WORD.finditer(text):
        for match in _PREFIXED.finditer(text, *word.span()):
            parts = re.split("[_-]", match[0])
            if not all(part.isalpha() and part.islower() and len(part) < 16 for part in parts):
                yield match.span()
    position, closed = 0, True
    while start := _KEY_START.search(text, position):
        # Once the search for an end has failed, it would fail for every later key as well.
        end = _KEY_END.search(text, start.end()) if closed else None
        closed = end is not None
        position = (end or _KEY_LINES.match(text, start.end()) or start).end()
        yield start.start(), position


def _by_place(text: str) -> Iterator[tuple[int, int]]:
    lower = _lower(text)
    patterns = [*_IN_URLS] if "/" in text or "=" in text else []
    if " -" in text or "cookie" in lower:
        patterns += (_USER_OPTION, _COOKIE)
    for pattern in patterns:
        yield from (match.span(1) for match in pattern.finditer(text))
    if "bearer" in lower or "basic" in lower or "authorization" in lower:
        for match in _SCHEME.finditer(text):
            in_header = match[1] and match[1].lower().endswith(("bearer ", "basic ", "token "))
            if in_header or _looks_random(match[2]):
                yield match.span(2)
    yield from _assigned(text, lower)


def _assigned(text: str, lower: str) -> Iterator[tuple[int, int]]:
    position = 0
    for cue in _cues(text, lower):
        if cue.start() < position:
            continue
        cell = _next_cell(text, cue)
        if not (match := cell or _ASSIGNED.match(text, cue.end())):
            continue
        if match["quoted"]:
            start, end = match.span("quoted")
        else:
            start = match.end()
            word = (_CELL if cell else _BARE).match(text, start)
            end = start + len(word[0].rstrip(_PUNCTUATION)) if word else start
        password = bool(_PASSWORD.match(lower, cue.start()))
        taken = text[start:end].strip(HOLE) and _is_value(match, text[start:end], end, password)
        if taken:
            yield start, end
        # A short word may be the next cue; a long one is not read again.
        position = end if taken or end - start > 32 else match.end()


def _next_cell(text: str, cue: re.Match[str]) -> re.Match[str] | None:
    """Only in a table's row, since a bar elsewhere is a shell's pipe."""
    cell = _IN_NEXT_CELL.match(text, cue.end())
    return cell if cell and _ROW_START.search(text, max(0, cue.start() - 200), cue.end()) else None


def _is_value(match: re.Match[str], value: str, end: int, password: bool) -> bool:
    """Tells "password: hunter2" from "password: it never arrives"."""
    link = match["link"].strip()
    spoken = link[-1:] not in (":", "=", ">")
    if match["quoted"] and not spoken:
        return len(value) >= 3
    if link == "=" and not match["gap"]:
        return True
    if "\n" in match["gap"] and (
        link == "=" or value.isalpha() or match.string[end : end + 1] == ":"
    ):
        return False
    if HOLE in value and spoken:
        return False
    if not password:
        return _looks_random(value) and (bool(link) or len(value) >= 16)
    if match["quoted"]:
        return bool(link) or " " not in value
    if link in ("", "to"):
        mixed = any(map(str.isdigit, value)) and not _VERSION.fullmatch(value)
        return mixed and _looks_random(value, 6)
    if len(value) < (3 if value.isdigit() else 4):
        return False
    if not _PROSE.fullmatch(value.rstrip("!?")):
        return True
    ending = _ROW_END if link == "|" and value.islower() else _SENTENCE_END
    return bool(ending.match(match.string, end)) and not _STATE.fullmatch(value.rstrip("!?"))


def _looks_random(value: str, shortest: int = 8) -> bool:
    if len(value) < shortest or _ERROR_CODE.fullmatch(value):
        return False
    return not _PROSE.fullmatch(value.rstrip("!?")) or (value.isalpha() and len(value) >= 16)

"""JSON values: which ones a case may hold, and when two are the same."""

import json
import math
from hashlib import blake2b
from typing import Any, TypeAlias

Json: TypeAlias = Any
"""None, bool, int, float, str, or a list or str-keyed dict of these."""

MAX_DEPTH = 64

_UNWRITABLE = 10**4300
"""Python refuses to turn a longer integer into text."""
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def flaw(value: Json, depth: int = 0) -> str | None:
    """Why `value` cannot travel as JSON, or None if it can."""
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError as error:
                return f"holds half of a character (lone surrogate U+{ord(value[error.start]):X})"
        return None
    if value is None:
        return None
    if isinstance(value, int):
        return None if abs(value) < _UNWRITABLE else "holds a number with too many digits"
    if isinstance(value, float):
        return None if math.isfinite(value) else "holds NaN or Infinity, which JSON cannot store"
    if depth >= MAX_DEPTH:
        return f"is nested more than {MAX_DEPTH} levels deep"
    if isinstance(value, dict):
        try:
            value = ["".join(value), *value.values()]
        except TypeError:
            return "has a member whose name is not text"
    elif not isinstance(value, list):
        return f"holds a {type(value).__name__}, which is not a JSON value"
    for member in value:
        if not (type(member) is str and member.isascii()) and (found := flaw(member, depth + 1)):
            return found
    return None


def digest(value: Json, size: int = 6) -> str:
    """A short fingerprint, in which 1.0 equals 1, true does not, and member order is ignored.

    Targets store these, in markers and keys, so the result must never change.
    """
    text = "s" + value if isinstance(value, str) else "j" + _encode(_with_whole_numbers(value))
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()


def same(one: Json, other: Json) -> bool:
    """Equality as `digest` sees it."""
    return bool(one == other) and (isinstance(one, str) or digest(one) == digest(other))


def _with_whole_numbers(value: Json) -> Json:
    if isinstance(value, list):
        return [m if type(m) is str else _with_whole_numbers(m) for m in value]
    if isinstance(value, dict):
        return {k: m if type(m) is str else _with_whole_numbers(m) for k, m in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value

"""What a record remembers of caseport's last write to it. This is a stored format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from sys import intern
from typing import Self, TypeAlias

from caseport.case import Fields
from caseport.errors import UsageError
from caseport.values import Json, digest

RESERVED = "_caseport"
"""The one name under which caseport keeps its notes in a target."""

VERSION = 1

_WORD = 20

Digests: TypeAlias = dict[str, str]
StoredForm: TypeAlias = Callable[[str, Json], Json]


def digests_of(fields: Fields) -> Digests:
    """A digest of each field that is present."""
    return {
        name: _of_word(value) if type(value) is str and len(value) <= _WORD else _of(name, value)
        for name, value in fields.items()
        if value is not None
    }


def _of(name: str, value: Json) -> str:
    are_names = name == "categories" and type(value) is list and all(type(n) is str for n in value)
    return _of_names(*value) if are_names else digest(value)


# Rows repeat their short cells and their lists of categories.
_of_word = lru_cache(2**14)(digest)


@lru_cache(2**12)
def _of_names(*names: str) -> str:
    return digest(list(names))


def check_version(stored: dict[str, Json]) -> None:
    """Stop at notes from a later release, which a write from this one could damage."""
    version = stored.get("v")
    if isinstance(version, int) and version > VERSION:
        raise UsageError(
            f"A newer caseport wrote this dataset (format {version}; this one reads {VERSION}). "
            "Upgrade caseport."
        )


@dataclass(slots=True)
class Marker:
    """The record's owner, and the source's value of each field at the last write, as a digest.

    Where the target may alter a value on its way in, the entry is `SENT/STORED`.
    """

    source: str
    key: str
    digests: Digests
    basis: Sequence[str] | None = None
    """The row's `basis` at the last write."""

    @classmethod
    def of(cls, source: str, key: str, fields: Fields, stored_form: StoredForm) -> Self:
        """The marker to write beside `fields`."""
        digests = digests_of(fields)
        for name, sent in digests.items():
            altered = stored_form(name, fields[name])
            if altered is not fields[name] and (stored := digest(altered)) != sent:
                digests[name] = f"{sent}/{stored}"
        return cls(source, key, digests)

    @classmethod
    def from_json(cls, stored: Json) -> Self | None:
        """Read a marker. A damaged one counts as none, so its record is never overwritten."""
        if not isinstance(stored, dict):
            return None
        if stored.get("v") != VERSION:
            check_version(stored)
            return None
        source, key, digests = stored.get("source"), stored.get("key"), stored.get("fields")
        if not (isinstance(source, str) and isinstance(key, str) and isinstance(digests, dict)):
            return None
        basis = stored.get("basis")
        # Interning shares one copy of each name among all of a dataset's records.
        digests = {intern(name): d for name, d in digests.items() if isinstance(d, str)}
        return cls(intern(source), key, digests, basis.split() if isinstance(basis, str) else None)

    def to_json(self) -> dict[str, Json]:
        """The form in which a target stores it."""
        stored = {"v": VERSION, "source": self.source, "key": self.key, "fields": self.digests}
        return stored | {"basis": " ".join(self.basis)} if self.basis else stored

    def sent(self) -> Digests:
        """What the source held at the last write."""
        return {name: entry.partition("/")[0] for name, entry in self.digests.items()}

    def edited(self, held: Digests) -> set[str]:
        """The fields in which a record that now holds `held` differs from the last write."""
        return {
            name
            for name in held.keys() | self.digests.keys()
            if held.get(name, "") not in self.digests.get(name, "").split("/")
        }

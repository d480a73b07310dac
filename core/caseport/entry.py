"""The fate of one row or record: what plans, dry runs and reports are made of."""

from dataclasses import dataclass
from enum import StrEnum

from caseport.case import Case, Fields
from caseport.marker import Marker
from caseport.source import Row
from caseport.target import Record
from caseport.values import Json

SAME_AS = "the same as"


class Outcome(StrEnum):
    """Each row that is read ends as one of the first eight. The last two describe records."""

    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    KEPT = "kept"
    CONFLICT = "conflicts"
    SKIPPED = "skipped"
    REJECTED = "rejected"
    FAILED = "failed"
    MISSING = "missing"
    ARCHIVED = "archived"


ROW_OUTCOMES = tuple(Outcome)[:8]


@dataclass(frozen=True, slots=True)
class Change:
    """A field in which the two sides differ."""

    field: str
    old: Json
    """The target's value."""
    new: Json
    """The source's value."""


@dataclass(slots=True)
class Item:
    """A row that gave a case."""

    position: int
    row: Row
    case: Case


@dataclass(slots=True)
class Entry:
    """What happens, or happened, to one row or one missing record."""

    outcome: Outcome
    key: str | None
    position: int | None = None
    row: Row | None = None
    case: Case | None = None
    record: Record | None = None
    record_id: str | None = None
    reason: str = ""
    """Why, in words that hold no case content."""
    detail: str = ""
    """The service's own explanation."""
    differences: tuple[Change, ...] = ()
    marker: Marker | None = None
    """The marker to write, if the record is to be created or updated."""
    fields: Fields | None = None
    """The content that an updated record is to hold."""

    @property
    def line(self) -> int | None:
        """The line of the file on which the row starts."""
        return self.row.line if self.row else None

    @property
    def place(self) -> str:
        """Where to look in the source."""
        return place(self.position, self.row) if self.position and self.row else ""

    @property
    def changes(self) -> tuple[Change, ...]:
        """Each field that is written, kept or in conflict, with both of its values."""
        if self.outcome is Outcome.CREATED and self.case:
            return tuple(Change(name, None, new) for name, new in self.case.fields().items())
        return self.differences


def place(position: int, row: Row) -> str:
    """Where a person finds a row."""
    if row.place:
        return row.place
    return f"row {position}" if row.line is None else f"line {row.line}"

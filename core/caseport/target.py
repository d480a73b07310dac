"""What a target adapter provides: single reads and writes. It never diffs, counts or retries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from caseport.case import Case, Fields
from caseport.errors import ServiceError
from caseport.ledger import Ledger
from caseport.marker import Marker
from caseport.values import Json


@dataclass(slots=True)
class Record:
    """A case as a target holds it."""

    id: str
    key: str
    """The marker's key, or else the best guess."""
    fields: Fields
    marker: Marker | None = None
    handle: str | None = None
    """The tool's own unique name for it, where that is derived from a key."""
    renamed: bool = False
    """Someone gave it another title, which counts as an edit when pruning."""
    native: Json = None
    """Whatever the adapter needs in order to update it, such as an etag."""


@dataclass
class Holdings:
    """Every live record of a target."""

    records: Sequence[Record] = ()
    ledger: Ledger = field(default_factory=Ledger)
    handle_of: Callable[[str], str] | None = None
    """Gives a key's handle, to find records that were made without a marker."""


@dataclass(slots=True)
class NewRecord:
    """A case to create. The marker goes in the same request as the content."""

    case: Case
    marker: Marker
    generation: int = 0
    """How many earlier records of this key were pruned."""


@dataclass(slots=True)
class Taken:
    """A record with this key exists, live or archived."""

    resent: bool
    """The request was sent more than once, so the record may be its own."""


Slot: TypeAlias = str | Taken | ServiceError
"""The fate of one record of a batch: its new ID, or why it has none."""


@dataclass(slots=True)
class Updated:
    """The result of an update."""

    record: Record
    overwritten: Record | None = None
    """Someone's newer version, if the tool let the update land on top of it."""


class Target(ABC):
    """Somewhere to write cases to. Writes are called from several threads at once.

    A write raises `Unsettled` if it may have landed, `Stale` if the record changed since it was
    read, and `Refused` if the content is at fault. The caller reads back, retries and splits.
    """

    batch_size: int = 100
    max_records: int | None = None

    @abstractmethod
    def read(self) -> Holdings:
        """List everything, and write nothing. A dataset that does not exist is empty."""

    @abstractmethod
    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        """Make the dataset ready for these cases. It is called only if there are some to write."""

    @abstractmethod
    def create(self, batch: Sequence[NewRecord]) -> Sequence[Slot]:
        """Create up to `batch_size` records, and give one slot for each, in order."""

    @abstractmethod
    def update(self, record: Record, fields: Fields, marker: Marker | None) -> Updated:
        """Make the record hold exactly `fields` and `marker`, under the same ID."""

    @abstractmethod
    def fetch(self, record: Record) -> Record | None:
        """The record as it is now, or None if it is no longer live."""

    def stored_form(self, name: str, value: Json) -> Json:
        """What the tool may turn a field's value into, so that this is not taken for an edit."""
        return value


class ArchivingTarget(Target):
    """A target that can archive records and keep a ledger of them."""

    @abstractmethod
    def archive(self, record: Record) -> bool:
        """Archive the record, and say whether it had changed since it was read."""

    @abstractmethod
    def amend_ledger(self, amend: Callable[[Ledger], None]) -> None:
        """Read the ledger, call `amend` on it, and write it if it changed, or raise `Stale`."""

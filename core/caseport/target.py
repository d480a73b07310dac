"""What a target adapter provides: single reads and writes. It never diffs, counts or retries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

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
    url: str | None = None
    origin: dict[str, Json] | None = None
    """Provenance for when it is read as a source, such as a version or a trace's ID."""


@dataclass
class Holdings:
    """Every live record of a dataset, in the order in which a source should give them."""

    records: Sequence[Record] = ()
    name: str | None = None
    """The dataset's own name, or None if it does not exist."""
    ledger: Ledger = field(default_factory=Ledger)
    handle_of: Callable[[str], str] | None = None
    """Gives a key's handle, to find records that were made without a marker."""
    input_name: str | None = None
    notes: list[str] = field(default_factory=list)
    """What cannot be carried over when the dataset is read as a source."""


@dataclass(slots=True)
class NewRecord:
    """A case to create. The marker goes in the same request as the content."""

    case: Case
    marker: Marker
    generation: int = 0
    """How many earlier records of this key were pruned, where the target keeps a ledger."""


@dataclass(slots=True)
class Taken:
    """A record with this key exists, live or archived."""

    resent: bool
    """The request was sent more than once, so the record may be its own."""


Slot: TypeAlias = str | Taken | ServiceError
"""The fate of one record of a batch: its new ID, or why it has none."""

Revision: TypeAlias = tuple[Record, Fields, Marker | None]
"""A record, and exactly what it is to hold."""


@dataclass(slots=True)
class Updated:
    """The result of an update."""

    record: Record
    overwritten: Record | None = None
    """Someone's newer version, if the tool let the update land on top of it."""


class Store(ABC):
    """A dataset that can be listed. Subclass `Target` or `WholeTarget` to make it writable."""

    max_records: int | None = None
    """It is read after `read`."""
    when_full: str = "Divide the source between several datasets."
    prunes: Literal["archive", "delete"] | None = None

    @abstractmethod
    def read(self) -> Holdings:
        """List everything, and write nothing. Raise `Unsettled` if the listing does not add up."""

    def refuses(self, case: Case) -> str | None:
        """Why the tool cannot hold this case, if that is known without asking."""
        return None

    def stored_form(self, name: str, value: Json) -> Json:
        """What the tool may turn a field's value into, so that this is not taken for an edit."""
        return value


class Target(Store):
    """A dataset that is written record by record. Writes are called from several threads at once.

    A write raises `Unsettled` if it may have landed, `Stale` if the record changed since it was
    read, and `Refused` if the content is at fault. The caller reads back, retries and splits.
    """

    batch_size: int = 100
    update_batch_size: int = 1
    """Above 1, updates go through `update_many` first."""
    creates_in_order: bool = False
    """Batches go one after another, because the tool lists records as they arrived."""
    settling_time: float = 0.0
    """Where a repeated create makes a duplicate: seconds to give a lost one to show up."""
    conditional: bool = False
    """An update fails, or is reported, if the record changed. If not, it is reread before."""
    keeps_ledger: bool = False
    """`amend_ledger` is there, and `read` gives the ledger."""

    @abstractmethod
    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        """Make the dataset ready for these cases. It is called only if there are some to write."""

    @abstractmethod
    def create(self, batch: Sequence[NewRecord]) -> Sequence[Slot]:
        """Create up to `batch_size` records, and give one slot for each, in order."""

    @abstractmethod
    def update(self, record: Record, fields: Fields, marker: Marker | None) -> Updated | None:
        """Make the record hold exactly `fields` and `marker`, under the same ID."""

    def update_many(self, batch: Sequence[Revision]) -> None:
        """Update all, or raise. After an error the caller falls back on `update`."""
        raise NotImplementedError

    def fetch(self, record: Record) -> Record | None:
        """The record as it is now, or None if it is gone. Without this, the dataset is relisted."""
        raise NotImplementedError

    def overwritten(self, before: Record, now: Record) -> Record | None:
        """After a lost reply: the version that `Updated.overwritten` would have given."""
        return None

    def archive(self, record: Record) -> bool:
        """Archive or delete, as `prunes` says. True if the record had changed since it was read."""
        raise NotImplementedError

    def amend_ledger(self, amend: Callable[[Ledger], None]) -> None:
        """Read the ledger, call `amend` on it, and write it if it changed, or raise `Stale`.

        While there is no dataset, amend the ledger that `prepare` will create it with.
        """
        raise NotImplementedError

    def lane(self, case: Case) -> Hashable:
        """Cases of different lanes never share a batch."""
        return None


class WholeTarget(Store):
    """A dataset that is written in one piece, such as a file."""

    prunes = "delete"

    @abstractmethod
    def render(self, records: Sequence[Record], input_name: str | None) -> bytes:
        """The content that holds these records. Raise `UsageError` if it is past a limit."""

    @abstractmethod
    def replace(self, content: bytes) -> None:
        """Store the content, all or nothing. Raise `Stale` if the dataset changed since `read`.

        It is called again after `Unsettled`, and must then notice a write that did land.
        """

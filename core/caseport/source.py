"""What a source adapter provides: rows. Mapping them to cases is not its job."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from caseport.case import Fields
from caseport.values import Json


@dataclass(slots=True)
class Row:
    """One row of a source. A row that gives no case is yielded too, with `problem` or `skip`."""

    values: dict[str, Json]
    """What mappings and filters see."""
    line: int | None = None
    original: str | None = None
    """The row as the source spells it, for the rejects file."""
    problem: str | None = None
    """Why the row is rejected."""
    skip: str | None = None
    """Why the row is rightly no case. Reports count rows by this, so keep it general."""
    id: str | None = None
    """The key, unless the user names another."""
    fields: Fields | None = None
    """The case, where the row is one already. The user's mapping overrides parts of it."""
    place: str | None = None
    """Where a person finds the row, if its line does not say."""
    url: str | None = None
    origin: dict[str, Json] | None = None
    """More provenance, such as a version or a trace's ID. It is never compared."""
    people: Sequence[str] = ()
    """Names for redaction to hide."""
    basis: Sequence[str] | None = None
    """Digests of the public texts behind the row. A case goes blank if one is taken back."""
    all_text: bool = False
    """Its cells are all text, though other rows of the table have types."""
    deleted: bool = False
    """The source says that the row with this `id` was deleted."""


@dataclass
class Table:
    """The result of reading a source. Everything but `rows` is read after the last row."""

    rows: Iterable[Row]
    columns: Sequence[str] | None = None
    """Left out, the columns are all names that any row uses."""
    all_text: bool = False
    """Every cell is text, so a blank one is the only way to say "no value"."""
    of_cases: bool = False
    """Every row has `fields`, so no column need be found even if there is no row."""
    variables: bool = False
    """Columns are a prompt's variables: all but the expected value make up the input."""
    preset: str | None = None
    """The mapping to use unless the user names one."""
    input_name: str | None = None
    """The name of the input, for rows that are cases already."""
    private: bool = False
    """The rows hold personal data, so redaction is on unless a mapping turns it off."""
    complete: bool = True
    """False if rows may have been left out."""
    cursor: Json = None
    """Where an incremental source's next read begins."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the source was read."""


class Source(ABC):
    """Somewhere to read rows from."""

    tool: str
    """The kind of source, as in an address."""
    name: str
    """The name by which a target knows this source's records. It must not change between runs."""
    filters: Collection[str] = ()
    """Which of the options `since`, `tag`, `status` and `jql` it applies."""

    @abstractmethod
    def read(self) -> Table:
        """Raise if the source fails part-way: a short read must never look like a whole one."""


@dataclass(frozen=True)
class Window:
    """The part of an incremental source to read."""

    since: datetime
    """Without a cursor, read the rows that changed after this."""
    cursor: Json = None
    """What the last successful run left in `Table.cursor`."""
    carried: Sequence[str] = ()
    """IDs of rows to read again even if they have not changed."""
    held: Collection[str] = ()
    """IDs of the rows that have a record in the target."""
    last_cursor: Json = None
    """The same, also when all is read again. It can tell that the account has changed."""
    room: int | None = None
    """How many more records the target can take."""


class IncrementalSource(Source):
    """A source that can read only what changed. Its `name` must be known before it is read."""

    window: Window
    """Set before `read` is called."""

"""What a source adapter provides: rows. Mapping them to cases is not its job."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from caseport.values import Json


@dataclass(slots=True)
class Row:
    """One row of a source. A row that cannot be read is yielded too, with its `problem`."""

    values: dict[str, Json]
    line: int | None = None
    original: str | None = None
    """The row as the source spells it, for the rejects file."""
    problem: str | None = None
    """Why the row is rejected."""
    skip: str | None = None
    """Why the row is rightly no case."""


@dataclass
class Table:
    """The result of reading a source."""

    rows: Iterable[Row]
    columns: Sequence[str] | None = None
    """Left out, the columns are all names that any row uses."""
    all_text: bool = False
    """Every cell is text, so a blank one is the only way to say "no value"."""
    complete: bool = True
    """False if rows may have been left out. It is read after the last row."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the source was read."""


class Source(ABC):
    """Somewhere to read rows from."""

    tool: str
    """The kind of source, as in an address."""
    name: str
    """The name by which a target knows this source's records. It must not change between runs."""

    @abstractmethod
    def read(self) -> Table:
        """Raise if the source fails part-way: a short read must never look like a whole one."""

"""Any dataset that can be listed is a source too."""

from caseport.case import from_fields
from caseport.errors import SourceError
from caseport.net import retry
from caseport.source import Row, Source, Table
from caseport.target import Holdings, Record, Store

_COLUMNS = ("key", "input", "expected", "categories", "label", "description", "extra")


def read_holdings(store: Store) -> Holdings:
    """List a dataset, again if it moved while it was listed."""
    return retry.settled(store.read)


def as_row(record: Record) -> Row:
    """A record as a row that is a case already."""
    values = {"key": record.key, **from_fields(record.fields)}
    return Row(values, id=record.key, fields=record.fields, url=record.url, origin=record.origin)


class StoredSource(Source):
    """Reads a dataset through the code that writes it, so both give a record the same key."""

    def __init__(self, tool: str, name: str, store: Store) -> None:
        self.tool = tool
        self.name = f"{tool}:{name}"
        self._store = store

    def read(self) -> Table:
        holdings = read_holdings(self._store)
        if holdings.name is None:
            raise SourceError(
                f"{self.name} does not exist. See caseport ls {self.tool}: for what does."
            )
        self.name = f"{self.tool}:{holdings.name}"
        rows = map(as_row, holdings.records)
        return Table(
            rows, _COLUMNS, of_cases=True, input_name=holdings.input_name, notes=holdings.notes
        )

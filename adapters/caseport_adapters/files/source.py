"""Files, folders, URLs and Python objects as one source of rows."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from caseport.kit import Context, Row, Source, SourceError, Table, UsageError
from caseport_adapters.files import limits, places
from caseport_adapters.files.exports import read_export
from caseport_adapters.files.formats import check_format, read_table, unpacked
from caseport_adapters.files.helpdesks import as_tickets
from caseport_adapters.files.objects import is_dataframe, read_dataframe, read_objects
from caseport_adapters.files.shapes import reshaped


class FileSource(Source):
    """A path, a pattern, a URL, `-`, an open file, a DataFrame, or a list of dicts or cases."""

    tool = "file"

    def __init__(self, source: Any, context: Context) -> None:
        self._context = context
        self._options = context.options
        check_format(self._options)
        self._source = source
        self._place = None if is_dataframe(source) else self._locate(source)
        if self._place:
            self.name = _as_text(self._place.name)
        elif isinstance(source, Iterable) and not isinstance(source, bytes | bytearray | Mapping):
            self.name = "dataframe" if is_dataframe(source) else "list"
        else:
            raise UsageError(
                "A source is a path, an open file, a DataFrame, or a list of dicts or of cases, "
                f"not {type(source).__name__}."
            )

    def includes(self, path: Path) -> bool:
        """Whether this source reads the file."""
        return self._place is not None and self._place.includes(path)

    def _locate(self, source: Any) -> places.Place | None:
        if not isinstance(source, str | os.PathLike):
            return places.of_open_file(source)
        if source == "-":
            return places.of_stdin()
        if isinstance(source, str) and places.is_url(source):
            from caseport_adapters.files.remote import of_url

            return of_url(source, any_suffix=bool(self._options.format))
        return places.of_path(source, any_suffix=bool(self._options.format))

    def read(self) -> Table:
        if self._place is None:
            read = read_dataframe if is_dataframe(self._source) else read_objects
            return self._shaped(self.name, read(self._source))
        tables, size = {}, 0
        for file, load in self._place.files.items():
            name = _as_text(file)
            content = unpacked(load(), name)
            size += len(content)
            limits.check_size(size, self.name)
            table = read_table(content, name, self._options, partial(self._shaped, name))
            table.rows = map(_within_limit, table.rows)
            tables[name] = table
        return _joined(tables, self._place.notes) if self._place.are_many else table

    def _shaped(self, name: str, table: Table) -> Table:
        if export := read_export(table):
            return export.as_table()
        return as_tickets(table, name, self._context) or reshaped(table, name, self._options)


def _as_text(name: str) -> str:
    return name.encode(errors="replace").decode()


def _within_limit(row: Row) -> Row:
    if row.original and len(row.original) <= limits.MAX_CELL:
        return row
    for value in row.values.values():
        if type(value) is str and len(value) > limits.MAX_CELL:
            row.problem = f"a value is longer than {limits.MAX_CELL:,} characters. Shorten it"
    return row


def _joined(tables: dict[str, Table], notes: list[str]) -> Table:
    """One table for many files, to which one mapping applies."""
    (first_name, first), *_ = tables.items()
    for name, table in tables.items():
        if _kind(table) != _kind(first):
            raise SourceError(
                f"{first_name} and {name} are different kinds of file, and no one mapping fits "
                "both. Sync each kind on its own, by a pattern."
            )
    joined = Table((), None, all(table.all_text for table in tables.values()), notes=[*notes])
    joined.of_cases, joined.variables, joined.preset = _kind(first)
    joined.input_name, joined.private = first.input_name, first.private
    joined.complete = all(table.complete for table in tables.values())
    if joined.private:
        joined.columns = first.columns
    joined.rows = _all_rows(tables, joined)
    return joined


def _kind(table: Table) -> tuple[bool, bool, str | None]:
    return table.of_cases, table.variables, table.preset


def _all_rows(tables: dict[str, Table], joined: Table) -> Iterator[Row]:
    for name, table in tables.items():
        is_among_typed = table.all_text and not joined.all_text
        for number, row in enumerate(table.rows, start=1):
            if is_among_typed:
                row.all_text = True
                row.values = {column: value for column, value in row.values.items() if value != ""}
            within = row.place or (f"line {row.line}" if row.line else f"row {number}")
            row.place, row.origin = f"{name}, {within}", {**(row.origin or {}), "file": name}
            yield row
        joined.notes += [f"{name}: {note}" for note in table.notes]
        joined.complete &= table.complete

"""What a dataset's rows mean. The source and the target both read them through this."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from caseport.kit import (
    BESIDE_INPUT,
    EXTRA,
    RESERVED,
    Fields,
    Json,
    Marker,
    has_usual_name,
    noted,
    to_fields,
    usual_input_name,
)
from caseport_adapters.adaline.cells import decode, is_blank, text_of
from caseport_adapters.adaline.workspace import Cells, Listing

KEY = f"{RESERVED}_key"
OURS = (KEY, RESERVED)

_UNPLACED = ("categories", "label", "description")


@dataclass(frozen=True)
class Layout:
    """Which columns hold a row's input and expected value."""

    input: str | None = None
    """The column with the whole input, unless that is divided into `variables`."""
    variables: Mapping[str, str] = field(default_factory=dict)
    expected: str | None = None

    @classmethod
    def from_note(cls, ours: Json) -> Self:
        """The layout in a `_caseport` cell. It names no column if the cell is damaged."""
        variables = noted(ours, "variables", dict)
        return cls(
            noted(ours, "input", str) or None,
            {name: column for name, column in variables.items() if isinstance(column, str)},
            noted(ours, "expected", str) or None,
        )

    def inputs(self) -> list[str]:
        """The columns of the input."""
        return [self.input] if self.input else list(self.variables.values())

    def columns(self) -> list[str]:
        """All of its columns."""
        return [*self.inputs(), self.expected] if self.expected else self.inputs()

    def renamed(self, names: Mapping[str | None, str]) -> "Layout":
        """The layout after its columns got these names."""
        variables = {name: names.get(column, column) for name, column in self.variables.items()}
        return Layout(
            names.get(self.input, self.input), variables, names.get(self.expected, self.expected)
        )

    def input_in(self, values: Mapping[str, Json]) -> Json:
        """The input that these cells make."""
        if self.input:
            return values.get(self.input)
        return {name: values[c] for name, c in self.variables.items() if c in values} or None


@dataclass(slots=True)
class SheetRow:
    """A row by column name, without the reserved columns."""

    listed: Cells
    key: str
    shown_key: str
    cells: dict[str, Json]
    valueless: list[str]
    marker: Marker | None
    note: Json
    layout: Layout | None = None
    """None for a row that caseport did not write."""
    values: dict[str, Json] = field(default_factory=dict)
    """The cells, with the types that they were written from."""


class Sheet:
    """A listing, understood."""

    def __init__(self, listing: Listing) -> None:
        self.head = head = listing.head
        self._names = {c.name: c.name for c in head.columns} | {c.id: c.name for c in head.columns}
        self.strays = 0
        """Cells of no known column."""
        self.rows = [self._row(listed) for listed in listing.rows]

        filled = {name for row in self.rows for name in row.cells}
        self.columns = [
            column.name
            for column in head.columns
            if column.name not in OURS and (column.name in filled or not column.is_dynamic)
        ]
        written = [row.layout for row in self.rows if row.layout]
        inputs = {column for layout in written for column in layout.inputs()}
        usual = [column for column in self.columns if has_usual_name(column, "expected")]
        self.expected = _commonest(
            layout.expected for layout in written if layout.expected in self.columns
        ) or next((column for column in usual if column not in inputs), None)
        self._default = _default_layout(
            self.columns, usual[0] if len(usual) == 1 else self.expected if usual else None
        )

    def layout_of(self, row: SheetRow) -> Layout:
        """A row that was written without an expected value may have been given one since."""
        if not row.layout:
            return self._default
        if row.layout.expected or self.expected in row.layout.inputs():
            return row.layout
        return Layout(row.layout.input, row.layout.variables, self.expected)

    def input_name(self) -> str | None:
        """The column that most rows have their whole input in."""
        return _commonest(self.layout_of(row).input for row in self.rows if row.cells)

    def fields(self, row: SheetRow) -> Fields:
        """The row's case. A value in a column that someone added to our rows joins `extra`."""
        layout, values = self.layout_of(row), row.values
        expected = values.get(layout.expected or "")
        if not row.layout:
            return to_fields(layout.input_in(values), None if is_blank(expected) else expected)
        rest = {
            name: value
            for name, value in noted(row.note, "rest", dict).items()
            if name in _UNPLACED or name.startswith((EXTRA, BESIDE_INPUT))
        }
        placed = set(layout.columns())
        added = {name: value for name, value in values.items() if name not in placed}
        return rest | to_fields(layout.input_in(values), expected, extra=added)

    def _row(self, listed: Cells) -> SheetRow:
        names = self._names
        cells = {names[id]: value for id, value in listed.values.items() if id in names}
        self.strays += len(listed.values) - len(cells)
        shown_key, ours = text_of(cells.pop(KEY, None)).strip(), _parsed(cells.pop(RESERVED, None))
        marker = Marker.from_json(ours)
        key = marker.key if marker else shown_key or listed.id
        valueless = [names[id] for id in listed.valueless if id in names and names[id] not in OURS]
        row = SheetRow(listed, key, shown_key, cells, valueless, marker, ours, values=cells)
        if ours and (layout := Layout.from_note(ours)).columns():
            # The note names columns as they were. Their IDs outlast a rename, and names a copy.
            ids = noted(ours, "ids", dict)
            now = {then: names[id] for then, id in ids.items() if str(id) in names}
            then = {name: was for was, name in now.items()}
            values = decode({then.get(name, name): cell for name, cell in cells.items()}, ours)
            row.values = {now.get(n, n): v for n, v in values.items() if now.get(n, n) in names}
            row.layout = layout.renamed(now)
        return row


def _default_layout(columns: list[str], expected: str | None) -> Layout:
    """What a source's columns mean when no option says otherwise."""
    variables = [column for column in columns if column != expected]
    if len(variables) == 1:
        return Layout(variables[0], {}, expected)
    return Layout(None, {column: column for column in variables}, expected)


def _commonest(columns: Iterable[str | None]) -> str | None:
    return usual_input_name(filter(None, columns))


def _parsed(cell: Json) -> Json:
    if cell is not None:
        with suppress(ValueError, TypeError, RecursionError):
            return json.loads(cell)
    return None

"""The rows of an export, from records and back. This is a stored format."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from caseport.kit import (
    BESIDE_INPUT,
    EXTRA,
    RESERVED,
    Fields,
    Json,
    Marker,
    Record,
    Row,
    Table,
    as_row,
    digest,
    from_cells,
    from_fields,
    note,
    noted,
    to_cells,
    usual_input_name,
)
from caseport_adapters.files.limits import MAX_ROWS
from caseport_adapters.files.retyping import fragility, is_formula, is_respelled

PARTS = ("key", "input", "expected", "categories", "label", "description")
_NESTED = {"extra": EXTRA, "beside_input": BESIDE_INPUT}
_MOST_EXTRA_COLUMNS = 1_000
_RECOGNISED_WITHIN = 1_000

Guard = Callable[[dict[str, str], list[str]], dict[str, Json]]
"""Makes a row's cells safe for one format, given those that are JSON. It returns what to note."""

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def to_object(record: Record, input_name: str | None) -> dict[str, Json]:
    """A record as a line of JSON Lines."""
    row = dict.fromkeys(PARTS) | {"key": record.key, "categories": [], "extra": {}}
    return row | from_fields(record.fields) | {RESERVED: note(record.marker, input=input_name)}


def to_grid(
    records: Sequence[Record], input_name: str | None, guard: Guard | None = None
) -> Iterator[list[str]]:
    """A header, and then each record as cells of text."""
    names = dict.fromkeys(name for record in records for name in record.fields)
    columns = [*PARTS, *islice(filter(_can_be_a_column, names), _MOST_EXTRA_COLUMNS)]
    placed = set(columns)
    yield [*columns, RESERVED]
    for record in records:
        values = {name: value for name, value in record.fields.items() if name in placed}
        rest = {name: value for name, value in record.fields.items() if name not in placed}
        cells, encoded = to_cells({"key": record.key, **values})
        more = guard(cells, encoded) if guard else {}
        ours = note(record.marker, input=input_name, json=encoded, rest=rest, **more)
        yield [*(cells.get(name, "") for name in columns), to_json(ours)]


def _can_be_a_column(name: str) -> bool:
    return name.startswith(EXTRA) and name.isprintable() and name == name.strip()[:200]


def guard_csv(cells: dict[str, str], encoded: list[str]) -> dict[str, Json]:
    """Defuse formulas, and keep a copy of the cells that a spreadsheet would retype."""
    defused = [name for name, cell in cells.items() if is_formula(cell)]
    cells.update({name: "'" + cells[name] for name in defused})
    return {"defused": defused, "written": {n: c for n, c in cells.items() if fragility(c)}}


@dataclass
class Export:
    """An export as it is now, after whatever people have done to it."""

    rows: list[tuple[Row, Record | None]]
    """A row with no record has a `problem` or a `skip`."""
    input_name: str | None
    notes: list[str] = field(default_factory=list)

    def as_table(self) -> Table:
        """The export as a source."""
        rows = (_as_case(row, record) if record else row for row, record in self.rows)
        return Table(
            rows, [*PARTS, "extra"], of_cases=True, input_name=self.input_name, notes=self.notes
        )


def _as_case(row: Row, record: Record) -> Row:
    case = as_row(record)
    case.line, case.original, case.place = row.line, row.original, row.place
    return case


def read_export(table: Table) -> Export | None:
    """The table's records, or None if it is no export. The table can then still be read."""
    if not _is_export(table):
        return None
    rows = list(islice(table.rows, MAX_ROWS + 1))
    notes = [_note_of(row) for row in rows]
    export = Export([], usual_input_name(filter(None, (noted(n, "input", str) for n in notes))))
    export.notes += table.notes
    if restored := _undo_retyping(rows, notes):
        export.notes.append(
            f"A spreadsheet has retyped {restored:,} cells, as when 007 becomes 7. They are read "
            "as they were written."
        )
    are_cells = not any(isinstance(row.values.get(RESERVED), dict) for row in rows)
    for row, ours in zip(rows, notes, strict=True):
        record = None
        if not (row.problem or row.skip):
            try:
                record = _record(row.values, ours, are_cells=are_cells)
            except ValueError as error:
                row.problem = str(error)
        if record is None:
            row.values = {}
        export.rows.append((row, record))
    return export


def _is_export(table: Table) -> bool:
    def fits(names: Json) -> bool:
        return RESERVED in names and {"key", "input"} <= set(map(str.lower, names))

    if table.columns is not None:
        return fits(table.columns)
    rows = iter(table.rows)
    top = list(islice(rows, _RECOGNISED_WITHIN))
    table.rows = top if len(top) < _RECOGNISED_WITHIN else chain(top, rows)
    return any(fits(row.values) for row in top)


def _note_of(row: Row) -> Json:
    ours = row.values.get(RESERVED)
    if isinstance(ours, str) and ours.strip():
        with suppress(ValueError, RecursionError):
            ours = json.loads(ours)
    if ours and not isinstance(ours, dict) and str(ours).strip():
        # Without it, nothing tells the text 42 from the number, and some fields are gone.
        row.problem = f"its {RESERVED} value is damaged. Restore it, or clear it"
    return ours


def _undo_retyping(rows: list[Row], notes: list[Json]) -> int:
    """A spreadsheet retypes all cells of a kind. If one is left as it was, the rest are edits."""
    respelled, spared = [], set()
    for row, ours in zip(rows, notes, strict=True):
        for name, written in noted(ours, "written", dict).items():
            cell = row.values.get(name)
            if isinstance(cell, str) and isinstance(written, str):
                if cell == written:
                    spared.add(fragility(written))
                elif is_respelled(written, cell):
                    respelled.append((row, name, written))
    restored = [one for one in respelled if fragility(one[2]) not in spared]
    for row, name, written in restored:
        row.values[name] = written
    return len(restored)


def _record(values: dict[str, Json], ours: Json, *, are_cells: bool) -> Record:
    values = {
        name.lower() if name.lower() in PARTS and name.lower() not in values else name: value
        for name, value in values.items()
        if name != RESERVED
    }
    if are_cells:
        values = _from_cells(values, ours)
    key = values.pop("key", None)
    if isinstance(key, list | dict):
        raise ValueError("its key must be text or a number")
    fields = noted(ours, "rest", dict) | _fields(values)
    marker = Marker.from_json(ours)
    if key is None or not str(key).strip():
        key = digest(fields.get("input"), 8)
    # A row that someone copied and gave another key is theirs.
    return Record(str(key), str(key), fields, marker if marker and marker.key == str(key) else None)


def _from_cells(cells: dict[str, Json], ours: Json) -> dict[str, Json]:
    encoded = [name for name in noted(ours, "json", list) if isinstance(name, str)]
    for name in noted(ours, "defused", list):
        cell = cells.get(name) if isinstance(name, str) else None
        if isinstance(cell, str) and cell.startswith("'") and is_formula(cell[1:]):
            cells[name] = cell[1:]
    cells.update({n: cells[n].lower() for n in encoded if cells.get(n) in ("TRUE", "FALSE")})
    return from_cells(cells, encoded)


def _fields(values: dict[str, Json]) -> Fields:
    """Whatever a person has added goes to `extra`."""
    fields: Fields = {}
    for name, value in values.items():
        if name in PARTS:
            value = _categories(value) if name == "categories" else value
            is_absent = value is None or (name not in ("input", "expected") and value in ("", []))
            found = {} if is_absent else {name: value}
        elif name in _NESTED and isinstance(value, dict | None):
            found = {_NESTED[name] + inner: member for inner, member in (value or {}).items()}
        else:
            found = {name if name.startswith(EXTRA) else EXTRA + name: value}
        if twice := found.keys() & fields.keys():
            raise ValueError(f"it has two values for {min(twice)!r}. Remove or rename one")
        fields |= found
    return fields


def _categories(value: Json) -> Json:
    """A person types a list with commas as readily as in JSON."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError, RecursionError):
        if isinstance(names := json.loads(value), list):
            return names
    return [name.strip() for name in re.split(r"[,;|\n]", value) if name.strip()]

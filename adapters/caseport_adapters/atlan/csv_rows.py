"""Between a case and a row of a CSV-backed dataset."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from caseport.kit import (
    EXTRA,
    RESERVED,
    Fields,
    Json,
    Marker,
    Record,
    digest,
    has_usual_name,
    noted,
    same,
)
from caseport_adapters._copies import copies, disown
from caseport_adapters.atlan.csv_file import CASE_ID, is_case_id
from caseport_adapters.atlan.records import content, fields_of, handle, present

TYPED = "__atlan_sdk_record_v1"
"""The official SDK's column for a whole record as JSON."""
EXPECTED = "expected"
_SHOWN = "shown"
"""In a row's note: a digest of each typed value that caseport showed in an upload's own column."""

_encode = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


class _AsRead(NamedTuple):
    cells: dict[str, str]
    fields: Fields
    marker: Marker | None
    title: Json


class Layout:
    """The columns of one file."""

    def __init__(self, headers: Sequence[str], input_key: str) -> None:
        self.headers = [*dict.fromkeys([*headers, TYPED])]
        self._input_key = input_key
        others = [header for header in headers if header not in (CASE_ID, input_key, TYPED)]
        self._has_expected = EXPECTED in others
        usual = (
            [EXPECTED]
            if self._has_expected
            else [h for h in others if has_usual_name(h, "expected")]
        )
        self._answers = usual[0] if len(usual) == 1 else None
        """Where an upload has its expected values."""
        self._metadata = [header for header in others if header != self._answers]
        self._shown = {header: EXTRA + header for header in self._metadata}
        """The field that each column shows, of those that the SDK neither writes nor checks."""
        if self._answers and not self._has_expected:
            self._shown[self._answers] = EXPECTED

    def records(self, rows: Iterable[dict[str, str]]) -> list[Record]:
        """Raise ValueError if a row's typed cell is damaged."""
        records = [self._record(cells) for cells in rows]
        for copy in copies(records, lambda record: record.id == _case_id(record.key)):
            disown(copy)
            copy.native = copy.native._replace(marker=None)
        return records

    def _record(self, cells: dict[str, str]) -> Record:
        key, view = self._typed(cells) if cells.get(TYPED) else (cells[CASE_ID], self._plain(cells))
        fields, ours = fields_of(view, self._input_key)
        marker = Marker.from_json(ours)
        if marker and marker.key != key:
            marker = None
        if marker:
            self._take_edits(cells, fields, noted(ours, _SHOWN, dict))
        as_read = _AsRead(cells, fields, marker, view.get("display_name"))
        return Record(cells[CASE_ID], key, fields, marker, native=as_read)

    def cells(self, record: Record) -> dict[str, str]:
        """A row that has not changed keeps its very cells."""
        as_read: _AsRead | None = record.native
        if as_read and as_read.fields is record.fields and as_read.marker is record.marker:
            return as_read.cells
        view = present(content(record.fields, record.marker, self._input_key))
        if as_read and as_read.title:
            view["display_name"] = as_read.title
        shown = {header: record.fields.get(name) for header, name in self._shown.items()}
        if record.marker and shown:
            view["extra"][RESERVED][_SHOWN] = {h: digest(value) for h, value in shown.items()}
        cells = {
            CASE_ID: as_read.cells[CASE_ID] if as_read else _case_id(record.key),
            self._input_key: _cell(record.fields.get("input")),
            TYPED: _encode({"schema": 1, "key": record.key, "record": view}),
        }
        if self._has_expected:
            cells[EXPECTED] = _cell(view.get(EXPECTED))
        return cells | {header: _visible(value) for header, value in shown.items()}

    def _take_edits(self, cells: dict[str, str], fields: Fields, shown: dict[str, Json]) -> None:
        """A changed cell holds, unless the typed value has changed too, which leaves it stale."""
        for header, name in self._shown.items():
            typed, cell = fields.get(name), cells[header]
            # In a column that was added since, an empty cell says nothing.
            if cell == _visible(typed) or not (
                shown[header] == digest(typed) if header in shown else cell
            ):
                continue
            fields[name] = _edited(typed, cell)
            if fields[name] is None:
                del fields[name]

    def _plain(self, cells: dict[str, str]) -> dict[str, Json]:
        return {
            "input": {self._input_key: cells[self._input_key]},
            EXPECTED: (cells[self._answers] or None) if self._answers else None,
            "extra": {header: cells[header] for header in self._metadata},
        }

    def _typed(self, cells: dict[str, str]) -> tuple[str, dict[str, Json]]:
        """The SDK keeps the input and `expected` cells in step, so one that differs was edited."""
        with suppress(ValueError, RecursionError):
            match json.loads(cells[TYPED]):
                case {"schema": 1, "key": str(key), "record": {"input": dict(input)} as view} if (
                    isinstance(view.get("extra") or {}, dict)
                ):
                    input[self._input_key] = _edited(
                        input.get(self._input_key), cells[self._input_key]
                    )
                    if self._has_expected:
                        view[EXPECTED] = _edited(view.get(EXPECTED), cells[EXPECTED])
                    return key, view
        raise ValueError(f"the {TYPED} cell of a row is damaged")


def _cell(value: Json) -> str:
    return value if isinstance(value, str) else _encode(value)


def _visible(value: Json) -> str:
    return "" if value is None else _cell(value).replace("\0", "")


def _case_id(key: str) -> str:
    return key if is_case_id(key) else handle("", key)


def _edited(typed: Json, cell: str) -> Json:
    if not isinstance(typed, str):
        with suppress(ValueError, RecursionError):
            return typed if same(shown := json.loads(cell), typed) else shown
    return cell if cell or typed == "" else None

"""Between a case and a row of a CSV-backed dataset."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from caseport.kit import EXTRA, Fields, Json, Marker, Record, has_usual_name, same
from caseport_adapters.atlan.csv_file import CASE_ID, is_case_id
from caseport_adapters.atlan.records import content, fields_of, handle, present

TYPED = "__atlan_sdk_record_v1"
"""The official SDK's column for a whole record as JSON."""
EXPECTED = "expected"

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

    def record(self, cells: dict[str, str]) -> Record:
        """Raise ValueError if the row's typed cell is damaged."""
        key, view = self._typed(cells) if cells.get(TYPED) else (cells[CASE_ID], self._plain(cells))
        fields, ours = fields_of(view, self._input_key)
        marker = Marker.from_json(ours)
        if marker and marker.key != key:
            marker = None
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
        case_id = record.key if is_case_id(record.key) else handle("", record.key)
        cells = {
            CASE_ID: as_read.cells[CASE_ID] if as_read else case_id,
            self._input_key: _cell(record.fields.get("input")),
            TYPED: _encode({"schema": 1, "key": record.key, "record": view}),
        }
        shown = {header: record.fields.get(EXTRA + header) for header in self._metadata}
        if self._has_expected:
            cells[EXPECTED] = _cell(view.get(EXPECTED))
        elif self._answers:
            shown[self._answers] = record.fields.get(EXPECTED)
        cells |= {h: "" if v is None else _cell(v).replace("\0", "") for h, v in shown.items()}
        return cells

    def _plain(self, cells: dict[str, str]) -> dict[str, Json]:
        return {
            "input": {self._input_key: cells[self._input_key]},
            EXPECTED: (cells[self._answers] or None) if self._answers else None,
            "extra": {header: cells[header] for header in self._metadata},
        }

    def _typed(self, cells: dict[str, str]) -> tuple[str, dict[str, Json]]:
        """A visible cell that disagrees with the typed one has been edited, and so it holds."""
        with suppress(ValueError, RecursionError):
            match json.loads(cells[TYPED]):
                case {"schema": 1, "key": str(key), "record": {"input": dict(input)} as view} if (
                    isinstance(view.get("extra") or {}, dict)
                ):
                    input[self._input_key] = _edited(
                        input.get(self._input_key), cells[self._input_key]
                    )
                    typed = view.get("extra") or {}
                    view["extra"] = typed | {
                        h: _edited(typed.get(h), cells[h]) for h in self._metadata if cells[h]
                    }
                    if self._has_expected:
                        view[EXPECTED] = _edited(view.get(EXPECTED), cells[EXPECTED])
                    return key, view
        raise ValueError(f"the {TYPED} cell of a row is damaged")


def _cell(value: Json) -> str:
    return value if isinstance(value, str) else _encode(value)


def _edited(typed: Json, cell: str) -> Json:
    if not isinstance(typed, str):
        with suppress(ValueError, RecursionError):
            return typed if same(shown := json.loads(cell), typed) else shown
    return cell if cell or typed == "" else None

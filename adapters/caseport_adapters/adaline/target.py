"""An Adaline dataset as a target."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from caseport.kit import (
    Case,
    Fields,
    Holdings,
    Json,
    Marker,
    NewRecord,
    NotFound,
    Record,
    ServiceError,
    Slot,
    Target,
    Unsettled,
)
from caseport_adapters.adaline.cells import text_of
from caseport_adapters.adaline.placing import Placement, texts_for
from caseport_adapters.adaline.sheet import KEY, OURS, Layout, Sheet
from caseport_adapters.adaline.workspace import Head, Listing, Workspace


class AdalineTarget(Target):
    """A dataset by ID or exact title. It is created with its first row."""

    batch_size = 100
    prunes = "delete"

    _placement: Placement
    creates_in_order = True
    settling_time = 15.0

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self._http = workspace.http
        self._name = name
        self._exists = False
        self._head = Head("", name, "", 0, ())
        self._sheet = Sheet(Listing(self._head, [], is_steady=True))

    def read(self) -> Holdings:
        if not self._look():
            self._workspace.home_for(self._name)  # So that a dry run stops where a sync would.
            return Holdings()
        listing = self._workspace.listing(self._head)
        if not listing.is_steady:
            raise Unsettled("Adaline's rows came and went during the read. Run it again later")
        self._head, self._sheet = listing.head, (sheet := Sheet(listing))
        records = [
            Record(
                row.listed.id,
                row.key,
                sheet.fields(row),
                row.marker,
                renamed=row.shown_key not in ("", row.key),
                native=(row, sheet.layout_of(row)),
            )
            for row in sheet.rows
        ]
        return Holdings(records, sheet.head.title, input_name=sheet.input_name())

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        self._placement = placement = Placement(self._sheet, cases, input_name)
        layouts = [placement.layout(case.input, case.expected) for case in cases]
        inputs = [column for layout in layouts for column in layout.inputs()]
        answers = [layout.expected for layout in layouts if layout.expected]
        columns = list(dict.fromkeys([*inputs, *answers, *OURS]))
        self._provide(columns)

    def create(self, batch: Sequence[NewRecord]) -> list[Slot]:
        keys = [new.case.key for new in batch]
        ids = self._ids()
        rows = [self._new_row(new, ids) for new in batch]
        reply = self._workspace.post(self._head.path("rows"), {"rows": rows})
        # Nothing promises that the reply has every row, or has them in order.
        listed = list(map(self._workspace.cells, self._workspace.items(reply, "rows")))
        made = {r.key: r.listed.id for r in Sheet(Listing(self._head, listed, True)).rows}
        return [made.get(key) or Unsettled("Adaline left a row out of its reply") for key in keys]

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> None:
        (row, own), ids = record.native, self._ids()
        added = [column for column in row.cells if column not in own.columns()]
        own = _without_deleted_columns(own, ids)
        layout = self._placement.layout(fields.get("input"), fields.get("expected"), own)
        texts = texts_for(fields, marker, layout, ids, added)
        computed = {column.name for column in self._head.columns if column.is_dynamic}
        wanted = {column: "" for column in row.cells if column not in computed} | texts
        # Only what differs is sent, so an edit to another cell in this very moment survives.
        patch = {c: text for c, text in wanted.items() if text != text_of(row.cells.get(c))}
        if not row.shown_key:
            patch[KEY] = marker.key if marker else record.key
        path = self._head.path("rows", record.id)
        self._http.request("PATCH", path, body=_body(patch, ids), safe_to_resend=False)

    def archive(self, record: Record) -> bool:
        with suppress(NotFound):
            self._http.request("DELETE", self._head.path("rows", record.id), safe_to_resend=True)
        return False

    def _new_row(self, new: NewRecord, ids: Mapping[str, str]) -> Json:
        layout = self._placement.layout(new.case.input, new.case.expected)
        texts = texts_for(new.case.fields(), new.marker, layout, ids)
        return _body(texts | {KEY: new.case.key}, ids)

    def _look(self) -> bool:
        workspace = self._workspace
        if head := workspace.current(self._head) if self._exists else workspace.find(self._name):
            self._head, self._exists = head, True
        return self._exists

    def _provide(self, columns: Sequence[str]) -> None:
        if not self._exists:
            self._head, self._exists = self._workspace.create(self._name), True
        ids = self._ids()
        if missing := [column for column in columns if column not in ids]:
            self._head = self._workspace.add_columns(self._head, missing)

    def _ids(self) -> dict[str, str]:
        return {column.name: column.id for column in self._head.columns}


def _without_deleted_columns(layout: Layout, ids: Mapping[str, str]) -> Layout:
    return Layout(
        layout.input if layout.input in ids else None,
        {name: column for name, column in layout.variables.items() if column in ids},
        layout.expected if layout.expected in ids else None,
    )


def _body(texts: Mapping[str, str], ids: Mapping[str, str]) -> Json:
    if gone := [column for column in texts if column not in ids]:
        raise ServiceError(f"the column {gone[0]!r} was renamed or deleted. Run it again")
    return {"values": {ids[column]: {"value": text} for column, text in texts.items()}}

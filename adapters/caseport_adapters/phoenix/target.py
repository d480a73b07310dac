"""A Phoenix dataset, to read and to write."""

import threading
from collections.abc import Sequence

from caseport.kit import (
    Case,
    Fields,
    Holdings,
    Marker,
    NewRecord,
    Packer,
    Record,
    Revision,
    Slot,
    Target,
    Unsettled,
    UsageError,
)
from caseport_adapters.phoenix.examples import (
    Upload,
    has_huge_integer,
    new_id,
    to_parts,
    to_records,
)
from caseport_adapters.phoenix.server import Server


class Examples(Target):
    """A dataset by exact name, since Phoenix reuses IDs. Its first upload creates it."""

    batch_size = update_batch_size = 2000

    def __init__(self, server: Server, name: str, *, with_origins: bool = False) -> None:
        """`with_origins` costs a second listing, for the version and the links to spans."""
        if not name.strip():
            raise UsageError("Put a dataset's name after the colon, as in phoenix:support-cases.")
        self._server = server
        self._name = name
        self._with_origins = with_origins
        self._input_name: str | None = None
        self._ids: set[str] = set()
        # Each upload makes the next version, and the first makes the dataset, so they take turns.
        self._turn = threading.Lock()

    def read(self) -> Holdings:
        named = (d for d in self._server.datasets(self._name) if d.summary.name == self._name)
        if not (dataset := next(named, None)):
            return Holdings()
        size = dataset.summary.cases
        # An empty dataset may have no version to read.
        records, packer = self._records(dataset.summary.id) if size else to_records([])
        if size and len(records) < size:
            raise Unsettled(
                f"Phoenix sent {len(records):,} of {size:,} examples, so something else may be "
                "writing to it. Run it again later"
            )
        self._ids = {record.id for record in records}
        self._input_name = self._input_name or next(iter(packer.forms), None)
        notes = ["The dataset's own description and metadata are not copied."]
        return Holdings(
            records,
            self._name,
            input_name=packer.usual,
            notes=notes if dataset.is_described else [],
        )

    def refuses(self, case: Case) -> str | None:
        # Phoenix would answer 500, which looks like an outage and fails the whole batch.
        if has_huge_integer(case.fields()):
            return "Phoenix cannot store an integer of more than 64 bits. Write it as text"
        return None

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        self._input_name = self._input_name or input_name

    def create(self, batch: Sequence[NewRecord]) -> list[Slot]:
        with self._turn:
            uploads = [
                Upload(
                    new_id(new.case.key, self._ids),
                    to_parts(new.case.fields(), new.marker, self._input_name),
                    _span_id(new.case),
                )
                for new in batch
            ]
            self._server.append(self._name, uploads)
        return [upload.id for upload in uploads]

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> None:
        self.update_many([(record, fields, marker)])

    def update_many(self, batch: Sequence[Revision]) -> None:
        # By its own ID, an example that someone has just deleted would come back.
        uploads = [
            Upload(
                record.native.node_id,
                to_parts(fields, marker, record.native.variable or self._input_name),
            )
            for record, fields, marker in batch
        ]
        with self._turn:
            self._server.append(self._name, uploads)

    def _records(self, dataset_id: str) -> tuple[list[Record], Packer]:
        if not self._with_origins:
            return to_records(self._server.examples(dataset_id, None))
        version_id, spans = self._server.version_and_spans(dataset_id)
        records, packer = to_records(self._server.examples(dataset_id, version_id))
        for record in records:
            node_id = record.native.node_id
            record.url = f"{self._server.url}/datasets/{dataset_id}/examples/{node_id}"
            place = {"dataset_id": dataset_id, "version_id": version_id, "node_id": node_id}
            record.origin = place | (record.origin or {})
            if node_id in spans:
                record.origin["span_id"] = spans[node_id]
        return records, packer


def _span_id(case: Case) -> str | None:
    """Phoenix links the example to this span if it has the span, and otherwise ignores it."""
    details = case.provenance.details if case.provenance else None
    span_id = (details or {}).get("span_id")
    return span_id if isinstance(span_id, str) else None

"""A record-backed Atlan dataset as a target."""

import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from caseport.kit import (
    EXTRA,
    RESERVED,
    Case,
    Fields,
    Holdings,
    Json,
    Ledger,
    Marker,
    NewRecord,
    NotFound,
    Record,
    Slot,
    Stale,
    Taken,
    Target,
    Unsettled,
    Updated,
    UsageError,
    same,
)
from caseport_adapters.atlan.merging import removes, with_removals, without_nulls
from caseport_adapters.atlan.records import (
    DEFAULT_INPUT_KEY,
    content,
    create_body,
    handle,
    input_key_of,
    stored_content,
    to_record,
)
from caseport_adapters.atlan.registry import DATASETS, Registry, is_archived

_MAX_INPUT_KEY = 128
_MERGEABLE = ("expected", "extra")


class RecordTarget(Target):
    """A dataset by exact name or ID. It is created with its first record."""

    batch_size = 100
    max_records = 10_000
    prunes = "archive"
    conditional = keeps_ledger = True

    def __init__(self, registry: Registry, name: str) -> None:
        if not name or name != name.strip() or not name.isprintable():
            raise UsageError(
                f"{name!r} is not a dataset's name. Put one after the colon, with no space around "
                "it, as in atlan:support-cases."
            )
        self._registry = registry
        self._http = registry.http
        self._name = name
        self._dataset: Json = None
        self._merges: bool | None = None
        """Whether a PATCH merges into `expected` and `extra` or replaces them, once known."""
        self._probing = threading.Lock()

    def read(self) -> Holdings:
        if self._dataset:
            self._use(self._registry.artifact(self._http.get(self._path())))
        elif found := self._registry.find(self._name):
            self._use(found)
        else:
            return Holdings()
        convert = partial(to_record, input_key=input_key_of(self._dataset))
        records = self._registry.list_all(self._path("records"), convert)
        return Holdings(
            records,
            self._dataset["name"],
            _ledger(self._dataset),
            partial(handle, self._dataset["id"]),
        )

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        if not self._dataset:
            input_key = (input_name or "").strip()
            if not 0 < len(input_key) <= _MAX_INPUT_KEY:
                input_key = DEFAULT_INPUT_KEY
            self._use(self._registry.create(self._name, input_key=input_key))

    def create(self, batch: Sequence[NewRecord]) -> list[Slot]:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        body = {"items": [create_body(new, self._dataset, now) for new in batch]}
        # Each handle is unique, so a repeat gives 409s rather than duplicates.
        reply = self._http.request(
            "POST", self._path("records/bulk"), body=body, safe_to_resend=True
        )
        results = reply.data.get("items") if isinstance(reply.data, dict) else None
        by_index = {r.get("index"): r for r in results or () if isinstance(r, dict)}
        return [self._slot(by_index.get(index), reply.resent) for index in range(len(batch))]

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> Updated:
        wanted = content(fields, marker, input_key_of(self._dataset))
        if self._merges is None and _removes_inside_a_field(self._held(record), wanted):
            if (probed := self._probe(record)).overwritten:
                return probed
            record = probed.record
        updated = self._write(record, wanted)
        held = self._held(updated.record)
        if not updated.overwritten and any(removes(held[m], wanted[m]) for m in _MERGEABLE):
            self._merges = True
            updated = self._write(updated.record, wanted)
        return updated

    def fetch(self, record: Record) -> Record | None:
        try:
            view = self._http.get(self._path("records", record.id))
        except NotFound:
            return None
        return None if is_archived(self._registry.artifact(view)) else self._record(view)

    def archive(self, record: Record) -> bool:
        path = self._path("records", record.id, "archive")
        try:
            view = self._http.request("POST", path, safe_to_resend=True).data
        except (NotFound, Stale):
            if self.fetch(record):
                raise
            return False
        return not same(self._record(view).fields, record.fields)

    def amend_ledger(self, amend: Callable[[Ledger], None]) -> None:
        dataset = self._registry.artifact(self._http.get(self._path()))
        ledger = _ledger(dataset)
        before = ledger.to_json()
        amend(ledger)
        if ledger.to_json() != before:
            body = {"extra": {**(dataset.get("extra") or {}), RESERVED: ledger.to_json()}}
            headers = _if_match(dataset.get("etag"))
            self._http.request(
                "PATCH", self._path(), body=body, headers=headers, safe_to_resend=False
            )

    def stored_form(self, name: str, value: Json) -> Json:
        if isinstance(value, dict) and (name == "expected" or name.startswith(EXTRA)):
            return without_nulls(value)
        return value

    def _use(self, dataset: Json) -> None:
        if dataset.get("file_id"):
            raise UsageError(
                f"{self._name!r} is a CSV-backed dataset, and caseport writes record-backed ones. "
                "Choose another name."
            )
        self._dataset = dataset

    def _path(self, *parts: str) -> str:
        return "/".join((DATASETS, self._dataset["id"], *parts))

    def _record(self, view: Json) -> Record:
        return to_record(self._registry.artifact(view), input_key_of(self._dataset))

    def _held(self, record: Record) -> dict[str, Json]:
        return stored_content(record, input_key_of(self._dataset))

    def _slot(self, result: Json, resent: bool) -> Slot:
        match result:
            case {"status_code": 201, "record": {"id": str(record_id)}}:
                return record_id
            case {"status_code": 409}:
                return Taken(resent)
            case {"status_code": int(status)} if status >= 400:
                return self._http.error(status, result.get("error"))
        return Unsettled(f"{self._http.service} left a record out of its reply")

    def _write(self, record: Record, wanted: dict[str, Json]) -> Updated:
        """Patch the members that differ. Every PATCH mints a version, so send none for nothing."""
        held = self._held(record)
        patch = {member: value for member, value in wanted.items() if not same(held[member], value)}
        if self._merges:
            patch.update({m: with_removals(held[m], patch[m]) for m in _MERGEABLE if m in patch})
        return self._patch(record, patch) if patch else Updated(record)

    def _patch(self, record: Record, patch: dict[str, Json]) -> Updated:
        path, revision = self._path("records", record.id), record.native
        headers = _if_match(revision.etag)
        reply = self._http.request("PATCH", path, body=patch, headers=headers, safe_to_resend=False)
        after = self._record(reply.data)
        if after.native.version <= revision.version + 1:
            return Updated(after)
        # `If-Match` is not documented for records. It was ignored, and someone's edit came first.
        return Updated(
            after, self._record(self._http.get(f"{path}/versions/{after.native.version - 1}"))
        )

    def _probe(self, record: Record) -> Updated:
        """Learn whether PATCH merges, with a write that changes no content.

        A member left behind inside a value would look like a reviewer's edit if the run ended
        before it was cleared, so here it is not enough to patch and then look.
        """
        with self._probing:
            if self._merges is not None:
                return Updated(record)
            extra = self._held(record)["extra"]
            extra[RESERVED] = {**(record.marker.to_json() if record.marker else {}), "probe": None}
            probed = self._patch(record, {"extra": extra})
            self._merges = "probe" not in self._held(probed.record)["extra"][RESERVED]
            return probed


def _removes_inside_a_field(held: dict[str, Json], wanted: dict[str, Json]) -> bool:
    return removes(held["expected"], wanted["expected"]) or any(
        removes(value, wanted["extra"].get(name))
        for name, value in held["extra"].items()
        if name != RESERVED
    )


def _ledger(dataset: Json) -> Ledger:
    return Ledger.from_json((dataset.get("extra") or {}).get(RESERVED))


def _if_match(etag: str | None) -> dict[str, str]:
    return {"If-Match": etag} if etag else {}

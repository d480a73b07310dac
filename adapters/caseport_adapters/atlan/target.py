"""A record-backed Atlan dataset, or several that are one suite."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import count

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
    in_parallel,
    same,
)
from caseport_adapters.atlan.merging import without_nulls
from caseport_adapters.atlan.parts import part_members, part_of
from caseport_adapters.atlan.patching import Patcher, if_match
from caseport_adapters.atlan.records import (
    create_body,
    handle,
    input_key_of,
    new_input_key,
    notes_on,
    to_record,
    with_provenance,
)
from caseport_adapters.atlan.registry import DATASETS, Registry, is_archived, ledger_of

PART_SIZE = 10_000


class RecordTarget(Target):
    """The dataset is created with its first record.

    Every part's handles derive from the first part's ID. Handles are unique in a workspace, so a
    case that is archived in one part cannot be created in another.
    """

    batch_size = 100
    prunes = "archive"
    conditional = keeps_ledger = True

    def __init__(
        self,
        registry: Registry,
        name: str,
        parts: list[Json],
        *,
        split: bool = False,
        as_source: bool = False,
    ) -> None:
        self._registry = registry
        self._http = registry.http
        self._name = name
        self._parts = parts
        self._as_source = as_source
        self._patcher = Patcher(registry)
        self._has_read = self._has_amended = False
        self._is_new = not parts
        self._first_ledger = Ledger()
        self._sizes: Counter[int] = Counter()
        """Live and allotted records, by the index of their part."""
        self._lanes: dict[str, int] = {}
        self._lock = threading.Lock()
        self.max_records = None if split else PART_SIZE * max(1, len(parts))
        self.when_full = "Pass --split to go on in further datasets"
        self.when_full += "." if parts else ", or --backing csv for one of up to 100,000 rows."

    def read(self) -> Holdings:
        if self._has_read:
            self._parts = self._registry.find(self._parts[0]["id"] if self._parts else self._name)
        self._has_read = True
        if not self._parts:
            return Holdings()
        listings = in_parallel(self._list, self._parts, 2)
        if not self._lanes:
            self._sizes = Counter({index: len(found) for index, found in enumerate(listings)})
        first = self._parts[0]
        handle_of = partial(handle, part_of(first)[0])
        records = [record for listing in listings for record in listing]
        if self._as_source:
            records.sort(key=lambda record: record.native)
        _tell_namesakes_apart(records, handle_of)
        notes = notes_on(records) if self._as_source else []
        return Holdings(
            records, first["name"], ledger_of(first), handle_of, input_key_of(first), notes
        )

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        if self._parts:
            return
        extra = {RESERVED: self._first_ledger.to_json()}
        dataset = self._registry.create(
            self._name, input_key=new_input_key(input_name), extra=extra
        )
        if dataset is None or dataset.get("file_id"):
            holder = "A new CSV-backed" if dataset else "An archived"
            raise UsageError(f"{holder} dataset holds the name {self._name!r}. Choose another.")
        self._parts = [dataset]

    def lane(self, case: Case) -> int:
        """The first part with room."""
        if case.key not in self._lanes:
            index = self._lanes[case.key] = next(n for n in count() if self._sizes[n] < PART_SIZE)
            self._sizes[index] += 1
        return self._lanes[case.key]

    def create(self, batch: Sequence[NewRecord]) -> list[Slot]:
        part = self._part(self.lane(batch[0].case))
        suite_id, now = part_of(part)[0], datetime.now(UTC).isoformat(timespec="seconds")
        body = {"items": [create_body(new, part, suite_id, now) for new in batch]}
        # Each handle is unique, so a repeat gives 409s rather than duplicates.
        path = f"{DATASETS}/{part['id']}/records/bulk"
        reply = self._http.request("POST", path, body=body, safe_to_resend=True)
        results = reply.data.get("items") if isinstance(reply.data, dict) else None
        by_index = {r.get("index"): r for r in results or () if isinstance(r, dict)}
        if any(result.get("status_code") in (429, 503) for result in by_index.values()):
            self._http.slow_down(reply)
        return [self._slot(by_index.get(index), reply.resent) for index in range(len(batch))]

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> Updated:
        return self._patcher.update(record, fields, marker)

    def overwritten(self, before: Record, now: Record) -> Record | None:
        return self._patcher.overwritten(before, now)

    def fetch(self, record: Record) -> Record | None:
        try:
            view = self._registry.artifact(self._http.get(record.native.path))
        except NotFound:
            return None
        return None if is_archived(view) else to_record(view, record.native.dataset)

    def archive(self, record: Record) -> bool:
        dataset, after = record.native.dataset, record
        try:
            reply = self._http.request("POST", f"{record.native.path}/archive", safe_to_resend=True)
            after = to_record(self._registry.artifact(reply.data), dataset)
        except (NotFound, Stale):
            if self.fetch(record):
                raise
        with self._lock:
            self._sizes[[part["id"] for part in self._parts].index(dataset["id"])] -= 1
        return not same(after.fields, record.fields)

    def amend_ledger(self, amend: Callable[[Ledger], None]) -> None:
        if not self._parts:
            amend(self._first_ledger)
            return
        dataset = self._parts[0]
        path = f"{DATASETS}/{dataset['id']}"
        # The first write tries the dataset as it was listed: `If-Match` refuses it if that is old.
        is_first, self._has_amended = not self._has_amended, True
        if is_first and dataset.get("etag"):
            has_written = self._amend(path, dataset, amend)
            # With no write, nothing has checked the listing, unless this run has just made it.
            if has_written or self._is_new:
                return
        self._amend(path, self._registry.artifact(self._http.get(path)), amend)

    def _amend(self, path: str, dataset: Json, amend: Callable[[Ledger], None]) -> bool:
        ledger = ledger_of(dataset)
        before = ledger.to_json()
        amend(ledger)
        if ledger.to_json() == before:
            return False
        body = {"extra": {**(dataset.get("extra") or {}), RESERVED: ledger.to_json()}}
        headers = if_match(dataset.get("etag"))
        self._http.request("PATCH", path, body=body, headers=headers, safe_to_resend=False)
        return True

    def stored_form(self, name: str, value: Json) -> Json:
        if isinstance(value, dict) and (name == "expected" or name.startswith(EXTRA)):
            return without_nulls(value)
        return value

    def _list(self, part: Json) -> list[Record]:
        convert = partial(with_provenance if self._as_source else to_record, dataset=part)
        return self._registry.list_all(f"{DATASETS}/{part['id']}/records", convert)

    def _part(self, index: int) -> Json:
        with self._lock:
            first, number = self._parts[0], part_of(self._parts[-1])[1]
            while len(self._parts) <= index:
                number += 1
                members = part_members(first, number)
                name = f"{first['name']}-{number}"
                made = self._registry.create(name, input_key=input_key_of(first), **members)
                # A name that an unrelated or an archived dataset holds is passed over.
                if made and part_of(made)[0] == first["id"]:
                    self._parts = [*self._parts, made]
            return self._parts[index]

    def _slot(self, result: Json, resent: bool) -> Slot:
        match result:
            case {"status_code": 201, "record": {"id": str(record_id)}}:
                return record_id
            case {"status_code": 409}:
                return Taken(resent)
            case {"status_code": int(status)} if status >= 400:
                return self._http.error(status, result.get("error"))
        return Unsettled(f"{self._http.service} left a record out of its reply")


def _tell_namesakes_apart(records: list[Record], handle_of: Callable[[str], str]) -> None:
    """Titles need not be unique, but handles are."""
    uses = Counter(record.key for record in records)
    for record in records:
        if uses[record.key] > 1 and not record.marker and record.handle != handle_of(record.key):
            record.key = record.handle or record.id

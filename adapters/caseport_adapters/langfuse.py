"""Langfuse datasets."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import timedelta
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from caseport.kit import (
    RESERVED,
    Adapter,
    Case,
    Context,
    Dataset,
    Fields,
    Http,
    Json,
    Marker,
    NewRecord,
    NotFound,
    Packer,
    Parts,
    Record,
    Refused,
    Reply,
    Slot,
    Stale,
    StoredSource,
    Taken,
    Unsettled,
    UsageError,
    in_parallel,
    noted,
)
from caseport_adapters._hosted import (
    Hosted,
    adding_up,
    counted,
    each_leaf,
    left_behind,
    objects,
    our_note,
    within,
)

PAGE_SIZE = 100
_DATASETS, _ITEMS = "/v2/datasets", "/dataset-items"
_LONGEST_ID = 255
_STRIPPED = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")
_MEDIA = "@@@langfuseMedia:"
_PRUNED = "pruned"
"""In an archived item's note, it says that caseport archived it and not a person."""


class Items(Hosted):
    """A dataset by its exact name."""

    packer = Packer(objects_only=False, has_categories=False)
    batch_size = 1
    prunes = "archive"

    def __init__(self, http: Http, name: str) -> None:
        super().__init__(http, name)
        if name != _legal_name(name):
            raise UsageError(
                f"Langfuse allows no dataset named {name!r}: a name holds no HTML tag, and a / "
                f"only between folders. Try {_legal_name(name) or 'support-cases'!r}."
            )
        self._version: str | None = None
        self._is_new = False
        self._has_own_ids = False
        """Items may have IDs that caseport did not derive, and those IDs serve as keys."""

    def find(self) -> Json:
        # The route decodes a name twice, so one with a % in it may find another dataset.
        if "%" in self.name:
            datasets, reply = _pages(self.http, _DATASETS, "name")
        else:
            try:
                reply = _get(self.http, f"{_DATASETS}/{_segment(self.name)}")
            except NotFound:
                return None
            datasets = objects(self.http, [reply.data], "name")
        self._version = _end_of_the_second(reply)
        return self.only([dataset for dataset in datasets if dataset["name"] == self.name])

    def make(self) -> Json:
        # This is an upsert, in which any other member would overwrite the dataset's own.
        reply = self.http.request("POST", _DATASETS, body={"name": self.name}, safe_to_resend=True)
        self._is_new = True
        return objects(self.http, [reply.data], "name")[0]

    def listing(self) -> tuple[list[Record], list[str]]:
        # Without `datasetName`, the reply would hold every item of the project.
        listed, _ = _pages(self.http, _ITEMS, datasetName=self.name, version=self._version)
        live = [item for item in reversed(listed) if not _is_archived(item)]
        self.fit(map(_parts, live))
        records = [self._record(item) for item in live]
        self._is_new = False  # After a lost reply, an item that is not listed may be archived.
        self._has_own_ids = not records or any(record.id == record.key for record in records)
        with_media = sum(_holds_media(record.fields) for record in records)
        notes = counted(
            with_media,
            len(records),
            "items refer to media. The references are copied, not the files",
        )
        notes += left_behind(
            self.dataset,
            description="description",
            metadata="metadata",
            inputSchema="input schema",
            expectedOutputSchema="output schema",
        )
        return records, notes

    def stored_form(self, name: str, value: Json) -> Json:
        return each_leaf(_stripped, super().stored_form(name, value))

    def refuses(self, case: Case) -> str | None:
        if _STRIPPED.search(case.key):
            return "its key holds a control character, which Langfuse would remove"
        return None

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        self._version = None  # From here on, a listing must show this run's own writes.
        super().prepare(cases, input_name)

    def create(self, batch: Sequence[NewRecord]) -> list[Slot]:
        return [self._create(new) for new in batch]

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> None:
        # With no status, an item that someone has just archived stays so.
        self._write(record.id, self.revised_parts((record, fields, marker)))

    def fetch(self, record: Record) -> Record | None:
        item = self._item(record.id)
        return self._record(item) if item and not _is_archived(item) else None

    def archive(self, record: Record) -> bool:
        parts = record.native.parts
        metadata = parts.metadata | {RESERVED: parts.metadata[RESERVED] | {_PRUNED: True}}
        self._write(record.id, parts._replace(metadata=metadata), status="ARCHIVED")
        return False

    def _create(self, new: NewRecord) -> Slot:
        """A write replaces whatever has the ID, and listings hide archived items, so look first."""
        key = new.case.key
        id = self.id_for(key)
        item = None if self._is_new else self._item(id)
        if not item and self._has_own_ids and not self._is_new and len(key) <= _LONGEST_ID:
            item = self._item(key)
        if not item:
            self._write(id, self.new_parts(new))
            return id
        if _is_archived(item) and noted(our_note(item.get("metadata")), _PRUNED, bool):
            self._write(item["id"], self.new_parts(new), status="ACTIVE")
            return str(item["id"])
        return Taken(resent=False)

    def _item(self, id: str) -> Json:
        """An item of this dataset, archived or not. IDs are shared by the whole project."""
        try:
            [item] = objects(self.http, [self.http.get(f"{_ITEMS}/{_segment(id)}")], "datasetId")
        except NotFound:
            return None
        return item if (item["id"], item["datasetId"]) == (id, self.dataset["id"]) else None

    def _record(self, item: Json) -> Record:
        return self.record(
            item["id"],
            _parts(item),
            project_id=self.dataset.get("projectId"),
            version=self._version,
            source_trace_id=item.get("sourceTraceId"),
            source_observation_id=item.get("sourceObservationId"),
        )

    def _write(self, id: str, parts: Parts, **more: str) -> None:
        # All three go every time: the server parses again any that it keeps.
        body = {
            "datasetName": self.name,
            "id": id,
            "input": _on_the_wire(parts.input),
            "expectedOutput": _on_the_wire(parts.expected),
            "metadata": _on_the_wire(parts.metadata),
            **more,
        }
        try:
            # It replaces the whole item, so a repeat would undo an edit made in between.
            reply = self.http.request("POST", _ITEMS, body=body, safe_to_resend=False)
        except Stale as conflict:
            # The other 409 says that the ID belongs to another dataset, which is final.
            kind = Unsettled if "concurrent" in conflict.detail else Refused
            raise kind(conflict.reason, detail=conflict.detail) from None
        objects(self.http, [reply.data])


def _parts(item: Json) -> Parts:
    return Parts(item.get("input"), item.get("expectedOutput"), item.get("metadata"))


def _on_the_wire(value: Json) -> Json:
    """Null would keep the old value, "" clears it, and text that is JSON would be parsed."""
    if value is None:
        return ""
    value = each_leaf(_stripped, value)
    if isinstance(value, str) and (not value or _is_json(value)):
        return json.dumps(value)
    return value


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except ValueError:
        return False
    except RecursionError:
        pass
    return True


def _stripped(value: Json) -> Json:
    return _STRIPPED.sub("", value) if isinstance(value, str) else value


def _is_archived(item: Json) -> bool:
    return bool(item.get("status") == "ARCHIVED")


def _holds_media(fields: Fields) -> bool:
    return any(isinstance(value, str) and _MEDIA in value for value in within(fields))


def _segment(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")


def _end_of_the_second(reply: Reply) -> str | None:
    """The version to read. `Date` is rounded down, and would miss a write of a moment ago."""
    try:
        now = parsedate_to_datetime(reply.headers.get("Date", ""))
    except ValueError:
        return None
    return (now + timedelta(seconds=1)).strftime("%Y-%m-%dT%H:%M:%SZ")


def _get(http: Http, path: str, **params: Json) -> Reply:
    return http.request("GET", path, params=params, safe_to_resend=True)


def _pages(http: Http, path: str, *members: str, **params: Json) -> tuple[list[Json], Reply]:
    """Everything in a listing, and its first reply. The later pages are read side by side."""

    def page(number: int) -> tuple[list[Json], int, int, Reply]:
        reply = _get(http, path, page=number, limit=PAGE_SIZE, **params)
        match reply.data:
            case {"data": data, "meta": {"totalItems": int(total), "totalPages": int(pages)}}:
                return objects(http, data, *members), total, pages, reply
        raise http.malformed("a listing without its totals")

    _, _, last, reply = first = page(1)
    pages = [first, *in_parallel(page, range(2, last + 1), http.concurrency)]
    listed = [one for data, *_ in pages for one in data]
    return adding_up(http, listed, *(total for _, total, *_ in pages)), reply


def _legal_name(title: str) -> str:
    without_tags = re.sub(r"<([^<>]*)>", r"(\1)", title)
    return "/".join(filter(None, without_tags.strip().split("/"))).strip()


def _connect(context: Context) -> Http:
    public, secret = context.credentials("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY")
    token = b64encode(f"{public}:{secret}".encode()).decode()
    host = context.first_set("LANGFUSE_BASE_URL", "LANGFUSE_HOST")
    return context.http(
        "Langfuse",
        context.base_url(host, "https://cloud.langfuse.com") + "/api/public",
        headers={"Authorization": f"Basic {token}"},
        secrets=[token, secret],
        settings=f"LANGFUSE_PUBLIC_KEY, LANGFUSE_SECRET_KEY, and that {host} is in their region",
    )


def _summaries(context: Context) -> list[Dataset]:
    # Counting would cost a request for each, out of as few as 100 a minute.
    datasets, _ = _pages(_connect(context), _DATASETS, "name")
    return [Dataset(found["name"], found["id"], None, found.get("updatedAt")) for found in datasets]


adapter = Adapter(
    source=lambda name, context: StoredSource("langfuse", name, Items(_connect(context), name)),
    target=lambda name, context: Items(_connect(context), name),
    datasets=_summaries,
    dataset_name=_legal_name,
    variables=["LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY"],
    optional_variables=["LANGFUSE_BASE_URL", "LANGFUSE_HOST"],
)

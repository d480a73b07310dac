"""Braintrust datasets."""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence

from caseport.kit import (
    Adapter,
    Context,
    Dataset,
    Denied,
    Fields,
    Json,
    Marker,
    NewRecord,
    Packer,
    Parts,
    Record,
    Refused,
    Revision,
    Slot,
    StoredSource,
    Unsettled,
    UsageError,
    noted,
    same,
)
from caseport_adapters._hosted import (
    Hosted,
    adding_up,
    counted,
    is_uuid,
    left_behind,
    objects,
    within,
)

PAGE_SIZE = 1000
DEFAULT_PROJECT = "caseport"
_BATCH_BYTES = 4_000_000
_LONGEST_ID = 255
_ATTACHMENTS = ("braintrust_attachment", "external_attachment")


class Organisation:
    """The projects and datasets that a key can see."""

    def __init__(self, context: Context) -> None:
        [api_key] = context.credentials("BRAINTRUST_API_KEY")
        self.name = context.environ.get("BRAINTRUST_ORG_NAME", "").strip() or None
        project = context.first_set("BRAINTRUST_DEFAULT_PROJECT", "BRAINTRUST_PROJECT")
        self.project = context.environ.get(project, "").strip() or None
        self.http = context.http(
            "Braintrust",
            context.base_url("BRAINTRUST_API_URL", "https://api.braintrust.dev") + "/v1",
            headers={"Authorization": f"Bearer {api_key}"},
            secrets=[api_key],
            settings="BRAINTRUST_API_KEY, and that BRAINTRUST_API_URL is your data plane",
        )

    def datasets(self, project: str | None, name: str | None = None) -> list[Json]:
        """Live datasets, each with the name of its project as `project`."""
        found = self._list("/dataset", "project_id", project_name=project, dataset_name=name)
        return self._with_projects([d for d in found if name in (None, d["name"])], project)

    def dataset(self, id: str) -> Json:
        """A dataset by its ID. The API has no 404."""
        try:
            found = objects(self.http, [self.http.get(f"/dataset/{id}")], "name", "project_id")
        except (Refused, Denied) as error:
            if error.status == 401:
                raise
            raise UsageError(
                f"The dataset {id} is missing, or not allowed for this key. See caseport ls "
                "braintrust: for what exists."
            ) from None
        return self._with_projects(found, None)[0]

    def create(self, project: str, name: str) -> Json:
        """Create what is missing of a project and its dataset. Neither call changes what exists."""
        parent = self._post("/project", name=project, org_name=self.name)
        return self._post("/dataset", name=name, project_id=parent["id"]) | {"project": project}

    def _with_projects(self, datasets: list[Json], project: str | None) -> list[Json]:
        names = {}
        if datasets and not project:
            names = {found["id"]: found["name"] for found in self._list("/project")}
        return [
            d | {"project": project or names.get(d["project_id"], d["project_id"])}
            for d in datasets
        ]

    def _list(self, path: str, *members: str, **filters: str | None) -> list[Json]:
        found: dict[str, Json] = {}
        while True:
            after = next(reversed(found), None)
            reply = self.http.get(path, org_name=self.name, starting_after=after, **filters)
            listed = reply.get("objects") if isinstance(reply, dict) else None
            if not (page := objects(self.http, listed, "name", *members)):
                return [one for one in found.values() if not one.get("deleted_at")]
            if page[-1]["id"] in found:
                raise self.http.malformed("the same page twice")
            found |= {one["id"]: one for one in page}

    def _post(self, path: str, **members: str | None) -> Json:
        body = {name: value for name, value in members.items() if value}
        reply = self.http.request("POST", path, body=body, safe_to_resend=True)
        return objects(self.http, [reply.data], "name")[0]


class Rows(Hosted):
    """A dataset by `PROJECT/NAME`, by a name alone, or by ID."""

    packer = Packer(objects_only=False, has_categories=True)
    batch_size = update_batch_size = 100
    prunes = "delete"

    def __init__(self, organisation: Organisation, address: str, version: str | None) -> None:
        project, name = address.split("/", 1) if "/" in address else (organisation.project, address)
        if project == "":
            raise UsageError(f"{address!r} names no project. Write braintrust:PROJECT/NAME.")
        super().__init__(organisation.http, name)
        self._organisation = organisation
        self._project = project
        self._is_id = is_uuid(address)
        self._version = version
        self._key_at: dict[str, str] = {}

    def find(self) -> Json:
        if self._is_id:
            return self._organisation.dataset(self.name)
        matches = self._organisation.datasets(self._project, self.name)
        if len({dataset["project"] for dataset in matches}) > 1:
            choices = ", ".join(sorted(f"braintrust:{_address(dataset)}" for dataset in matches))
            raise UsageError(
                f"Several projects have a dataset {self.name!r}. Use one of: {choices}."
            )
        return self.only(matches)

    def make(self) -> Json:
        return self._organisation.create(self._project or DEFAULT_PROJECT, self.name)

    def title(self) -> str:
        return f"{self.dataset['project']}/{self.dataset['name']}"

    def listing(self) -> tuple[list[Record], list[str]]:
        totals = [] if self._version else [self._total()]
        newest: dict[str, Json] = {}
        for event in self._history():
            if _transaction(event) > _transaction(newest.setdefault(event["id"], event)):
                newest[event["id"]] = event
        live = [event for event in newest.values() if not event.get("_object_delete")]
        events = adding_up(self.http, live[::-1], *totals)
        events.sort(key=lambda event: str(event.get("created")))
        self.fit(map(_parts, events))
        records = [self._record(event) for event in events]
        self._key_at = {record.id: record.key for record in records}
        attached = sum(_holds_attachment(record.fields) for record in records)
        discussed = sum(bool(event.get("comments")) for event in events)
        return records, [
            *counted(
                attached,
                len(events),
                "rows refer to attachments. The references are copied, not the files",
            ),
            *counted(discussed, len(events), "rows have comments, which are not copied"),
            *left_behind(
                self.dataset,
                description="description",
                tags="tags",
                metadata="metadata with any schemas",
            ),
        ]

    def id_for(self, key: str) -> str:
        # An insert replaces whichever row has the ID, and that may be another case's.
        is_free = self._key_at.get(key, key) == key
        return key if is_free and len(key) <= _LONGEST_ID else self.derived_id(key)

    def reserves(self, name: str, value: Json) -> bool:
        return name == "model" and not isinstance(value, str | None)

    def create(self, batch: Sequence[NewRecord]) -> list[Slot]:
        events = [_event(self.id_for(new.case.key), self.new_parts(new)) for new in batch]
        # An insert replaces the whole row, so a repeat would undo an edit made in between.
        self._insert(events, safe_to_resend=False)
        return [event["id"] for event in events]

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> None:
        self.update_many([(record, fields, marker)])

    def update_many(self, batch: Sequence[Revision]) -> None:
        self._insert([self._merge(revision) for revision in batch], safe_to_resend=False)

    def archive(self, record: Record) -> bool:
        self._insert([{"id": record.id, "_object_delete": True}], safe_to_resend=True)
        return False

    def _path(self, verb: str) -> str:
        return f"/dataset/{self.dataset['id']}/{verb}"

    def _total(self) -> int:
        match self.http.get(self._path("summarize"), summarize_data=True):
            case {"data_summary": {"total_records": int(total)}}:
                return total
        raise self.http.malformed("a summary without its count")

    def _history(self) -> Iterator[Json]:
        """Versions of rows, from the newest back. Edits made meanwhile lie behind the cursor."""
        body: dict[str, Json] = {"limit": PAGE_SIZE}
        if self._version:
            body["version"] = self._version
        cursors = set()
        while True:
            page = self._page(body)
            events = objects(self.http, page.get("events"), "_xact_id")
            if not all(event["_xact_id"].isdecimal() for event in events):
                raise self.http.malformed("a row whose version is not a number")
            yield from events
            if not (events and (cursor := noted(page, "cursor", str))):
                return
            if cursor in cursors:
                raise self.http.malformed("the same cursor twice")
            cursors.add(cursor)
            body["cursor"] = cursor

    def _page(self, body: Json) -> dict[str, Json]:
        """A large page is a redirect to storage, which must not get the key."""
        path = self._path("fetch")
        reply = self.http.request("POST", path, body=body, safe_to_resend=True, raw=True)
        content = reply.data
        if reply.status >= 300:
            content = self.http.signed("GET", reply.headers["Location"])
        try:
            page = json.loads(gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content)
        except (ValueError, OSError, EOFError, RecursionError, zlib.error):
            page = None
        if not isinstance(page, dict):
            raise self.http.malformed("a page that cannot be read")
        return page

    def _record(self, event: Json) -> Record:
        return self.record(
            event["id"],
            _parts(event),
            project_id=self.dataset.get("project_id"),
            version=event["_xact_id"],
            origin=event.get("origin"),
        )

    def _merge(self, revision: Revision) -> dict[str, Json]:
        """Replace the parts that changed, and leave the row's origin and comments alone."""
        record = revision[0]
        event, held = _event(record.id, self.revised_parts(revision)), record.native.parts
        for name, value in (("expected", held.expected), ("tags", held.categories or [])):
            if same(event[name], value):
                del event[name]
        paths = [[name] for name in event if name != "id"]
        return event | {"_is_merge": True, "_merge_paths": paths}

    def _insert(self, events: list[dict[str, Json]], *, safe_to_resend: bool) -> None:
        self.check_size(events, _BATCH_BYTES)
        reply = self.http.request(
            "POST", self._path("insert"), body={"events": events}, safe_to_resend=safe_to_resend
        )
        if len(noted(reply.data, "row_ids", list)) != len(events):
            raise Unsettled("Braintrust did not confirm every row")


def _parts(event: Json) -> Parts:
    expected = event.get("expected", event.get("output"))
    return Parts(event.get("input"), expected, event.get("metadata"), event.get("tags"))


def _event(id: str, parts: Parts) -> dict[str, Json]:
    # `expected` goes even when null, since the SDK cannot read a row without it.
    return dict(zip(("id", "input", "expected", "metadata", "tags"), (id, *parts), strict=True))


def _transaction(event: Json) -> int:
    return int(event["_xact_id"])


def _holds_attachment(fields: Fields) -> bool:
    return any(isinstance(v, dict) and v.get("type") in _ATTACHMENTS for v in within(fields))


def _address(dataset: Json) -> str:
    # An address is divided at its first slash.
    is_plain = "/" not in dataset["project"] and dataset["project"] != dataset["project_id"]
    return f"{dataset['project']}/{dataset['name']}" if is_plain else dataset["id"]


def _source(address: str, context: Context) -> StoredSource:
    version = context.setting("version")
    if version is not None and not (version.isascii() and version.isdecimal()):
        raise UsageError(f"--set version={version}: give a transaction's ID, which is all digits.")
    return StoredSource("braintrust", address, Rows(Organisation(context), address, version))


def _summaries(context: Context) -> list[Dataset]:
    # Counting would cost a query for each, out of as few as 20 a minute.
    organisation = Organisation(context)
    return [
        Dataset(found["name"], found["id"], address=_address(found))
        for found in organisation.datasets(organisation.project)
    ]


adapter = Adapter(
    source=_source,
    target=lambda address, context: Rows(Organisation(context), address, None),
    datasets=_summaries,
    dataset_name=lambda title: title.strip().replace("/", "-"),
    settings={"version": "the transaction ID at which to read a Braintrust source"},
    variables=["BRAINTRUST_API_KEY"],
    optional_variables=[
        "BRAINTRUST_API_URL",
        "BRAINTRUST_ORG_NAME",
        "BRAINTRUST_DEFAULT_PROJECT",
        "BRAINTRUST_PROJECT",
    ],
)

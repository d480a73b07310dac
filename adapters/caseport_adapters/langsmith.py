"""LangSmith datasets."""

import json
import re
from collections.abc import Sequence
from itertools import count

from caseport.kit import (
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
    Revision,
    Slot,
    Stale,
    StoredSource,
    Taken,
    Unsettled,
    UsageError,
    in_parallel,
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
)

PAGE_SIZE = 100
_BATCH_BYTES = 10_000_000
_SPLITS, _NO_SPLIT = "dataset_split", "base"
_TRACE = ("source_run_id", "source_trace_id", "source_session_id", "source_thread_id")
_SELECTED = ("id", "created_at", "inputs", "outputs", "metadata", "attachment_urls", _TRACE[0])
_MOST_RESTORES = 100


class Examples(Hosted):
    """A dataset by exact name or ID.

    A deleted example's ID stays taken, which tells that it was deleted but not by whom. So either
    every deletion stands and caseport makes none, or, with `restores`, none does.
    """

    packer = Packer(objects_only=True, has_categories=True)
    batch_size = update_batch_size = 100

    def __init__(self, http: Http, name: str, *, restores: bool = False) -> None:
        super().__init__(http, name)
        self.prunes = "delete" if restores else None
        self._restores = restores
        self._multipart = True

    def find(self) -> Json:
        if not is_uuid(self.name):
            found = _datasets(self.http, name=self.name)
            return self.only([dataset for dataset in found if dataset["name"] == self.name])
        try:
            return objects(self.http, [self.http.get(f"/datasets/{self.name}")], "name")[0]
        except NotFound:
            raise UsageError(
                f"No dataset has the ID {self.name}. See caseport ls langsmith: for what exists."
            ) from None

    def make(self) -> Json:
        body = {"name": self.name, "data_type": "kv"}
        try:
            # A second attempt finds the name taken.
            reply = self.http.request("POST", "/datasets", body=body, safe_to_resend=True)
        except Stale:
            if dataset := self.find():
                return dataset
            raise
        return objects(self.http, [reply.data], "name")[0]

    def listing(self) -> tuple[list[Record], list[str]]:
        as_of = self._latest_version()
        total = self.http.get("/examples/count", dataset=self.dataset["id"], as_of=as_of)
        if not isinstance(total, int):
            raise self.http.malformed("a count that is not a number")

        def page(offset: int) -> list[Json]:
            return self._examples(as_of=as_of, order="id", offset=offset, limit=PAGE_SIZE)

        # The last page is not full, which shows that nothing lies past the count.
        pages = in_parallel(page, range(0, total + 1, PAGE_SIZE), self.http.concurrency)
        examples = adding_up(self.http, [example for page in pages for example in page], total)
        examples.sort(key=lambda example: str(example.get("created_at")))
        attached = sum(bool(example.get("attachment_urls")) for example in examples)
        notes = counted(attached, total, "examples have attachments, which are not copied")
        notes += left_behind(
            self.dataset,
            description="description",
            inputs_schema_definition="input schema",
            outputs_schema_definition="output schema",
            transformations="transformations",
        )
        self.fit(map(_parts, examples))
        return [self._record(example, as_of) for example in examples], notes

    def as_tags(self, categories: list[str]) -> list[str]:
        return sorted(set(categories) - {_NO_SPLIT})

    def reserves(self, name: str, value: Json) -> bool:
        return name == _SPLITS

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        flags = noted(self.http.get("/info"), "instance_flags", dict)
        self._multipart = bool(flags.get("dataset_examples_multipart_enabled"))
        super().prepare(cases, input_name)

    def create(self, batch: Sequence[NewRecord]) -> list[Slot]:
        examples = [_example(self.id_for(new.case.key), self.new_parts(new)) for new in batch]
        try:
            self._write("POST", examples)
        except Stale as conflict:
            if len(batch) > 1:
                # The reply does not say which ID is taken. The caller halves a refused batch.
                raise Refused(conflict.reason) from None
            return [self._after_conflict(batch[0].case.key, examples[0])]
        return [example["id"] for example in examples]

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> None:
        self.update_many([(record, fields, marker)])

    def update_many(self, batch: Sequence[Revision]) -> None:
        self._write("PATCH", [self._patch(revision) for revision in batch])

    def archive(self, record: Record) -> bool:
        params = {"example_ids": record.id}
        try:
            self.http.request("DELETE", "/examples", params=params, safe_to_resend=True)
        except NotFound:
            if self._examples(id=record.id):
                raise
        return False

    def _latest_version(self) -> str | None:
        try:
            version = self.http.get(f"/datasets/{self.dataset['id']}/version", tag="latest")
        except NotFound:
            return None  # A dataset that never had an example may have no version.
        return noted(version, "as_of", str) or None

    def _examples(self, **params: Json) -> list[Json]:
        # Without `dataset`, the reply would hold other datasets' examples.
        found = self.http.get("/examples", dataset=self.dataset["id"], select=_SELECTED, **params)
        return objects(self.http, found)

    def _record(self, example: Json, as_of: str | None) -> Record:
        return self.record(
            example["id"],
            _parts(example),
            as_of=as_of,
            # Their URLs are signed, and stay out of the record.
            attachments={
                name.removeprefix("attachment."): noted(attachment, "mime_type", str)
                for name, attachment in noted(example, "attachment_urls", dict).items()
            },
            **{name: example.get(name) for name in _TRACE},
        )

    def _patch(self, revision: Revision) -> dict[str, Json]:
        record, fields, _ = revision
        held, parts = record.native.parts, self.revised_parts(revision)
        if fields.get("categories") == record.fields.get("categories"):
            parts = parts._replace(categories=held.categories)
        patch = _example(record.id, parts._replace(expected=parts.expected or {}))
        for name, value in (("inputs", held.input), ("outputs", held.expected or {})):
            if same(patch[name], value):
                del patch[name]
        return patch

    def _after_conflict(self, key: str, example: dict[str, Json]) -> Slot:
        """An ID is live or was deleted. To restore the case, take its next free one."""
        for generation in range(1, _MOST_RESTORES):
            # A batch may have landed in part, so a live example can be this run's own.
            is_live = bool(self._examples(id=example["id"]))
            if is_live or not self._restores:
                return Taken(resent=is_live)
            example["id"] = self.derived_id(key, generation)
            try:
                self._write("POST", [example])
            except Stale:
                continue
            return str(example["id"])
        return Refused(f"its example was deleted {_MOST_RESTORES} times. Give it a new key")

    def _write(self, method: str, examples: list[dict[str, Json]]) -> None:
        self.check_size(examples, _BATCH_BYTES)
        if not self._multipart:
            body = [{**example, "dataset_id": self.dataset["id"]} for example in examples]
            self.http.request(method, "/examples/bulk", body=body, safe_to_resend=False)
            return
        path = f"/platform/datasets/{self.dataset['id']}/examples"
        files = [part for example in examples for part in _form_parts(example)]
        reply = self.http.request(method, path, files=files, safe_to_resend=False)
        if method == "POST" and noted(reply.data, "count", int) != len(examples):
            raise Unsettled("LangSmith did not confirm every example")


def _parts(example: Json) -> Parts:
    metadata = dict(noted(example, "metadata", dict))
    splits = metadata.pop(_SPLITS, None)
    return Parts(example.get("inputs"), example.get("outputs"), metadata, splits)


def _example(id: str, parts: Parts) -> dict[str, Json]:
    # A write replaces the metadata, in which the splits live, so the two always go together.
    return {
        "id": id,
        "metadata": parts.metadata,
        "split": parts.categories or [_NO_SPLIT],
        "inputs": parts.input,
        **({} if parts.expected is None else {"outputs": parts.expected}),
    }


def _form_parts(example: dict[str, Json]) -> list[tuple[str, tuple[None, bytes, str]]]:
    id = example["id"]
    bodies = {id: {"metadata": example["metadata"], "split": example["split"]}}
    bodies |= {f"{id}.{name}": example[name] for name in ("inputs", "outputs") if name in example}
    return [
        (name, (None, json.dumps(body).encode(), "application/json"))
        for name, body in bodies.items()
    ]


def _datasets(http: Http, **filters: str) -> list[Json]:
    found: dict[str, Json] = {}
    for offset in count(0, PAGE_SIZE):
        # The default order follows the latest experiment, and shifts between pages.
        order = {"sort_by": "created_at", "sort_by_desc": False}
        reply = http.get("/datasets", offset=offset, limit=PAGE_SIZE, **order, **filters)
        page = objects(http, reply, "name")
        found |= {dataset["id"]: dataset for dataset in page}
        adding_up(http, list(found.values()), offset + len(page))
        if len(page) < PAGE_SIZE:
            break
    return list(found.values())


def _connect(context: Context) -> Http:
    key, workspace, endpoint = (
        context.first_set(f"LANGSMITH_{name}", f"LANGCHAIN_{name}")
        for name in ("API_KEY", "WORKSPACE_ID", "ENDPOINT")
    )
    [api_key] = context.credentials(key)
    headers = {"x-api-key": api_key}
    if context.environ.get(workspace, "").strip():
        [headers["X-Tenant-Id"]] = context.credentials(workspace)
    base_url = context.base_url(endpoint, "https://api.smith.langchain.com")
    return context.http(
        "LangSmith",
        re.sub(r"(?<!/)/api(/v1)?$", "", base_url) + "/api/v1",
        headers=headers,
        secrets=[api_key],
        settings=f"{key}, {endpoint} and, for an organisation's key, {workspace}",
    )


def _target(name: str, context: Context) -> Examples:
    deleted = context.setting("deleted", "skip", "restore")
    if context.options.prune and deleted != "restore":
        raise UsageError(
            "LangSmith does not tell a pruned example from one that a person deleted. To prune, "
            "add --set deleted=restore: any deleted example then returns while its source has it."
        )
    return Examples(_connect(context), name, restores=deleted == "restore")


def _summaries(context: Context) -> list[Dataset]:
    return [
        Dataset(found["name"], found["id"], found.get("example_count"), found.get("modified_at"))
        for found in _datasets(_connect(context))
    ]


adapter = Adapter(
    source=lambda name, context: StoredSource("langsmith", name, Examples(_connect(context), name)),
    target=_target,
    datasets=_summaries,
    dataset_name=str.strip,
    settings={"deleted": "skip (the default) or restore a case whose example was deleted"},
    variables=["LANGSMITH_API_KEY"],
    optional_variables=[
        "LANGSMITH_WORKSPACE_ID",
        "LANGSMITH_ENDPOINT",
        "LANGCHAIN_WORKSPACE_ID",
        "LANGCHAIN_ENDPOINT",
    ],
)

"""Atlan's routes for datasets and their records."""

from flask import g, request

from caseport.kit import Json
from caseport_adapters.atlan.registry import DATASETS
from caseport_adapters.sandbox import bodies, files
from caseport_adapters.sandbox.bodies import checked, checked_record
from caseport_adapters.sandbox.problems import Problem
from caseport_adapters.sandbox.routing import (
    DATASET,
    as_text,
    live,
    page,
    route,
    version,
    versions_page,
    window,
)
from caseport_adapters.sandbox.store import Store

_DISPLAY_ONLY = {"name", "display_name", "description"}


@route("GET", DATASETS)
def list_datasets(store: Store) -> str:
    limit, offset = window()
    query = {"sort": request.args.get("sort", "")}
    return page(*store.page("", limit, offset, query))


@route("POST", DATASETS, 201)
def create_dataset(store: Store) -> str:
    dataset = checked(bodies.DATASET_CREATE, g.body)
    dataset["input_key"] = (dataset.get("input_key") or "").strip() or "question"
    if dataset.get("upload_key") or dataset.get("filename"):
        dataset |= files.pin(store, dataset, dataset["input_key"])
    return store.insert("dataset", dataset)


@route("GET", DATASET)
def get_dataset(store: Store, dataset_id: str) -> str:
    return as_text(store.get(dataset_id))


@route("PATCH", DATASET)
def patch_dataset(store: Store, dataset_id: str) -> str:
    dataset = _unchanged(live(store.get(dataset_id)))
    return store.amend(dataset, checked(bodies.DATASET_PATCH, g.body), new_version=False)


@route("POST", f"{DATASET}/archive")
def archive_dataset(store: Store, dataset_id: str) -> str:
    return store.archive(live(store.get(dataset_id)))


@route("GET", f"{DATASET}/records")
def list_records(store: Store, dataset_id: str) -> str:
    store.get(dataset_id)
    return page(*store.page(dataset_id, *window(), request.args))


@route("POST", f"{DATASET}/records", 201)
def create_record(store: Store, dataset_id: str) -> str:
    return _add_record(store, live(store.get(dataset_id)), g.body)


@route("POST", f"{DATASET}/records/bulk", 207)
def create_records(store: Store, dataset_id: str) -> str:
    dataset = live(store.get(dataset_id))
    slots = []
    for index, item in enumerate(checked(bodies.BULK, g.body)["items"]):
        try:
            result = f'201,"record":{_add_record(store, dataset, item)}'
        except Problem as problem:
            result = f'{problem.status},"error":{as_text(problem.body)}'
        slots.append(f'{{"index":{index},"status_code":{result}}}')
    return f'{{"items":[{",".join(slots)}]}}'


@route("GET", f"{DATASET}/records/<record_id>")
def get_record(store: Store, dataset_id: str, record_id: str) -> str:
    return as_text(store.get(record_id, dataset_id))


@route("PATCH", f"{DATASET}/records/<record_id>")
def patch_record(store: Store, dataset_id: str, record_id: str) -> str:
    record = _unchanged(live(store.get(record_id, dataset_id), refusal=409))
    changes = checked(bodies.RECORD_PATCH, g.body)
    if changes.get("name", record["name"]) != record["name"]:
        raise Problem(422, "name is fixed at creation")
    return store.amend(record, changes, new_version=not _DISPLAY_ONLY.issuperset(changes))


@route("POST", f"{DATASET}/records/<record_id>/archive")
def archive_record(store: Store, dataset_id: str, record_id: str) -> str:
    return store.archive(live(store.get(record_id, dataset_id)))


@route("GET", f"{DATASET}/records/<record_id>/versions")
def list_record_versions(store: Store, dataset_id: str, record_id: str) -> str:
    return versions_page(store, store.get(record_id, dataset_id))


@route("GET", f"{DATASET}/records/<record_id>/versions/<int:ordinal>")
def get_record_version(store: Store, dataset_id: str, record_id: str, ordinal: int) -> str:
    return as_text(version(store, store.get(record_id, dataset_id), ordinal))


def _add_record(store: Store, dataset: Json, body: Json) -> str:
    record = checked_record(body)
    if "file_id" in dataset:
        raise Problem(422, "a CSV-backed dataset takes no records")
    if record["workspace_id"] != dataset["workspace_id"]:
        raise Problem(422, "workspace_id must be the dataset's")
    return store.insert("dataset_record", {**record, "dataset_id": dataset["id"]}, dataset["id"])


def _unchanged(artifact: Json) -> Json:
    if request.headers.get("If-Match", "*") not in ("*", artifact["etag"]):
        raise Problem(412, f"{artifact['id']} has changed since it was read")
    return artifact

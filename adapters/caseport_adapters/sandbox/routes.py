"""Atlan's routes for datasets and their records."""

from collections.abc import Callable
from functools import wraps

from flask import Blueprint, Response, g, request
from pydantic_core import to_json

from caseport.kit import Json
from caseport_adapters.sandbox import bodies
from caseport_adapters.sandbox.bodies import checked, checked_record
from caseport_adapters.sandbox.problems import Problem
from caseport_adapters.sandbox.store import Store

_MAX_LIMIT = 500
_MAX_OFFSET = 10_000
_DISPLAY_ONLY = {"name", "display_name", "description"}

_View = Callable[..., str]
_ROUTES: list[tuple[str, str, int, _View]] = []


def dataset_routes(store: Store) -> Blueprint:
    """Every route, each run in one transaction."""
    blueprint = Blueprint("datasets", __name__)

    def bound(view: _View, status: int) -> Callable[..., Response]:
        @wraps(view)
        def respond(**path: Json) -> Response:
            with store.transaction(writes=request.method != "GET"):
                return Response(view(store, **path), status, mimetype="application/json")

        return respond

    for method, rule, status, view in _ROUTES:
        blueprint.add_url_rule(rule, view_func=bound(view, status), methods=[method])
    return blueprint


def _route(method: str, rule: str, status: int = 200) -> Callable[[_View], _View]:
    def register(view: _View) -> _View:
        _ROUTES.append((method, rule, status, view))
        return view

    return register


@_route("GET", "")
def list_datasets(store: Store) -> str:
    limit, offset = _window()
    query = {"sort": request.args.get("sort", "")}
    return _page(*store.page("", limit, offset, query))


@_route("POST", "", 201)
def create_dataset(store: Store) -> str:
    dataset = checked(bodies.DATASET_CREATE, g.body)
    dataset["input_key"] = (dataset.get("input_key") or "").strip() or "question"
    return store.insert("dataset", dataset)


@_route("GET", "/<dataset_id>")
def get_dataset(store: Store, dataset_id: str) -> str:
    return _text(store.get(dataset_id))


@_route("PATCH", "/<dataset_id>")
def patch_dataset(store: Store, dataset_id: str) -> str:
    dataset = _unchanged(_live(store.get(dataset_id)))
    return store.amend(dataset, checked(bodies.DATASET_PATCH, g.body), new_version=False)


@_route("POST", "/<dataset_id>/archive")
def archive_dataset(store: Store, dataset_id: str) -> str:
    return store.archive(_live(store.get(dataset_id)))


@_route("GET", "/<dataset_id>/records")
def list_records(store: Store, dataset_id: str) -> str:
    store.get(dataset_id)
    return _page(*store.page(dataset_id, *_window(), request.args))


@_route("POST", "/<dataset_id>/records", 201)
def create_record(store: Store, dataset_id: str) -> str:
    return _add_record(store, _live(store.get(dataset_id)), g.body)


@_route("POST", "/<dataset_id>/records/bulk", 207)
def create_records(store: Store, dataset_id: str) -> str:
    dataset = _live(store.get(dataset_id))
    slots = []
    for index, item in enumerate(checked(bodies.BULK, g.body)["items"]):
        try:
            result = f'201,"record":{_add_record(store, dataset, item)}'
        except Problem as problem:
            result = f'{problem.status},"error":{_text(problem.body)}'
        slots.append(f'{{"index":{index},"status_code":{result}}}')
    return f'{{"items":[{",".join(slots)}]}}'


@_route("GET", "/<dataset_id>/records/<record_id>")
def get_record(store: Store, dataset_id: str, record_id: str) -> str:
    return _text(store.get(record_id, dataset_id))


@_route("PATCH", "/<dataset_id>/records/<record_id>")
def patch_record(store: Store, dataset_id: str, record_id: str) -> str:
    record = _unchanged(_live(store.get(record_id, dataset_id), refusal=409))
    changes = checked(bodies.RECORD_PATCH, g.body)
    if changes.get("name", record["name"]) != record["name"]:
        raise Problem(422, "name is fixed at creation")
    return store.amend(record, changes, new_version=not _DISPLAY_ONLY.issuperset(changes))


@_route("POST", "/<dataset_id>/records/<record_id>/archive")
def archive_record(store: Store, dataset_id: str, record_id: str) -> str:
    return store.archive(_live(store.get(record_id, dataset_id)))


@_route("GET", "/<dataset_id>/records/<record_id>/versions")
def list_record_versions(store: Store, dataset_id: str, record_id: str) -> str:
    limit, offset = _window()
    versions = store.versions(store.get(record_id, dataset_id))
    return _page([_text(view) for view in versions[offset : offset + limit]], len(versions))


@_route("GET", "/<dataset_id>/records/<record_id>/versions/<int:ordinal>")
def get_record_version(store: Store, dataset_id: str, record_id: str, ordinal: int) -> str:
    for view in store.versions(store.get(record_id, dataset_id)):
        if view["version_ordinal"] == ordinal:
            return _text(view)
    raise Problem(404, f"{record_id} has no version {ordinal}")


def _add_record(store: Store, dataset: Json, body: Json) -> str:
    record = checked_record(body)
    if record["workspace_id"] != dataset["workspace_id"]:
        raise Problem(422, "workspace_id must be the dataset's")
    return store.insert("dataset_record", {**record, "dataset_id": dataset["id"]}, dataset["id"])


def _live(artifact: Json, refusal: int = 404) -> Json:
    if artifact["artifact_status"] == "archived":
        raise Problem(refusal, f"{artifact['id']} is archived")
    return artifact


def _unchanged(artifact: Json) -> Json:
    if request.headers.get("If-Match", "*") not in ("*", artifact["etag"]):
        raise Problem(412, f"{artifact['id']} has changed since it was read")
    return artifact


def _window() -> tuple[int, int]:
    try:
        limit, offset = int(request.args.get("limit", 50)), int(request.args.get("offset", 0))
    except ValueError:
        limit = offset = -1
    if limit < 0 or not 0 <= offset <= _MAX_OFFSET:
        raise Problem(
            400,
            f"limit and offset are counts, and offset is at most {_MAX_OFFSET}",
            "invalid_query",
        )
    return min(limit, _MAX_LIMIT), offset


def _page(views: list[str], total: int) -> str:
    # The stored JSON is joined as text: parsing it only to write it again would double the time.
    limit, offset = _window()
    page = _text({"limit": limit, "offset": offset, "total": total})
    return f'{{"items":[{",".join(views)}],"page":{page}}}'


def _text(value: Json) -> str:
    return to_json(value).decode()

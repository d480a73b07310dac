"""What the sandbox's routes share."""

from collections.abc import Callable
from functools import wraps

from flask import Flask, Response, request
from pydantic_core import to_json

from caseport.kit import Json
from caseport_adapters.atlan.registry import DATASETS, MAX_OFFSET, PAGE_SIZE
from caseport_adapters.sandbox.problems import Problem
from caseport_adapters.sandbox.store import Store

DATASET = f"{DATASETS}/<dataset_id>"

_View = Callable[..., str | Response]
_ROUTES: list[tuple[str, str, int, _View]] = []


def route(method: str, rule: str, status: int = 200) -> Callable[[_View], _View]:
    """Declare a route. Its function gets the store, and gives JSON text."""

    def register(view: _View) -> _View:
        _ROUTES.append((method, rule, status, view))
        return view

    return register


def add_routes(app: Flask, store: Store) -> None:
    """Serve every declared route, each in one transaction."""

    def bound(view: _View, status: int) -> Callable[..., Response]:
        @wraps(view)
        def respond(**path: Json) -> Response:
            with store.transaction(writes=request.method != "GET"):
                body = view(store, **path)
            return (
                Response(body, status, mimetype="application/json")
                if isinstance(body, str)
                else body
            )

        return respond

    for method, rule, status, view in _ROUTES:
        app.add_url_rule(rule, view_func=bound(view, status), methods=[method])


def live(artifact: Json, refusal: int = 404) -> Json:
    """The artifact, unless it is archived."""
    if artifact["artifact_status"] == "archived":
        raise Problem(refusal, f"{artifact['id']} is archived")
    return artifact


def window() -> tuple[int, int]:
    """The request's limit and offset."""
    try:
        limit, offset = int(request.args.get("limit", 50)), int(request.args.get("offset", 0))
    except ValueError:
        limit = offset = -1
    if limit < 0 or not 0 <= offset <= MAX_OFFSET:
        detail = f"limit and offset are counts, and offset is at most {MAX_OFFSET}"
        raise Problem(400, detail, "invalid_query")
    return min(limit, PAGE_SIZE), offset


def page(views: list[str], total: int) -> str:
    """Stored JSON is joined as text: parsing it only to write it again would double the time."""
    limit, offset = window()
    where = as_text({"limit": limit, "offset": offset, "total": total})
    return f'{{"items":[{",".join(views)}],"page":{where}}}'


def versions_page(store: Store, latest: Json) -> str:
    """A page of an artifact's history."""
    (limit, offset), versions = window(), store.versions(latest)
    return page([as_text(view) for view in versions[offset : offset + limit]], len(versions))


def version(store: Store, latest: Json, ordinal: int) -> Json:
    """One version of an artifact."""
    for view in store.versions(latest):
        if view["version_ordinal"] == ordinal:
            return view
    raise Problem(404, f"{latest['id']} has no version {ordinal}")


def as_text(value: Json) -> str:
    """JSON text."""
    return to_json(value).decode()

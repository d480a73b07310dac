"""A stand-in for Braintrust's dataset API, which the official SDK accepts."""

import gzip
import json
import threading
import uuid
from contextlib import contextmanager
from itertools import count

import httpx

from tests.support.sockets import served

API_KEY = "sk-bt-test-key"
SIGNATURE = "storage-signature"


class Problem(Exception):
    """A status and its message."""


class FakeBraintrust:
    def __init__(self):
        self.url = self.storage_url = ""
        self.prefix = "/v1"
        self.page_size = 1000
        """The most events in a page, whatever the request asks for."""
        self.redirect_above = 4_000_000
        self.gzip_header = True
        """Whether storage says that its content is compressed."""
        self.most_bytes = 6_000_000
        self.before = lambda request: None
        self.projects = {}
        self.datasets = {}
        self.history = {}
        """Each dataset's events, the oldest first."""
        self.writes = []
        self.storage_requests = []
        self._stored = []
        # The IDs soon gain a digit, which misleads whoever compares them as text.
        self._transactions = count(10**18 - 2)
        self._lock = threading.RLock()

    def handle(self, request):
        with self._lock:
            self.before(request)
            is_fetch = request.url.path.endswith("/fetch")
            if request.method != "GET" and not is_fetch:
                self.writes.append(f"{request.method} {request.url.path}")
            try:
                response = httpx.Response(200, json=self._route(request))
            except Problem as problem:
                body = {"Code": "Error", "Message": problem.args[1]}
                return httpx.Response(problem.args[0], json=body)
            if is_fetch and len(response.content) > self.redirect_above:
                self._stored.append(gzip.compress(response.content))
                location = f"{self.storage_url}/{len(self._stored) - 1}?sig={SIGNATURE}"
                return httpx.Response(303, headers={"Location": location})
            return response

    def handle_storage(self, request):
        self.storage_requests.append(request)
        if "Authorization" in request.headers or request.url.params.get("sig") != SIGNATURE:
            return httpx.Response(400, text="Only one auth mechanism allowed")
        response = httpx.Response(200, content=self._stored[int(request.url.path[1:])])
        if self.gzip_header:
            response.headers["Content-Encoding"] = "gzip"
        return response

    def add_dataset(self, project, name, **members):
        parent = _registered(self.projects, {"name": project})
        return _registered(self.datasets, {"name": name, "project_id": parent["id"]}, **members)

    def rows(self, dataset_id, version=None):
        """The live rows by ID."""
        newest = {event["id"]: event for event in self._events(dataset_id, version)}
        return {id: event for id, event in newest.items() if not event.get("_object_delete")}

    def insert(self, dataset_id, *events):
        """Store events as one transaction, and give its ID."""
        held, transaction = self.rows(dataset_id), str(next(self._transactions))
        for event in events:
            tags, model = event.get("tags") or [], (event.get("metadata") or {}).get("model")
            if len(tags) != len(set(tags)) or not isinstance(model, str | None):
                raise Problem(400, "duplicate tags, or a model that is not a string")
        for event in events:
            row = {"id": str(uuid.uuid4())} | event
            paths = row.pop("_merge_paths", [])
            old = held.get(row["id"], {})
            if row.pop("_is_merge", False):
                row = _merged(old, row) | {name: row[name] for [name] in paths}
            created = old.get("created", "2026-03-01T10:00:00.000Z")
            row |= {"_xact_id": transaction, "dataset_id": dataset_id, "created": created}
            self.history.setdefault(dataset_id, []).append(row)
        return transaction

    def _events(self, dataset_id, version):
        events = self.history.get(dataset_id, [])
        return [e for e in events if not version or int(e["_xact_id"]) <= int(version)]

    def _fetch(self, dataset_id, limit=1000, cursor=None, version=None):
        """Pages run back through every version of the rows that are live."""
        live, events = self.rows(dataset_id, version), self._events(dataset_id, version)
        places = [
            n
            for n in reversed(range(int(cursor or len(events))))
            if events[n]["id"] in live and not events[n].get("_object_delete")
        ][: min(limit, self.page_size)]
        page = {"events": [events[n] for n in places]}
        return page | {"cursor": str(places[-1])} if places else page

    def _dataset(self, id):
        if id not in self.datasets:
            raise Problem(403, "Missing read access to dataset, or it does not exist")
        return self.datasets[id]

    def _route(self, request):
        params, body = request.url.params, json.loads(request.content or "{}")
        if request.url.path == "/api/apikey/login":
            return {"org_info": [{"id": "org-1", "name": "acme", "api_url": self.url}]}
        if request.headers.get("Authorization") != f"Bearer {API_KEY}":
            raise Problem(401, "Invalid API key")
        if len(request.content) > self.most_bytes:
            raise Problem(413, "Request too large")
        if (params.get("org_name") or body.get("org_name")) not in (None, "acme"):
            raise Problem(400, "Unknown organization")
        match request.method, *request.url.path.removeprefix(self.prefix).split("/")[1:]:
            case "GET", "project":
                return _page(self.projects.values(), params, "project_name")
            case "POST", "project":
                return _registered(self.projects, {"name": body["name"]})
            case "GET", "dataset":
                inside = [
                    dataset
                    for dataset in self.datasets.values()
                    if params.get("project_name")
                    in (None, self.projects[dataset["project_id"]]["name"])
                ]
                return _page(inside, params, "dataset_name")
            case "POST", "dataset":
                return self.add_dataset(self.projects[body.pop("project_id")]["name"], **body)
            case "GET", "dataset", id:
                return self._dataset(id)
            case "POST", "dataset", id, "fetch":
                return self._fetch(self._dataset(id)["id"], **body)
            case "POST", "dataset", id, "insert":
                self.insert(self._dataset(id)["id"], *body["events"])
                return {"row_ids": [e["id"] for e in self.history[id][-len(body["events"]) :]]}
            case "GET", "dataset", id, "summarize":
                names = {"project_name": "", "dataset_name": self._dataset(id)["name"]}
                links = {"project_url": self.url, "dataset_url": self.url}
                totals = {"total_records": len(self.rows(id))}
                wanted = params.get("summarize_data") == "true"
                return names | links | {"data_summary": totals if wanted else None}
        raise Problem(400, "No such route")


def _registered(known, identity, **members):
    """Creating what exists gives it back unchanged."""
    for one in known.values():
        if identity.items() <= one.items():
            return one
    id = str(uuid.uuid4())
    return known.setdefault(id, {"id": id, **identity, **members})


def _page(objects, params, name):
    found = [one for one in objects if params.get(name) in (None, one["name"])][::-1]
    if after := params.get("starting_after"):
        found = found[[one["id"] for one in found].index(after) + 1 :]
    return {"objects": found[:2]}


def _merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {name: _merged(old.get(name), value) for name, value in new.items()}


@contextmanager
def running(monkeypatch):
    """Serve the fake and its storage on loopback, and point `braintrust:` at it."""
    fake = FakeBraintrust()
    with served(fake.handle) as fake.url, served(fake.handle_storage) as fake.storage_url:
        for name in ("API", "APP", "PROXY"):
            monkeypatch.setenv(f"BRAINTRUST_{name}_URL", fake.url)
        monkeypatch.setenv("BRAINTRUST_API_KEY", API_KEY)
        yield fake

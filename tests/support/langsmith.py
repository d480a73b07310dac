"""A stand-in for LangSmith's dataset API, which the official SDK accepts."""

import json
import re
import threading
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.parser import BytesParser

import httpx

from tests.support.sockets import served

API_KEY = "lsv2-test-key"
SIGNATURE = "attachment-signature"
_CONTENT = ("inputs", "outputs", "metadata", "source_run_id")


class Problem(Exception):
    """A status and its detail."""


class FakeLangSmith:
    def __init__(self):
        self.url = ""
        self.prefix = "/api/v1"
        self.multipart = True
        self.atomic = True
        """Whether a batch with a taken ID stores nothing, which the documents leave open."""
        self.workspace = None
        """Set, the key is an organisation's and needs this workspace."""
        self.transform = lambda example: example
        self.before = lambda request: None
        self.datasets = {}
        self.history = {}
        """Each ID, of any dataset, with its (time, example) pairs. None is a soft delete."""
        self.versions = {}
        self.writes = []
        self._now = datetime(2026, 3, 1, tzinfo=UTC)
        self._lock = threading.RLock()

    def handle(self, request):
        with self._lock:
            self.before(request)
            if request.method != "GET":
                self.writes.append(f"{request.method} {request.url.path}")
            try:
                return httpx.Response(200, json=self._route(request))
            except Problem as problem:
                return httpx.Response(problem.args[0], json={"detail": problem.args[1]})

    def add_dataset(self, name, **members):
        id = str(uuid.uuid4())
        self.datasets[id] = {"id": id, "name": name, "created_at": self._tick(), **members}
        return self.datasets[id]

    def examples(self, dataset_id=None, as_of=None):
        """The live examples, the last edited first."""
        states = [
            next((state for at, state in reversed(states) if not as_of or at <= as_of), None)
            for states in self.history.values()
        ]
        live = [e for e in states if e and dataset_id in (None, e["dataset_id"])]
        return sorted(live, key=lambda example: example["modified_at"], reverse=True)

    def add(self, dataset_id, example):
        id = example.get("id") or str(uuid.uuid4())
        if id in self.history:
            raise Problem(409, "Example already exists")
        blank = dict.fromkeys(_CONTENT) | {"id": id, "dataset_id": dataset_id}
        self._store(blank | {"created_at": self._tick()}, example)
        return id

    def edit(self, id, **changes):
        if not (held := self.history.get(id, [(None, None)])[-1][1]):
            raise Problem(404, "Example not found")
        if changes.get("dataset_id") not in (None, held["dataset_id"]):
            raise Problem(409, "Example belongs to another dataset")
        self._store(held, changes)

    def delete(self, id):
        if not (held := self.history.get(id, [(None, None)])[-1][1]):
            raise Problem(404, "Example not found")
        self.versions[held["dataset_id"]] = at = self._tick()
        self.history[id].append((at, None))

    def _tick(self):
        self._now += timedelta(microseconds=1)
        return self._now.isoformat(timespec="microseconds")

    def _store(self, held, sent):
        example = held | {name: sent[name] for name in _CONTENT if sent.get(name) is not None}
        if not all(isinstance(example[name], dict | None) for name in _CONTENT[:3]):
            raise Problem(422, [{"msg": "Input should be a valid dictionary"}])
        metadata = example["metadata"] or {}
        split = sent.get("split") or metadata.get("dataset_split") or "base"
        splits = [split] if isinstance(split, str) else sorted(split)
        example["metadata"] = metadata | {"dataset_split": splits}
        if sent.get("attachment_urls"):
            example["attachment_urls"] = sent["attachment_urls"]
        self.versions[example["dataset_id"]] = example["modified_at"] = at = self._tick()
        self.history.setdefault(example["id"], []).append((at, self.transform(example)))

    def _dataset(self, id):
        if id not in self.datasets:
            raise Problem(404, "Dataset not found")
        return self.datasets[id] | {"example_count": len(self.examples(id))}

    def _route(self, request):
        if not request.url.path.startswith(self.prefix + "/"):
            raise Problem(404, "Not Found")
        params, path = request.url.params, request.url.path.removeprefix(self.prefix)
        if path == "/info":
            flags = {"dataset_examples_multipart_enabled": self.multipart}
            return {"version": "0.12.0", "instance_flags": flags}
        if request.headers.get("x-api-key") != API_KEY:
            raise Problem(401, "Invalid token")
        if self.workspace and request.headers.get("X-Tenant-Id") != self.workspace:
            raise Problem(403, "org_scoped_key_requires_workspace")
        match request.method, *path.split("/")[1:]:
            case "GET", "sessions":
                return []
            case "GET", "datasets":
                named = [
                    d for d in self.datasets.values() if params.get("name") in (None, d["name"])
                ]
                return [self._dataset(dataset["id"]) for dataset in _page(named, params)]
            case "POST", "datasets":
                body = json.loads(request.content)
                if any(dataset["name"] == body["name"] for dataset in self.datasets.values()):
                    raise Problem(409, "Dataset with this name already exists.")
                return self.add_dataset(**body)
            case "GET", "datasets", id:
                return self._dataset(id)
            case "GET", "datasets", id, "version" if id in self.versions:
                return {"as_of": self.versions[id], "tags": ["latest"]}
            case "GET", "examples", "count":
                return len(self._listed(params))
            case "GET", "examples":
                return [_selected(e, params) for e in _page(self._listed(params), params)]
            case "DELETE", "examples":
                for id in params.get_list("example_ids"):
                    self.delete(id)
                return {}
            case method, "examples", "bulk":
                ids = self._write(method, json.loads(request.content))
                return [self.history[id][-1][1] for id in ids]
            case method, "platform", "datasets", id, "examples" if self.multipart:
                dataset = {"dataset_id": self._dataset(id)["id"]}
                ids = self._write(method, [example | dataset for example in _from_form(request)])
                return {"count": len(ids), "example_ids": ids, "as_of": self.versions[id]}
        raise Problem(404, "Not Found")

    def _listed(self, params):
        as_of = params.get("as_of", "latest")
        if as_of != "latest":
            as_of = datetime.fromisoformat(as_of).isoformat(timespec="microseconds")
        found = self.examples(params.get("dataset"), None if as_of == "latest" else as_of)
        if ids := params.get_list("id"):
            found = [example for example in found if example["id"] in ids]
        return sorted(found, key=lambda e: e["id"]) if params.get("order") == "id" else found

    def _write(self, method, examples):
        if method == "PATCH":
            for example in examples:
                self.edit(**example)
            return [example["id"] for example in examples]
        if self.atomic and any(example.get("id") in self.history for example in examples):
            raise Problem(409, "Example already exists")
        return [self.add(example["dataset_id"], example) for example in examples]


def _page(items, params):
    offset, limit = int(params.get("offset", 0)), int(params.get("limit", 100))
    if not 1 <= limit <= 100:
        raise Problem(422, [{"msg": "limit must be from 1 to 100"}])
    return items[offset : offset + limit]


def _selected(example, params):
    names = params.get_list("select") or example.keys() - {"attachment_urls"}
    return {name: value for name, value in example.items() if name in {"id", "dataset_id", *names}}


def _from_form(request):
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    examples = {}
    for part in BytesParser().parsebytes(head + request.content).get_payload():
        id, _, member = part.get_param("name", header="Content-Disposition").partition(".")
        if not re.fullmatch(r"[0-9a-f-]{36}", id) or (member and id not in examples):
            raise Problem(422, "each example starts with a part named by its UUID")
        if member.startswith("attachment."):
            link = {"presigned_url": f"/download?sig={SIGNATURE}"}
            link["mime_type"] = part.get_content_type()
            examples[id].setdefault("attachment_urls", {})[member] = link
        else:
            body = json.loads(part.get_payload(decode=True))
            examples.setdefault(id, {"id": id}).update({member: body} if member else body)
    return list(examples.values())


@contextmanager
def running(monkeypatch):
    """Serve the fake on loopback, and point `langsmith:` at it."""
    fake = FakeLangSmith()
    with served(fake.handle) as fake.url:
        monkeypatch.setenv("LANGSMITH_ENDPOINT", fake.url)
        monkeypatch.setenv("LANGSMITH_API_KEY", API_KEY)
        monkeypatch.setenv("LANGSMITH_TRACING", "false")
        yield fake

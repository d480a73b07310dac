"""A stand-in for Langfuse's dataset API, which the official SDK accepts."""

import json
import math
import re
import threading
import uuid
from base64 import b64encode
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import httpx
from jsonschema import Draft202012Validator

from tests.support.sockets import served

PUBLIC_KEY, SECRET_KEY = "pk-lf-test", "sk-lf-test-secret"
TOKEN = b64encode(f"{PUBLIC_KEY}:{SECRET_KEY}".encode()).decode()
SIGNATURE = "media-signature"
_VALUES = ("input", "expectedOutput", "metadata")
_LINKS = ("sourceTraceId", "sourceObservationId")
_SETTINGS = ("description", "metadata", "inputSchema", "expectedOutputSchema")
_CONTROL = {*range(9), 11, *range(14, 32), *range(127, 160)}


class Problem(Exception):
    """A status and its message."""


class FakeLangfuse:
    def __init__(self):
        self.url = ""
        self.prefix = "/api/public"
        self.old = False
        """An older server ignores `version` and lists archived items."""
        self.doubles = False
        """Whether integers pass through a double, as they would in JavaScript."""
        self.ahead = timedelta()
        """How much later than now a write is stamped, so that a test need not wait."""
        self.before = lambda request: None
        self.datasets = {}
        self.history = {}
        """Each ID, of any dataset, with its (time, item) pairs. None is a deletion."""
        self.writes = []
        self._lock = threading.RLock()

    def handle(self, request):
        with self._lock:
            if request.method != "GET":
                self.writes.append(f"{request.method} {request.url.path}")
            try:
                self.before(request)
                return httpx.Response(200, json=self._route(request))
            except Problem as problem:
                body = {"message": problem.args[1], "error": "ApiError"}
                return httpx.Response(problem.args[0], json=body)

    def items(self, name=None, version=None):
        """The items, archived ones too, with the newest version first."""
        states = [
            next((s for s in reversed(states) if not version or s[0] <= version), (None, None))
            for states in self.history.values()
        ]
        found = [(at, item) for at, item in states if item and name in (None, item["datasetName"])]
        return [item for _, item in sorted(found, key=lambda s: (s[0], s[1]["id"]), reverse=True)]

    def put_dataset(self, name, **sent):
        now = datetime.now(UTC).isoformat()
        blank = {"id": uuid.uuid4().hex, "name": name, "projectId": "project-1", "createdAt": now}
        dataset = self.datasets.setdefault(name, blank | dict.fromkeys(_SETTINGS))
        # A null schema erases the one that is there.
        dataset |= {k: v for k, v in sent.items() if v is not None or k.endswith("Schema")}
        dataset["updatedAt"] = now
        return dataset

    def put(self, datasetName, id=None, status=None, **sent):
        dataset = self._dataset(datasetName)
        if id is None and sent.get("input") is None:
            raise Problem(400, "input is required")
        if len(id := id or uuid.uuid4().hex) > 255:
            raise Problem(400, "id is too long")
        states = self.history.get(id, [])
        if states and states[0][1]["datasetId"] != dataset["id"]:
            raise Problem(409, f"Dataset item {id} already exists in another dataset")
        held = (states and states[-1][1]) or dict.fromkeys(_VALUES + _LINKS) | {"status": "ACTIVE"}
        item = held | {k: sent[k] for k in _VALUES + _LINKS if sent.get(k) is not None}
        item |= {name: self._parsed(item[name]) for name in _VALUES}
        if not Draft202012Validator(dataset["inputSchema"] or {}).is_valid(item["input"]):
            raise Problem(400, "input does not match the dataset's schema")
        now = datetime.now(UTC) + self.ahead
        item |= {"id": id, "datasetId": dataset["id"], "datasetName": datasetName}
        item |= {"status": status or held["status"], "mediaReferences": _media(item)}
        item |= dict.fromkeys(("createdAt", "updatedAt"), now.isoformat())
        self.history[id] = [*states, (now, item)]
        return item

    def delete(self, id):
        self.history[id].append((datetime.now(UTC) + self.ahead, None))

    def _parsed(self, value):
        if value == "":
            return None
        if isinstance(value, str):
            with suppress(ValueError):
                value = json.loads(value, parse_constant=int)
        return self._cleaned(value)

    def _cleaned(self, value):
        match value:
            case str():
                return "".join(c for c in value if ord(c) not in _CONTROL)
            case list():
                return [self._cleaned(member) for member in value]
            case dict():
                return {name: self._cleaned(member) for name, member in value.items()}
            case int() if self.doubles and abs(value) > 2**53:
                digits, exponent = repr(float(value)).replace(".", "").split("e")
                return int(digits.ljust(int(exponent) + 1, "0"))
        return value

    def _dataset(self, name):
        if name not in self.datasets:
            raise Problem(404, "Dataset not found")
        return self.datasets[name]

    def _item(self, id):
        if not (item := self.history.get(id, [(None, None)])[-1][1]):
            raise Problem(404, "Dataset item not found")
        return item

    def _route(self, request):
        params, path = request.url.params, request.url.raw_path.decode().partition("?")[0]
        if request.headers.get("Authorization") != f"Basic {TOKEN}":
            raise Problem(401, "Invalid credentials")
        if len(request.content) > 4_500_000:
            raise Problem(413, "Body exceeded 4.5mb limit")
        match request.method, *map(unquote, path.removeprefix(self.prefix).split("/")[1:]):
            case "GET", "v2", "datasets":
                return _page([*self.datasets.values()][::-1], params)
            case "GET", "v2", "datasets", name:
                return self._dataset(unquote(name))
            case "POST", "v2", "datasets":
                return self.put_dataset(**json.loads(request.content))
            case "GET", "dataset-items":
                name = params.get("datasetName") and self._dataset(params["datasetName"])["name"]
                version = None if self.old else params.get("version")
                items = self.items(name or None, version and datetime.fromisoformat(version))
                return _page([i for i in items if self.old or i["status"] == "ACTIVE"], params)
            case "POST", "dataset-items":
                return self.put(**json.loads(request.content))
            case "GET", "dataset-items", id:
                return self._item(id)
            case "DELETE", "dataset-items", id:
                self.delete(self._item(id)["id"])
                return {"message": "Dataset item successfully deleted"}
        raise Problem(404, "Not Found")


def _page(items, params):
    page, limit = int(params.get("page", 1)), int(params.get("limit", 50))
    if limit > 100:
        raise Problem(400, "limit must be at most 100")
    totals = {"totalItems": len(items), "totalPages": math.ceil(len(items) / limit)}
    data = items[(page - 1) * limit : page * limit]
    return {"data": data, "meta": {"page": page, "limit": limit, **totals}}


def _media(item):
    return [
        {"field": name, "referenceString": found, "media": {"url": f"/media?sig={SIGNATURE}"}}
        for name in _VALUES
        for found in re.findall(r"@@@langfuseMedia:.*?@@@", json.dumps(item[name]))
    ]


@contextmanager
def running(monkeypatch):
    """Serve the fake on loopback, and point `langfuse:` at it."""
    fake = FakeLangfuse()
    with served(fake.handle) as fake.url:
        monkeypatch.setenv("LANGFUSE_BASE_URL", fake.url)
        monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", PUBLIC_KEY)
        monkeypatch.setenv("LANGFUSE_SECRET_KEY", SECRET_KEY)
        yield fake

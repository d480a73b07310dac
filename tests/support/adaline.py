"""An in-memory Adaline, which the official SDK accepts."""

import itertools
import json
import re
import threading
from contextlib import contextmanager

import httpx

from tests.support.sockets import served

API_KEY = "adaline-test-key"
ICON = {"type": "emoji", "value": "📚"}


class Problem(Exception):
    pass


def error(status, code="VALIDATION_ERROR"):
    return httpx.Response(status, json={"error": {"code": code, "message": "as the test asked"}})


def require(condition, status=400, code="VALIDATION_ERROR"):
    if not condition:
        raise Problem(status, code)


def find(table, id):
    require(id in table, 404, "RESOURCE_NOT_FOUND")
    return table[id]


class FakeAdaline:
    """`quirks` wrap requests as in `FakeAtlan`."""

    def __init__(self):
        self.projects, self.datasets, self.columns, self.rows = {}, {}, {}, {}
        self.requests, self.quirks = [], []
        self.detects_media = True
        """A link to an image or a PDF becomes such a cell. The documents leave this open."""
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self.project = self.add_project("Support")

    def add_project(self, title):
        return self._add(self.projects, "pr", title=title, icon=ICON)["id"]

    def add_dataset(self, title, columns=(), rows=(), project=None):
        """Columns are names or API bodies. A row lists text or whole cells, in column order."""
        members = {"projectId": project or self.project, "description": "", "icon": ICON}
        id = self._add(self.datasets, "ds", title=title, **members)["id"]
        self.columns[id], self.rows[id] = {}, {}
        for column in columns:
            self.add_column(id, column)
        for row in rows:
            self.add_row(id, row)
        return id

    def add_column(self, dataset, column):
        column = {"name": column, "type": "static"} if isinstance(column, str) else column
        return self._add(self.columns[self.id(dataset)], "co", **{"settings": {}, **column})

    def add_row(self, dataset, cells):
        id = self.id(dataset)
        values = {c: _cell(cell) for c, cell in zip(self.columns[id], cells, strict=False)}
        return self._add(self.rows[id], "rw", values=values)["id"]

    def id(self, dataset):
        [id] = [id for id, found in self.datasets.items() if dataset in (id, found["title"])]
        return id

    def column(self, dataset, name):
        [column] = [c for c in self.columns[self.id(dataset)].values() if c["name"] == name]
        return column

    def names(self, dataset):
        return [column["name"] for column in self.columns[self.id(dataset)].values()]

    def table(self, dataset):
        """Each row as a person sees it, without the reserved columns."""
        id = self.id(dataset)
        return [
            {
                name: cell["value"] if cell["modality"] == "text" else cell
                for column, cell in row["values"].items()
                if not (name := self.columns[id][column]["name"]).startswith("_caseport")
            }
            for row in self.rows[id].values()
        ]

    def edit(self, dataset, index, column, cell):
        row = list(self.rows[self.id(dataset)].values())[index]
        row["values"][self.column(dataset, column)["id"]] = _cell(cell)

    def take_writes(self):
        """The writes since the last call."""
        requests, self.requests = self.requests, []
        return [request for request in requests if request.method != "GET"]

    def handle(self, request, depth=0):
        if depth == 0:
            self.requests.append(request)
        if depth < len(self.quirks):
            return self.quirks[depth](request, lambda passed: self.handle(passed, depth + 1))
        try:
            signed = request.headers.get("Authorization") == f"Bearer {API_KEY}"
            require(signed, 401, "AUTHENTICATION_REQUIRED")
            with self._lock:
                status, body = self._route(request)
                return httpx.Response(status, json=body)
        except Problem as problem:
            return error(*problem.args)

    def _route(self, request):
        query, body = request.url.params, json.loads(request.content or "null")
        match request.method, request.url.path.split("/")[1:]:
            case "GET", ["v2", "projects"]:
                return 200, {"projects": list(self.projects.values())}
            case "GET", ["v2", "datasets"]:
                project = find(self.projects, query.get("projectId"))["id"]
                ids = [id for id, found in self.datasets.items() if found["projectId"] == project]
                return 200, _page("datasets", list(map(self._summary, ids)), query)
            case "POST", ["v2", "datasets"]:
                require(1 <= len(body["title"]) <= 50)
                project = find(self.projects, body["projectId"])["id"]
                return 201, self._dataset(self.add_dataset(body["title"], project=project))
            case "GET", ["v2", "datasets", id]:
                return 200, self._dataset(id)
            case "POST", ["v2", "datasets", id, "columns"]:
                require(body["columns"] and all(column["name"] for column in body["columns"]))
                return 201, {"columns": [self.add_column(id, c) for c in body["columns"]]}
            case "GET", ["v2", "datasets", id, "rows"]:
                return 200, _page("rows", list(find(self.rows, id).values()), query)
            case "POST", ["v2", "datasets", id, "rows"]:
                require(1 <= len(body["rows"]) <= 100)
                rows = [self._values(id, row, query) for row in body["rows"]]
                return 201, {"rows": [self._add(self.rows[id], "rw", values=v) for v in rows]}
            case "PATCH", ["v2", "datasets", id, "rows", row]:
                find(self.rows[id], row)["values"].update(self._values(id, body, query))
                return 200, self.rows[id][row]
            case "DELETE", ["v2", "datasets", id, "rows", row]:
                del self.rows[id][find(self.rows[id], row)["id"]]
                return 204, None
        raise Problem(404, "RESOURCE_NOT_FOUND")

    def _add(self, table, prefix, **members):
        number = next(self._numbers)
        id, now = f"{prefix}_{number:022}", 1_767_225_600_000 + number
        table[id] = {"id": id, "createdAt": now, "updatedAt": now, **members}
        return table[id]

    def _summary(self, id):
        return {**find(self.datasets, id), "rowCount": len(self.rows[id])}

    def _dataset(self, id):
        return {**self._summary(id), "columns": list(self.columns[id].values())}

    def _values(self, dataset, row, query):
        by = "name" if query.get("valuesBy") == "columnName" else "id"
        ids = {column[by]: id for id, column in self.columns[dataset].items()}
        require(all(c in ids and isinstance(v["value"], str) for c, v in row["values"].items()))
        read = _detected if self.detects_media else _cell
        return {ids[column]: read(cell["value"]) for column, cell in row["values"].items()}


def _cell(value):
    return value if isinstance(value, dict) else {"modality": "text", "value": value}


def _detected(text):
    if link := re.fullmatch(r"https?://\S+\.(png|jpe?g|webp|gif|pdf)", text):
        kind, value = link[1], {"type": "url", "uri": text}
    elif inline := re.fullmatch(r"data:\w+/(png|jpeg|webp|gif|pdf);base64,(\S+)", text):
        kind, value = inline[1], {"type": "base64", "base64": inline[2]}
        value |= {} if kind == "pdf" else {"mediaType": kind}
    else:
        return _cell(text)
    return {"modality": "pdf" if kind == "pdf" else "image", "value": value}


def _page(name, items, query):
    limit, sort = int(query.get("limit", 50)), query.get("sort", "createdAt:desc")
    require(1 <= limit <= 200 and sort in ("createdAt:asc", "createdAt:desc"))
    require(query.get("cursor", "0").isdigit(), code="INVALID_CURSOR")
    sign = 1 if sort == "createdAt:asc" else -1
    if "cursor" in query:
        items = [item for item in items if sign * (item["createdAt"] - int(query["cursor"])) > 0]
    page, more = items[::sign][:limit], len(items) > limit
    cursor = str(page[-1]["createdAt"]) if more else None
    paging = {"limit": limit, "returned": len(page), "hasMore": more, "nextCursor": cursor}
    return {name: page, "pagination": paging}


@contextmanager
def running(monkeypatch):
    """Serve a fake on loopback, and point `adaline:` at it."""
    fake = FakeAdaline()
    with served(fake.handle) as url:
        fake.url = f"{url}/v2"
        monkeypatch.setenv("ADALINE_BASE_URL", fake.url)
        monkeypatch.setenv("ADALINE_API_KEY", API_KEY)
        yield fake

"""The sandbox behind a gateway that a test can make misbehave, and a reviewer's view of it."""

import json

import httpx

from caseport_adapters.sandbox.app import create_app
from caseport_adapters.sandbox.store import Store
from tests.support.gateway import through

API_KEY = "key-8f3a61c0d2"
WORKSPACE = "workspace_test"
DATASETS = "/eval/v1/datasets"


class FakeAtlan:
    """`quirks` are functions of a request and of the function that passes it on."""

    def __init__(self):
        self.store = Store(":memory:")
        self.quirks = []
        self.requests = []
        self._transport = httpx.WSGITransport(create_app(self.store, API_KEY))
        self.api = httpx.Client(
            base_url="http://localhost",
            transport=self._transport,
            headers={"Authorization": f"Bearer {API_KEY}"},
        )

    def handle(self, request):
        self.requests.append(request)
        return through(self.quirks, self._answer, request)

    def _answer(self, request):
        response = self._transport.handle_request(request)
        response.read()
        return response

    def take_writes(self):
        """The writes since the last call."""
        requests, self.requests = self.requests, []
        return [request for request in requests if request.method != "GET"]

    def dataset(self, name="cases"):
        found = self.api.get(DATASETS, params={"limit": 500}).json()["items"]
        return next((dataset for dataset in found if dataset["name"] == name), None)

    def add_dataset(self, name="cases", **members):
        body = {"workspace_id": WORKSPACE, "name": name, **members}
        return self.api.post(DATASETS, json=body).raise_for_status().json()

    def add_record(self, name, dataset="cases", **members):
        path = f"{DATASETS}/{self.dataset(dataset)['id']}/records"
        body = {"workspace_id": WORKSPACE, "name": name, **members}
        return self.api.post(path, json=body).raise_for_status().json()

    def listing(self, name="cases"):
        dataset, found = self.dataset(name), []
        while dataset and len(found) % 500 == 0:
            params = {"limit": 500, "offset": len(found)}
            page = self.api.get(f"{DATASETS}/{dataset['id']}/records", params=params).json()[
                "items"
            ]
            if not page:
                break
            found += page
        return found

    def records(self, name="cases"):
        """Live records by key. It fails on a duplicate."""
        listing = self.listing(name)
        by_key = {record["display_name"]: record for record in listing}
        assert len(by_key) == len(listing), "two records share a key"
        return by_key

    def answers(self, name="cases"):
        return {key: r.get("expected", {}).get("value") for key, r in self.records(name).items()}

    def edit(self, key, dataset="cases", **patch):
        return self.api.patch(self._path(key, dataset), json=patch).raise_for_status().json()

    def archive(self, key, dataset="cases"):
        self.api.post(self._path(key, dataset) + "/archive").raise_for_status()

    def _path(self, key, dataset):
        record = self.records(dataset)[key]
        return f"{DATASETS}/{record['dataset_id']}/records/{record['id']}"


def problem(status, detail="as the test asked", **headers):
    body = {"code": "test", "title": "Test", "status": status, "detail": detail, "trace_id": "t-1"}
    return httpx.Response(
        status, json=body, headers={k.replace("_", "-"): v for k, v in headers.items()}
    )


def is_bulk(request):
    return request.url.path.endswith("/bulk")


def is_record_patch(request):
    return request.method == "PATCH" and "/records/" in request.url.path


def is_listing(request):
    return request.method == "GET" and request.url.path.endswith("/records")


def resend(request, method=None, body=None, without=()):
    dropped = {"content-length", *without}
    headers = {name: value for name, value in request.headers.items() if name not in dropped}
    return httpx.Request(method or request.method, request.url, headers=headers, json=body)


def once(matches, quirk):
    """Apply a quirk to the first matching request only."""
    unused = [quirk]

    def apply(request, forward):
        return unused.pop()(request, forward) if matches(request) and unused else forward(request)

    return apply


def always(matches, quirk):
    return lambda request, forward: (
        quirk(request, forward) if matches(request) else forward(request)
    )


def refuse(status, **more):
    return lambda request, forward: problem(status, **more)


def after(action):
    """Let someone act just before the request arrives."""

    def apply(request, forward):
        action()
        return forward(request)

    return apply


def time_out_after_commit(request, forward):
    forward(request)
    return problem(504)


def reset_after_commit(request, forward):
    forward(request)
    raise httpx.ReadError("reset")


def reset_before_commit(request, forward):
    raise httpx.ReadError("reset")


# What Atlan's contract leaves open, the other way round from the sandbox.


def ignores_if_match(request, forward):
    if is_record_patch(request):
        request = resend(request, body=json.loads(request.content), without=["if-match"])
    return forward(request)


def merges_patches(request, forward):
    if not is_record_patch(request):
        return forward(request)
    held, patch = forward(resend(request, "GET")).json(), json.loads(request.content)
    for member in {"expected", "extra"} & patch.keys():
        patch[member] = _merged(held.get(member), patch[member])
    return forward(resend(request, body=patch))


def omits_totals(request, forward):
    response = forward(request)
    if request.method == "GET" and "page" in (data := response.json()):
        del data["page"]["total"]
        return httpx.Response(200, json=data)
    return response


def _merged(held, patch):
    if not isinstance(patch, dict):
        return patch
    held = held if isinstance(held, dict) else {}
    merged = {**held, **{name: _merged(held.get(name), value) for name, value in patch.items()}}
    return {name: value for name, value in merged.items() if patch.get(name, True) is not None}

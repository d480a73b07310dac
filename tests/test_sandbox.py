"""The sandbox keeps Atlan's limits and errors."""

import base64
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

import caseport
from tests.support.registry import DATASETS, WORKSPACE
from tests.support.rows import counts, rows, sync


def record(name="r", **members):
    return {"workspace_id": WORKSPACE, "name": name, "input": {"question": "Q"}, **members}


@pytest.fixture
def records(atlan):
    return f"{DATASETS}/{atlan.add_dataset()['id']}/records"


def test_it_needs_no_set_up_and_keeps_its_data():
    assert counts(sync(rows(3), target="sandbox:a")) == {"created": 3}
    assert counts(sync(rows(3), target="sandbox:a")) == {"unchanged": 3}
    [dataset] = caseport.ls("sandbox:")
    assert (dataset.name, dataset.cases) == ("a", 3)
    assert counts(sync(rows(3), target=f"sandbox:{dataset.id}")) == {"unchanged": 3}


def test_the_served_sandbox_is_the_same_one(spawn, monkeypatch):
    sync(rows(3), target="sandbox:cases")
    server = spawn("sandbox", "--port", 0)
    settings = dict(server.stdout.readline().split()[1].split("=") for _ in range(3))
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    url = settings["ATLAN_BASE_URL"]
    assert url.startswith("http://127.0.0.1:")
    assert counts(sync(rows(300))) == {"created": 297, "unchanged": 3}
    assert httpx.get(url + DATASETS, trust_env=False).status_code == 401
    assert "--port" in spawn("sandbox", "--port", httpx.URL(url).port).communicate()[1]


def test_another_host_name_is_refused(atlan):
    assert atlan.api.get(DATASETS, headers={"Host": "rebound.example"}).status_code == 400


@pytest.mark.parametrize(
    "members",
    [
        {"input": "text"},
        {"expected": "text"},
        {"categories": "a"},
        {"metadata": {}},
        {"source_ref": "for a manual record"},
        {"source_kind": "external", "source_ref": "x" * 256},
        {"workspace_id": "workspace_other"},
    ],
)
def test_a_wrong_record_fails_only_its_slot(atlan, records, members):
    reply = atlan.api.post(f"{records}/bulk", json={"items": [record("a", **members), record("b")]})
    assert reply.status_code == 207
    assert [slot["status_code"] for slot in reply.json()["items"]] == [422, 201]


def test_its_limits(atlan, records):
    batch = [record(f"r{n}") for n in range(101)]
    assert atlan.api.post(f"{records}/bulk", json={"items": batch}).status_code == 422
    assert (
        atlan.api.post(records, json=record(label="x" * 2**22)).json()["code"]
        == "payload_too_large"
    )
    assert atlan.api.get(records, params={"offset": 10_001}).json()["code"] == "invalid_query"
    assert (
        atlan.api.get(records, params={"offset": 10_000, "limit": 999}).json()["page"]["limit"]
        == 500
    )
    assert (
        atlan.api.post(
            records, content="{", headers={"Content-Type": "application/json"}
        ).status_code
        == 400
    )
    assert atlan.api.post(records, content="a=b").status_code == 415


def test_a_name_is_spent_for_the_whole_workspace_for_good(atlan, records):
    atlan.add_record("r", input={})
    atlan.archive("r")
    other = atlan.add_dataset("other")
    assert atlan.api.post(f"{DATASETS}/{other['id']}/records", json=record("r")).status_code == 409


def test_a_patch_mints_a_version_even_for_nothing(atlan, records):
    made = atlan.add_record("r", input={}, label="a")
    assert atlan.edit("r", label="a")["version_ordinal"] == 2
    assert atlan.edit("r", description="only for display")["version_ordinal"] == 2
    stale = atlan.api.patch(f"{records}/{made['id']}", json={}, headers={"If-Match": made["etag"]})
    assert stale.status_code == 412


@pytest.mark.parametrize(
    ("query", "names"),
    [({"q": "LINEAGE"}, ["a"]), ({"category": "x"}, ["b"]), ({"sort": "-created_at"}, ["b", "a"])],
)
def test_listings_filter_and_sort(atlan, records, query, names):
    atlan.add_record("a", input={"question": "What is lineage?"})
    atlan.add_record("b", input={"lineage": "Q"}, categories=["x"])
    assert [item["name"] for item in atlan.api.get(records, params=query).json()["items"]] == names


@pytest.mark.parametrize(
    ("encoding", "label", "status"),
    [("gzip, base64", "a", 201), ("gzip", "a", 415), ("gzip, base64", "a" * 2**23, 413)],
    ids=["encoded", "bare gzip", "too large inside"],
)
def test_encoded_bodies(atlan, records, encoding, label, status):
    body = base64.b64encode(gzip.compress(json.dumps(record(label=label)).encode()))
    headers = {"Content-Type": "application/json", "Content-Encoding": encoding}
    assert atlan.api.post(records, content=body, headers=headers).status_code == status


def test_a_file_that_is_no_sandbox_is_left_alone():
    with closing(sqlite3.connect("sandbox.db")) as database:
        database.execute("CREATE TABLE notes (text)")
    before = Path("sandbox.db").read_bytes()
    with pytest.raises(caseport.UsageError, match="not a caseport sandbox"):
        caseport.ls("sandbox:")
    assert Path("sandbox.db").read_bytes() == before

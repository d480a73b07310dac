"""CSV-backed datasets."""

import asyncio
import csv
import io

import atlanai
import httpx
import pytest
from atlanai.evals import _dataset_cases

import caseport
from caseport.testing import AWKWARD, CaseList
from caseport_adapters.atlan import csv_file
from tests.support.registry import (
    API_KEY,
    DATASETS,
    WORKSPACE,
    after,
    always,
    once,
    reset_after_commit,
)
from tests.support.rows import counts, rows, sync
from tests.support.sockets import served

UPLOAD = 'case_id,text,expected,team\r\n007,"Hi, there",1.10,ops\r\nb,Q,,\r\n'


@pytest.fixture
def sdk(atlan):
    client = atlanai.AtlanClient(atlan.url, bearer_token=API_KEY, workspace=WORKSPACE)
    yield client
    client.close()


def upload(sdk, text=UPLOAD):
    key = sdk._upload_bytes(text.encode())
    body = {"workspace_id": WORKSPACE, "name": "cases", "input_key": "text"}
    return sdk.datasets.create({**body, "upload_key": key, "filename": "mine.csv"})


def loaded(sdk):
    dataset = atlanai.resolve_dataset(sdk, "cases")
    return asyncio.run(_dataset_cases(sdk, dataset.id, input_key=dataset.input_key, pin=dataset))


def review(atlan, sdk, change):
    """Download the file, change its rows, and pin the result, as a person would."""
    dataset = atlan.dataset()
    path = f"{DATASETS}/{dataset['id']}/versions"
    held = atlan.api.get(f"{path}/{dataset['version_ordinal']}/content").text
    table, text = list(csv.DictReader(io.StringIO(held))), io.StringIO()
    change(table)
    writer = csv.DictWriter(text, list(table[0]))
    writer.writeheader()
    writer.writerows(table)
    body = {"upload_key": sdk._upload_bytes(text.getvalue().encode()), "filename": "mine.csv"}
    atlan.api.post(path, json=body).raise_for_status()


def held():
    return {case.key: case.fields() for case in caseport.preview("atlan:cases").cases}


def is_pin(request):
    return request.method == "POST" and request.url.path.endswith("/versions")


def is_reservation(request):
    return request.url.path.endswith("/uploads")


def test_the_sdk_reads_back_the_same_typed_cases(sdk):
    cases = [*AWKWARD, caseport.Case(key="k" * 300, input="A key too long for case_id")]
    caseport.sync(CaseList(cases), "atlan:cases", backing="csv")
    assert [(case.input, case.expected, list(case.tags)) for case in loaded(sdk)] == [
        (case.input, case.expected, case.categories) for case in cases
    ]


def test_a_version_is_pinned_only_when_the_content_changed(atlan):
    sync(rows(3), backing="csv")
    atlan.take_writes()
    assert (counts(sync(rows(3)[::-1])), atlan.take_writes()) == ({"unchanged": 3}, [])
    assert counts(sync(rows(4))) == {"created": 1, "unchanged": 3}
    assert (atlan.dataset()["version_ordinal"], atlan.dataset()["row_count"]) == (2, 4)


def test_an_upload_becomes_a_record_backed_dataset(sdk, atlan):
    upload(sdk)
    atlanai.push_dataset(
        sdk, "cases", [{"name": "typed", "input": {"text": [1]}, "expected": {"value": 2}}]
    )
    assert counts(caseport.sync("atlan:cases", "atlan:records")) == {"created": 3}
    assert atlan.answers("records") == {"007": "1.10", "b": None, "typed": 2}
    record = atlan.records("records")["007"]
    assert (record["input"], record["extra"]["team"]) == ({"text": "Hi, there"}, "ops")


def test_an_upload_keeps_its_rows_and_columns_when_cases_are_added(sdk):
    upload(sdk)
    assert counts(sync([{**rows(1)[0], "team": "dev"}])) == {"created": 1}
    first, _, added = loaded(sdk)
    assert (first.id, first.input, first.metadata) == ("007", "Hi, there", {"team": "ops"})
    assert (added.input, added.expected, added.metadata["team"]) == (
        "Question 0?",
        "Answer 0",
        "dev",
    )


def test_an_edit_pushed_with_the_sdk_is_kept(sdk):
    sync(rows(1), backing="csv")
    edit = {"name": "k0", "input": {"question": "Question 0?"}, "expected": {"value": "Mine"}}
    atlanai.push_dataset(sdk, "cases", [edit])
    assert counts(sync(rows(2))) == {"kept": 1, "created": 1}
    assert loaded(sdk)[0].expected == "Mine"


def test_a_version_pinned_meanwhile_is_not_overwritten(atlan):
    sync(rows(1), backing="csv")
    atlan.quirks = [once(is_reservation, after(lambda: sync(rows(3))))]
    with pytest.raises(caseport.ServiceError, match="changed after it was read"):
        sync(rows(2))
    assert atlan.dataset()["row_count"] == 3


def test_edits_to_an_uploads_own_columns_are_kept_time_after_time(atlan, sdk):
    upload(sdk, "case_id,text,answer,team\r\na,Q,A,ops\r\n")
    row = {**rows(1)[0], "team": "dev"}
    sync([row])
    for answer in ("Reviewed", "Reviewed again"):
        review(atlan, sdk, lambda table, answer=answer: table[1].update(answer=answer, team=""))
        assert sync([{**row, "question": f"{answer}?"}]).updated == 1
        assert held()["k0"] == {"input": f"{answer}?", "expected": answer}


def test_an_empty_cell_in_a_new_column_removes_nothing(atlan, sdk):
    sync([{**row, "team": "dev"} for row in rows(2)], backing="csv")
    review(atlan, sdk, lambda table: table[0].update(team="ops"))
    assert [fields["extra.team"] for fields in held().values()] == ["ops", "dev"]


def test_a_cell_that_a_push_left_stale_does_not_hold(sdk):
    upload(sdk, "case_id,text,answer,team\r\na,Q,A,ops\r\n")
    sync(rows(1))
    pushed = {"input": {"text": "Q"}, "expected": {"value": "Pushed"}}
    atlanai.push_dataset(
        sdk, "cases", [{"name": "a", **pushed, "extra": {"team": "new"}}, {"name": "k0", **pushed}]
    )
    assert held() == {
        "a": {"input": "Q", "expected": "Pushed", "extra.team": "new"},
        "k0": {"input": "Q", "expected": "Pushed"},
    }


def test_a_duplicated_row_is_a_case_of_its_own(atlan, sdk):
    sync(rows(1), backing="csv")
    review(atlan, sdk, lambda t: t.insert(0, t[0] | {"case_id": "copy", "question": "Mine?"}))
    assert counts(sync([{**rows(1)[0], "answer": "New"}])) == {"updated": 1}
    assert held() == {
        "copy": {"input": "Mine?", "expected": "Answer 0"},
        "k0": {"input": "Question 0?", "expected": "New"},
    }


def test_a_superseded_version_is_reported_though_the_reply_is_lost(atlan, sdk):
    def quirk(request, forward):
        review(atlan, sdk, lambda table: table[0].update(question="Theirs?"))
        return reset_after_commit(request, forward)

    sync(rows(1), backing="csv")
    atlan.quirks = [once(is_pin, quirk)]
    report = sync(rows(2))
    assert not report.ok
    assert "someone pinned version 2" in str(report.errors)


def presigned(url):
    def quirk(request, forward):
        ticket = forward(request).json()
        ticket |= {"is_presigned": True, "upload_url": f"{url}/{ticket['upload_key']}?sig=s1gn3d"}
        return httpx.Response(201, json=ticket)

    return always(is_reservation, quirk)


def test_a_presigned_upload_gets_no_credentials(atlan, caplog):
    caplog.set_level("DEBUG")
    received = []

    def store(request):
        received.append(request)
        with atlan.store.transaction(writes=True):
            atlan.store.put_file(request.url.path[1:], request.content)
        return httpx.Response(200)

    with served(store) as url:
        atlan.quirks = [presigned(url)]
        assert counts(sync(rows(2), backing="csv")) == {"created": 2}
    [request] = received
    assert not {"authorization", "x-atlan-workspace-id"} & set(request.headers)
    assert "s1gn3d" not in caplog.text


def test_a_ticket_for_an_unknown_host_is_refused(atlan):
    atlan.quirks = [presigned("https://localhost:9")]
    with pytest.raises(caseport.ServiceError, match="no object store"):
        sync(rows(1), backing="csv")


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_BYTES", 500, "32 MiB"), ("MAX_ROWS", 4, "5 rows"), ("MAX_COLUMNS", 3, "4 columns")],
)
def test_limits_are_checked_before_any_write(atlan, monkeypatch, limit, value, message):
    monkeypatch.setattr(csv_file, limit, value)
    for dry_run in (True, False):
        with pytest.raises(caseport.UsageError, match=message):
            sync(rows(5), backing="csv", dry_run=dry_run)
    assert atlan.take_writes() == []


def test_a_backing_holds_for_life(atlan):
    sync(rows(1))
    with pytest.raises(caseport.UsageError, match="backed by records"):
        sync(rows(1), backing="csv")


@pytest.mark.parametrize(
    "text", ['case_id,text\na,b"c\n', "case_id,text\na,1\na,2\n", "id,text\na,1\n"]
)
def test_the_sandbox_refuses_a_file_that_atlan_would(sdk, text):
    with pytest.raises(atlanai.AtlanAPIError) as refusal:
        upload(sdk, text)
    assert refusal.value.status == 422

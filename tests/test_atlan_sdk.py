"""The official SDK accepts the sandbox, and agrees with caseport on what a record is."""

import asyncio

import atlanai
import pytest
from atlanai.evals import _dataset_cases
from hypothesis import given
from hypothesis import strategies as st

import caseport
from caseport_adapters.atlan.records import handle
from tests.support.registry import API_KEY, WORKSPACE
from tests.support.rows import counts, sync, upload

ROWS = [
    {"id": "007", "question": "Plain?", "answer": "1.10", "tags": ["a", "b"]},
    {"id": "Größe 日本", "question": "Ünïcode\n🙂", "answer": 0},
    {"id": "chat", "question": [{"role": "user", "content": "Hi"}], "answer": ["x", "y"]},
    {"id": "object", "question": {"city": "Oslo"}, "answer": {"ok": False, "n": 2**64 + 1}},
    {"id": "envelope", "question": "Q", "answer": {"value": "inside"}},
    {"id": "unlabelled", "question": "Q"},
]


@pytest.fixture
def sdk(atlan):
    client = atlanai.AtlanClient(atlan.url, bearer_token=API_KEY, workspace=WORKSPACE)
    yield client
    client.close()


def as_pushed(case, input_key="question"):
    record = {"name": case.key, "input": {input_key: case.input}, "categories": case.categories}
    if case.expected is not None:
        is_bare = isinstance(case.expected, dict) and case.expected.keys() != {"value"}
        record["expected"] = case.expected if is_bare else {"value": case.expected}
    return record


def assert_sdk_agrees(sdk, atlan, cases):
    dataset = atlanai.resolve_dataset(sdk, "cases")
    loaded = asyncio.run(_dataset_cases(sdk, dataset.id, input_key=dataset.input_key))
    keys = {record["id"]: key for key, record in atlan.records().items()}
    assert {keys[case.id]: (case.input, case.expected, list(case.tags)) for case in loaded} == {
        case.key: (case.input, case.expected, case.categories) for case in cases
    }
    pushed = atlanai.push_dataset(sdk, "cases", [as_pushed(c, dataset.input_key) for c in cases])
    assert len(pushed.by_action("unchanged")) == len(cases)


def test_the_sdk_loads_what_preview_showed_and_has_nothing_to_push(sdk, atlan):
    sync(ROWS)
    assert_sdk_agrees(sdk, atlan, caseport.preview(upload(ROWS)).cases)


def test_truthfulqa(sdk, atlan, data):
    path = data / "truthfulqa/TruthfulQA.csv"
    assert counts(caseport.sync(path, "atlan:cases", expected="Best Answer")) == {"created": 790}
    atlan.take_writes()
    assert counts(caseport.sync(path, "atlan:cases", expected="Best Answer")) == {"unchanged": 790}
    assert atlan.take_writes() == []
    assert_sdk_agrees(sdk, atlan, caseport.preview(path, expected="Best Answer").cases)


def test_a_sync_after_the_sdks_push_creates_no_duplicate(sdk, atlan):
    records = [as_pushed(case) for case in caseport.preview(upload(ROWS)).cases]
    records[0]["display_name"] = "A title that is not the key"
    assert len(atlanai.push_dataset(sdk, "cases", records).by_action("created")) == len(ROWS)
    atlan.take_writes()
    assert counts(sync(ROWS)) == {"unchanged": len(ROWS)}
    assert atlan.take_writes() == []


def test_the_sdk_can_curate_the_sandbox(sdk):
    dataset = atlanai.push_dataset(sdk, "cases", [{"name": "a", "input": {"question": "Q"}}])
    records, [pushed] = sdk.datasets.records, dataset.records
    assert records.update(dataset.id, pushed.id, {"label": "good"}).version_ordinal == 2
    assert [record.id for record in records.list(dataset.id, label="good").items] == [pushed.id]
    assert [v.label for v in records.versions.list(dataset.id, pushed.id).items] == ["good", None]
    assert sdk.datasets.update(dataset.id, {"extra": {"a": None}}).extra == {"a": None}
    assert records.archive(dataset.id, pushed.id).artifact_status == "archived"
    with pytest.raises(atlanai.AtlanAPIError) as refusal:
        records.update(dataset.id, pushed.id, {"label": "bad"})
    assert (refusal.value.status, refusal.value.code) == (409, "conflict")


@given(st.text(min_size=1, max_size=120).filter(str.strip) | st.just("a" * 79 + " b"))
def test_handles_are_the_sdks(key):
    assert handle("dataset_1", key) == atlanai.record_name("dataset_1", key)

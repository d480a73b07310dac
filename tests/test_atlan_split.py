"""Suites that are larger than one dataset, here with parts of 10 records."""

import pytest

import caseport
from caseport_adapters.atlan import target
from tests.support.registry import DATASETS, always, is_bulk, refuse
from tests.support.rows import counts, rows, sync


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(target, "PART_SIZE", 10)


def places(atlan):
    names = [dataset["name"] for dataset in atlan.api.get(DATASETS).json()["items"]]
    found = [
        (key, (name, record["id"])) for name in names for key, record in atlan.records(name).items()
    ]
    assert len(dict(found)) == len(found), "a key is in two parts"
    return dict(found)


def sizes(atlan, *names):
    return [len(atlan.listing(name)) for name in names]


def test_it_is_offered_and_then_reads_back_as_one(atlan):
    with pytest.raises(caseport.GuardError, match=r"--split.*--backing csv"):
        sync(rows(25))
    assert counts(sync(rows(25), split=True)) == {"created": 25}
    assert sizes(atlan, "cases", "cases-2", "cases-3") == [10, 10, 5]
    assert [case.key for case in caseport.preview("atlan:cases").cases] == [
        r["id"] for r in rows(25)
    ]
    assert [(dataset.name, dataset.cases) for dataset in caseport.ls("atlan:")] == [("cases", 25)]
    atlan.take_writes()
    assert (counts(sync(rows(25))), atlan.take_writes()) == ({"unchanged": 25}, [])


def test_a_record_never_changes_part(atlan):
    sync(rows(25), split=True)
    before = places(atlan)
    source = [{**row, "answer": "New"} for row in rows(30, start=3)][::-1]
    assert sync(source, split=True, prune=True).updated == 22
    after = places(atlan)
    assert {key: after[key] for key in after if key in before}.items() <= before.items()
    assert len(after) == 30
    assert max(sizes(atlan, "cases", "cases-2", "cases-3")) == 10


def test_a_case_archived_in_one_part_is_not_created_in_another(atlan):
    sync(rows(25), split=True)
    atlan.archive("k3")
    atlan.archive("k15", "cases-2")
    report = sync([*rows(2, start=90), *rows(25)], split=True)
    assert counts(report) == {"created": 2, "skipped": 2, "unchanged": 23}
    assert not {"k3", "k15"} & places(atlan).keys()


def test_an_unrelated_dataset_is_never_absorbed(atlan):
    sync(rows(1, start=70), "other.jsonl", "atlan:cases-2")
    assert counts(sync(rows(15), split=True, prune=True)) == {"created": 15}
    assert sizes(atlan, "cases", "cases-2", "cases-3") == [10, 1, 5]
    assert len(caseport.preview("atlan:cases").cases) == 15


def test_a_part_is_known_after_its_extra_is_replaced(atlan):
    sync(rows(15), split=True)
    atlan.api.patch(f"{DATASETS}/{atlan.dataset('cases-2')['id']}", json={"extra": {"mine": 1}})
    assert counts(sync(rows(15))) == {"unchanged": 15}
    with pytest.raises(
        caseport.UsageError, match=r"part of the suite 'cases'.*choose another name"
    ):
        sync(rows(1), target="atlan:cases-2")


def test_a_run_that_fails_midway_is_finished_by_the_next(atlan):
    atlan.quirks = [always(lambda r: is_bulk(r) and b"Question 12?" in r.content, refuse(500))]
    assert counts(sync(rows(25), split=True)) == {"created": 15, "failed": 10}
    atlan.quirks = []
    assert counts(sync(rows(25), split=True)) == {"created": 10, "unchanged": 15}
    assert len(places(atlan)) == 25

"""Atlan as a source, and whole accounts."""

import json
from contextlib import ExitStack

import pytest

import caseport
from caseport import plugins
from caseport.adapter import Context
from caseport.options import SyncOptions
from caseport_adapters.atlan.records import handle
from tests.support.registry import always, refuse
from tests.support.rows import counts, rows, sync


def test_a_dataset_reads_back_in_the_order_of_its_first_import(atlan):
    sync(rows(450))
    atlan.add_record("by-hand", input={"question": "Q"})
    keys = [case.key for case in caseport.preview("atlan:cases").cases]
    assert keys == [*(row["id"] for row in rows(450)), "by-hand"]


def test_a_dataset_moves_to_another_registry_and_back_with_nothing_added(atlan):
    atlan.add_dataset(input_key="text")
    input = {"text": "Q", "context": "C"}
    for name in "ab":
        atlan.add_record(
            name, display_name="Same title", input=input, expected={"facts": [1]}, label="good"
        )
    assert counts(caseport.sync("atlan:cases", "sandbox:copy")) == {"created": 2}
    assert counts(caseport.sync("sandbox:copy", "atlan:cases")) == {"unchanged": 2}
    assert atlan.take_writes() == []
    caseport.sync("sandbox:copy", "atlan:moved")
    assert [(r["input"], r["expected"], r["label"]) for r in atlan.listing("moved")] == [
        (input, {"facts": [1]}, "good")
    ] * 2
    assert atlan.records("moved")["a"]["source_ref"] == "sandbox:copy#a"


def test_other_members_of_the_input_are_counted(atlan):
    sync(rows(1))
    assert not caseport.preview("atlan:cases").notes
    atlan.add_record("more", input={"question": "Q", "context": "C"})
    [note] = caseport.preview("atlan:cases").notes
    assert note.startswith("1 of 2 records have more in their input")


def test_a_pushed_record_keeps_its_name_as_its_key_and_its_title_is_no_edit(atlan):
    sync(rows(1))
    for key in ("k1", "k2"):
        name = handle(atlan.dataset()["id"], key)
        atlan.add_record(name, display_name=f"Title {key}", input={"question": "Q"})
    caseport.sync("atlan:cases", "atlan:moved")
    assert handle(atlan.dataset("moved")["id"], "k1") in {r["name"] for r in atlan.listing("moved")}

    assert sync(rows(3), prefer="source").updated == 2
    atlan.edit("Title k2", display_name="A reviewer's title")
    assert sync(rows(1), prune=True).archived == 1
    assert set(atlan.records()) == {"k0", "A reviewer's title"}


def test_a_name_and_an_id_are_one_source(atlan):
    sync(rows(1))
    assert caseport.preview(f"atlan:{atlan.dataset()['id']}").source == "atlan:cases"


def test_a_new_dataset_needs_no_second_write_for_its_ledger(atlan):
    sync(rows(2))
    assert len(atlan.take_writes()) == 2


def test_the_last_change_never_moves_back(atlan):
    sync(rows(1))
    later = "2999-01-01T00:00:00+00:00"
    with ExitStack() as cleanup:
        target = plugins.open_target("atlan:cases", Context(SyncOptions(), cleanup))
        target.amend_ledger(
            lambda ledger: setattr(ledger.notes_on("cases.jsonl"), "changed_at", later)
        )
    assert sync(rows(2)).created == 1
    assert caseport.ls("atlan:")[0].sources == {"cases.jsonl": later}


def test_ls_shows_which_sources_feed_a_dataset(atlan, run):
    sync(rows(2))
    [dataset] = caseport.ls("atlan:")
    assert list(dataset.sources) == ["cases.jsonl"]
    assert f"cases.jsonl ({dataset.sources['cases.jsonl'][:10]}" in run("ls", "atlan:").stdout


@pytest.fixture
def account(atlan):
    for size, name in enumerate(["Support FAQ (v2)", "billing", "broken"], start=1):
        sync(rows(size), target=f"atlan:{name}")
    return atlan


def test_every_dataset_moves_and_one_that_fails_stops_no_other(account, run):
    account.quirks = [always(lambda r: account.dataset("broken")["id"] in r.url.path, refuse(500))]
    result = run("sync", "atlan:*", "sandbox:")
    assert result.exit_code == 1
    assert [line.split()[-1] for line in result.stdout.splitlines() if "sandbox:b" in line] == [
        "ok",
        "stopped",
    ]
    assert {d.name: d.cases for d in caseport.ls("sandbox:")} == {"billing": 2, "support-faq-v2": 1}

    account.quirks = []
    report = json.loads(run("sync", "atlan:b*", "sandbox:", "--json").stdout)
    assert (report["created"], report["unchanged"], report["ok"]) == (3, 2, True)
    assert [part["target"] for part in report["parts"]] == ["sandbox:billing", "sandbox:broken"]


def test_a_star_in_the_target_stands_for_the_name(account):
    caseport.sync("atlan:bill*", "sandbox:old-*")
    assert [dataset.name for dataset in caseport.ls("sandbox:")] == ["old-billing"]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("atlan:*", "sandbox:", "would all go to sandbox:support-faq-v2"),
        ("atlan:*", "sandbox:one", "is many datasets"),
        ("atlan:none*", "sandbox:", "No dataset matches"),
    ],
)
def test_a_pattern_that_cannot_work_stops_before_any_write(account, source, target, message):
    account.add_dataset("support faq v2")
    with pytest.raises(caseport.CaseportError, match=message):
        caseport.sync(source, target)
    assert caseport.ls("sandbox:") == []

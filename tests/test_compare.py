"""The three-way rules, one row of the table at a time."""

import json

import pytest

import caseport
from tests.support.registry import is_bulk, merges_patches
from tests.support.rows import counts, rows, sync, upload


def one(**values):
    return [{"id": "k0", "question": "Q", "answer": "A", **values}]


def test_a_second_run_sends_no_write(atlan):
    assert counts(sync(rows(250))) == {"created": 250}
    sizes = [len(json.loads(r.content)["items"]) for r in atlan.take_writes() if is_bulk(r)]
    assert sorted(sizes) == [50, 100, 100]
    assert counts(sync(rows(250)[::-1])) == {"unchanged": 250}
    assert atlan.take_writes() == []


def test_a_record_carries_its_provenance(atlan):
    sync("id,prompt,ideal,tags,team\n7,Q,A,a; b,ops\n", "Support.csv")
    record = atlan.records()["7"]
    assert atlan.dataset()["input_key"] == "prompt"
    assert record["input"] == {"prompt": "Q"}
    assert record["expected"] == {"value": "A"}
    assert record["categories"] == ["a", "b"]
    assert record["extra"].keys() == {"team", "_caseport"}
    assert record["source_kind"] == record["source_type"] == "external"
    assert record["source_ref"] == "file:Support.csv#7"
    assert record["source_metadata"] == {"position": 1, "line": 2}


def test_a_long_key_fits_the_reference(atlan):
    assert counts(sync([*one(id="x" * 400), *one(id="x" * 401)])) == {"created": 2}
    assert len({record["source_ref"] for record in atlan.listing()}) == 2


def test_a_source_change_updates_the_same_record(atlan):
    sync(one())
    before = atlan.records()["k0"]
    report = sync(one(answer="B"))
    after = atlan.records()["k0"]
    assert counts(report) == {"updated": 1}
    assert [(c.field, c.old, c.new) for c in report.entries[0].changes] == [("expected", "A", "B")]
    assert (after["id"], after["version_ordinal"]) == (before["id"], 2)


def test_a_reviewers_edits_survive_other_changes(atlan):
    sync(one(team="ops"))
    extra = atlan.records()["k0"]["extra"] | {"note": "checked"}
    input = {"question": "Q", "context": "C"}
    atlan.edit("k0", label="good", expected={"value": "Better"}, extra=extra, input=input)
    atlan.take_writes()
    assert counts(sync(one(team="ops"))) == {"kept": 1}
    assert atlan.take_writes() == []

    assert counts(sync(one(question="Q2", team="dev"))) == {"updated": 1}
    record = atlan.records()["k0"]
    assert record["input"] == {"question": "Q2", "context": "C"}
    assert (record["label"], record["expected"]) == ("good", {"value": "Better"})
    assert (record["extra"]["note"], record["extra"]["team"]) == ("checked", "dev")


def test_the_marker_catches_up_once_when_both_sides_agree(atlan):
    sync(one())
    atlan.edit("k0", expected={"value": "B"})
    atlan.take_writes()
    for writes in (1, 0):
        assert counts(sync(one(answer="B"))) == {"unchanged": 1}
        assert len(atlan.take_writes()) == writes
    assert counts(sync(one(answer="C"))) == {"updated": 1}


@pytest.mark.parametrize(
    ("prefer", "answer", "first", "later"),
    [("source", "Ours", "updated", "unchanged"), ("target", "Theirs", "kept", "kept")],
)
def test_a_conflict_stays_until_it_is_settled_for_good(atlan, prefer, answer, first, later):
    sync(one())
    atlan.edit("k0", expected={"value": "Theirs"})
    atlan.take_writes()
    report = sync(one(answer="Ours"))
    assert (counts(report), report.exit_code) == ({"conflicts": 1}, 1)
    assert [(c.old, c.new) for c in report.entries[0].changes] == [("Theirs", "Ours")]
    assert atlan.take_writes() == []

    assert counts(sync(one(answer="Ours"), prefer=prefer)) == {first: 1}
    atlan.take_writes()
    assert counts(sync(one(answer="Ours"))) == {later: 1}
    assert (atlan.answers(), atlan.take_writes()) == ({"k0": answer}, [])


def test_prefer_source_leaves_an_edit_that_is_no_conflict(atlan):
    sync(one())
    atlan.edit("k0", expected={"value": "Theirs"})
    assert counts(sync(one(), prefer="source")) == {"kept": 1}


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ({"answer": 1}, {"answer": 1.0}, "unchanged"),
        ({"answer": {"a": [2.0], "b": 1}}, {"answer": {"b": 1, "a": [2]}}, "unchanged"),
        ({"tags": []}, {}, "unchanged"),
        ({"answer": 1}, {"answer": True}, "updated"),
        ({"answer": [0]}, {"answer": [False]}, "updated"),
        ({"answer": 1}, {"answer": "1"}, "updated"),
        ({"answer": 2**64}, {"answer": 2**64 + 1}, "updated"),
        ({"answer": []}, {"answer": None}, "updated"),
    ],
)
def test_values_are_compared_as_json(atlan, before, after, outcome):
    sync(one(**before))
    assert counts(sync(one(**after))) == {outcome: 1}
    assert counts(sync(one(**after))) == {"unchanged": 1}


def test_a_reviewers_true_is_not_the_sources_one(atlan):
    sync(one(answer=1))
    atlan.edit("k0", expected={"value": True})
    assert counts(sync(one(answer=1))) == {"kept": 1}


@pytest.mark.parametrize("quirks", [[], [merges_patches]], ids=["replaces", "merges"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"team": "ops", "tier": 1}, {"team": "ops"}),
        ({"meta": {"a": 1, "b": 2}}, {"meta": {"a": 1}}),
        ({"answer": {"a": {"b": 1, "c": 2}}}, {"answer": {"a": {"b": 1}}}),
        ({"answer": "text"}, {"answer": {"a": 1}}),
    ],
)
def test_removed_members_go_however_the_registry_patches(atlan, quirks, before, after):
    atlan.quirks = quirks
    sync(one(**before))
    assert counts(sync(one(**after))) == {"updated": 1}
    sync(one(**after), target="atlan:fresh")
    patched, fresh = atlan.records()["k0"], atlan.records("fresh")["k0"]
    patched["extra"]["_caseport"]["on"] = fresh["extra"]["_caseport"]["on"]
    assert (patched["expected"], patched["extra"]) == (fresh["expected"], fresh["extra"])


def test_a_null_that_a_merge_patch_drops_is_not_an_edit(atlan):
    atlan.quirks = [merges_patches]
    sync(one())
    sync(one(answer={"tool": "search", "args": None}))
    atlan.take_writes()
    assert counts(sync(one(answer={"tool": "search", "args": None}))) == {"unchanged": 1}
    assert atlan.take_writes() == []
    assert counts(sync(one(answer={"tool": "fetch"}))) == {"updated": 1}


def test_a_record_that_someone_archived_is_tried_once(atlan):
    sync(rows(2))
    atlan.archive("k0")
    assert counts(sync(rows(2))) == {"skipped": 1, "unchanged": 1}
    atlan.take_writes()
    report = sync([*one(answer="changed"), *rows(1, start=1)])
    assert (report.entries[0].outcome, report.entries[0].key, report.ok) == ("skipped", "k0", True)
    assert (atlan.take_writes(), list(atlan.records())) == ([], ["k1"])


def test_a_record_made_by_hand_is_adopted_only_on_request(atlan):
    atlan.add_dataset(input_key="text")
    atlan.add_record(
        "by-hand", display_name="k0", input={"text": "Q"}, expected={"value": "A"}, label="ok"
    )
    assert counts(sync(one())) == {"unchanged": 1}
    assert counts(sync(one(answer="B"))) == {"conflicts": 1}
    assert atlan.take_writes() == []
    assert counts(sync(one(answer="B"), prefer="source")) == {"updated": 1}
    assert counts(sync(one(answer="C"))) == {"updated": 1}
    assert (atlan.answers(), atlan.records()["k0"]["label"]) == ({"k0": "C"}, "ok")


def test_two_sources_with_one_key_conflict_unless_prefixed(atlan):
    sync(one())
    report = sync(one(answer="B"), "other.jsonl", merge=True)
    assert counts(report) == {"conflicts": 1}
    assert "cases.jsonl" in report.entries[0].reason
    assert counts(sync(one(answer="B"), "other.jsonl", merge=True, key_prefix="o/")) == {
        "created": 1
    }
    assert counts(sync(one(), prune=True)) == {"unchanged": 1}
    assert atlan.answers() == {"k0": "A", "o/k0": "B"}


def test_a_renamed_or_copied_record_keeps_its_identity(atlan):
    sync(one())
    original = atlan.edit("k0", display_name="Password reset")
    atlan.add_record("copy", input=original["input"], extra=original["extra"])
    assert counts(sync(one(answer="B"), prune=True)) == {"updated": 1}
    assert atlan.answers() == {"Password reset": "B", "copy": None}


def test_a_dry_run_and_verify_write_nothing(atlan):
    assert counts(sync(rows(3), dry_run=True)) == {"created": 3}
    assert not caseport.verify(upload(rows(3)), "atlan:cases").ok
    assert (atlan.take_writes(), atlan.dataset()) == ([], None)
    sync(rows(3))
    atlan.edit("k0", label="good")
    assert caseport.verify(upload(rows(2)), "atlan:cases").ok
    assert not caseport.verify(upload(rows(2)), "atlan:cases", prune=True).ok


def test_a_copy_does_not_stand_in_for_an_archived_original(atlan):
    sync(one())
    atlan.add_record("variant", input={"question": "R"}, extra=atlan.records()["k0"]["extra"])
    atlan.archive("k0")
    assert counts(sync(one(answer="B"))) == {"skipped": 1}
    assert atlan.answers() == {"variant": None}


def test_an_adopted_record_that_someone_archives_stays_archived(atlan):
    atlan.add_dataset()
    atlan.add_record("by-hand", display_name="k0", input={"question": "Q"})
    sync(one(), prefer="source")
    atlan.archive("k0")
    assert counts(sync(one())) == {"skipped": 1}

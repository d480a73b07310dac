"""Guards and pruning."""

import pytest

from caseport import GuardError, UsageError
from caseport_adapters.atlan import target
from tests.support.registry import after, always, once, refuse
from tests.support.rows import counts, rows, sync


@pytest.fixture
def synced(atlan):
    sync(rows(20))
    atlan.take_writes()
    return atlan


def is_archive(request):
    return request.url.path.endswith("/archive")


def is_ledger_write(request):
    return request.method == "PATCH" and "/records" not in request.url.path


def test_another_sources_dataset_needs_merge_or_its_name(synced):
    with pytest.raises(GuardError, match=r"20 records from 'cases.jsonl'.*--source-name.*--merge"):
        sync(rows(20), "monday.jsonl", force=True)
    assert synced.take_writes() == []
    assert counts(sync(rows(20), "monday.jsonl", source_name="cases.jsonl")) == {"unchanged": 20}
    assert counts(sync(rows(2, start=50), "more.jsonl", merge=True)) == {"created": 2}
    assert counts(sync(rows(3, start=50), "more.jsonl")) == {"created": 1, "unchanged": 2}


@pytest.mark.parametrize(
    ("source", "options", "numbers"),
    [
        (
            [{**row, "id": f"k{n}"} for n, row in enumerate(rows(20, start=1))],
            {},
            "20 of 20 matched",
        ),
        (rows(20, start=100), {}, "20 of its 20 records are gone, and 20 are new"),
        (rows(20), {"key": "question"}, "20 of its 20 records are gone"),
        (rows(20), {"key": "question", "limit": 8}, "8 of 8 new cases"),
    ],
    ids=["renumbered", "namesake", "key column", "key column under a limit"],
)
def test_a_source_that_looks_different_needs_force(synced, source, options, numbers):
    with pytest.raises(GuardError, match=numbers):
        sync(source, **options)
    assert synced.take_writes() == []
    assert sync(source, force=True, **options).ok


def test_a_dataset_is_never_taken_past_its_limit(atlan):
    with pytest.raises(GuardError, match="10,001 records"):
        sync(rows(10_001), force=True)
    assert atlan.take_writes() == []


def test_a_prune_that_fails_leaves_no_room(synced, monkeypatch):
    monkeypatch.setattr(target, "PART_SIZE", 20)
    synced.quirks = [once(is_archive, refuse(422))]
    report = sync(rows(20, start=2), prune=True)
    assert counts(report) == {
        "unchanged": 18,
        "created": 1,
        "failed": 1,
        "missing": 2,
        "archived": 1,
    }
    assert len(synced.listing()) == 20


def test_missing_records_are_left_alone(synced):
    assert counts(sync(rows(18))) == {"unchanged": 18, "missing": 2}
    assert synced.take_writes() == []


def test_prune_takes_only_this_sources_unedited_records(synced):
    synced.add_record("by-hand", input={"question": "Q"})
    synced.edit("k19", label="good")
    synced.edit("k18", display_name="Favourite")
    assert counts(sync(rows(16), prune=True)) == {"unchanged": 16, "missing": 4, "archived": 2}
    assert synced.records().keys() - {row["id"] for row in rows(16)} == {
        "by-hand",
        "k19",
        "Favourite",
    }


def test_a_pruned_case_can_return_again_and_again(synced):
    handles = set()
    for _ in range(3):
        handles.add(synced.records()["k19"]["name"])
        assert sync(rows(19), prune=True).archived == 1
        assert sync(rows(20)).created == 1
    assert len(handles) == 3
    synced.archive("k19")
    assert counts(sync(rows(20))) == {"unchanged": 19, "skipped": 1}


def test_prune_spares_the_key_of_a_rejected_row(synced):
    source = [*rows(18), {"id": "k18", "question": "", "answer": "A"}]
    assert sync(source, prune=True).archived == 1
    assert "k18" in synced.records()


@pytest.mark.parametrize(
    ("source", "options", "why"),
    [
        ("id,question,answer\n", {"format": "csv"}, "no cases"),
        (rows(20), {"limit": 18}, "only part"),
        ([*rows(18), {"id": "", "question": "Q", "answer": "A"}], {}, "key on line 19"),
    ],
)
def test_prune_does_nothing_on_doubtful_evidence(synced, source, options, why):
    report = sync(source, prune=True, force=True, **options)
    assert (report.archived, synced.take_writes()) == (0, [])
    assert why in report.notes[0]


def test_a_large_prune_needs_force(synced):
    assert sync(rows(14), prune=True, dry_run=True).archived == 6
    with pytest.raises(GuardError, match=r"7 of this source's 20 records \(35%, limit 30%\)"):
        sync(rows(13), prune=True)
    assert synced.take_writes() == []
    assert sync(rows(13), prune=True, force=True).archived == 7


def test_an_edit_made_during_the_run_stops_its_prune(synced):
    synced.quirks = [once(is_ledger_write, after(lambda: synced.edit("k19", label="good")))]
    assert counts(sync(rows(19), prune=True)) == {"unchanged": 19, "missing": 1}
    synced.archive("k19")
    assert sync(rows(20)).skipped == 1


def test_an_edit_in_the_last_moment_before_an_archive_is_reported(synced):
    synced.quirks = [once(is_archive, after(lambda: synced.edit("k19", label="good")))]
    report = sync(rows(19), prune=True)
    assert not report.ok
    assert report.entries[-1].record_id in report.errors[0]


def test_nothing_is_archived_unless_the_ledger_says_so_first(synced):
    synced.quirks = [always(is_ledger_write, refuse(500))]
    report = sync(rows(19), prune=True)
    assert (report.archived, report.ok, len(synced.listing())) == (0, False, 20)


def test_the_ledger_leaves_other_members_of_the_dataset(synced):
    path = f"/eval/v1/datasets/{synced.dataset()['id']}"
    edit = after(lambda: synced.api.patch(path, json={"extra": {"owner": "ops"}}))
    synced.quirks = [once(is_ledger_write, edit)]
    assert sync(rows(19), prune=True).archived == 1
    assert synced.dataset()["extra"].keys() == {"owner", "_caseport"}


def test_an_archived_datasets_name_is_explained(synced):
    synced.api.post(f"/eval/v1/datasets/{synced.dataset()['id']}/archive")
    with pytest.raises(UsageError, match="archived dataset holds the name"):
        sync(rows(1))


def test_some_rows_under_new_keys_need_force(synced):
    source = [*rows(12), *({**row, "id": "new-" + row["id"]} for row in rows(8, start=12))]
    with pytest.raises(GuardError, match="8 of 8 new cases"):
        sync(source)


def test_nothing_is_archived_while_other_writes_fail(synced):
    synced.quirks = [always(lambda request: request.url.path.endswith("/bulk"), refuse(500))]
    report = sync(rows(20, start=2), prune=True)
    assert (report.failed, report.archived, len(synced.listing())) == (2, 0, 20)


def test_a_run_that_overlaps_a_prune_does_not_make_it_a_reviewers_archive(synced):
    synced.quirks = [once(is_archive, after(lambda: sync(rows(19))))]
    assert sync(rows(19), prune=True).archived == 1
    assert sync(rows(20)).created == 1

"""Keys, duplicates, and rows that share an input."""

from tests.support.rows import counts, rows, sync


def alike(*answers):
    return [{"question": "Same?", "answer": answer} for answer in answers]


def ids_by_answer(atlan):
    return {record["expected"]["value"]: record["id"] for record in atlan.listing()}


def test_equal_rows_collapse(atlan):
    report = sync(alike("A", "A"))
    assert counts(report) == {"created": 1, "skipped": 1}
    assert report.entries[1].reason == "the same as line 1"
    assert counts(sync(rows(1) * 2, target="atlan:keyed")) == {"created": 1, "skipped": 1}


def test_different_rows_under_one_key_name_each_other(atlan):
    report = sync([*rows(2), {"id": " k0 ", "question": "Other?", "answer": "A"}])
    first, _, third = report.entries
    assert counts(report) == {"created": 1, "rejected": 2}
    assert "line 3" in first.reason
    assert "line 1" in third.reason


def test_a_row_does_not_win_a_key_because_its_rival_is_broken(atlan):
    assert counts(sync([*rows(1), {"id": "k0", "question": "", "answer": "A"}])) == {"rejected": 2}


def test_rows_that_share_an_input_follow_their_records(atlan):
    assert counts(sync(alike("A", "B", "C"))) == {"created": 3}
    ids = ids_by_answer(atlan)
    assert counts(sync(alike("C", "A", "B"))) == {"unchanged": 3}
    assert counts(sync(alike("B2", "C", "A"))) == {"updated": 1, "unchanged": 2}
    assert ids_by_answer(atlan) == {"A": ids["A"], "B2": ids["B"], "C": ids["C"]}
    assert counts(sync(alike("C"))) == {"unchanged": 1, "missing": 2}


def test_an_archived_sibling_stays_archived_beside_a_pruned_one(atlan):
    sync(alike("A", "B", "C"))
    atlan.archive(next(key for key, answer in atlan.answers().items() if answer == "B"))
    assert counts(sync(alike("A", "B", "C"))) == {"unchanged": 2, "skipped": 1}
    sync(alike("B", "C"), prune=True)
    assert counts(sync(alike("D", "B", "C"))) == {"created": 1, "skipped": 1, "unchanged": 1}
    sync(alike("D", "B", "C", "A"))
    assert sorted(atlan.answers().values()) == ["A", "C", "D"]


def test_keyless_rows_find_records_that_another_tool_keyed(atlan):
    atlan.add_dataset()
    for answer in "AB":
        atlan.add_record(f"case-{answer}", input={"question": "Same?"}, expected={"value": answer})
    assert counts(sync(alike("B", "A"))) == {"unchanged": 2}
    assert counts(sync(alike("C", "B", "A"))) == {"created": 1, "unchanged": 2}


def test_a_new_sibling_does_not_swap_places_with_an_archived_one(atlan):
    sync(alike("A", "Bad"))
    atlan.archive(next(key for key, answer in atlan.answers().items() if answer == "Bad"))
    sync(alike("A", "New", "Bad"))
    assert sorted(atlan.answers().values()) == ["A", "New"]


def test_a_row_never_takes_the_record_of_a_sibling_that_was_not_read(atlan):
    sync(alike("A", "B"))
    ids = ids_by_answer(atlan)
    sync(alike("New", "A", "B"), limit=1)
    sync(alike(float("nan"), "B", "New", "Newer"))
    assert ids_by_answer(atlan).items() >= ids.items()

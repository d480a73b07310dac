"""What users have stored must open in every later release. Never edit these literals."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import caseport
from caseport.kit import digest
from caseport.mapping.mapper import input_key
from tests.support.rows import counts, rows, sync


def test_digests_never_change():
    assert digest("Größe") == "a1ddd8dd722a"
    assert digest({"b": [1.0, None, True], "a": "é"}) == "94e23b54e9d6"
    assert input_key("Question 0?") == "6e364d3ee6934dff"


def test_version_1_of_the_sandbox_marker_and_ledger():
    """It was left by syncing four rows, archiving k1, labelling k2 and pruning k3."""
    with closing(sqlite3.connect("sandbox.db")) as database:
        database.executescript((Path(__file__).parent / "stored/sandbox-v1.sql").read_text())
    source = rows(4)
    source[0]["answer"] = "New"
    report = sync(source, target="sandbox:cases")
    assert [entry.outcome for entry in report.entries] == ["updated", "skipped", "kept", "created"]


def test_a_later_releases_marker_stops_the_run(atlan):
    sync(rows(1))
    atlan.edit("k0", extra={"_caseport": {"v": 2}})
    with pytest.raises(caseport.UsageError, match="Upgrade caseport"):
        sync(rows(1))


def test_a_damaged_marker_counts_as_none(atlan):
    sync(rows(1))
    atlan.edit("k0", extra={"_caseport": {"v": 1, "fields": 3}}, expected={"value": "Mine"})
    assert counts(sync(rows(1))) == {"conflicts": 1}

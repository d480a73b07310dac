"""What users have stored must open in every later release. Never edit these literals."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import caseport
from caseport.kit import Ledger, digest
from caseport.mapping.mapper import input_key
from caseport.testing import AWKWARD, CaseList
from caseport_adapters.atlan.records import handle
from tests.support.rows import counts, rows, sync

STORED = Path(__file__).parent / "stored"


def test_digests_never_change():
    assert digest("Größe") == "a1ddd8dd722a"
    assert digest({"b": [1.0, None, True], "a": "é"}) == "94e23b54e9d6"
    assert input_key("Question 0?") == "6e364d3ee6934dff"


def test_version_1_of_the_sandbox_marker_and_ledger():
    """It was left by syncing four rows, archiving k1, labelling k2 and pruning k3."""
    with closing(sqlite3.connect("sandbox.db")) as database:
        database.executescript((STORED / "sandbox-v1.sql").read_text())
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


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_version_1_of_an_export(suffix):
    export = shutil.copy(STORED / f"export-v1.{suffix}", ".")
    assert caseport.sync(CaseList(AWKWARD[:17]), export).unchanged == 17


def test_version_1_of_the_job_and_mapping_files():
    Path("jobs.yaml").write_text(
        "version: 1\ndefaults: {schedule: 17 4 * * *, timezone: UTC, notify: failure}\n"
        "jobs: {a: {source: a.csv, target: 'sandbox:a', mapping: m.yaml, prune: true}}\n"
    )
    Path("m.yaml").write_text(
        "version: 1\nkey: n\ninput: {variables: {q: Q}}\nexpected: {column: A, regex: '\\d'}\n"
    )
    Path("a.csv").write_text("n,Q,A\n1,Why?,= 4\n")
    [entry] = caseport.run("jobs.yaml").entries
    assert entry.case.fields() == {"input": {"q": "Why?"}, "expected": "4"}


def test_version_1_of_a_checkpoint_and_of_derived_ids():
    checkpoint = {
        "since": "2026-10-01T00:00:00+00:00",
        "settings": "ab",
        "cursor": 7,
        "carried": ["1"],
    }
    stored = {
        "v": 1,
        "watched": {"k": "cd"},
        "sources": {"s": {"checkpoint": checkpoint}},
        "later": 1,
    }
    assert Ledger.from_json(stored).to_json() == stored
    assert handle("dataset_1", "k", generation=1) == "k-76e0f288dc67"

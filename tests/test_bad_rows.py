"""One bad row costs one row, and a bad start costs nothing."""

import json
from pathlib import Path

import pytest

from tests.support.registry import API_KEY, always, refuse

BAD_ROWS = {
    "no input": ("csv", "k500,,Answer", "no input"),
    "too many cells": ("csv", "k500,Hello, world,Answer", "too many cells"),
    "too few cells": ("csv", "k500,Cut off", "too few cells"),
    "stray quote": ("csv", 'k500,"Hi" she said,Answer', "closing quote"),
    "NUL": ("csv", "k500,Q\0,Answer", "NUL"),
    "lone surrogate": (
        "jsonl",
        r'{"id": "k500", "question": "\ud83d", "answer": "A"}',
        "surrogate",
    ),
    "surrogate in key": ("jsonl", r'{"id": "\ud83d", "question": "Q", "answer": "A"}', "surrogate"),
    "surrogate in a name": ("jsonl", r'{"id": "k500", "question": "Q", "\ud800": 1}', "surrogate"),
    "NaN": ("jsonl", '{"id": "k500", "question": "Q", "answer": NaN}', "NaN"),
    "overflow": ("jsonl", '{"id": "k500", "question": "Q", "answer": [1e999]}', "Infinity"),
    "cut off": ("jsonl", '{"id": "k500", "question": "Q', "not JSON"),
    "repeated name": ("jsonl", '{"id": "k500", "question": "Q", "question": "R"}', "twice"),
    "deep": ("jsonl", '{"id": "k500", "question": ' + "[" * 99 + "1" + "]" * 99 + "}", "nested"),
    "very deep": ("jsonl", "[" * 100_000, "nested"),
    "refused": ("csv", "k500,Forbidden words,Answer", "422"),
    "too large": ("csv", f"k500,{'long ' * 1_000_000},Answer", "413"),
}


@pytest.mark.parametrize(("format", "bad", "reason"), BAD_ROWS.values(), ids=BAD_ROWS)
def test_one_bad_row_among_a_thousand(atlan, run, format, bad, reason):
    atlan.quirks = [always(lambda request: b"Forbidden" in request.content, refuse(422))]
    if format == "csv":
        lines = ["id,question,answer", *(f"k{n},Q{n},A" for n in range(1000))]
    else:
        lines = [
            json.dumps({"id": f"k{n}", "question": f"Q{n}", "answer": "A"}) for n in range(1000)
        ]
    line = 502 if format == "csv" else 501
    lines[line - 1] = bad
    Path(f"cases.{format}").write_text("\n".join(lines))

    result = run("sync", f"cases.{format}", "atlan:cases", "--rejects", "rejects.jsonl", "--json")

    report = json.loads(result.stdout)
    assert (result.exit_code, report["read"], report["created"], report["rejected"]) == (
        1,
        1000,
        999,
        1,
    )
    assert len(atlan.records()) == 999
    [reject] = map(json.loads, Path("rejects.jsonl").read_text().splitlines())
    assert (reject["line"], reject["original"]) == (line, bad)
    assert reason in reject["reason"]


@pytest.mark.parametrize(
    ("environment", "arguments", "message"),
    [
        ({"ATLAN_API_KEY": "wrong-key-123"}, [], "401"),
        ({"ATLAN_API_KEY": "wrong-key-123\nx"}, [], "ATLAN_API_KEY holds a line break"),
        (
            {"ATLAN_API_KEY": "", "ATLAN_WORKSPACE_ID": ""},
            [],
            "ATLAN_API_KEY and ATLAN_WORKSPACE_ID",
        ),
        ({"ATLAN_BASE_URL": "http://me:wrong-key-123@127.0.0.1"}, [], "no password"),
        ({"ATLAN_BASE_URL": "127.0.0.1"}, [], "is not an address"),
        ({}, ["--expected", "Answr"], "Did you mean 'answer'?"),
        ({}, ["--expected", "question", "--input", "question"], "both the input and the expected"),
        ({}, ["--rejects", "cases.csv"], "would be overwritten"),
        ({}, ["--rejects", "nowhere/rejects.jsonl"], "folder"),
        ({}, ["--concurrency", "0"], "--concurrency"),
    ],
)
def test_a_bad_start_writes_nothing(atlan, run, monkeypatch, environment, arguments, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    Path("cases.csv").write_text("question,answer\nQ,A\n")
    result = run("sync", "cases.csv", "atlan:cases", "-v", *arguments)
    assert (result.exit_code, atlan.take_writes()) == (2, [])
    assert message in result.stderr
    assert "wrong-key-123" not in result.output
    assert not Path("sandbox.db").exists()


def test_a_key_that_the_service_echoes_appears_nowhere(atlan, run):
    atlan.quirks = [always(lambda r: b"Q" in r.content, refuse(422, detail=f"Bearer {API_KEY}"))]
    Path("cases.csv").write_text("question,answer\nQ,A\n")
    result = run("sync", "cases.csv", "atlan:cases", "-v", "--rejects", "rejects.jsonl")
    everything = result.output + Path("rejects.jsonl").read_text()
    assert "Bearer [secret]" in everything
    assert API_KEY not in everything


def test_a_clean_run_empties_the_rejects_file(run):
    for text, size in [("question,answer\n,A\n", 1), ("question,answer\nQ,A\n", 0)]:
        run("sync", "-", "sandbox:cases", "--rejects", "rejects.jsonl", stdin=text)
        assert len(Path("rejects.jsonl").read_text().splitlines()) == size


def test_the_rejects_file_is_never_the_source(run):
    run("sync", "-", "sandbox:a", "--rejects", "rejects.jsonl", stdin="question,answer\n,A\n")
    options = ["--input", "original", "--no-expected", "--rejects", "./rejects.jsonl"]
    assert run("sync", "rejects.jsonl", "sandbox:b", *options).exit_code == 2
    assert Path("rejects.jsonl").read_text()

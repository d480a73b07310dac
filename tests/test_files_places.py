"""Folders, patterns, standard input and URLs."""

import gzip
import logging
import sys
from pathlib import Path

import fsspec
import httpx
import pytest

import caseport
from tests.support.rows import rows
from tests.support.sockets import served

FILES = {
    "b.csv": b"ID,Question,Answer\n2,R,\n,,x,y\n",
    "a.jsonl": b'{"id": 1, "question": "Q", "answer": ""}\n',
    "more/c.csv.gz": gzip.compress(b"id,question,answer\n3,S,C\n"),
    "README.md": b"# Cases",
    ".hidden/d.csv": b'"',
    "~$lock.xlsx": b"\0",
}


@pytest.fixture(params=["data", "memory://bucket/data"])
def folder(request):
    for name, content in FILES.items():
        with fsspec.open(f"{request.param}/{name}", "wb") as file:
            file.write(content)
    yield request.param
    fsspec.filesystem("memory").store.clear()


def test_a_folder_is_one_source(folder):
    preview = caseport.preview(folder + "/")
    assert preview.source == "data"
    assert [(case.key, case.expected) for case in preview.cases] == [
        ("1", ""),
        ("2", None),
        ("3", "C"),
    ]
    assert [entry.place for entry in preview.entries] == ["b.csv, line 3"]
    assert "README.md" in preview.notes[0]


@pytest.mark.parametrize(
    ("pattern", "name", "keys"),
    [
        ("*.jsonl", "data/*.jsonl", ["1"]),
        ("**/*.csv*", "data/**/*.csv*", ["2", "3"]),
        ("more/c.csv.gz", "c.csv.gz", ["3"]),
    ],
)
def test_patterns(folder, pattern, name, keys):
    preview = caseport.preview(f"{folder}/{pattern}")
    assert (preview.source, [case.key for case in preview.cases]) == (name, keys)


def test_one_unreadable_file_stops_the_run(folder):
    with fsspec.open(f"{folder}/z.json", "wb") as file:
        file.write(b"[{")
    with pytest.raises(caseport.SourceError, match=r"z\.json, line 1"):
        caseport.sync(folder, "out.jsonl")
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("missing", ["*.parquet", "none.csv"])
def test_nothing_there_is_an_error(folder, missing):
    with pytest.raises(caseport.SourceError, match=r"holds no file|cannot be read"):
        caseport.preview(f"{folder}/{missing}")


def test_exports_and_plain_files_do_not_mix():
    caseport.sync(rows(1), "data/export.jsonl")
    Path("data/plain.jsonl").write_bytes(FILES["a.jsonl"])
    with pytest.raises(caseport.SourceError, match="different kinds"):
        caseport.preview("data")


def preview_of(files):
    Path("data").mkdir()
    for name, text in files.items():
        Path("data", name).write_text(text)
    return caseport.preview("data")


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("question,gold\nQ,A\n", '{"question": "R", "answer": "B"}'),
        ("question,answer\nQ,A\n", '{"question": "R", "contexts": [], "ground_truth": "B"}'),
    ],
)
def test_a_file_whose_answers_are_elsewhere_stops_the_run(plain, other):
    with pytest.raises(caseport.SourceError, match=r"a\.csv has no expected value"):
        preview_of({"a.csv": plain, "b.jsonl": other})


def test_json_cells_do_not_mix_with_typed_files():
    files = {
        "a.csv": 'user_input,reference\n"[{""type"": ""human""}]",A\n',
        "b.jsonl": '{"user_input": "R", "reference": "B"}',
    }
    with pytest.raises(caseport.SourceError, match=r"a\.csv.* each format on its own"):
        preview_of(files)


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "question,Expected Output\nQ,A\n", "b.csv": "Question,expected_output\nR,B\n"},
        {"a.jsonl": '{"question": "Q", "answer": "A"}\n{"question": "R", "Answer": "B"}'},
    ],
)
def test_spellings_of_a_column_are_one_column(files):
    found = [(case.input, case.expected, case.extra) for case in preview_of(files).cases]
    assert found == [("Q", "A", {}), ("R", "B", {})]


def test_linked_folders_are_followed_once():
    caseport.sync(rows(1), "elsewhere/a.jsonl")
    Path("data").mkdir()
    Path("data/linked").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../data")
    for source in ("data", "data/*/a.jsonl"):
        preview = caseport.preview(source)
        assert (len(preview.cases), preview.entries) == (1, [])


def test_a_name_with_brackets_is_a_file():
    Path("cases [1].jsonl").write_bytes(FILES["a.jsonl"])
    assert caseport.preview("cases [1].jsonl").source == "cases [1].jsonl"


def test_the_home_of_no_user():
    with pytest.raises(caseport.SourceError, match=r"~nobodyx/a\.csv cannot be read"):
        caseport.preview("~nobodyx/a.csv")


def test_closed_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(caseport.UsageError, match="Pipe a file in"):
        caseport.preview("-")


def test_format_serves_standard_input(run):
    result = run("preview", "-", "--format", "yaml", "--json", stdin="- question: Why?\n")
    assert '"Why?"' in result.stdout


@pytest.mark.parametrize(
    ("path", "name"),
    [("/a%20b.csv", "a b.csv"), ("/d/1/pub", "127.0.0.1/d/1/pub"), ("/gone.csv", None)],
)
def test_a_urls_secrets_reach_only_its_server(caplog, path, name):
    caplog.set_level(logging.DEBUG)
    seen = set()

    def handle(request):
        seen.add((request.url.query, request.headers["authorization"]))
        return httpx.Response(200 if name else 403, content=b"question\n" + b"Q\n" * 50)

    with served(handle) as base:
        url = base.replace("//", "//me:hush@") + path + "?sig=hush%2F%3D"
        if name:
            report = caseport.sync(url, "out.jsonl")
            assert (report.source, report.read) == (name, 50)
            said = f"{report.to_dict()}{Path('out.jsonl').read_text()}"
        else:
            with pytest.raises(caseport.SourceError, match="answered 403") as error:
                caseport.preview(url)
            said = str(error.value)
    assert seen == {(b"sig=hush%2F%3D", "Basic bWU6aHVzaA==")}
    assert "hush" not in said + caplog.text


@pytest.mark.parametrize(("scheme", "extra"), [("s3", "s3"), ("gs", "gs"), ("https", "http")])
def test_a_missing_extra_gives_the_command(monkeypatch, scheme, extra):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(caseport.UsageError, match=rf"pip install '\.\[{extra}\]'"):
        caseport.preview(f"{scheme}://127.0.0.1/a.csv")

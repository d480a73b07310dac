"""Reading CSV, TSV and JSON Lines."""

import csv
import io
import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from werkzeug.datastructures import FileStorage

import caseport
from caseport.kit import Context, ReadOptions
from caseport_adapters.files import limits
from caseport_adapters.files import source as file_source
from tests.support.rows import upload

CLEAN = 'id,question,answer\n007,"Größe, bitte?",1.10\n008,NA,null\n'
SEMICOLONS = "id;question;answer\n007;Größe, bitte?;1.10\n008;NA;null\n"
CASES = [("007", "Größe, bitte?", "1.10", {}), ("008", "NA", "null", {})]


def cases(content, name="cases.csv", **options):
    preview = caseport.preview(upload(content, name), **options)
    assert preview.ok, preview.entries
    return [(case.key, case.input, case.expected, case.extra) for case in preview.cases]


SAVED_AS = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": "id\tquestion\tanswer\n007\tGröße, bitte?\t1.10\n008\tNA\tnull\n",
    "sep line": "sep=|\nid|question|answer\n007|Größe, bitte?|1.10\n008|NA|null\n",
    "spaces": 'id, question, answer\n007, "Größe, bitte?", 1.10\n008, NA, null\n',
    "titles": "Support cases, March,\nExported by ops,,\n,,\n" + CLEAN,
    "title over semicolons": "Cases, v2, final, ours\n" + SEMICOLONS,
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "header case": CLEAN.replace("id,question,answer", "Case ID , Question,EXPECTED-ANSWER"),
    "pandas index": "".join(
        f"{n},{line}\n" for n, line in zip(["", 0, 1], CLEAN.splitlines(), strict=True)
    ),
    "joined exports": CLEAN.replace("008", "id,question,answer\n008"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it(content):
    assert cases(content) == CASES


CELL = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_text_stays_text(pairs, delimiter):
    written = [(str(n), f"Q{question}", f"{answer}A") for n, (question, answer) in enumerate(pairs)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "question", "answer"), *written])
    assert cases(text.getvalue()) == [(*row, {}) for row in written]


def test_json_lines_keep_their_types():
    text = '{"id":1,"input":0,"ideal":false,"n":9007199254740993,"s":"a\u2028b","z":null}\r\n\n'
    assert cases(text, "upload") == [("1", 0, False, {"n": 2**53 + 1, "s": "a\u2028b", "z": None})]


def test_a_rejected_row_is_placed_by_the_line_it_starts_on():
    [entry] = caseport.preview(upload('question,answer\n"a\nb",c\n\n"d\ne",f,g\n', "a.csv")).entries
    assert (entry.line, entry.row.original) == (5, '"d\ne",f,g\n')


def test_repeated_headers_become_a_list():
    assert cases("id,question,answer,answer\n1,Q,a,b\n2,R,c,\n") == [
        ("1", "Q", ["a", "b"], {}),
        ("2", "R", ["c"], {}),
    ]


def test_a_file_with_no_header_keeps_its_first_row():
    with pytest.raises(caseport.SourceError, match="--columns"):
        cases("1\tQ, R, S, T\tA\n")
    assert cases("1\tQ, R, S, T\tA\n", columns="id,question,answer") == [
        ("1", "Q, R, S, T", "A", {})
    ]


def test_a_code_page_is_asked_for_and_never_guessed():
    with pytest.raises(caseport.SourceError, match=r"line 2.*--encoding"):
        cases(CLEAN.encode("cp1252"))
    assert cases(CLEAN.encode("cp1252"), encoding="cp1252") == CASES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('question,answer\n"open,A\nQ,A\n', "line 2: a quote opens here"),
        ('question,answer\n"open,A\nQ,"A" b\nR,B\n', "line 2: a quote opens here"),
        ("{broken\n", "no row that can be read .line 1: not JSON"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    with pytest.raises(caseport.SourceError, match=message):
        cases(content, "upload")


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(caseport.SourceError, match="larger than"):
        cases(CLEAN)


@pytest.mark.parametrize(
    ("opened", "name"),
    [
        (lambda: io.StringIO(CLEAN), "upload"),
        (lambda: FileStorage(io.BytesIO(CLEAN.encode()), r"C:\Docs\a.csv", name="field"), "a.csv"),
        (lambda: SimpleNamespace(file=io.BytesIO(CLEAN.encode()), filename="a.csv"), "a.csv"),
    ],
    ids=["text", "Flask", "Starlette"],
)
def test_open_files(opened, name):
    preview = caseport.preview(opened())
    assert (preview.source, [case.key for case in preview.cases]) == (name, ["007", "008"])


@pytest.mark.parametrize(
    ("path", "options", "count"),
    [
        ("gsm8k/test.jsonl", {}, 1319),
        ("mgsm/mgsm_ja.tsv", {"columns": "question,answer"}, 250),
        ("banking77/test.csv", {"input": "text", "expected": "category"}, 3080),
        ("deepeval/convo_goldens.csv", {"input": "scenario", "expected": "expected_outcome"}, 15),
    ],
)
def test_public_datasets(data, path, options, count):
    assert caseport.sync(data / path, "sandbox:cases", **options).created == count
    assert caseport.sync(data / path, "sandbox:cases", **options).unchanged == count


def test_csv_spectrum(data):
    paths = [p for p in (data / "csv-spectrum/csvs").iterdir() if p.stem != "location_coordinates"]
    assert len(paths) == 11
    for path in paths:
        table = file_source.FileSource(path, Context(ReadOptions().widened(), ExitStack())).read()
        answers = (data / f"csv-spectrum/json/{path.stem}.json").read_bytes()
        assert [row.values for row in table.rows] == json.loads(answers)

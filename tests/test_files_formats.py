"""Reading JSON, YAML, Excel, Parquet, gzip and Python's own objects."""

import gzip
import io
import json
import subprocess
import sys
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import numpy
import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

import caseport
from caseport.kit import Row, Table
from caseport_adapters.files import limits, source
from tests.support.rows import rows, upload
from tests.test_files import CASES, CLEAN, cases

OBJECTS = [{"id": key, "question": q, "answer": a} for key, q, a, _ in CASES]
GRID = [["id", "question", "answer"], *(case[:3] for case in CASES)]
LINES = "".join(json.dumps(one) + "\n" for one in OBJECTS)
YAML = '- {id: "007", question: "Größe, bitte?", answer: "1.10"}\n'
YAML += '- id: 008\n  question: NA\n  answer: "null"\n'


def workbook(prepare=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, grid in sheets.items():
        sheet = book.create_sheet(title)
        for row in grid:
            sheet.append(row)
    if prepare:
        prepare(sheet)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(table):
    pyarrow.parquet.write_table(table, content := io.BytesIO())
    return content.getvalue()


SAVED_AS = {
    "list.json": json.dumps(OBJECTS),
    "pretty.json": json.dumps(OBJECTS, indent=2).encode("utf-16"),
    "keyed.json": json.dumps({"version": 2, "tags": ["a"], "cases": OBJECTS}),
    "lines.json": LINES,
    "list.jsonl": json.dumps(OBJECTS),
    "pretty.jsonl": "\n".join(json.dumps(one, indent=2) for one in OBJECTS),
    "list": json.dumps(OBJECTS, indent=2),
    "keyed": json.dumps({"cases": OBJECTS}),
    "list.yaml": YAML,
    "keyed.yml": "cases:\n" + YAML,
    "documents.yaml": "".join(f"---\n{json.dumps(one)}\n" for one in OBJECTS) + "---\n",
    "book.xlsx": workbook(Cases=GRID),
    "book": workbook(Notes=[["Read me"]], Empty=[], Cases=[["Title"], [], *GRID]),
    "table.parquet": parquet(pyarrow.Table.from_pylist(OBJECTS)),
    "table": parquet(pyarrow.Table.from_pandas(pandas.DataFrame(OBJECTS, index=[5, 5]))),
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "A.JSONL.GZ": gzip.compress(LINES.encode()),
    "unpacked on the way.yaml.gz": YAML,
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_format_gives_the_same_cases(name):
    assert cases(SAVED_AS[name], name) == CASES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[\n{"question": "Q"},\n]', "line 3: not JSON"),
        ("a.json", '[{"question": "Q", "question": "R"}]', "appears twice"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"train": [{}], "test": [{}]}', "several lists.*'train', 'test'"),
        ("a.json", '{"prompt": "P", "cases": [{"question": "Q"}]}', "one case, or .* 'cases'"),
        ("a.xlsx", workbook(A=[["Query", "Answer"], ["Q", "A"]], B=GRID), "'A', 'B'. Pass --sheet"),
        ("a.yaml", "just text", "single value"),
        ("a.yaml", "- question: Q\n- question: [\n", "a.yaml, line 3"),
        ("a.yaml", "# nothing\n", "is empty"),
        ("a.xlsx", b"PK\3\4cut off", "cannot be read as a workbook"),
        ("a.xlsx", CLEAN, "cannot be read as a workbook"),
        ("a.xlsx", workbook(Old=GRID, New=GRID), "'Old', 'New'. Pass --sheet"),
        ("a.parquet", SAVED_AS["table"][:-20], "cannot be read as Parquet"),
        ("a.csv.gz", SAVED_AS["a.csv.gz"][:-9], "cut-off gzip"),
        ("a.zip", b"PK\3\4", "Unpack it"),
        ("a.csv", "<!DOCTYPE html><title>Sign in</title>", "web page"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, content, message):
    with pytest.raises(caseport.SourceError, match=message):
        cases(content, name)


@pytest.mark.parametrize("document", [{"a": [{}], "b": [{}]}, {"a": 1}, {"tests": [{}]}])
def test_a_known_shape_is_offered_the_whole_document(monkeypatch, document):
    def reshaped(table, name, options):
        return Table([Row({"question": row.values}) for row in table.rows])

    monkeypatch.setattr(source, "reshaped", reshaped)
    assert [case[1] for case in cases(json.dumps(document), "a.json")] == [document]


def test_yaml_keeps_its_words_and_places_its_rows():
    text = "cases:\n- {question: 12:30, answer: No}\n- loose text\n"
    preview = caseport.preview(upload(text, "a.yaml"))
    assert [(case.input, case.expected) for case in preview.cases] == [("12:30", "No")]
    assert [entry.place for entry in preview.entries] == ["line 3"]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_titles_are_found_without_a_usual_name(name):
    Path("map.yaml").write_text("key: Nr\ninput: Frage\nexpected: Antwort\n")
    grid = [
        ["Fälle, März, Entwurf, neu"],
        ["Stand", "heute"],
        ["Nr", "Frage", "Antwort"],
        *GRID[1:],
    ]
    content = "".join(";".join(row) + "\n" for row in grid)
    assert (
        cases(content if name == "a.csv" else workbook(A=grid), name, mapping="map.yaml") == CASES
    )


def test_yaml_numbers_stay_as_written():
    text = "- {id: 1.10, question: 1.5, answer: 1.10}\n- {id: 12e34, question: Q, answer: 2}\n"
    assert [c[:3] for c in cases(text, "a.yaml")] == [("1.10", 1.5, "1.10"), ("12e34", "Q", 2)]
    [test] = cases("- {vars: {q: Q}, assert: [{type: similar, threshold: 0.80}]}", "a.yaml")
    assert test[2] == [{"type": "similar", "threshold": 0.8}]


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
@pytest.mark.parametrize("extra", [{}, {"examples": OBJECTS}])
def test_one_object_with_an_input_is_one_case(name, extra):
    text = json.dumps({"id": "k", "question": "Q", "answer": "A"} | extra, indent=2)
    assert cases(text, name) == [("k", "Q", "A", extra)]


@pytest.mark.parametrize("clean", ["", "q0,a0,\n"])
def test_a_mapping_files_input_marks_the_header(clean):
    Path("map.yaml").write_text("input: Query\nexpected: Gold\n")
    file = upload(f"Query,Gold,\n{clean}q1,a1,stray\n", "a.csv")
    preview = caseport.preview(file, mapping="map.yaml")
    assert (len(preview.cases), len(preview.entries)) == (bool(clean), 1)


def test_parquet_structs_lose_their_padding():
    turns = [{"role": "user", "content": "Q"}, {"role": "assistant", "tool_calls": [{"id": "1"}]}]
    chats = [{"messages": turns}]
    assert cases(parquet(pyarrow.Table.from_pylist(chats)), "a.parquet") == cases(chats, "a.jsonl")


def test_a_sheet_is_chosen_by_name():
    content = workbook(Old=GRID[:2], New=GRID[1:])
    assert cases(content, "a.xlsx", sheet="new", columns="id,question,answer") == CASES
    with pytest.raises(caseport.SourceError, match="It has 'Old', 'New'"):
        cases(content, "a.xlsx", sheet="Other")
    with pytest.raises(caseport.UsageError, match="not a workbook"):
        cases(CLEAN, sheet="Old")


def test_cells_are_what_a_person_sees():
    seen = [
        (42, "General", "42"),
        (0, "General", "0"),
        (False, "General", "FALSE"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (6.02e23, "General", "6.02E+23"),
        (123, "00000", "00123"),
        (-1.1, "0.00", "-1.10"),
        (3.14159, "0.00", "3.14159"),
        (0.07, "0%", "7%"),
        (0.07, "0.00%;[Red]-0.00%", "7.00%"),
        (0.07, "#,##0%", "7%"),
        (0.07, "0%_)", "7%"),
        (7, '0"%"', "7"),
        (datetime(2026, 3, 4), "yyyy-mm-dd h:mm", "2026-03-04"),
        (datetime(2026, 3, 4, 9, 30), "yyyy-mm-dd h:mm", "2026-03-04 09:30:00"),
        (time(9, 30), "h:mm", "09:30:00"),
    ]

    def style(sheet):
        for row, (_, format, _) in enumerate(seen, start=2):
            sheet.cell(row, 2).number_format = format

    grid = [["question", "answer"], *([f"Q{n}", one[0]] for n, one in enumerate(seen))]
    assert [case[2] for case in cases(workbook(style, A=grid), "a.xlsx")] == [s[2] for s in seen]


def test_cells_whose_value_is_gone_reject_their_rows():
    grid = [GRID[0], [1, "Q", "#DIV/0!"], [2, "R", "=1+1"], [1234567890123456789, "S", "A"]]
    preview = caseport.preview(upload(workbook(A=[*grid, [4, "T", "A"]]), "a.xlsx"))
    assert [case.key for case in preview.cases] == ["4"]
    for entry, cause in zip(preview.entries, ["an error", "no saved", "15 digits"], strict=True):
        assert cause in entry.reason


def test_a_formula_gives_its_result_and_a_merged_cell_fills_its_rows():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["question", "answer"])
        sheet.write_formula("A2", "=1+1", value=2)
        sheet.write("A3", "Q")
        sheet.merge_range("B2:B4", "Both")
    found = cases(content.getvalue(), "a.xlsx")
    assert [case[1:3] for case in found] == [("2", "Both"), ("Q", "Both")]


def test_parquet_values_keep_their_meaning():
    features = {
        "answer": {"_type": "ClassLabel", "names": ["no", "yes"]},
        "marks": {"_type": "List", "feature": {"_type": "ClassLabel", "names": ["a", "b"]}},
    }
    columns = {
        "question": ["Q", "R"],
        "answer": [1, -1],
        "marks": [[1, 0], []],
        "n": [2**53 + 1, None],
        "share": pyarrow.array([0.1, float("nan")], pyarrow.float32()),
        "day": [date(2026, 3, 4), None],
        "price": [Decimal("1.10"), None],
        "pairs": pyarrow.array([{"a": 1}, {}], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
    }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    first, second = cases(parquet(pyarrow.table(columns, metadata=metadata)), "a.parquet")
    assert (first[2], second[2]) == ("yes", None)
    assert [*first[3].values()] == [["b", "a"], 2**53 + 1, 0.1, "2026-03-04", "1.10", {"a": 1}]
    assert [*second[3].values()] == [[], None, None, None, None, {}]


def test_a_number_too_long_to_write_is_a_rejected_row():
    report = caseport.sync([{"question": "Q", "answer": 10**5000}], "sandbox:cases")
    assert [entry.reason for entry in report.entries] == [
        "expected holds a number with too many digits"
    ]


def test_a_dataframe_comes_back_with_exact_values():
    rows = [{"id": "a", "question": "Q", "answer": 2**53 + 1}, {"id": "b", "question": {"x": [1]}}]
    frame = caseport.preview(rows).to_dataframe()
    assert frame[["key", "input", "expected"]].to_numpy().tolist() == [
        ["a", "Q", 2**53 + 1],
        ["b", {"x": [1]}, None],
    ]


def test_a_dataframe_gives_json_values():
    frame = pandas.DataFrame(
        {
            "id": ["a", "b"],
            "question": [numpy.array([1, 2]), "R"],
            "answer": pandas.array([2**53 + 1, None], "Int64"),
            "share": numpy.array([0.1, numpy.nan], "float32"),
            "day": pandas.to_datetime(["2026-03-04", None]),
            "read": [False, True],
        }
    )
    preview = caseport.preview(frame.set_index("id"))
    assert [(case.key, case.input, case.expected, case.extra) for case in preview.cases] == [
        ("a", [1, 2], 2**53 + 1, {"share": 0.1, "day": "2026-03-04", "read": False}),
        ("b", "R", None, {"share": None, "day": None, "read": True}),
    ]


def test_items_that_are_no_cases_are_rejected():
    items = [*rows(1), "text", {"id": "k", "question": "Q", "answer": object()}]
    preview = caseport.preview(iter(items))
    assert (len(preview.cases), [entry.place for entry in preview.entries]) == (
        1,
        ["row 2", "row 3"],
    )
    with pytest.raises(caseport.UsageError, match="not dict"):
        caseport.preview(rows(1)[0])


LONG = [{"question": "Q" * 30_000, "id": n} for n in range(20)]


def shared_text():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet().write_column("A1", [row["question"] for row in LONG])
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(json.dumps(LONG).encode()),
        parquet(pyarrow.Table.from_pylist(LONG)),
        workbook(A=[[f"{n}{row['question']}"] for n, row in enumerate(LONG)]),
        shared_text(),
    ],
    ids=["gzip", "Parquet", "Excel", "one text in many cells"],
)
def test_the_size_limit_holds_for_what_is_packed(monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(caseport.SourceError, match="once it is unpacked"):
        cases(content, "upload")


def test_a_stray_cell_far_from_the_table_is_refused():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet().write_row("A1", GRID[0])
        book.worksheets()[0].write("XFD9000", "stray")
    with pytest.raises(caseport.SourceError, match="stray cell"):
        cases(content.getvalue(), "a.xlsx")


def test_a_value_past_the_limit_rejects_its_row(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL", 100)
    [entry] = caseport.preview(upload([*rows(1), LONG[0]])).entries
    assert "longer than 100 characters" in entry.reason


def test_text_files_load_no_heavy_library():
    Path("a.csv").write_text(CLEAN, "utf-8")
    code = "import caseport, sys; caseport.sync('a.csv', 'b.csv'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pandas", "pyarrow", "python_calamine", "xlsxwriter", "fsspec"}.isdisjoint(loaded)

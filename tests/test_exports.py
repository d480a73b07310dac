"""Files as targets, and exports read back."""

import csv
import io
import json
import stat
from contextlib import ExitStack
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import caseport
from caseport import Case
from caseport.kit import Context, ReadOptions, Stale
from caseport.testing import AWKWARD, Conformance, Tool
from caseport_adapters.files.target import FileTarget, file_name
from tests.support.rows import counts, rows, upload

FORMATS = ("jsonl", "csv", "xlsx", "parquet")
every_format = pytest.mark.parametrize("format", FORMATS)


class TestExports(Conformance):
    @pytest.fixture(params=FORMATS)
    def tool(self, request):
        return Tool(f"{{}}.{request.param}", page_size=3)


def spelled(cases):
    """As JSON text, since Python takes 0 for false."""
    return [json.dumps([case.key, case.fields()], sort_keys=True) for case in cases]


def read_back(path):
    preview = caseport.preview(path)
    assert preview.ok, preview.entries
    return preview.cases


def edit_csv(path, edit, encoding="utf-8", **dialect):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        grid = list(csv.reader(file))
    with Path(path).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(edit(grid))


TRICKS = [
    "=1+1",
    "'=x",
    "-5",
    "- a",
    "007",
    "true",
    "null",
    "_x0041_",
    "<r>a</r>",
    " ",
    "\r",
    "key",
]
TEXT = st.lists(
    st.sampled_from([*TRICKS, "\0", "\ufeff", "\uffff", "\\", '"', "\n"])
    | st.text(st.characters(codec="utf-8"), max_size=4),
    max_size=3,
).map("".join)
VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
CASE = st.builds(
    Case,
    key=TEXT.map(str.strip).filter(bool),
    input=TEXT.filter(str.strip) | st.integers() | st.dictionaries(TEXT, VALUE, min_size=1),
    expected=VALUE,
    categories=st.lists(TEXT, max_size=2),
    label=st.none() | TEXT,
    description=st.none() | TEXT,
    extra=st.dictionaries(TEXT, VALUE, max_size=2),
    beside_input=st.dictionaries(TEXT, VALUE, max_size=1),
)


@every_format
@settings(max_examples=30)
@given(st.lists(CASE, min_size=1, max_size=3, unique_by=lambda case: case.key))
def test_any_cases_come_back_equal(format, cases):
    path = Path(f"out.{format}")
    path.unlink(missing_ok=True)
    assert caseport.sync(cases, path).created == len(cases)
    assert spelled(read_back(path)) == spelled(cases)
    assert caseport.sync(cases, path).unchanged == len(cases)


@every_format
def test_the_same_cases_give_the_same_bytes(format):
    caseport.sync(AWKWARD, f"once.{format}")
    caseport.sync(AWKWARD[:5], f"deep/twice.{format}")
    caseport.sync(AWKWARD, f"deep/twice.{format}")
    assert Path(f"once.{format}").read_bytes() == Path(f"deep/twice.{format}").read_bytes()


@every_format
def test_an_export_keeps_the_name_of_the_input(format):
    caseport.sync([{"id": 1, "prompt": "P", "answer": "A"}], f"out.{format}")
    caseport.sync(f"out.{format}", "back.jsonl")
    assert json.loads(Path("back.jsonl").read_text())["_caseport"]["input"] == "prompt"


def test_the_stored_rows():
    case = Case(key="k", input="=A1", expected=[1], extra={"tier": "gold", " odd ": 1})
    caseport.sync([case], "out.csv")
    caseport.sync([case], "out.jsonl")
    header, cells = csv.reader(io.StringIO(Path("out.csv").read_text("utf-8")))
    assert ",".join(header) == (
        "\ufeffkey,input,expected,categories,label,description,extra.tier,_caseport"
    )
    assert cells[:-1] == ["k", "'=A1", "[1]", "", "", "", "gold"]
    ours = json.loads(cells[-1])
    assert [ours[name] for name in ("json", "defused", "rest")] == [
        ["expected"],
        ["input"],
        {"extra. odd ": 1},
    ]
    row = json.loads(Path("out.jsonl").read_text())
    assert row.pop("_caseport")["source"] == "list"
    assert row == case.model_dump(exclude={"provenance"})


def test_a_workbook_holds_no_formula():
    caseport.sync([Case(key="k", input="=1+1", expected="{=A1}")], "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2][1:3]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", "=1+1"), ("s", "{=A1}")]


def test_a_cell_too_long_for_excel_is_rejected_not_cut():
    cases = [Case(key="long", input="🙂" * 17_000), Case(key="fits", input="a" * 32_767)]
    assert counts(caseport.sync(cases, "out.xlsx")) == {"created": 1, "rejected": 1}
    assert spelled(read_back("out.xlsx")) == spelled(cases[1:])


def test_edits_and_added_rows_and_columns_survive_a_sync():
    caseport.sync(rows(2), "out.csv")

    def review(grid):
        header, first, second = grid
        first[2:4] = "Corrected", "hard, billing"
        copy = ["mine", "Copied?", *second[2:], ""]
        added = ["", "Added?", *[""] * (len(header) - 1)]
        return [[*header, "Notes"], [*first, "check"], [*second, ""], copy, added]

    edit_csv("out.csv", review, "utf-16", delimiter=";")
    assert counts(caseport.sync(rows(3), "out.csv", prune=True)) == {
        "created": 1,
        "kept": 1,
        "unchanged": 1,
    }
    first, _, copy, added, _ = read_back("out.csv")
    assert (first.expected, first.categories) == ("Corrected", ["hard", "billing"])
    assert (first.extra, copy.key, added.input) == ({"Notes": "check"}, "mine", "Added?")


def test_a_workbook_that_was_edited_and_saved_again():
    caseport.sync(AWKWARD, "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.active["E2"] = "approved"
    book.create_sheet("Notes")["A1"] = "To do"
    book.save("out.xlsx")
    assert counts(caseport.sync(AWKWARD, "out.xlsx")) == {"kept": 1, "unchanged": len(AWKWARD) - 1}
    with pytest.raises(caseport.UsageError, match="sheets beside the cases"):
        caseport.sync([*AWKWARD, Case(key="new", input="Q")], "out.xlsx")


RETYPED = {
    "007": "7",
    "1.10": "1.1",
    "false": "FALSE",
    str(2**62 + 1): "4.61169E+18",
    "2026-03-04": "3/4/2026",
}


def test_cells_that_a_spreadsheet_retyped_are_no_edits():
    cases = [*AWKWARD, Case(key="date", input="When?", expected="2026-03-04")]
    caseport.sync(cases, "out.csv")
    edit_csv("out.csv", lambda grid: [[RETYPED.get(cell, cell) for cell in row] for row in grid])
    assert spelled(read_back("out.csv")) == spelled(cases)
    assert "retyped 6 cells" in caseport.preview("out.csv").notes[0]
    assert caseport.sync(cases, "out.csv").unchanged == len(cases)


def test_one_respelled_cell_among_others_is_an_edit():
    caseport.sync(AWKWARD, "out.csv")
    edit_csv("out.csv", lambda grid: [["1.1" if c == "1.10" else c for c in row] for row in grid])
    assert caseport.sync(AWKWARD, "out.csv").kept == 1


@every_format
def test_another_file_is_replaced_only_by_force(format):
    path = Path(f"mine.{format}")
    path.write_text("question,answer\nQ,A\n")
    with pytest.raises(caseport.UsageError, match="--force"):
        caseport.sync(rows(1), path)
    assert path.read_text() == "question,answer\nQ,A\n"
    assert caseport.sync(rows(1), path, force=True).created == 1


@pytest.mark.parametrize(
    ("format", "damage"),
    [
        ("jsonl", lambda text: text + "{broken\n"),
        ("jsonl", lambda text: text.replace("}\n", "\n")),
        ("jsonl", lambda text: text.replace('"Answer 1"', "NaN")),
        ("csv", lambda text: text + "too,few\n"),
        ("csv", lambda text: text + '"open\n'),
        ("csv", lambda text: text.replace("{", "", 1)),
    ],
)
def test_a_broken_export_stops_the_run_even_by_force(format, damage):
    path = Path(f"out.{format}")
    caseport.sync(rows(2), path)
    path.write_text(damage(path.read_text("utf-8")), "utf-8")
    before = path.read_bytes()
    with pytest.raises(caseport.UsageError, match=r"line \d.*Nothing is written"):
        caseport.sync(rows(3), path, force=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("in/a.jsonl", "in/../in/a.jsonl"),
        ("in/a.jsonl", "link.jsonl"),
        ("in", "in/new.csv"),
        ("in/*.jsonl", "in/new.jsonl"),
    ],
)
def test_the_source_is_never_the_target(source, target):
    caseport.sync(rows(1), "in/a.jsonl")
    Path("link.jsonl").symlink_to("in/a.jsonl")
    with pytest.raises(caseport.UsageError, match="is the source"):
        caseport.sync(source, target, force=True)
    assert caseport.sync("in/*.jsonl", "in/beside.csv").created == 1


@pytest.mark.parametrize("target", ["out.txt", "-", "*.csv", "https://u:hush@127.0.0.1/a.csv?hush"])
def test_what_cannot_be_a_target(target):
    with pytest.raises(caseport.UsageError) as refusal:
        caseport.sync(upload(rows(1)), target)
    assert "hush" not in str(refusal.value)


def test_a_replaced_file_keeps_its_mode_and_its_link():
    caseport.sync(rows(1), "real.jsonl")
    Path("real.jsonl").chmod(0o640)
    Path("link.jsonl").symlink_to("real.jsonl")
    assert caseport.sync(rows(2), "link.jsonl").created == 1
    assert stat.S_IMODE(Path("real.jsonl").stat().st_mode) == 0o640
    assert len(read_back("real.jsonl")) == 2


def test_a_file_that_changed_meanwhile_is_left_alone():
    caseport.sync(rows(1), "out/a.jsonl")
    target = FileTarget("out/a.jsonl", Context(ReadOptions().widened(), ExitStack()))
    target.read()
    caseport.sync(rows(2), "out/a.jsonl")
    with pytest.raises(Stale):
        target.replace(b"")
    assert [path.name for path in Path("out").iterdir()] == ["a.jsonl"]
    assert len(read_back("out/a.jsonl")) == 2


def test_every_dataset_goes_to_a_file_of_its_own():
    for name in ("one", "two"):
        caseport.sync(rows(2), f"sandbox:{name}")
    assert caseport.sync("sandbox:*", "out/*.jsonl").created == 4
    assert sorted(path.name for path in Path("out").iterdir()) == ["one.jsonl", "two.jsonl"]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Größe v1.2", "Größe v1.2"),
        ("../a/b: c*", "a-b- c"),
        ("..", "dataset"),
        ("NUL", "_NUL"),
        ("日" * 100, "日" * 66),
    ],
)
def test_a_title_becomes_a_safe_file_name(title, name):
    assert file_name(title) == name

"""Which column goes where."""

import pytest

import caseport
from tests.support.rows import upload


def case(header, cells, **options):
    [only] = caseport.preview(upload(f"{header}\n{cells}\n", "a.csv"), **options).cases
    return only


@pytest.mark.parametrize("input", ["question", "Input", "PROMPT"])
@pytest.mark.parametrize(
    "expected",
    [
        "expected",
        "Answer",
        "expected_answer",
        "Expected Output",
        "ground_truth",
        "reference",
        "ideal",
    ],
)
def test_usual_names_need_no_flags(input, expected):
    mapped = case(f"Case_ID,id,{input},{expected},Tags,label", "k,9,Q,A,t,1")
    assert (mapped.key, mapped.input, mapped.expected, mapped.categories) == ("k", "Q", "A", ["t"])
    assert mapped.extra == {"id": "9", "label": "1"}


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("text,answer", "--input"),
        ("question,prompt", "'question' or 'prompt'"),
        ("question,answer,ground_truth", "'answer' or 'ground_truth'"),
        ("question,Best Answer", "--no-expected"),
    ],
)
def test_an_unclear_mapping_stops_and_lists_the_columns(header, advice):
    with pytest.raises(caseport.SourceError) as stop:
        case(header, header.replace("e", "x"))
    assert advice in str(stop.value)
    assert ", ".join(map(repr, header.split(","))) in str(stop.value)


def test_several_variables_make_an_object():
    assert case("a,b", "1,", input=["a", "b"]).input == {"a": "1", "b": ""}
    assert case("question", "Q", task_input="object").input == {"question": "Q"}


def test_the_expected_column_plays_no_other_part():
    mapped = case("question,category", "Q,refund", expected="category")
    assert (mapped.expected, mapped.categories, mapped.extra) == ("refund", [], {})


def test_optional_parts():
    mapped = case(
        "id,question,answer,status,note",
        "1,Q,,ok,N",
        no_key=True,
        label="status",
        description="note",
    )
    assert (mapped.expected, mapped.label, mapped.description) == (None, "ok", "N")
    assert mapped.extra == {"id": "1"}


@pytest.mark.parametrize("cell", ['"a, b"', "a;b;", "a|b|a", '"[""a"", ""b""]"', "\"['a', 'b']\""])
def test_lists_of_tags(cell):
    assert case("question,tags", f"Q,{cell}").categories == ["a", "b"]


def test_a_single_category_is_not_split():
    assert case("question,category", 'Q,"Law, tax"').categories == ["Law, tax"]


def test_a_mistyped_option_is_named():
    with pytest.raises(caseport.UsageError, match="Did you mean 'expected'"):
        case("question", "Q", expcted="a")

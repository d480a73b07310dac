"""promptfoo's tests, configs and sheets."""

import pytest

import caseport
from caseport.kit import ReadOptions, Row, Table
from caseport_adapters.files.shapes import reshaped
from tests.support.rows import upload


def equals(value):
    return {"type": "equals", "value": value}


def read(content, **options):
    name = "a.csv" if isinstance(content, str) else "a.jsonl"
    return caseport.preview(upload(content, name), **options)


def pairs(content, **options):
    return [(case.input, case.expected) for case in read(content, **options).cases]


def test_only_a_sole_equals_is_a_plain_answer():
    refusal = [{"type": "not-contains", "value": "refund"}]
    first = {"vars": {"q": "a"}, "assert": [equals(0)], "description": "D", "metadata": {"n": 1}}
    tests = [first | {"providerOutput": "M"}, {"vars": {"q": "b"}, "assert": refusal}]
    assert pairs(tests) == [("a", 0), ("b", refusal)]
    case = read(tests).cases[0]
    assert case.description == "D"
    assert case.extra == {"assert": [equals(0)], "n": 1, "providerOutput": "M"}


def test_a_config_has_defaults_scenarios_and_expansion():
    config = {
        "prompts": ["{{q}} in {{lang}}"],
        "defaultTest": {"vars": {"lang": "en"}, "assert": [equals("A")]},
        "tests": [
            {"vars": {"q": ["a", "b"], "lang": ["de", "fr"]}},
            {"vars": {"q": ["c", "d"]}, "options": {"disableVarExpansion": True}},
        ],
        "scenarios": [
            {
                "config": [{"vars": {"lang": "es"}}],
                "tests": [{"vars": {"q": "e"}, "assert": [equals("B")]}],
            }
        ],
    }
    assert pairs([config]) == [
        *(({"q": q, "lang": lang}, "A") for lang in ("de", "fr") for q in "ab"),
        ({"q": ["c", "d"], "lang": "en"}, "A"),
        ({"q": "e", "lang": "es"}, [equals("A"), equals("B")]),
    ]


def test_a_variable_that_holds_the_answer_leaves_the_input():
    test = {"vars": {"q": "Q", "gold": "A"}, "assert": [equals("{{ gold }}")]}
    assert pairs([test]) == [("Q", "A")]
    assert "'gold' holds an answer" in read([test]).notes[0]
    assert pairs([{"vars": {"q": "Q", "answer": "A"}}]) == [("Q", "A")]
    assert pairs([{"vars": {"q": "Q", "best": "A"}}], expected="best") == [("Q", "A")]
    assert pairs([{"prompts": ["{{q}} {{gold}}"], "tests": [test]}]) == [(test["vars"], "A")]


def test_files_and_code_are_reported_and_not_followed():
    code = [{"type": "python", "value": "file://check.py"}]
    tests = [
        "file://more.csv",
        {"vars": "v.yaml"},
        {"vars": {"q": "file://q.txt"}},
        {"$ref": "#/a"},
    ]
    result = read([{"prompts": [], "tests": [*tests, {"vars": {"q": "Q"}, "assert": code}]}])
    assert [(e.place, e.outcome) for e in result.entries] == [
        (f"test {n}", "rejected") for n in (1, 2, 3, 4)
    ]
    assert all("does not follow" in entry.reason for entry in result.entries)
    assert [case.expected for case in result.cases] == [code]
    assert "Nothing was run" in result.notes[0]


@pytest.mark.parametrize("part", ["vars", "assert", "options", "metadata"])
def test_a_malformed_test_is_rejected(part):
    result = read([{"vars": {"q": "Q"}}, {"vars": {"q": "R"}, part: 5}])
    assert [(entry.line, entry.outcome) for entry in result.entries] == [(2, "rejected")]


def test_a_providers_key_is_not_carried():
    provider = {"id": "judge", "config": {"apiKey": "hush"}}
    test = {"vars": {"q": "Q"}, "provider": provider, "options": {"provider": provider}}
    [case] = read([test | {"assert": [{"type": "llm-rubric", "provider": provider}]}]).cases
    assert "hush" not in case.model_dump_json()
    assert case.extra["provider"] == "judge"


def test_expansion_has_a_limit():
    with pytest.raises(caseport.SourceError, match="expands to more than 1,000,000 tests"):
        read([{"vars": {name: list("0123456789") for name in "abcdefghijkl"}}])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Paris", "Paris"),
        ("Note: call us", "Note: call us"),
        ("equals: cost", "cost"),
        ("", None),
        ("cost", [{"type": "cost"}]),
        ("not-contains: refund", [{"type": "not-contains", "value": "refund"}]),
        ("icontains-any: a, b", [{"type": "icontains-any", "value": ["a", "b"]}]),
        ("similar: Hi", [{"type": "similar", "value": "Hi", "threshold": 0.8}]),
        ("similar:dot(0.5):Hi", [{"type": "similar:dot", "value": "Hi", "threshold": 0.5}]),
        ("grade: is kind", [{"type": "llm-rubric", "value": "is kind"}]),
        ("file://a.py", [{"type": "python", "value": "file://a.py"}]),
    ],
)
def test_assertion_cells(cell, expected):
    assert pairs(f'text,__expected\nQ,"{cell}"\n') == [("Q", expected)]


def test_a_sheets_settings():
    text = (
        "a,b,__expected1,__expected2,__config:__expected2:threshold,__metric,__description,"
        '__metadata:topics[],__providerOutput\n1,2,A,bleu: B,0.5,m,D,"x\\,y, z",M\n'
    )
    [case] = read(text).cases
    assertions = [
        equals("A") | {"metric": "m"},
        {"type": "bleu", "value": "B", "metric": "m", "threshold": 0.5},
    ]
    assert (case.input, case.expected, case.description) == ({"a": "1", "b": "2"}, assertions, "D")
    assert case.extra == {"assert": assertions, "topics": ["x,y", "z"], "providerOutput": "M"}
    assert [(case.key, case.input) for case in read(text, key="a", input="b").cases] == [("1", "2")]


def test_a_sheet_with_no_setting_takes_the_presets_name():
    assert pairs("a,b\n1,2\n", mapping="promptfoo") == [({"a": "1", "b": "2"}, None)]


def test_an_unknown_document_is_handed_back():
    rows = [Row({"name": "suite", "tests": [{"question": "Q"}]})]
    table = Table(iter(rows))
    assert reshaped(table, "a.json", ReadOptions()) is table
    assert list(table.rows) == rows

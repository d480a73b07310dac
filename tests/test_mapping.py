"""Mapping files, filters and functions, as a user meets them."""

import json
from pathlib import Path

import pytest

import caseport
from tests.support.rows import upload

NESTED = [{"item": {"text": "Q", "team": "T", "lang": "de"}, "content": "C"}]
CHAT = [{"turns": [{"content": "Q"}, {"content": "A"}], "content": "C"}]


def preview(mapping, content, **options):
    Path("m.yaml").write_text(mapping)
    name = "a.csv" if isinstance(content, str) else "a.jsonl"
    return caseport.preview(upload(content, name), mapping="m.yaml", **options)


def parts(mapping, content, **options):
    [case] = preview(mapping, content, **options).cases
    return case.input, case.expected, case.extra


def reason(mapping, content):
    [entry] = preview(mapping, content).entries
    assert entry.outcome == "rejected"
    return entry.reason


def template(text):
    return f"expected: false\ninput:\n  template: {json.dumps(text)}"


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        (
            "input: text\nexpcted: gold",
            "line 2: 'expcted' is not a setting here. Did you mean 'expected'?",
        ),
        (
            "input:\n  column: text\n  regx: a",
            "line 3: 'regx' is not a setting here. Did you mean 'regex'?",
        ),
        (
            "input: text\n\nexpected: golf",
            "line 3: expected 'golf' is not a column. Did you mean 'gold'?",
        ),
        ("input:\n  column: text\n  regex: '('", "line 3: input.regex: not a regular expression"),
        ("input: {column: text, const: a}", "line 1: input: give exactly one of"),
        ("input: text\nexpected: [a]", "line 2: expected: give a column, a path"),
        ("input: text\nexpected: {path: 'a b'}", "line 2: expected 'a b' is not a JMESPath"),
        ("input: text\nexpected: nope(gold)", "has no function nope()"),
        ("input: '{{ txt }}'", "line 1: input 'txt' is not a column. Did you mean 'text'?"),
        ("input: {{ text }}", "line 1: a name must be text. Quote"),
        ("input: text\ndrop: [golf]", "line 2: drop 'golf' is not a column"),
        ("input: text\nwhere: gol == 'A'", "line 2: where 'gol' is not a column"),
        ("input: text\ninput: gold", "line 2: 'input' appears twice"),
        ("input: !!python/object/apply:print [a]", "line 1: the tag"),
        ("version: 2", "from a newer caseport"),
        ("- input", "must hold one YAML document"),
        ("input: text", "--no-expected"),
        ("input: text\nmetadata: gold", "--no-expected"),
    ],
)
def test_a_mistake_names_its_line_and_the_way_out(mapping, message):
    with pytest.raises(caseport.CaseportError) as stop:
        preview(mapping, "text,gold\nQ,A\n")
    assert message in str(stop.value)


def test_a_mistyped_preset_is_named(run):
    result = run("preview", "-", "--mapping", "promptfo", stdin="question\nQ\n")
    assert result.exit_code == 2
    assert "Did you mean 'promptfoo'?" in result.stderr


@pytest.mark.parametrize(
    ("mapping", "content", "result"),
    [
        ("input: Text", "text,answer,n\nQ,A,1", ("Q", "A", {"n": "1"})),
        ("input: [a, b]", "a,b,answer\n1,2,A", ({"a": "1", "b": "2"}, "A", {})),
        ("input: a\ntask_input: object", "a\n1", ({"a": "1"}, None, {})),
        (
            "input:\n  variables: {q: item.text, tone: {const: dry}}\nexpected: item.team",
            NESTED,
            ({"q": "Q", "tone": "dry"}, "T", {"item": {"lang": "de"}, "content": "C"}),
        ),
        (
            "input: turns[0].content\nexpected: turns[-1].content",
            CHAT,
            ("Q", "A", {"content": "C"}),
        ),
        (
            "input: '{{ item.text }}/{{ row.content }}'\nexpected: item.team",
            NESTED,
            ("Q/C", "T", {"item": {"lang": "de"}}),
        ),
        ("expected: {column: answer, default: 0}", "question,answer\nQ,", ("Q", 0, {})),
        ("expected: {column: absent, default: false}", "question\nQ", ("Q", False, {})),
        ("expected: {column: a, parse: json}", 'question,a\nQ,"{""n"": 1}"', ("Q", {"n": 1}, {})),
        ("expected: {column: a, split: ;}", "question,a\nQ,x; y;", ("Q", ["x", "y"], {})),
        ("expected: {column: a, split: ;, parse: json}", "question,a\nQ,1;2", ("Q", [1, 2], {})),
        ("expected: {column: a, regex: '= (\\d+)'}", "question,a\nQ,1+1 = 2", ("Q", "2", {})),
        ("drop: a", "question,answer,a,b\nQ,A,1,2", ("Q", "A", {"b": "2"})),
        ("drop: rest\nextra: {c: b}", "question,answer,a,b\nQ,A,1,2", ("Q", "A", {"c": "2"})),
        (
            "metadata: m",
            [{"question": "Q", "answer": "A", "n": 1, "m": {"n": 2, "o": 3}}],
            ("Q", "A", {"n": 1, "metadata.n": 2, "o": 3}),
        ),
    ],
)
def test_each_way_to_read_a_value(mapping, content, result):
    assert parts(mapping, content) == result


@pytest.mark.parametrize(
    ("mapping", "content", "result"),
    [
        (
            "input: item\nexpected: item.team\ndrop: [item.lang, content]",
            NESTED,
            ({"text": "Q"}, "T", {}),
        ),
        (
            "expected: from_json(m).gold\nmetadata: {column: m, parse: json}",
            'question,m\nQ,"{""gold"": 1, ""n"": 2}"',
            ("Q", 1, {"n": 2}),
        ),
        (
            "input: {column: m, parse: json}\nexpected: from_json(m).gold",
            'm\n"{""gold"": 1, ""n"": 2}"',
            ({"n": 2}, 1, {}),
        ),
        (
            "input: [question, choices]\nexpected: '{{ choices[n | int] }}'",
            [{"question": "Q", "choices": ["a", "b"], "n": "1"}],
            ({"question": "Q", "choices": ["a", "b"]}, "b", {}),
        ),
    ],
)
def test_the_answer_is_in_neither_the_input_nor_extra(mapping, content, result):
    assert parts(mapping, content) == result


@pytest.mark.parametrize("expected", ["turns", "turns[-1].content"])
def test_an_answer_that_cannot_be_taken_out_of_the_input_stops_the_run(expected):
    with pytest.raises(caseport.SourceError, match="the task would see the answer"):
        preview(f"input: turns\nexpected: {expected}", CHAT)


@pytest.mark.parametrize(
    "mapping",
    [
        "input: item.txt\nexpected: item.team",
        "input: item.text\nexpected: item.tem",
        "input: {variables: {a: item.text, b: item.lng}}\nexpected: item.team",
        "input: item.text\nexpected: 'item.{a: tem}'",
    ],
)
def test_a_path_that_matches_nothing_stops_a_full_read(mapping):
    with pytest.raises(caseport.SourceError, match="matches nothing in any row"):
        preview(mapping, NESTED)
    assert preview(mapping, NESTED, limit=1).source == "a.jsonl"


@pytest.mark.parametrize(
    ("mapping", "content", "message"),
    [
        ("expected: {column: a, parse: json}", "question,a\nQ,{", "'a' is not JSON"),
        ("expected: {column: a, regex: x}", "question,a\nQ,y", "the regex finds nothing"),
        ("input: {variables: {q: a, c: {const: 1}}}", "a,answer\n,A", "no input"),
        ("input: 'Q: {{ a }}'", "a,answer\n,A", "no input"),
        (template("{{ item.nope }}{{ content }}"), NESTED, "a value that the row lacks"),
        (template("{{ content.__class__ }}"), NESTED, "a value that the row lacks"),
        (template("{% for x in a %}" * 9 + "{% endfor %}" * 9), [{"a": "x" * 99}], "loops more"),
        (template("{{ a | join(a) | join(a) }}"), [{"a": "x" * 9999}], "gives more than"),
        (template("{% for x in a %}{{ a }}{% endfor %}"), [{"a": "x" * 9999}], "gives more than"),
    ],
)
def test_a_row_that_does_not_fit_is_rejected(mapping, content, message):
    assert message in reason(mapping, content)


@pytest.mark.parametrize(
    "text",
    [
        "{{ content.upper() }}",
        "{{ content * 999 }}",
        "{{ content ~ content }}",
        "{{ [content, content] }}",
        "{% include 'm.yaml' %}",
        "{% set a = content %}",
        "{{ content | attr('upper') }}",
        "{{ content",
    ],
)
def test_a_template_cannot_call_load_or_multiply(text):
    with pytest.raises(caseport.SourceError, match=r"line 2: input .*template"):
        preview(template(text), NESTED)


def test_a_template_has_loops_conditions_and_json_values():
    text = (
        "{{ row['My text'] | upper }}{% for k, v in o | items %} {{ loop.index }}.{{ k }}={{ v }}"
        "{% endfor %}{% if o.items in [2, 3] %} {{ l | join('+') }}{% endif %}"
    )
    row = {"My text": "{{ q }}", "o": {"items": 2, "ok": True}, "l": [None, False]}
    assert parts(template(text), [row]) == ("{{ Q }} 1.items=2 2.ok=true +false", None, {})


def test_the_final_number_of_each_gsm8k_answer(data):
    Path("m.yaml").write_text("expected: {column: answer, regex: '#### (.+)'}")
    read = caseport.preview(data / "gsm8k/test.jsonl", mapping="m.yaml")
    answers = [case.expected for case in read.cases]
    assert (len(answers), answers[0], read.entries) == (1319, "18", [])
    assert (sum("," in a for a in answers), sum(a[0] == "-" for a in answers)) == (14, 2)
    assert not any(case.extra for case in read.cases)


SHEET = 'question,answer,split,ok,tags\na,1,test,TRUE,"x, y"\nb,2,train,FALSE,x\nc,3,dev,TRUE,\n'


@pytest.mark.parametrize(
    ("mapping", "flags", "kept"),
    [
        ("where: {split: [test, dev]}", [], "ac"),
        ("where: {ok: true}", ["split!=dev"], "a"),
        ("where: to_number(answer) > `1`", [], "bc"),
        ("version: 1", ["Split=test", "Split=train"], "ab"),
        ("version: 1", ["tags=y"], "a"),
        ("version: 1", ["tags="], "c"),
    ],
)
def test_filters_skip_rows(mapping, flags, kept):
    read = preview(mapping, SHEET, where=flags)
    assert "".join(case.input for case in read.cases) == kept
    assert [entry.outcome for entry in read.entries] == ["skipped"] * (3 - len(kept))


def test_a_filter_on_a_path_that_matches_nothing_is_noted():
    read = preview("input: item.text\nexpected: false", NESTED, where="item.lng!=de")
    assert read.notes == ["The path 'item.lng' matches nothing in any row."]


def test_flags_win_over_a_mapping():
    mapping = "input: a\nexpected: b\ndrop: [a, b]"
    assert parts(mapping, "a,b,c,d\n1,2,3,4", input="c", expected="d") == ("3", "4", {})


def test_a_function_makes_skips_or_rejects_each_row():
    def mapping(row):
        if row["n"] == 1:
            return {"key": 7, "input": row["text"].upper(), "expected": 0}
        return {2: None, 3: {"inptu": 1}, 4: caseport.Case(key="k", input="I")}[row["n"]]

    read = caseport.preview(upload([{"n": n, "text": "q"} for n in range(1, 6)]), mapping=mapping)
    assert [(c.key, c.input, c.expected, c.extra) for c in read.cases] == [
        ("7", "Q", 0, {}),
        ("k", "I", None, {}),
    ]
    assert [entry.outcome for entry in read.entries] == ["skipped", "rejected", "rejected"]
    assert "raised KeyError (test_mapping.py, line" in read.entries[2].reason


def test_flags_on_rows_that_are_cases_already():
    rows = [
        {"id": n, "input": {"q": n, "gold": "G"}, "topic": n, "best": "B", "status": "ok"}
        for n in "ab"
    ]
    caseport.sync(upload(rows), "sandbox:d", no_expected=True, label="status")

    def read(**options):
        cases = caseport.preview("sandbox:d", **options).cases
        return [(case.key, case.input, case.expected, case.extra) for case in cases]

    assert read(where=["topic=b", "label=ok"], expected="input.gold") == [
        ("b", {"q": "b"}, "G", {"topic": "b", "best": "B"})
    ]
    assert read(where="extra.topic!=b", input="q", expected="best") == [
        ("a", "a", "B", {"topic": "a"})
    ]

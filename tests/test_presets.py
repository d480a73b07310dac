"""Other tools' files, read with no flags."""

import csv
import io
import json
import shutil
from itertools import combinations

import pytest

import caseport
from caseport.mapping.load import load_mapping, presets, recognise
from caseport.source import Row
from tests.support.rows import upload

USER, REPLY = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}
CALL = {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]}
HUMAN, AI = {"type": "human", "content": "Q"}, {"type": "ai", "content": "M"}

# A preset, a row, and its input, expected value and extra.
SAMPLES = [
    ("chat", {"messages": [USER, REPLY, USER, REPLY]}, {"messages": [USER, REPLY, USER]}, "A", {}),
    (
        "chat",
        {"messages": [USER, CALL], "tools": [1]},
        {"messages": [USER], "tools": [1]},
        CALL,
        {},
    ),
    ("chat", {"messages": [USER]}, {"messages": [USER]}, None, {}),
    (
        "chat",
        {"messages": [USER, REPLY | {"weight": 0}]},
        *({"messages": [USER]}, None, {"rejected_reply": REPLY | {"weight": 0}}),
    ),
    (
        "preference",
        {"input": {"messages": [USER]}, "preferred_output": [REPLY], "non_preferred_output": "M"},
        *({"messages": [USER]}, "A", {"non_preferred_output": "M"}),
    ),
    ("openai-evals", {"input": [USER], "ideal": ["A", "a"]}, {"messages": [USER]}, ["A", "a"], {}),
    (
        "openai-evals",
        {"messages": [USER, REPLY], "ideal": "x"},
        *({"messages": [USER]}, "x", {"reply": REPLY}),
    ),
    ("inspect", {"input": "[3, 1, 2]", "target": "A"}, "[3, 1, 2]", "A", {}),
    ("openai-evals", {"messages": [USER], "ideal": "A"}, {"messages": [USER]}, "A", {}),
    (
        "deepeval",
        {"input": "Q", "expected_output": "A", "actual_output": "M", "context": "a|b"}
        | {"additional_metadata": {"n": 1}, "comments": None, "expected_tools": None},
        *("Q", "A", {"actual_output": "M", "context": ["a", "b"], "n": 1}),
    ),
    ("deepeval", {"input": "Q", "actual_output": "M"}, "Q", None, {"actual_output": "M"}),
    (
        "deepeval",
        {"input": "Q", "expectedOutput": "A", "expectedTools": [{"name": "f"}]},
        *("Q", {"expected_output": "A", "expected_tools": [{"name": "f"}]}, {}),
    ),
    (
        "deepeval-conversations",
        {"scenario": "S", "expected_outcome": "A", "turns": [USER, REPLY], "name": None},
        *({"scenario": "S", "turns": [USER]}, "A", {"turns": [USER, REPLY]}),
    ),
    (
        "ragas",
        {"user_input": "Q", "reference": "A", "response": "M", "retrieved_contexts": ["c"]},
        *("Q", "A", {"response": "M", "retrieved_contexts": ["c"]}),
    ),
    (
        "ragas",
        {"user_input": [HUMAN, AI], "reference": "A", "reference_topics": ["t"]},
        {"messages": [HUMAN]},
        {"reference": "A", "reference_topics": ["t"]},
        {"conversation": [HUMAN, AI]},
    ),
    (
        "ragas-v1",
        {"question": "Q", "contexts": ["c"], "ground_truth": "A", "answer": "M"},
        *("Q", "A", {"answer": "M", "contexts": ["c"]}),
    ),
    (
        "inspect",
        {"input": "Q", "target": "", "id": None, "metadata": {"n": 1}},
        "Q",
        None,
        {"n": 1},
    ),
    ("inspect", {"input": [USER], "target": "A"}, {"messages": [USER]}, "A", {}),
    *(
        (
            "inspect",
            {"input": "Q", "target": "B", "choices": choices},
            {"input": "Q", "choices": ["x", "y"]},
            "B",
            {},
        )
        for choices in (["x", "y"], "x, y", "x y")
    ),
    (
        "langfuse",
        {"id": "k", "datasetId": "d", "status": "ACTIVE", "updatedAt": "now", "sourceTraceId": None}
        | {"input": {"q": "Q"}, "expectedOutput": {"a": 0}, "metadata": {"n": 1}},
        *("Q", {"a": 0}, {"n": 1}),
    ),
    (
        "braintrust",
        {"id": "k", "_xact_id": "9", "input": {"q": "Q", "r": "R"}, "expected": "A", "output": "M"},
        *({"q": "Q", "r": "R"}, "A", {"output": "M"}),
    ),
    (
        "langsmith",
        {"inputs": {"q": "Q"}, "outputs": {"a": "A"}, "metadata": {"n": 1}},
        *("Q", {"a": "A"}, {"n": 1}),
    ),
]
IDS = [sample[0] for sample in SAMPLES]


def sheet(row):
    text = io.StringIO()
    cells = [json.dumps(v) if isinstance(v, list | dict) else v for v in row.values()]
    csv.writer(text).writerows([row, cells])
    return upload(text.getvalue(), "a.csv")


def parts(file, **options):
    [case] = caseport.preview(file, **options).cases
    return [case.input, case.expected, case.extra]


@pytest.mark.parametrize("sample", SAMPLES, ids=IDS)
def test_a_file_is_recognised_and_a_copy_of_its_preset_does_the_same(sample):
    preset, row, *result = sample
    assert caseport.preview(upload([row])).notes == [
        f"The file has the shape of the {preset!r} preset."
    ]
    assert parts(upload([row])) == result
    assert parts(upload([row]), mapping=shutil.copy(presets()[preset], "mine.yaml")) == result


@pytest.mark.parametrize("sample", SAMPLES, ids=IDS)
def test_json_cells_give_the_same_case(sample):
    preset, row, *result = sample
    assert parts(sheet(row), mapping=preset) == result
    if preset != "langsmith":
        assert parts(sheet(row)) == result


def test_signatures_exclude_each_other():
    rows = {preset: row for preset, row, *_ in SAMPLES}
    rows["cases"] = dict.fromkeys(load_mapping("cases").spec.recognise.columns, "x")
    rows["promptfoo"] = {"vars": {}, "__expected": None}
    assert rows.keys() == {name for name in presets() if load_mapping(name).spec.recognise}
    for (one, first), (other, second) in combinations(rows.items(), 2):
        both = first | second
        assert recognise(list(both), [Row(both)], f"{one} + {other}").preset in (None, one, other)


@pytest.mark.parametrize(
    "row",
    [
        {"id": "1", "input": "Q", "ideal": "A", "tags": "t"},
        {"input": "Q", "expected": "A", "tags": "t", "metadata": {"n": 1}},
        {"prompt": "Q", "messages": [USER, REPLY], "answer": "A"},
        {"input": "Q", "expected": "A", "actual_output": "M"},
        {"input": "Q", "expected": "A", "target": "de"},
        {"question": "Q", "answer": "A", "vars": {"a": 1}, "assert": "x"},
        {"question": "Q", "answer": "A", "input_tokens": "1", "output_tokens": "2"},
    ],
)
def test_an_ordinary_file_keeps_the_usual_names(row):
    for file in (lambda: upload([row]), lambda: sheet(row)):
        assert caseport.preview(file()).cases == caseport.preview(file(), mapping="columns").cases
        assert parts(file())[:2] == ["Q", "A"]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"input": "Q", "actual_output": "M", "gold": "A"}, {}, "'gold' may hold it"),
        ({"messages": [USER], "gold": "A"}, {}, "'gold' may hold it"),
        ({"messages": [USER, REPLY], "model": "m"}, {}, "--input"),
        ({"inputs": {"q": 1}, "outputs": {"a": 1}, "run_type": "llm"}, {}, "--input"),
        ({"messages": [USER, REPLY], "gold": "g"}, {}, "'gold' may hold .* --mapping chat"),
        ({"messages": [USER, REPLY], "expected": "g"}, {"mapping": "chat"}, "would go to extra"),
        ({"question": "Q", "contexts": ["c"], "answer": "M"}, {}, "--expected answer"),
        ({"input": {"question": "Q", "answer": "A"}}, {}, "--expected input.answer"),
        ({"inputs": {"q": "Q", "answer": "A"}, "outputs": None}, {}, "--expected inputs.answer"),
        ({"question": "Q"}, {"mapping": "ragas"}, "Is it the right preset"),
    ],
)
def test_a_doubtful_file_stops(row, options, message):
    with pytest.raises(caseport.SourceError, match=message):
        caseport.preview(upload([row]), **options)


def test_the_ways_out_of_a_doubt():
    chat, asked = [{"messages": [USER, REPLY], "gold": "g"}], {"messages": [USER]}
    assert parts(upload(chat), expected="gold") == [asked, "g", {"reply": "A"}]
    assert parts(upload(chat), mapping="chat") == [asked, "A", {"gold": "g"}]
    ragas = [{"question": "Q", "contexts": ["c"], "answer": "M"}]
    assert parts(upload(ragas), expected="answer")[1] == "M"
    assert parts(upload(ragas), no_expected=True)[1] is None
    item = {"datasetId": "d", "input": {"q": "Q", "answer": "A"}, "expectedOutput": None}
    with pytest.raises(caseport.SourceError, match=r"'from_json\(input\).answer'"):
        parts(sheet(item))
    assert parts(sheet(item), expected="from_json(input).answer")[:2] == ["Q", "A"]
    assert parts(upload([item]), expected="input.answer")[:2] == ["Q", "A"]


def test_numpy_lists_keep_their_members():
    row = {"user_input": "Q", "reference_contexts": "['c1' \"it's ' x\"\n 'c3']"}
    assert parts(sheet(row))[1] == {"reference_contexts": ["c1", "it's ' x", "c3"]}


@pytest.mark.parametrize("answer", [{}, {"ideal": "x"}])
def test_a_chat_that_is_only_a_reply_is_rejected(answer):
    read = caseport.preview(upload([{"messages": m} | answer for m in ([USER, REPLY], [REPLY])]))
    assert [(entry.line, entry.outcome) for entry in read.entries] == [(2, "rejected")]


def test_langfuse_keeps_ids_and_text_and_skips_archived_items():
    item = {"datasetId": "d", "input": "[1]", "expectedOutput": False}
    read = caseport.preview(upload([item | {"id": s, "status": s} for s in ("ACTIVE", "ARCHIVED")]))
    assert [(c.key, c.input, c.expected) for c in read.cases] == [("ACTIVE", "[1]", False)]
    assert [entry.outcome for entry in read.entries] == ["skipped"]


def test_langsmith_columns_lose_one_prefix():
    row = {"input_input": "Q", "output_a": "A", "metadata_n": "1"}
    assert parts(sheet(row)) == ["Q", {"a": "A"}, {"n": "1"}]
    assert parts(sheet(row), task_input="object")[0] == {"input": "Q"}
    assert parts(sheet(row), input="input_input", expected="output_a")[:2] == ["Q", "A"]


def test_ragas_lists_in_a_sheet_are_python_literals():
    row = {"user_input": "Q", "reference_contexts": "['a', \"b's\"]", "synthesizer_name": "s"}
    [case] = caseport.preview(sheet(row)).cases
    assert (case.expected, case.categories) == ({"reference_contexts": ["a", "b's"]}, ["s"])


def test_a_preview_reads_back_as_the_same_cases(run):
    text = "id,question,answer,tags,n\nk,Q,A,t,\n"
    printed = run("preview", "-", "--json", stdin=text).stdout
    [case] = caseport.preview(upload(printed)).cases
    assert (case.key, case.fields()) == (
        "k",
        caseport.preview(upload(text, "a.csv")).cases[0].fields(),
    )


def test_deepevals_own_conversations(data):
    cases = caseport.preview(data / "deepeval/convo_goldens.csv").cases
    assert [case.key for case in cases] == [f"Name {n}" for n in range(1, 16)]
    assert cases[0].expected == "User receives accurate weather forecast"
    assert cases[0].extra["context"] == ["Weather", "Paris"]
    for case in cases:
        assert list(case.input) == ["scenario", "user_description", "turns"]
        assert [turn["role"] for turn in case.input["turns"]] == ["user"]
        assert [turn["role"] for turn in case.extra["turns"]] == ["user", "assistant"]

"""YAML with JSON's types, and its limits."""

import pytest

from caseport.yamltext import YamlError, load_yaml


def test_values_keep_their_meaning():
    [document] = load_yaml("[No, on, 12:30, 010, 2026-01-02, '1', 9007199254740993, 1.5, ~, true]")
    texts = ["No", "on", "12:30", "010", "2026-01-02", "1"]
    assert document.value == [*texts, 2**53 + 1, 1.5, None, True]


def test_aliases_merges_and_lines():
    [document] = load_yaml("a: &a {x: 1, y: 2}\nb:\n  <<: *a\n  y: 3\n")
    assert document.value["b"] == {"x": 1, "y": 3}
    assert [document.line(path) for path in [("b", "y"), ("b", "x")]] == [4, 2]


def aliases(levels, body):
    lines = (f"a{n + 1}: &a{n + 1} {body.replace('*', f'*a{n}')}" for n in range(levels))
    return "\n".join(["a0: &a0 x", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (aliases(12, "[*, *, *, *, *, *, *, *, *]"), "line 8: its aliases stand for more than"),
        (aliases(99, "[[*]]"), "line 34: it is nested more than 64 levels"),
        ("[" * 100_000, "line 1: .*nest"),
        ("a: &a [*a]", r"line 1: \*a has no anchor"),
        ("a: 1\nb: !!binary aGk=", "line 2: the tag"),
        ("a: 1\nb: \x01", "line 2: not YAML: it holds a control character"),
        ("a: 1\n b: 2", "line 2: not YAML"),
    ],
    ids=["aliases", "deep aliases", "deep", "cycle", "tag", "control", "syntax"],
)
def test_what_is_refused(text, message):
    with pytest.raises(YamlError, match=message):
        load_yaml(text)

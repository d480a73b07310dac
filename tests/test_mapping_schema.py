"""The published schema. To renew it: caseport schema mapping > docs/schemas/mapping.json"""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from caseport.yamltext import load_yaml

ROOT = Path(__file__).parent.parent
PUBLISHED = ROOT / "docs/schemas/mapping.json"


def mistakes(text):
    validator = Draft202012Validator(json.loads(PUBLISHED.read_text()))
    return [error.message for error in validator.iter_errors(load_yaml(text)[0].value)]


def test_the_published_schema_is_current(run):
    assert run("schema", "mapping").stdout == PUBLISHED.read_text()


@pytest.mark.parametrize("preset", sorted(ROOT.glob("mappings/*.yaml")), ids=lambda path: path.stem)
def test_each_preset_is_valid(preset):
    assert mistakes(preset.read_text()) == []


@pytest.mark.parametrize("text", ["inptu: a", "input: {colum: a}", "expected: true"])
def test_the_schema_finds_mistakes(text):
    assert mistakes(text)

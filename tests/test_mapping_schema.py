"""The published schema. To renew it: python -m tests.test_mapping_schema"""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from caseport.mapping.spec import MappingSpec
from caseport.yamltext import load_yaml

ROOT = Path(__file__).parent.parent
PUBLISHED = ROOT / "docs/schemas/mapping.json"


def current():
    return {"$schema": Draft202012Validator.META_SCHEMA["$id"], **MappingSpec.model_json_schema()}


def mistakes(text):
    validator = Draft202012Validator(json.loads(PUBLISHED.read_text()))
    return [error.message for error in validator.iter_errors(load_yaml(text)[0].value)]


def test_the_published_schema_is_current():
    assert json.loads(PUBLISHED.read_text()) == current()


@pytest.mark.parametrize("preset", sorted(ROOT.glob("mappings/*.yaml")), ids=lambda path: path.stem)
def test_each_preset_is_valid(preset):
    assert mistakes(preset.read_text()) == []


@pytest.mark.parametrize("text", ["inptu: a", "input: {colum: a}", "expected: true"])
def test_the_schema_finds_mistakes(text):
    assert mistakes(text)


if __name__ == "__main__":
    PUBLISHED.write_text(json.dumps(current(), indent=2) + "\n")

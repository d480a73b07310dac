"""promptfoo's tests, as the rows that its preset maps. No file is followed and no code is run."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from caseport.kit import Json, ReadOptions, Row, SourceError, Table, has_usual_name

MAX_TESTS = 1_000_000

Test = dict[str, Json]

_OBJECTS = ("vars", "metadata", "options")
_SETTINGS = {*_OBJECTS, "assert", "description", "threshold", "provider", "providerOutput"}
_CODE = ("javascript", "python", "ruby")
_REFERENCE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ELSEWHERE = "a file or code, which caseport does not follow"


def is_test(values: Json) -> bool:
    """Whether a row is a promptfoo test."""
    if not isinstance(values, dict) or not values.keys() & {"vars", "assert"}:
        return False
    if any(has_usual_name(name, role) for name in values for role in ("input", "expected")):
        return False
    if isinstance(values.get("vars"), dict):
        return True
    return values.keys() <= _SETTINGS and (
        isinstance(values.get("assert"), list) or _is_link(values.get("vars"))
    )


def is_config(values: Test) -> bool:
    """Whether a document is a promptfoo config."""
    tests = values.get("tests")
    if values.keys() & {"prompts", "providers", "defaultTest"}:
        return bool(values.keys() & {"tests", "scenarios"})
    return isinstance(tests, list) and any(map(is_test, tests))


def expanded(table: Table, name: str, options: ReadOptions) -> Table:
    """One row for each test that promptfoo would run."""
    tests: list[tuple[Row, str]] = []
    count, is_whole = 0, True
    for row in table.rows:
        prompts = json.dumps(row.values.get("prompts", ""), default=str)
        for test in _tests(row):
            count += math.prod(map(len, _lists(test.values).values()))
            if count > MAX_TESTS:
                raise SourceError(
                    f"{name} expands to more than {MAX_TESTS:,} tests. Split it up, or set "
                    "options.disableVarExpansion where a list is one value."
                )
            is_whole = is_whole and _ELSEWHERE not in (test.problem or "")
            tests.append((test, prompts))
    # Whoever names the input or the answer divides the variables.
    divides = not (options.input or options.expected)
    rows = [
        _answered(row, prompts, divides) for test, prompts in tests for row in _combinations(test)
    ]
    columns = ["vars", "__expected", *(column for row in rows for column in row.values)]
    return replace(
        table,
        rows=rows,
        columns=[*dict.fromkeys(columns)],
        preset="promptfoo",
        complete=table.complete and is_whole,
        notes=[*table.notes, *_notes(rows)],
    )


def _tests(row: Row) -> Iterator[Row]:
    config = row.values
    if not is_config(config):
        yield row if row.problem or row.skip else _merged(row, [config])
        return
    default = config.get("defaultTest") or {}
    for n, test in enumerate(_listed(config.get("tests")), start=1):
        yield _merged(Row({}, place=f"test {n}"), [default, test])
    for s, scenario in enumerate(_listed(config.get("scenarios")), start=1):
        parts = scenario if isinstance(scenario, dict) else {"tests": scenario}
        settings: list[Json] = _listed(parts.get("config")) or [{}]
        tests: list[Json] = _listed(parts.get("tests")) or [{}]
        for n, pair in enumerate(product(settings, tests), start=1):
            yield _merged(Row({}, place=f"scenario {s}, test {n}"), [default, *pair])


def _merged(row: Row, layers: list[Json]) -> Row:
    """A test over its defaults."""
    test: Test = {}
    for layer in layers:
        if problem := _problem(layer):
            return replace(row, values={}, problem=problem)
        if (layer.get("options") or {}).get("disableDefaultAsserts"):
            test.pop("assert", None)
        for name, value in layer.items():
            if name in _OBJECTS:
                test[name] = test.get(name, {}) | (value or {})
            elif name == "assert":
                test[name] = test.get(name, []) + (value or [])
            else:
                test[name] = value
    for name, value in test.get("vars", {}).items():
        if any(map(_is_link, _listed(value))):
            problem = f"its variable {name!r} is in {_ELSEWHERE}. Write the value out"
            return replace(row, values={}, problem=problem)
    return replace(row, values=_with_numbers(_without_credentials(test)))


def _problem(layer: Json) -> str | None:
    if not isinstance(layer, dict) or layer.keys() & {"$ref", "path"}:
        return f"it or its defaults are in {_ELSEWHERE}. Sync that file, or write the test out"
    variables = layer.get("vars") or {}
    if not isinstance(variables, dict) or _is_link(variables):
        return f"its vars are in {_ELSEWHERE}. Write them out"
    for name in ("metadata", "options"):
        if not isinstance(layer.get(name) or {}, dict):
            return f"its {name} must be a mapping"
    return None if isinstance(layer.get("assert") or [], list) else "its assert must be a list"


def _without_credentials(test: Json, depth: int = 8) -> Json:
    """A provider's settings may hold an API key, so only its ID is kept."""
    if not isinstance(test, dict) or not depth:
        return test
    test = dict(test)
    for name in test.keys() & {"provider", "providers"}:
        ids = [one.get("id") if isinstance(one, dict) else one for one in _listed(test[name])]
        test[name] = ids if isinstance(test[name], list) else next(iter(ids), None)
    if "options" in test:
        test["options"] = _without_credentials(test["options"], depth - 1)
    if isinstance(test.get("assert"), list):
        test["assert"] = [_without_credentials(one, depth - 1) for one in test["assert"]]
    return test


def _with_numbers(test: Json, depth: int = 8) -> Json:
    """YAML's 0.80 arrives as text, but these settings are numbers."""
    if not isinstance(test, dict) or not depth:
        return test
    numbers = {
        name: float(test[name])
        for name in ("threshold", "weight")
        if isinstance(test.get(name), str) and _DECIMAL.fullmatch(test[name])
    }
    if isinstance(test.get("assert"), list):
        test = test | {"assert": [_with_numbers(one, depth - 1) for one in test["assert"]]}
    return test | numbers


def _lists(test: Test) -> dict[str, list[str]]:
    """The variables that give one test for each of their members."""
    if test.get("options", {}).get("disableVarExpansion"):
        return {}
    return {
        name: value
        for name, value in test.get("vars", {}).items()
        if value and isinstance(value, list) and all(isinstance(one, str) for one in value)
    }


def _combinations(row: Row) -> Iterator[Row]:
    if not (lists := _lists(row.values)):
        yield row
        return
    for chosen in product(*lists.values()):
        variables = row.values["vars"] | dict(zip(lists, chosen, strict=True))
        yield replace(row, values=row.values | {"vars": variables})


def _answered(row: Row, prompts: str, divides: bool) -> Row:
    """Find the answer, and take the variables that hold it out of the input."""
    if not row.values:
        return row
    variables, assertions = row.values.get("vars", {}), row.values.get("assert", [])
    sole = assertions[0] if len(assertions) == 1 and isinstance(assertions[0], dict) else {}
    is_answer = sole.get("type") == "equals" and "value" in sole and not _is_code(sole)
    answer = _REFERENCE.fullmatch(str(sole["value"]).strip()) if is_answer else None
    answers = {
        name: value
        for name, value in variables.items()
        if (has_usual_name(name, "expected") or (answer and answer[1] == name))
        and not re.search(r"\{\{\s*" + re.escape(name) + r"\b", prompts)
    }
    if is_answer:
        expected = _filled(sole["value"], variables)
    elif assertions:
        expected = [
            one | {"value": _filled(one["value"], variables)}
            if isinstance(one, dict) and "value" in one and not _is_code(one)
            else one
            for one in assertions
        ]
    else:
        expected = next(iter(answers.values())) if len(answers) == 1 else answers or None
    values = row.values | {"__expected": expected}
    if divides and 0 < len(answers) < len(variables):
        values["vars"] = {name: value for name, value in variables.items() if name not in answers}
        if assertions:
            values["answer_vars"] = answers
    return replace(row, values=values)


def _filled(value: Json, variables: Test) -> Json:
    """A value that is only `{{name}}` is that variable. Longer templates stay as they are."""
    match = _REFERENCE.fullmatch(value.strip()) if isinstance(value, str) else None
    return variables.get(match[1], value) if match else value


def _notes(rows: list[Row]) -> Iterator[str]:
    tests = [row.values for row in rows]
    if count := sum(any(map(_is_code, test.get("assert", ()))) for test in tests):
        yield (
            f"Assertions that are code or name a file, in {count:,} of the tests, are carried as "
            "text. Nothing was run or opened."
        )
    for name, count in Counter(name for t in tests for name in t.get("answer_vars", ())).items():
        yield (
            f"The variable {name!r} holds an answer in {count:,} of the tests, and is left out of "
            "their input. If the task needs it, name each variable with --input."
        )


def _is_code(assertion: Json) -> bool:
    if not isinstance(assertion, dict) or _is_link(assertion):
        return True
    kind = str(assertion.get("type")).removeprefix("not-")
    return kind in _CODE or _is_link(assertion.get("value"))


def _is_link(value: Json) -> bool:
    if isinstance(value, dict):
        return "$ref" in value
    return isinstance(value, str) and value.startswith(("file://", "package:"))


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]

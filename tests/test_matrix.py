"""Awkward cases go from every source to every target and back."""

import json
import uuid
from contextlib import ExitStack
from importlib import import_module

import pytest

import caseport
from caseport.testing import AWKWARD, CaseList

FILES = ["jsonl", "csv"]
FAKED = ["adaline", "braintrust", "langfuse", "langsmith"]
REAL = ["phoenix", "mlflow"]
SOURCES = [*FILES, "atlan", "atlan-csv", *FAKED, *REAL]
TARGETS = [tool for tool in SOURCES if tool != "mlflow"]


def pair(source, target):
    marks = [pytest.mark.servers] if {source, target} & set(REAL) else []
    return pytest.param(source, target, marks=marks, id=f"{source} to {target}")


def address(tool):
    name = f"matrix-{uuid.uuid4().hex[:8]}"
    return f"{name}.{tool}" if tool in FILES else f"{tool.removesuffix('-csv')}:{name}"


def copy(source, target, tool):
    report = caseport.sync(source, target, **({"backing": "csv"} if tool == "atlan-csv" else {}))
    assert report.ok, report.to_dict()
    return report


def content(cases):
    return {case.key: json.dumps(case.fields(), sort_keys=True) for case in cases}


@pytest.mark.parametrize(("source", "target"), [pair(s, t) for s in SOURCES for t in TARGETS])
def test_there_and_back(atlan, monkeypatch, source, target):
    with ExitStack() as stack:
        servers = {
            tool: stack.enter_context(import_module(f"tests.support.{tool}").running(monkeypatch))
            for tool in {source, target} & {*FAKED, *REAL}
        }
        here, there = address(source), address(target)
        if source == "mlflow":
            servers[source].seed(here.partition(":")[2], AWKWARD)
        else:
            copy(CaseList(AWKWARD), here, source)

        assert copy(here, there, target).created == len(AWKWARD)
        assert content(caseport.preview(there).cases) == content(AWKWARD)
        assert caseport.verify(here, there).ok, "a second run would write"
        assert copy(here, there, target).unchanged == len(AWKWARD)
        if source in TARGETS:
            assert copy(there, here, source).unchanged == len(AWKWARD)
            back = address(source)
            copy(there, back, source)
            assert content(caseport.preview(back).cases) == content(AWKWARD)

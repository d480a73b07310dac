"""Adaline as a source and as a target, beyond what every adapter must do."""

import json
import logging
import time
from collections import Counter
from concurrent.futures import Future
from types import SimpleNamespace

import httpx
import pytest

import caseport
from caseport import Case
from caseport.apply import access
from caseport.errors import ServiceError, SourceError, UsageError
from caseport.net import deadline, retry
from caseport.testing import AWKWARD, CaseList, plain_cases
from tests.support.adaline import API_KEY, FakeAdaline, error, running
from tests.support.registry import after, always, once, resend
from tests.support.rows import counts

SECRET = "column-s3cret"
CALL = {"method": "GET", "url": f"https://crm.example/?token={SECRET}"}
API_COLUMN = {"name": "crm", "type": "api", "settings": {**CALL, "headers": {"X-Key": SECRET}}}
NOT_RUN = {"modality": "api", "value": CALL}
FAILED = {"modality": "error", "value": f"401 for {SECRET}"}
IMAGE = {"modality": "image", "value": {"type": "url", "uri": "https://files.example/a.png"}}
INLINE = {"modality": "image", "value": {"type": "base64", "base64": "AAEC", "mediaType": "gif"}}
PDF = {"modality": "pdf", "value": {"type": "url", "uri": "https://files.example/signed?id=1"}}
QA = ["question", "expected"]


@pytest.fixture
def adaline(monkeypatch):
    with running(monkeypatch) as fake:
        yield fake


def sync(cases, **options):
    return counts(caseport.sync(CaseList(cases), "adaline:Cases", **options))


def read(address="adaline:Cases", **options):
    return [(case.input, case.expected) for case in caseport.preview(address, **options).cases]


def is_page(request):
    return request.method == "GET" and request.url.path.endswith("/rows")


def is_later_page(request):
    return "cursor" in request.url.params


def numbered(count):
    return [[f"Q{n}", f"A{n}"] for n in range(count)]


def test_columns_are_variables_but_for_the_expected_value(adaline):
    columns = ["User Query", API_COLUMN, "Expected Output"]
    id = adaline.add_dataset("Cases", columns, [["007", "Gold tier", "42"], ["Hi", "", " "], []])
    preview = caseport.preview(f"adaline:{id}")
    assert [(case.input, case.expected) for case in preview.cases] == [
        ({"User Query": "007", "crm": "Gold tier"}, "42"),
        ({"User Query": "Hi", "crm": ""}, None),
    ]
    assert [case.key for case in preview.cases] == list(adaline.rows[id])[:2]
    assert [entry.reason for entry in preview.entries] == ["it is empty"]
    assert preview.source == caseport.preview("adaline:Cases").source


def test_an_unclear_expected_column_must_be_named(adaline):
    adaline.add_dataset("Cases", ["ref", "question", "gold"], [["r1", "Q", "A"]])
    with pytest.raises(SourceError, match="--expected"):
        read()
    [case] = caseport.preview("adaline:Cases", expected="gold", key="ref").cases
    assert (case.key, case.input, case.expected) == ("r1", "Q", "A")


@pytest.mark.parametrize("name", ["crm", "answer"])
def test_a_computed_column_without_any_value_is_no_column(adaline, name):
    columns = [*QA, {**API_COLUMN, "name": name}]
    adaline.add_dataset("Cases", columns, [["Q", "A", NOT_RUN], ["R", "B", FAILED]])
    assert read() == [("Q", "A"), ("R", "B")]
    assert f"2 of the cells in {name!r}" in caseport.preview("adaline:Cases").notes[0]


@pytest.mark.parametrize(
    ("column", "rows", "options"),
    [
        ("crm", [0], {}),
        ("expected", [0], {}),
        ("expected", [0, 1], {}),
        ("expected", [0], {"input": "question", "expected": "EXPECTED"}),
    ],
)
def test_a_cell_that_fails_tonight_leaves_its_record_alone(adaline, atlan, column, rows, options):
    computed = {**API_COLUMN, "name": "expected"}
    adaline.add_dataset("Cases", ["question", API_COLUMN, computed], ["QCA", "RDB"])
    caseport.sync("adaline:Cases", "atlan:cases", **options)
    for row in rows:
        adaline.edit("Cases", row, column, FAILED)
    atlan.take_writes()
    report = caseport.sync("adaline:Cases", "atlan:cases", prune=True, **options)
    assert (report.rejected, report.missing, atlan.take_writes()) == (len(rows), 0, [])


def test_a_failed_cell_outside_the_input_rejects_nothing(adaline):
    adaline.add_dataset("Cases", [*QA, API_COLUMN], ["QAC", ["R", "B", FAILED]])
    assert read(input="question") == [("Q", "A"), ("R", "B")]


def test_column_settings_reach_no_output(adaline, atlan, run, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    adaline.add_dataset("Cases", [*QA, API_COLUMN], ["QAC", ["R", "B", NOT_RUN], ["S", "", FAILED]])
    results = [run("preview", "adaline:Cases"), run("ls", "adaline:")]
    results.append(run("sync", "adaline:Cases", "atlan:cases", "--json", "--rejects", "bad.jsonl"))
    assert [result.exit_code for result in results[1:]] == [0, 1]
    assert sync(plain_cases(1)) == {"created": 1}
    sent = [request.content.decode() for request in (*atlan.requests, *adaline.requests)]
    said = [*(r.output for r in results), caplog.text, (tmp_path / "bad.jsonl").read_text(), *sent]
    assert SECRET not in "".join(said)


@pytest.mark.parametrize("detects_media", [True, False])
@pytest.mark.parametrize("columns", [["file", "answer"], ["file", "answer", "Days Ahead"]])
def test_adaline_to_atlan_and_back_keeps_every_value(adaline, atlan, columns, detects_media):
    adaline.detects_media = detects_media
    link = IMAGE["value"]["uri"]
    rows = [[IMAGE, PDF, "3"], [INLINE, "null", ""], [PDF, link, " "], ["=1+1\n", '{"a": 1}']]
    adaline.add_dataset("Cases", columns, rows)
    assert counts(caseport.sync("adaline:Cases", "atlan:cases")) == {"created": 4}

    adaline.take_writes()
    assert counts(caseport.sync("atlan:cases", "adaline:Cases")) == {"unchanged": 4}
    assert adaline.take_writes() == []

    assert counts(caseport.sync("atlan:cases", "adaline:Copy")) == {"created": 4}
    assert counts(caseport.sync("atlan:cases", "adaline:Copy")) == {"unchanged": 4}
    original, copy = (caseport.preview(f"adaline:{name}").cases for name in ("Cases", "Copy"))
    assert {c.key: c.fields() for c in copy} == {c.key: c.fields() for c in original}
    shown = [next(iter(row.values())) for row in adaline.table("Copy")]
    assert (IMAGE if detects_media else link) in shown


def test_a_pdfs_preview_is_dropped(adaline):
    adaline.add_dataset("Cases", ["file"], [[{**PDF, "value": {**PDF["value"], "preview": "AA"}}]])
    assert read() == [(PDF, None)]


def with_paging(**paging):
    def quirk(request, forward):
        page = forward(request).json()
        return httpx.Response(200, json={**page, "pagination": page["pagination"] | paging})

    return quirk


@pytest.mark.parametrize(
    "quirk",
    [
        with_paging(nextCursor=None),
        with_paging(nextCursor=None, hasMore=False),
        with_paging(nextCursor="1"),
        with_paging(nextCursor="expired"),
        lambda request, forward: httpx.Response(200, json={"pagination": {}}),
    ],
)
def test_a_listing_that_does_not_add_up_is_an_error(adaline, quirk):
    adaline.add_dataset("Cases", QA, numbered(201))
    adaline.quirks.append(always(is_page, quirk))
    with pytest.raises(ServiceError):
        read()


@pytest.mark.parametrize("status", [400, 413])
def test_a_refused_page_starts_the_listing_again(adaline, status):
    adaline.add_dataset("Cases", QA, numbered(201))
    adaline.quirks.append(once(is_later_page, lambda request, forward: error(status)))
    assert read() == list(map(tuple, numbered(201)))


def test_nothing_is_pruned_if_rows_came_during_the_read(adaline, atlan):
    id = adaline.add_dataset("Cases", QA, numbered(3))
    caseport.sync("adaline:Cases", "atlan:cases")
    adaline.rows[id].popitem()
    adaline.quirks.append(once(is_page, after(lambda: adaline.add_row(id, "QA"))))
    report = caseport.sync("adaline:Cases", "atlan:cases", prune=True)
    assert counts(report) == {"created": 1, "unchanged": 2}


def test_namesakes_and_several_projects(adaline, monkeypatch):
    other = adaline.add_project("Sales")
    ids = [adaline.add_dataset("Twin", QA, ["QA"], project) for project in (None, other)]
    with pytest.raises(UsageError, match=", ".join(ids)):
        read("adaline:Twin")
    assert [dataset.address for dataset in caseport.ls("adaline:")] == ids
    with pytest.raises(UsageError, match=f"ADALINE_PROJECT_ID.*{other}"):
        sync(plain_cases(1), dry_run=True)
    monkeypatch.setenv("ADALINE_PROJECT_ID", other)
    assert sync(plain_cases(1)) == {"created": 1}
    assert adaline.datasets[adaline.id("Cases")]["projectId"] == other
    assert read("adaline:Twin") == [("Q", "A")]


def test_a_long_title_and_twin_columns_are_refused(adaline):
    with pytest.raises(UsageError, match="at most 50"):
        caseport.sync(CaseList(plain_cases(1)), "adaline:" + "x" * 51)
    adaline.add_dataset("Cases", ["a", "a"])
    with pytest.raises(UsageError, match="2 columns named 'a'"):
        read()


def test_existing_columns_are_reused(adaline):
    adaline.add_dataset("Cases", ["query", "Ground Truth"], ["QA"])
    assert sync([Case(key="k", input="R", expected="B")]) == {"created": 1}
    assert adaline.table("Cases")[1] == {"query": "R", "Ground Truth": "B"}
    assert read() == [("Q", "A"), ("R", "B")]


def test_a_row_that_caseport_did_not_write_can_be_adopted(adaline):
    [id] = adaline.rows[adaline.add_dataset("Cases", ["a", "b", "answer"], ["123"])]
    cases = [Case(key=id, input={"a": "1", "b": "2"}, expected=4)]
    assert sync(cases) == {"conflicts": 1}
    assert sync(cases, prefer="source") == {"updated": 1}
    assert sync(cases) == {"unchanged": 1}
    assert adaline.table("Cases") == [{"a": "1", "b": "2", "answer": "4"}]


@pytest.mark.parametrize(
    ("columns", "shown"),
    [
        ([], {"expected": "v", "crm": "c", "expected_output": "A"}),
        (["expected", API_COLUMN], {"input.expected": "v", "input.crm": "c", "expected": "A"}),
    ],
)
def test_variables_named_like_other_columns(adaline, columns, shown):
    adaline.add_dataset("Cases", columns)
    input = {"expected": "v", "crm": "c", "_caseport": "n", "_caseport_key": "k", "": "e"}
    cases = [Case(key=key, input=input, expected="A") for key in "ab"]
    assert sync(cases[:1]) == {"created": 1}
    assert sync(cases) == {"created": 1, "unchanged": 1}
    moved = {"input._caseport": "n", "input._caseport_key": "k", "input.": "e"}
    assert adaline.table("Cases") == [shown | moved] * 2
    assert read() == [(input, "A")] * 2


def test_a_reviewers_cells_show_and_survive(adaline):
    cases = [Case(key="a", input={"n": 1}, expected=[1], label="new"), Case(key="b", input="Q")]
    sync(cases)
    adaline.add_column("Cases", "verdict")
    adaline.edit("Cases", 0, "verdict", "fine")
    adaline.edit("Cases", 0, "expected", "[1, 2]")
    adaline.edit("Cases", 1, "expected", IMAGE)
    cases[0] = cases[0].model_copy(update={"input": {"n": 2}})
    assert sync(cases) == {"updated": 1, "kept": 1}
    assert [case.fields() for case in caseport.preview("adaline:Cases").cases] == [
        {"input": {"n": 2}, "expected": [1, 2], "label": "new", "extra.verdict": "fine"},
        {"input": "Q", "expected": IMAGE},
    ]
    assert adaline.table("Cases")[0] == {"n": "2", "expected": "[1, 2]", "verdict": "fine"}


def test_renamed_columns_are_followed(adaline):
    cases = [Case(key=key, input={"n": 1}, expected=True) for key in "ab"]
    sync(cases[:1])
    adaline.column("Cases", "n")["name"] = "count"
    adaline.column("Cases", "expected")["name"] = "gold"
    assert sync(cases) == {"created": 1, "unchanged": 1}
    assert adaline.table("Cases") == [{"count": "1", "gold": "true"}] * 2


def test_awkward_cases_read_the_same_beside_a_row_added_by_hand(adaline):
    sync(AWKWARD)
    adaline.add_row("Cases", ["By hand"])
    *ours, theirs = caseport.preview("adaline:Cases").cases
    assert [case.fields() for case in ours] == [case.fields() for case in AWKWARD]
    assert theirs.input == {"question": "By hand"}


def test_rows_land_in_order_and_a_deleted_one_returns(adaline):
    cases = plain_cases(650)
    assert sync(cases) == {"created": 650}
    assert [row["question"] for row in adaline.table("Cases")] == [case.input for case in cases]
    adaline.rows[adaline.id("Cases")].popitem()
    assert sync(cases) == {"created": 1, "unchanged": 649}


def test_a_refused_row_does_not_sink_its_batch(adaline):
    is_bad = lambda request: b"Question 7?" in request.content  # noqa: E731
    adaline.quirks.append(always(is_bad, lambda request, forward: error(413)))
    assert sync(plain_cases(150)) == {"created": 149, "rejected": 1}


def test_it_outlasts_100_requests_a_minute(clock, monkeypatch):
    adaline, used = FakeAdaline(), Counter()
    monkeypatch.setenv("ADALINE_BASE_URL", "http://127.0.0.1:9/v2")
    monkeypatch.setenv("ADALINE_API_KEY", API_KEY)

    def limit(request, forward):
        used[clock.seconds // 60] += 1
        return forward(request) if used[clock.seconds // 60] <= 100 else error(429, "RATE_LIMITED")

    adaline.quirks.append(limit)
    monkeypatch.setattr(time, "monotonic", lambda: clock.seconds)
    # The moved clock takes over every wait, so the run has no socket and no thread.
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda _, r: adaline.handle(r))
    monkeypatch.setattr("caseport.engine._meanwhile", at_once)
    cases = plain_cases(250)
    revised = [case.model_copy(update={"expected": "Revised."}) for case in cases]
    assert sync(cases, concurrency=1) == {"created": 250}
    assert sync(revised, concurrency=1) == {"updated": 250}
    assert [row["expected"] for row in adaline.table("Cases")] == ["Revised."] * 250
    assert 120 <= clock.seconds < 180


def at_once(call):
    future = Future()
    future.set_result(call())
    return future


def test_a_write_that_lands_late_is_waited_for(adaline, monkeypatch):
    late = []

    def time_out_and_commit_later(request, forward):
        late.append(lambda: forward(request))
        return error(504)

    is_append = lambda request: request.method == "POST" and request.url.path.endswith("/rows")  # noqa: E731
    adaline.quirks.append(once(is_append, time_out_and_commit_later))
    monkeypatch.setattr(retry, "pause", lambda seconds: late[0]())
    assert sync(plain_cases(3)) == {"created": 3}
    assert len(adaline.table("Cases")) == 3

    late[0]()
    assert sync(plain_cases(3)) == {"unchanged": 3, "missing": 3}
    assert sync(plain_cases(3), prune=True)["archived"] == len(adaline.table("Cases")) == 3


def test_an_update_that_a_rate_limit_holds_up_looks_again(adaline, monkeypatch):
    def limit_while_someone_edits(request, forward):
        cells = json.loads(request.content)["values"]
        [column] = (id for id, cell in cells.items() if cell["value"] == "Ours")
        forward(resend(request, body={"values": {column: {"value": "Mine"}}}))
        now.seconds += 60
        return error(429)

    now = SimpleNamespace(seconds=0)
    for module in (access, deadline):
        monkeypatch.setattr(
            module, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + now.seconds)
        )
    [case] = plain_cases(1)
    sync([case])
    adaline.quirks.append(
        once(lambda request: request.method == "PATCH", limit_while_someone_edits)
    )
    assert sync([case.model_copy(update={"expected": "Ours"})]) == {"conflicts": 1}

"""A service that misbehaves, over real sockets."""

import json
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from caseport import ServiceError
from caseport.net import throttle
from tests.support.registry import (
    after,
    always,
    ignores_if_match,
    is_bulk,
    is_listing,
    is_record_patch,
    omits_totals,
    once,
    problem,
    refuse,
    resend,
    reset_after_commit,
    reset_before_commit,
    time_out_after_commit,
)
from tests.support.rows import counts, rows, sync, upload


def assert_holds(atlan, source, version=1):
    assert atlan.answers() == {row["id"]: row["answer"] for row in source}
    assert {record["version_ordinal"] for record in atlan.listing()} == {version}


def revised(source):
    return [{**row, "answer": row["answer"] + "!"} for row in source]


def a_third_fail(seed):
    dice = random.Random(seed)
    faults = [
        refuse(503),
        refuse(429),
        time_out_after_commit,
        reset_after_commit,
        reset_before_commit,
    ]

    def quirk(request, forward):
        return dice.choice(faults)(request, forward) if dice.random() < 1 / 3 else forward(request)

    return quirk


@pytest.mark.parametrize("seed", range(3))
def test_a_third_of_requests_failing_changes_nothing(atlan, seed):
    atlan.quirks = [a_third_fail(seed)]
    assert counts(sync(rows(1200))) == {"created": 1200}
    assert sum(map(is_bulk, atlan.requests)) > 12
    assert_holds(atlan, rows(1200))


def test_updates_and_prunes_land_once_when_a_third_of_requests_fail(atlan):
    sync(rows(80))
    atlan.quirks = [a_third_fail(0)]
    assert counts(sync(revised(rows(60)), prune=True)) == {
        "updated": 60,
        "missing": 20,
        "archived": 20,
    }
    assert_holds(atlan, revised(rows(60)), version=2)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_run_that_is_stopped_is_finished_by_the_next(atlan, spawn, stop, status):
    Path("cases.jsonl").write_bytes(upload(rows(1000)).read())
    batches = iter(range(1, 99))

    def stop_after_third_commit(request, forward):
        response = forward(request)
        if next(batches) == 3:
            process.send_signal(stop)
            process.wait(30)
        return response

    atlan.quirks = [always(is_bulk, stop_after_third_commit)]
    process = spawn("sync", "cases.jsonl", "atlan:cases", "--concurrency", 1)
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, len(atlan.listing())) == (status, 300)

    report = json.loads(spawn("sync", "cases.jsonl", "atlan:cases", "--json").communicate()[0])
    assert (report["created"], report["unchanged"], report["ok"]) == (700, 300, True)
    assert_holds(atlan, rows(1000))


def test_two_runs_at_once_both_succeed(atlan):
    both_planned = threading.Barrier(2, timeout=30)
    atlan.quirks = [
        always(lambda r: r.method == "POST" and not is_bulk(r), after(both_planned.wait))
    ]
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(sync, [rows(700)] * 2))
    assert [report.created + report.unchanged for report in reports] == [700, 700]
    assert sum(report.created for report in reports) == 700
    assert_holds(atlan, rows(700))


@pytest.mark.parametrize("status", [400, 413, 422])
def test_one_record_never_sinks_its_batch(atlan, status):
    atlan.quirks = [always(lambda request: b"Question 37?" in request.content, refuse(status))]
    report = sync(rows(100))
    assert counts(report) == {"created": 99, "rejected": 1}
    assert report.entries[37].outcome == "rejected"


def test_every_slot_is_read_by_its_index(atlan):
    def mixed_slots(request, forward):
        items = json.loads(request.content)["items"]
        slots = forward(resend(request, body={"items": items[:2]})).json()["items"]
        slots += [
            {"index": index, "status_code": status, "error": problem(status).json()}
            for index, status in [(2, 422), (3, 503), (4, 429)]
        ]
        return httpx.Response(207, json={"items": slots[::-1]})

    atlan.quirks = [once(is_bulk, mixed_slots)]
    report = sync(rows(6))
    assert counts(report) == {"created": 5, "rejected": 1}
    assert {e.key: e.record_id for e in report.entries if e.record_id} == {
        key: record["id"] for key, record in atlan.records().items()
    }
    assert "k2" not in atlan.records()


@pytest.mark.parametrize("quirks", [[], [ignores_if_match]], ids=["If-Match", "no If-Match"])
@pytest.mark.parametrize(
    ("member", "outcome", "answer"),
    [("extra", "updated", "Answer 0!"), ("expected", "conflicts", "Mine")],
)
def test_an_edit_made_during_the_run_survives(atlan, quirks, member, outcome, answer):
    sync(rows(1))
    edit = {**atlan.records()["k0"][member], "value": "Mine"}
    atlan.quirks = [
        once(is_record_patch, after(lambda: atlan.edit("k0", **{member: edit}))),
        *quirks,
    ]
    report = sync(revised(rows(1)))
    assert counts(report) == {outcome: 1}
    assert bool(report.notes) == bool(quirks)
    assert (atlan.records()["k0"][member]["value"], atlan.answers()["k0"]) == ("Mine", answer)
    assert counts(sync(revised(rows(1)))) == {"kept" if outcome == "updated" else outcome: 1}


@pytest.mark.parametrize("edited_again", [False, True])
def test_an_overwritten_edit_is_put_back_though_the_reply_is_lost(atlan, edited_again):
    sync(rows(1))

    def race(request, forward):
        atlan.edit("k0", expected={"value": "Mine"})
        forward(request)
        if edited_again:
            atlan.edit("k0", label="later")
        return problem(504)

    atlan.quirks = [once(is_record_patch, race), ignores_if_match]
    assert counts(sync(revised(rows(1)))) == {"conflicts": 1}
    assert (atlan.answers(), "label" in atlan.records()["k0"]) == ({"k0": "Mine"}, edited_again)


def test_an_overwritten_edit_that_cannot_be_read_is_reported(atlan):
    sync(rows(1))
    atlan.quirks = [
        once(is_record_patch, after(lambda: atlan.edit("k0", expected={"value": "Mine"}))),
        always(lambda request: "/versions/" in request.url.path, refuse(404)),
        ignores_if_match,
    ]
    [entry] = sync(revised(rows(1))).entries
    assert entry.outcome == "failed"
    assert "See version 2" in entry.reason


def test_a_precondition_that_always_fails_is_soon_given_up(atlan):
    sync(rows(1))
    atlan.take_writes()
    atlan.quirks = [always(is_record_patch, refuse(412))]
    assert counts(sync(revised(rows(1)))) == {"failed": 1}
    assert len(atlan.take_writes()) == 4


def test_a_firewall_that_blocks_one_case_costs_one_row(atlan):
    page = httpx.Response(403, html="<h1>Request blocked</h1>")
    atlan.quirks = [
        always(lambda request: b"Question 37?" in request.content, lambda request, forward: page)
    ]
    assert counts(sync(rows(100))) == {"created": 99, "rejected": 1}


def test_a_listing_that_lags_does_not_pass_for_an_archive(atlan):
    empty = httpx.Response(200, json={"items": [], "page": {"limit": 500, "offset": 0, "total": 0}})
    atlan.quirks = [
        once(is_bulk, time_out_after_commit),
        once(is_listing, lambda request, forward: empty),
    ]
    assert counts(sync(rows(5))) == {"created": 5}


def test_a_key_revoked_after_a_lost_reply_is_not_called_a_clean_stop(atlan):
    atlan.add_dataset()
    revoked = always(lambda request: is_bulk(request) and atlan.listing(), refuse(401))
    atlan.quirks = [revoked, once(is_bulk, time_out_after_commit)]
    assert sync(rows(5)).exit_code == 1


def test_a_record_archived_during_the_run_is_skipped(atlan):
    sync(rows(1))
    atlan.quirks = [once(is_record_patch, after(lambda: atlan.archive("k0")))]
    assert counts(sync(revised(rows(1)))) == {"skipped": 1}


def is_second_page(request):
    return is_listing(request) and request.url.params["offset"] == "500"


def short_page(request, forward):
    page = forward(request).json()
    return httpx.Response(200, json={**page, "items": page["items"][1:]})


def overlapping_page(request, forward):
    request.url = request.url.copy_set_param("offset", 499)
    return forward(request)


@pytest.mark.parametrize("quirks", [[], [omits_totals]], ids=["totals", "no totals"])
@pytest.mark.parametrize("fault", [short_page, overlapping_page, refuse(500)])
def test_a_faulty_listing_is_read_again_and_never_trusted(atlan, quirks, fault):
    sync(rows(1100))
    atlan.take_writes()
    atlan.quirks = [once(is_second_page, fault), *quirks]
    assert counts(sync(rows(1100))) == {"unchanged": 1100}
    atlan.quirks = [always(is_second_page, fault), *quirks]
    with pytest.raises(ServiceError):
        sync(rows(1100))
    assert atlan.take_writes() == []


def test_a_full_dataset_is_listed_whole(atlan):
    assert counts(sync(rows(10_000))) == {"created": 10_000}
    atlan.quirks = [omits_totals]
    assert counts(sync(rows(10_000))) == {"unchanged": 10_000}


def test_a_service_that_dies_is_not_tried_once_for_each_record(atlan, monkeypatch):
    sync(rows(300))
    atlan.take_writes()
    monkeypatch.setattr(throttle, "OUTAGE", 0)
    atlan.quirks = [always(is_record_patch, refuse(500))]
    report = sync(revised(rows(300)))
    assert (counts(report), report.exit_code) == ({"failed": 300}, 1)
    assert len(atlan.take_writes()) < 30


def test_a_key_that_may_only_read_stops_with_nothing_written(atlan):
    atlan.add_dataset()
    atlan.quirks = [always(is_bulk, refuse(403))]
    with pytest.raises(ServiceError, match=r"403.*ATLAN_API_KEY"):
        sync(rows(300))


def test_a_key_revoked_midway_fails_the_rest(atlan):
    atlan.quirks = [always(lambda request: b"Question 150?" in request.content, refuse(401))]
    assert counts(sync(rows(300), concurrency=1)) == {"created": 100, "failed": 200}

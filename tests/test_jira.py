import json
import threading
import time
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest

import caseport
from caseport.errors import Denied, ServiceError, SourceError, UsageError
from caseport.testing import AWKWARD, Conformance, Tool
from caseport.testing.wire import on_the_wire
from caseport_adapters.jira import jql
from caseport_adapters.jira.site import _until_reset
from tests.support.jira import BASIC, EMAIL, MARKER, TOKEN, comment, doc, failure, running
from tests.support.registry import always, once

ANSWER = "Clear the date filter."
cloud_only = pytest.mark.parametrize("jira", ["cloud"], indirect=True)
data_center_only = pytest.mark.parametrize("jira", ["data center"], indirect=True)


@pytest.fixture(params=["cloud", "data center"])
def jira(request, monkeypatch):
    with running(monkeypatch, cloud=request.param == "cloud") as fake:
        yield fake


def answers(address="jira:HELP", **options):
    return {case.key: case.expected for case in caseport.preview(address, **options).cases}


def reasons(address="jira:HELP", **options):
    return [entry.reason for entry in caseport.preview(address, **options).entries]


def sync(**options):
    return caseport.sync("jira:HELP", "atlan:cases", **options)


def is_search(request):
    return "/search" in request.url.path


def reply(**body):
    return lambda request, forward: httpx.Response(200, json=body)


class TestJira(Conformance):
    @pytest.fixture
    def tool(self, jira):
        class Project(str):
            def format(self, name):
                return f"jira:{name.replace('-', '_')}"

        def seed(name, cases):
            for case in cases:
                key = name.replace("-", "_").upper()
                jira.add(case.input, [comment(case.expected)], key, summary=case.input)

        jira.page_size = 4
        is_text = {"plain", "007", "json text", "formula", "Größe/日本?#%", "curated"}
        return Tool(
            Project(),
            page_size=4,
            secrets=[TOKEN, BASIC] if jira.cloud else [TOKEN],
            seed=seed,
            parts=("input", "expected"),
            cannot_hold={case.key for case in AWKWARD} - is_text,
        )


def test_atlassians_python_client_reads_the_fake(jira):
    from atlassian import Jira, ServiceDesk

    id = jira.add(comments=[comment("Note", public=False), comment(ANSWER)])
    query = jql.query(10000, 0)
    if jira.cloud:
        client = Jira(jira.url, username=EMAIL, password=TOKEN, cloud=True, api_version=3)
        found = client.enhanced_jql(query, fields="summary")
    else:
        client = Jira(jira.url, token=TOKEN)
        found = client.jql(query, fields="summary")
        shown = ServiceDesk(jira.url, token=TOKEN).get_request_comments(id, internal=False)
        assert [one["body"] for one in shown] == [ANSWER]
    assert [issue["fields"]["summary"] for issue in found["issues"]] == ["Empty export"]
    assert client.project("HELP")["projectTypeKey"] == "service_desk"
    assert client.issue_get_comments(id)["total"] == 2


def test_a_resolved_issue_becomes_a_case(jira):
    thread = [
        comment("We use the Priya Natarajan method.", "kokafor"),
        comment("Seen it.", "pnatarajan", public=False),
        comment("Kemi Okafor, clear the date filter."),
        comment("The survey takes one minute.", "robot"),
    ]
    id = jira.add(comments=thread, labels=["export"])
    [case] = caseport.preview("jira:help", set=[] if jira.cloud else "bots=robot").cases
    assert (case.key, list(case.categories), case.label) == (id, ["export"], "needs_review")
    assert case.input == "Empty export\n\nMy export has no rows.\n\nWe use the [NAME_1] method."
    assert case.expected == "[NAME_2], clear the date filter."
    assert case.provenance.url == "https://jira.acme.example/browse/HELP-0001"


def test_nothing_internal_is_in_any_output(jira, atlan, run):
    hidden = [
        comment(f"{MARKER} note.", public=False),
        comment(f"{MARKER} unmarked.", public=None),
        comment(f"{MARKER} for a role.", visibility={"type": "role", "value": MARKER}),
    ]
    id = jira.add(comments=[*hidden, comment(ANSWER), *hidden])
    jira.add(comments=hidden)
    jira.add(MARKER, [comment(MARKER)], summary=MARKER, security={"name": MARKER})
    jira.add(comments=[comment("", body={MARKER: 1}, renderedBody=None)])
    to = ("jira:HELP", "atlan:cases", "--rejects", "rejects.jsonl")
    results = [
        run("preview", "jira:HELP"),
        run("preview", "jira:HELP", "--json", "--mapping", "ticket-chat"),
        run("sync", *to, "--dry-run"),
        run("sync", *to, "--json", "-vv"),
    ]
    counts = json.loads(results[-1].stdout)
    assert (counts["created"], counts["skipped"], counts["rejected"]) == (1, 2, 1)
    assert atlan.answers() == {id: ANSWER}
    said = [result.output for result in results] + [Path("rejects.jsonl").read_text()]
    assert MARKER not in "".join(said + [request.content.decode() for request in atlan.requests])


def test_issues_that_give_no_case_are_counted_by_reason(jira):
    jira.add(done=False)
    duplicate = jira.add(resolution="Duplicate")
    jira.add(security={"name": "Staff"})
    jira.add(comments=[comment("Mine is empty too.", None)], reporter=None)
    assert reasons() == [
        "it is not resolved",
        "its resolution is no fix",
        "it has a security level",
        "it has no public answer from staff",
    ]
    assert answers(set="skip_resolutions=Spam") == {duplicate: ANSWER}


def test_another_customers_comment_is_no_answer(jira):
    id = jira.add(None, [comment(ANSWER), comment("Mine is empty too.", "tmoreau")])
    assert answers(set=[] if jira.cloud else "staff=Sven Lindqvist") == {id: ANSWER}


def test_a_project_without_customers_needs_an_opt_in(jira):
    notes = [comment(MARKER, public=False), comment(MARKER, visibility={"type": "group"})]
    id = jira.add(comments=[comment(ANSWER), *notes], project="DEV")
    with pytest.raises(SourceError, match="--set unmarked=public"):
        answers("jira:DEV")
    with pytest.raises(UsageError, match="only 'public'"):
        answers("jira:DEV", set="unmarked=no")
    assert answers("jira:DEV", set="unmarked=public") == {id: ANSWER}


def test_the_opt_in_does_not_open_a_service_projects_notes(jira):
    id = jira.add(comments=[comment(ANSWER), comment(MARKER, public=None)])
    assert answers(set="unmarked=public") == {id: ANSWER}


def test_a_long_thread_is_read_whole(jira):
    steps = [f"Step {n}." for n in range(130)]
    id = jira.add(comments=list(map(comment, steps)))
    assert answers() == {id: "\n\n".join(steps)}


def test_threads_are_fetched_side_by_side(jira):
    together = threading.Barrier(3, timeout=10)

    def meet(request, forward):
        together.wait()
        return forward(request)

    for _ in range(3):
        jira.add(comments=[comment(ANSWER)] * 21)
    jira.quirks.append(always(lambda request: request.url.path.endswith("/comment"), meet))
    assert len(answers()) == 3


@data_center_only
def test_a_desk_that_hides_its_comments_withdraws_nothing(jira, atlan):
    id = jira.add()
    sync()
    jira.is_agent = False
    assert sync(full=True).rejected == 1
    assert atlan.answers() == {id: ANSWER}


@data_center_only
def test_an_issue_that_is_no_request_is_not_taken_for_deleted(jira):
    jira.add(comments=[comment(MARKER, public=None)])
    not_found = always(lambda r: "servicedeskapi" in r.url.path, lambda *_: failure(404, "None"))
    jira.quirks.append(not_found)
    assert reasons() == ["it has no public answer from staff"]


@data_center_only
def test_a_mention_in_html_is_redacted(jira):
    id = jira.add(comments=[comment("Ask [~Ngozi Adeyemi] for access.")])
    assert answers() == {id: "Ask @[NAME_1] for access."}


@data_center_only
@pytest.mark.parametrize("deleted", [1, 3])
def test_deletions_during_a_listing_hide_no_other_issue(jira, deleted):
    ids, jira.page_size = [jira.add() for _ in range(7)], 3

    def delete_behind(request, forward):
        response = forward(request)
        for id in ids[:deleted]:
            del jira.issues[id]
        return response

    jira.quirks.append(once(is_search, delete_behind))
    assert list(answers()) == ids[deleted:]


def test_a_token_that_expires_is_an_error_and_never_an_empty_source(jira):
    def expire(request, forward):
        jira.expired = True
        return forward(request)

    jira.add()
    jira.quirks.append(once(is_search, expire))
    for _ in ("during the run", "before it"):
        with pytest.raises(Denied, match=r"may have expired\. Check JIRA_"):
            answers()


def test_a_rate_limit_is_waited_out(jira):
    id = jira.add()
    jira.quirks.append(once(is_search, lambda *_: failure(429, "Slow", {"Retry-After": "0.01"})))
    assert answers() == {id: ANSWER}
    headers = {"Date": "Tue, 03 Nov 2026 10:00:00 GMT", "X-RateLimit-Reset": "2026-11-03T10:01Z"}
    assert _until_reset(httpx.Response(429, headers=headers)) == 60
    assert _until_reset(httpx.Response(200, headers=headers | {"X-RateLimit-Remaining": "0"})) == 60
    assert _until_reset(httpx.Response(200, headers=headers)) is None


@cloud_only
def test_an_empty_page_with_a_token_is_not_the_end(jira):
    id = jira.add()
    jira.quirks.append(once(is_search, reply(issues=[], nextPageToken="0")))
    assert answers() == {id: ANSWER}


@pytest.mark.parametrize(
    "page",
    [
        {"issues": [], "nextPageToken": "again", "startAt": 0, "total": 5},
        {"issues": [], "isLast": False, "startAt": 7, "total": 0},
        {"issues": [{"id": "1", "fields": {"summary": [MARKER]}}], "startAt": 0, "total": 1},
        {},
    ],
)
def test_a_listing_that_does_not_add_up_is_an_error(jira, page):
    jira.quirks.append(always(is_search, reply(**page)))
    with pytest.raises(ServiceError, match="Jira sent a") as raised:
        answers()
    assert MARKER not in str(raised.value)


@cloud_only
def test_a_warning_is_shown_and_stops_a_prune(jira, atlan):
    def cut_short(request, forward):
        issues = forward(request).json()["issues"][:1]
        return httpx.Response(200, json={"issues": issues, "warnings": [{"message": "Truncated"}]})

    jira.add(), jira.add()
    sync()
    jira.quirks.append(always(is_search, cut_short))
    report = sync(full=True, prune=True)
    assert report.archived == 0
    assert any("Truncated" in note for note in report.notes)


def test_later_nights_read_only_what_changed(jira, atlan):
    ids = [jira.add() for _ in range(5)]
    assert sync().created == 5
    atlan.take_writes(), jira.requests.clear()
    assert (sync().read, len(jira.requests), atlan.take_writes()) == (0, 4, [])
    # It changed before the last run, but had not reached the search index.
    jira.change(ids[2], comments=[comment("Reload.")], updated=time.time() - 300)
    report = sync()
    assert (report.read, report.updated, report.missing) == (1, 1, 0)


@cloud_only
def test_the_checkpoint_follows_the_servers_clock(jira, atlan):
    def two_hours_behind(number, request, forward):
        response = forward()
        response.headers["Date"] = formatdate(time.time() - 7200, usegmt=True)
        return response

    jira.add()
    with on_the_wire(two_hours_behind):
        sync()
    jira.add(updated=time.time() - 3600)
    assert sync().created == 1


def test_a_reopened_issue_goes_back_to_review(jira, atlan):
    id = jira.add()
    sync()
    atlan.edit(id, label="approved")
    thread = [comment(ANSWER), comment("Still empty.", "kokafor")]
    jira.change(id, done=False, comments=thread)
    assert (sync().skipped, atlan.records()[id]["label"]) == (1, "approved")
    jira.change(id, done=True, comments=[*thread, comment("Upgrade to 4.2.")])
    sync()
    assert (atlan.answers()[id], atlan.records()[id]["label"]) == (
        "Upgrade to 4.2.",
        "needs_review",
    )


@pytest.mark.parametrize(
    "change",
    [
        {"comments": [comment(ANSWER, public=False)]},
        {"comments": [comment(ANSWER, public=False)], "labels": []},
        {"security": {"name": "Staff"}},
    ],
)
def test_text_made_private_leaves_its_case(jira, atlan, change):
    id = jira.add(labels=["faq"])
    jira.add()
    assert sync(jql="labels = faq order by rank").created == 1
    jira.change(id, **change)
    assert sync(jql="labels = faq order by rank").read == 1
    assert ANSWER not in json.dumps(atlan.listing())


def test_a_full_prune_finds_a_deleted_issue(jira, atlan):
    kept, gone = jira.add(), jira.add()
    sync()
    del jira.issues[gone]
    assert (sync(prune=True).archived, sync(full=True, prune=True).archived) == (0, 1)
    assert list(atlan.records()) == [kept]


@cloud_only
def test_a_carried_issue_that_moved_away_is_not_read(jira, atlan):
    id, stays = jira.add({"no": "type"}), jira.add()
    assert sync().rejected == 1
    jira.issues[id].update(project="DEV", description=MARKER)
    assert (sync().skipped, list(atlan.records())) == (1, [stays])


@cloud_only
@pytest.mark.parametrize("project", ["", 'HELP" OR project != "X', "../myself", "HELP\n", "A?b"])
def test_only_a_project_key_is_a_name(jira, project):
    with pytest.raises(UsageError, match="by its key"):
        answers(f"jira:{project}")
    assert jira.requests == []


def test_an_unknown_project_is_an_error(jira):
    with pytest.raises(UsageError, match="no project NOPE"):
        answers("jira:NOPE")


def test_missing_settings_are_named(monkeypatch):
    with pytest.raises(UsageError, match="Set JIRA_URL"):
        answers()
    monkeypatch.setenv("JIRA_BASE_URL", "http://127.0.0.1:9")
    with pytest.raises(UsageError, match=r"JIRA_EMAIL and JIRA_API_TOKEN.*JIRA_PERSONAL_TOKEN"):
        answers()


@cloud_only
def test_a_mention_in_adf_is_redacted(jira):
    mention = {"type": "mention", "attrs": {"id": "5b10", "text": "@Ngozi Adeyemi"}}
    words = [{"type": "text", "text": "Ask "}, mention, {"type": "text", "text": " for access."}]
    text = doc({"type": "paragraph", "content": words})
    id = jira.add(comments=[comment(text)])
    assert answers() == {id: "Ask @[NAME_1] for access."}

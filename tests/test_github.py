import json
import time
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest

import caseport
from caseport.errors import Denied, ServiceError, SourceError, Unavailable, UsageError
from caseport.testing import AWKWARD, Conformance, Tool
from caseport.testing.wire import on_the_wire
from caseport_adapters.github import queries
from caseport_adapters.github.markdown import from_markdown
from caseport_adapters.github.threads import GUESSED
from tests.support.github import MARKER, TOKEN, actor, ago, comment, running
from tests.support.registry import always, once

ADDRESS = "github:acme/widget"
ANSWER = "Clear the date filter."
RATE_LIMITED = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}


@pytest.fixture
def github(monkeypatch):
    with running(monkeypatch) as fake:
        yield fake


def answers(address=ADDRESS, **options):
    return {case.key: case.expected for case in caseport.preview(address, **options).cases}


def sync(**options):
    return caseport.sync(ADDRESS, "atlan:cases", **options)


def asks(query):
    return lambda request: json.loads(request.content)["query"] == query


def reply(status, body, headers=None):
    return lambda request, forward: httpx.Response(status, json=body, headers=headers)


class TestGitHub(Conformance):
    @pytest.fixture(params=["issues", "discussions"])
    def tool(self, github, request):
        def seed(name, cases):
            for case in cases:
                answer, where = comment(case.expected), f"acme/{name}"
                add = github.issue if request.param == "issues" else github.discussion
                add(
                    case.input, title=case.input, comments=[answer], answer=answer, repository=where
                )

        github.page_size = 4
        is_text = {"plain", "007", "json text", "formula", "Größe/日本?#%", "curated"}
        return Tool(
            "github:acme/{}",
            page_size=4,
            secrets=[TOKEN],
            seed=seed,
            parts=("input", "expected"),
            cannot_hold={case.key for case in AWKWARD} - is_text,
        )


def test_githubkit_reads_the_fake(github):
    from githubkit import GitHub
    from githubkit.exception import GraphQLFailed, RateLimitExceeded

    github.page_size, ids = 2, [github.issue() for _ in range(3)]
    client = GitHub(TOKEN, base_url=github.url, auto_retry=False, http_cache=False, trust_env=False)
    query = queries.ISSUES.replace("$after", "$cursor")
    pages = client.graphql.paginate(query, {"owner": "acme", "name": "widget", "first": 50})
    assert [node["id"] for page in pages for node in page["parent"]["page"]["nodes"]] == ids
    with pytest.raises(GraphQLFailed) as raised:
        client.graphql(queries.THREAD, {"id": "gone"})
    assert raised.value.response.errors[0].type == "NOT_FOUND"
    github.quirks.append(reply(200, RATE_LIMITED, {"retry-after": "1"}))
    with pytest.raises(RateLimitExceeded):
        client.graphql(queries.THREAD, {"id": ids[0]})


def test_an_issue_and_a_discussion_become_cases(github):
    thread = [
        comment("Kemi, clear the date filter. cc @nadeyemi"),
        comment("Mine is empty too.", "tmoreau"),
        comment("Nothing happened for a month.", "stale"),
        comment("Version 5 drops exports.", createdAt=ago(hours=1)),
    ]
    issue = github.issue(comments=thread, labels=["bug"])
    discussion = github.discussion("Sven Lindqvist sent me.", comments=[comment("Hm.")])
    preview = caseport.preview("github:Acme/Widget")
    assert {c.key: (c.input, c.expected, list(c.categories)) for c in preview.cases} == {
        issue: (
            "Empty export\n\nMy export has no rows.",
            "[NAME_1], clear the date filter. cc @[NAME_2]",
            ["bug"],
        ),
        discussion: ("Empty export\n\n[NAME_1] sent me.", ANSWER, ["Q&A"]),
    }
    assert preview.cases[1].provenance.url == "https://github.example/acme/widget/issues/1"
    assert (preview.source, GUESSED in preview.notes) == (ADDRESS, True)
    assert list(answers(set="only=issues")) == [issue]
    assert list(answers(set="only=discussions")) == [discussion]


def test_a_word_after_an_at_sign_does_not_change_code(github):
    code = "\n```py\nfrom dataclasses import dataclass\n@dataclass\nclass A: ...\n```"
    id = github.issue(comments=[comment(f"Use @dataclass here.{code}")])
    assert answers() == {id: f"Use @[NAME_1] here.{code}"}


def test_a_reply_just_after_closing_counts(github):
    id = github.issue("", [comment(ANSWER, createdAt=ago(hours=23, minutes=55))])
    assert answers() == {id: ANSWER}


def test_threads_that_give_no_case_are_counted_by_reason(github):
    github.discussion(answer=None)
    github.discussion(stateReason="OUTDATED")
    github.issue(state="OPEN", stateReason=None, closedAt=None)
    github.issue(stateReason="NOT_PLANNED")
    github.issue(comments=[comment("Fixed in #12")])
    github.issue(author=actor("stale"))
    assert [entry.reason for entry in caseport.preview(ADDRESS).entries] == [
        "it was closed as outdated or as a duplicate",
        "it is not resolved",
        "it is not resolved",
        "it was not closed as completed",
        "it has no public answer from staff",
        "it has no public answer from staff",
    ]


def test_two_deleted_accounts_are_not_one_person(github):
    github.issue(author=None, comments=[comment("Mine has ten.", None), comment(ANSWER)])
    assert [case.input for case in caseport.preview(ADDRESS).cases] == [
        "Empty export\n\nMy export has no rows."
    ]


def test_staff_and_bots_can_be_named(github):
    id = github.issue(comments=[comment(ANSWER, "tmoreau"), comment("Build 7 passed.")])
    assert answers(set=["staff=@TMoreau", "bots=slindqvist"]) == {id: ANSWER}


def test_nothing_hidden_is_in_any_output(github, atlan, run):
    hidden = comment(f"{MARKER} spam.", isMinimized=True)
    id = github.issue(f"<!-- {MARKER} -->No rows.", [hidden, comment(ANSWER), hidden])
    github.discussion(answer=hidden, comments=[hidden])
    to = (ADDRESS, "atlan:cases", "--rejects", "rejects.jsonl")
    results = [
        run("preview", ADDRESS),
        run("preview", ADDRESS, "--json", "--mapping", "ticket-chat"),
        run("sync", *to, "--dry-run"),
        run("sync", *to, "--json", "-vv"),
    ]
    assert atlan.answers() == {id: ANSWER}
    github.quirks.append(reply(200, {"errors": [{"type": f"{MARKER}.", "message": MARKER}]}))
    results.append(run("sync", *to))
    assert [result.exit_code for result in results] == [0, 0, 0, 0, 2]
    said = [r.output for r in results] + [path.read_text() for path in Path().glob("rejects*")]
    assert MARKER not in "".join(said + [request.content.decode() for request in atlan.requests])


def test_a_private_repository_needs_an_opt_in(github):
    id, github.is_private["acme/widget"] = github.issue(), True
    with pytest.raises(SourceError, match="--set private=include"):
        answers()
    with pytest.raises(UsageError, match="takes only 'include'"):
        answers(set="private=no")
    assert len(github.requests) == 1
    assert answers(set="private=include") == {id: ANSWER}


def test_a_forgotten_opt_in_withdraws_nothing(github, atlan):
    id, github.is_private["acme/widget"] = github.issue(), True
    sync(set="private=include")
    with pytest.raises(SourceError, match="is private"):
        sync()
    assert atlan.answers() == {id: ANSWER}


def test_a_repository_made_private_leaves_its_cases_until_it_opens_again(github, atlan):
    ids = [github.issue(f"Export {n} has no rows.") for n in range(6)]
    sync()
    github.is_private["acme/widget"] = True
    sync()
    assert [text for text in (ANSWER, "no rows") if text in json.dumps(atlan.listing())] == []
    github.is_private["acme/widget"] = False
    sync()
    assert atlan.answers() == dict.fromkeys(ids, ANSWER)


def test_a_long_thread_is_read_whole(github):
    steps = [f"Step {n}." for n in range(130)]
    id = github.issue(comments=list(map(comment, steps)))
    assert answers() == {id: "\n\n".join(steps)}


def test_a_discussion_that_changes_during_the_listing_is_not_missed(github):
    github.page_size, ids = 2, [github.discussion() for _ in range(5)]

    def change_the_last(request, forward):
        response = forward(request)
        github.change(ids[0])
        return response

    github.quirks.append(once(asks(queries.DISCUSSIONS), change_the_last))
    assert sorted(answers()) == ids


def test_an_expired_token_is_an_error(github, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "expired")
    with pytest.raises(Denied, match="Check GH_TOKEN"):
        answers()


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, RATE_LIMITED),
        (200, {"data": None, "errors": [{"type": "RATE_LIMIT"}]}),
        (403, {"message": "You have exceeded a secondary rate limit"}),
    ],
)
def test_a_rate_limit_is_waited_out(github, status, body):
    id = github.issue()
    github.quirks.append(once(asks(queries.ISSUES), reply(status, body, {"retry-after": "0.01"})))
    assert answers() == {id: ANSWER}


def test_a_rate_limit_with_a_distant_reset_is_an_error(github):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    github.quirks.append(always(asks(queries.ISSUES), reply(200, RATE_LIMITED, headers)))
    with pytest.raises(Unavailable, match="rate limit is used up"):
        answers()


@pytest.mark.parametrize("status", [200, 502])
def test_a_page_that_is_too_slow_is_halved(github, status):
    ids = [github.issue() for _ in range(14)]
    page = {"nodes": [], "pageInfo": {"hasNextPage": False, "endCursor": None}}
    partial = {"data": {"parent": {"page": page}}, "errors": [{"message": "Timeout"}]}

    def is_large(request):
        return json.loads(request.content)["variables"].get("first", 0) > 12

    github.quirks.append(always(is_large, reply(status, partial)))
    assert list(answers()) == ids


@pytest.mark.parametrize(
    "body",
    [
        {"errors": [{"type": "FORBIDDEN", "path": ["parent", "page"]}]},
        {"errors": [{"type": "NOT_FOUND", "path": ["parent", "page", "nodes", 0]}]},
        {"errors": "down"},
        {"data": {"parent": None}},
        {
            "data": {
                "parent": {
                    "page": {"nodes": [], "pageInfo": {"hasNextPage": True, "endCursor": "a"}}
                }
            }
        },
        [],
    ],
)
def test_a_listing_that_fails_with_status_200_is_an_error(github, body):
    github.quirks.append(always(asks(queries.ISSUES), reply(200, body)))
    with pytest.raises(ServiceError, match="GitHub"):
        answers()


def test_later_nights_read_only_what_changed(github, atlan):
    github.page_size = 2
    ids = [add() for add in (github.issue, github.discussion) for _ in range(5)]
    assert sync().created == 10
    atlan.take_writes(), github.requests.clear()
    assert (sync().read, len(github.requests), atlan.take_writes()) == (0, 3, [])
    github.change(ids[0], comments=[comment("Reload.")], updatedAt=ago(minutes=2))
    github.change(ids[5], answer=comment("Reload."))
    report = sync()
    assert (report.read, report.updated, report.missing) == (2, 2, 0)


def test_the_checkpoint_follows_the_servers_clock(github, atlan):
    def two_hours_behind(number, request, forward):
        response = forward()
        response.headers["Date"] = formatdate(time.time() - 7200, usegmt=True)
        return response

    github.issue()
    with on_the_wire(two_hours_behind):
        sync()
    github.issue(updatedAt=ago(hours=1))
    assert sync().created == 1


def test_a_reopened_issue_goes_back_to_review(github, atlan):
    id = github.issue()
    sync()
    atlan.edit(id, label="approved")
    thread = [comment(ANSWER), comment("Still empty.", "kokafor")]
    github.change(id, state="OPEN", stateReason="REOPENED", comments=thread)
    assert (sync().skipped, atlan.records()[id]["label"]) == (1, "approved")
    thread.append(comment("Upgrade to 4.2."))
    github.change(id, state="CLOSED", stateReason="COMPLETED")
    sync()
    assert (atlan.answers()[id], atlan.records()[id]["label"]) == (
        "Upgrade to 4.2.",
        "needs_review",
    )


def test_an_answer_that_is_hidden_or_unchosen_leaves_its_case(github, atlan):
    issue, discussion = github.issue(), github.discussion()
    sync()
    github.change(issue, comments=[comment(ANSWER, isMinimized=True)])
    github.change(discussion, answer=None)
    sync()
    assert atlan.answers() == {issue: None, discussion: None}


def test_a_full_prune_finds_a_deleted_thread(github, atlan):
    kept, gone = github.issue(), github.discussion()
    sync()
    del github.threads[gone]
    assert (sync(prune=True).archived, sync(full=True, prune=True).archived) == (0, 1)
    assert list(atlan.records()) == [kept]


def test_carried_threads_are_read_by_id(github, atlan):
    ids = issue, discussion, gone, moved = [add() for add in (github.issue, github.discussion) * 2]
    sync()
    for id in ids:
        atlan.edit(id, expected={"value": "Corrected."})
        github.threads[id].update(comments=[comment("Reload.")], answer=comment("Reload."))
    assert sync(full=True).conflicts == 4
    del github.threads[gone]
    github.threads[moved].update(repository="acme/secret", answer=comment(MARKER))
    report = sync(prefer="source")
    assert (atlan.answers()[issue], atlan.answers()[discussion]) == ("Reload.", "Reload.")
    assert report.missing + report.archived == 2
    assert MARKER not in json.dumps(atlan.listing())


@pytest.mark.parametrize("name", ["", "widget", "a/b/c", 'a/b") { id }', "a/b\n"])
def test_only_owner_and_repository_are_a_name(github, name):
    with pytest.raises(UsageError, match="as in github:acme/widget"):
        answers(f"github:{name}")
    assert github.requests == []


def test_an_unknown_repository_is_an_error(github):
    with pytest.raises(UsageError, match="no repository acme/nope"):
        answers("github:acme/nope")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<!-- Say\r\n```what``` -->\r\nIt broke.\r\n> Error 7", "It broke.\n> Error 7"),
        ("### Logs\n\n_No response_\n\n### Version\n\n4.2", "### Version\n\n4.2"),
        ("Reload.\n\nOn 3 Nov 2026, Kim ***@***.***> wrote:\n> It broke.", "Reload."),
        (
            "```html\n<!-- a -->\n_No response_\n@b\n```\n<!-- c -->",
            "```html\n<!-- a -->\n_No response_\n@b\n```",
        ),
        ("Is `<!-- a -->` or `@b` valid?", None),
        ("Code:\n\n    <!-- a -->\n    @b", None),
        ("What does <!-- start?", None),
        ("Install @types/node, add @app.route or @Cache(1), and mail a@b.", None),
        ("Steps\n--\nOpen it.", None),
    ],
)
def test_markdown_loses_only_what_a_reader_does_not_see(body, text):
    people = []
    assert (from_markdown(body, people), people) == (text or body, [])

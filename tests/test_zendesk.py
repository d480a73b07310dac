import json
from datetime import UTC, datetime

import httpx
import pytest

import caseport
from caseport.errors import Denied, ServiceError, UsageError
from caseport.testing import AWKWARD, Conformance, Tool
from tests.support import zendesk as fake
from tests.support.helpdesk import MARKER, Allowance, every_output, in_company
from tests.support.registry import after, always, once
from tests.support.zendesk import (
    AGENT,
    COLLEAGUE,
    CUSTOMER,
    LEAD,
    comment,
    is_comments,
    is_stream,
    note,
    thread,
)

ACME = "zendesk:acme"
QUESTION, ANSWER = "My export has no rows.", "Clear the date filter."


@pytest.fixture
def zendesk(monkeypatch):
    with fake.running(monkeypatch) as account:
        yield account


def sync(**options):
    return caseport.sync(ACME, "atlan:cases", **options)


def pairs(source=ACME, **options):
    return {c.key: (c.input, c.expected) for c in caseport.preview(source, **options).cases}


def reasons(source=ACME):
    return {entry.key: entry.reason for entry in caseport.preview(source).entries}


def reply(status, **content):
    return lambda request, forward: httpx.Response(status, **content)


class TestConformance(Conformance):
    @pytest.fixture
    def tool(self, zendesk):
        zendesk.largest_page = 5
        holds = {"plain", "007", "formula", "Größe/日本?#%", "json text"}
        return Tool(
            "zendesk:{}",
            page_size=5,
            secrets=[fake.CLIENT_SECRET],
            seed=zendesk.seed,
            parts=("input", "expected"),
            cannot_hold={case.key for case in AWKWARD} - holds,
        )


def test_zenpy_reads_the_fake(zendesk, monkeypatch):
    from zenpy import Zenpy

    monkeypatch.setenv("ZENPY_FORCE_NETLOC", zendesk.url.removeprefix("http://"))
    monkeypatch.setenv("ZENPY_FORCE_SCHEME", "http")
    zendesk.largest_page = 2
    for id in (1, 2, 3):
        zendesk.add(id, thread() * 30)
    client = Zenpy(subdomain="acme", email=fake.EMAIL, token=fake.API_TOKEN)

    assert [ticket.id for ticket in client.tickets.incremental(start_time=1)] == [1, 2, 3]
    assert [one.public for one in client.tickets.comments(1)] == [True, False] * 60
    assert client.tickets(id=2).status == "solved"
    assert [user.role for user in client.users(ids=[CUSTOMER, AGENT])] == ["end-user", "agent"]


def test_a_solved_ticket_becomes_a_case(zendesk, atlan):
    asked = comment(CUSTOMER, "Tobiah and I get no rows. Write to m.o@example.com")
    answered = comment(
        AGENT,
        "",
        html_body='<p>Anselm suggests <a href="https://example.com/f">filters</a>.</p>'
        '<div class="signature">The export team</div>',
    )
    zendesk.add(1, [asked, note(), answered], subject="Export", tags=["csv"])
    zendesk.change(1, collaborator_ids=[COLLEAGUE])
    zendesk.add(2, status="pending")

    report = sync()

    record = atlan.records()["1"]
    assert record["input"] == {
        "question": "Export\n\n[NAME_1] and I get no rows. Write to [EMAIL_1]"
    }
    assert record["expected"] == {"value": "[NAME_2] suggests [filters](https://example.com/f)."}
    assert (record["categories"], record["label"]) == (["csv"], "needs_review")
    assert record["source_uri"] == "https://acme.zendesk.com/agent/tickets/1"
    assert report.skipped_by_reason == {"it is not resolved": 1}
    assert "/tickets/2/comments" not in zendesk.take_paths()


def test_nothing_internal_is_in_any_output(zendesk, atlan, run):
    fake.add_every_hiding_place(zendesk)

    said = every_output(run, atlan, ACME)

    assert atlan.answers() == {"1": ANSWER, "2": ANSWER}
    assert "nested too deeply" in said and "/tickets/1/comments" in said
    assert [text for text in (MARKER, fake.CLIENT_SECRET, "minted-") if text in said] == []


@pytest.mark.parametrize(
    "last",
    [
        comment(-1, "Rate us on the website."),
        comment(AGENT, "Rate us on the website.", via={"channel": "rule"}),
        comment(AGENT, "I am away until May.", metadata={"flags": [4]}),
        comment(COLLEAGUE, "Mine is empty too."),
        comment(404, "Nobody knows who I am."),
    ],
)
def test_only_staff_give_the_answer(zendesk, last):
    zendesk.add(1, [*thread(), last])
    assert pairs() == {"1": (QUESTION, ANSWER)}


@pytest.mark.parametrize("bots", [str(LEAD), "Other, anselm drabowski"])
def test_an_agent_can_be_named_a_bot(zendesk, bots):
    zendesk.add(1, [comment(CUSTOMER, QUESTION), comment(LEAD, "Read the manual.")])
    assert (len(pairs()), pairs(set=[f"bots={bots}"])) == (1, {})


def test_an_assignee_who_has_left_is_still_staff(zendesk):
    zendesk.users[AGENT] = ("Priyanka Vesterdal", "end-user")
    zendesk.add(1)
    assert pairs() == {"1": (QUESTION, ANSWER)}


def test_tickets_without_a_case_say_why(zendesk):
    zendesk.add(1, tags=["closed_by_merge"])
    zendesk.add(2, [comment(-1, "(10:00) A: hi", via={"channel": "chat_transcript"}), *thread()])
    zendesk.add(3, [note()])
    assert reasons() == {
        "1": "it was merged into another ticket",
        "2": "it is a chat, whose transcript mixes all speakers",
        "3": "it has no public comment",
    }


def test_a_long_thread_is_read_whole(zendesk):
    zendesk.add(1, [comment(CUSTOMER, QUESTION), *[note()] * 250, comment(AGENT, ANSWER)])
    assert pairs() == {"1": (QUESTION, ANSWER)}


def test_a_night_of_10_changes_among_10000_tickets_is_cheap(zendesk, atlan):
    for id in range(1, 10_001):
        zendesk.add(id, thread() if id <= 5 else [], status="solved" if id <= 5 else "open")
    assert (sync().read, len(atlan.records())) == (10_000, 5)
    for id in range(1, 11):
        # The dearest kind: each has a participant who wrote nothing, and must be looked up.
        zendesk.users[1000 + id] = (f"Watcher {id}", "end-user")
        zendesk.change(id, *thread(answer="Reinstall."), status="solved")
        zendesk.change(id, collaborator_ids=[1000 + id])
    zendesk.take_paths()

    report = sync()

    assert (report.read, report.created, report.updated, report.missing) == (10, 5, 5, 0)
    assert len(zendesk.take_paths()) <= 25


def test_a_quiet_night_writes_nothing_and_keeps_its_place(zendesk, atlan):
    zendesk.add(1)
    sync()
    atlan.take_writes(), zendesk.take_paths()

    assert (sync().read, atlan.take_writes()) == (0, [])
    assert zendesk.take_paths() == ["/oauth/tokens", "/incremental/tickets/cursor"]
    zendesk.add(2)
    assert sync().read == 1


def test_a_reopened_ticket_needs_review_again(zendesk, atlan):
    zendesk.add(1)
    sync()
    atlan.edit("1", label="approved")
    zendesk.change(1, comment(CUSTOMER, "It is still empty."), status="open")
    assert (sync().skipped, atlan.records()["1"]["label"]) == (1, "approved")

    zendesk.change(1, comment(AGENT, "Reinstall."), status="solved")
    assert (sync().updated, atlan.answers()) == (1, {"1": "Reinstall."})
    assert atlan.records()["1"]["label"] == "needs_review"


@pytest.mark.parametrize("status", ["solved", "open"])
@pytest.mark.parametrize("hidden", [[2], [0], [0, 2]])
def test_text_made_private_leaves_its_case(zendesk, atlan, hidden, status):
    zendesk.add(1)
    sync()
    zendesk.change(1, status=status)
    for index in hidden:
        zendesk.make_private(1, index)

    assert sync().updated == 1
    record = json.dumps(atlan.records()["1"])
    assert [index for index in hidden if zendesk.comments[1][index]["body"] in record] == []


def test_a_deleted_tickets_case_is_archived(zendesk, atlan):
    for id in (1, 2, 3):
        zendesk.add(id)
    sync()
    zendesk.change(1, status="deleted")
    zendesk.change(2)
    meanwhile = after(lambda: zendesk.change(2, status="deleted"))
    zendesk.quirks.append(once(is_comments, meanwhile))

    assert (sync().archived, list(atlan.records())) == (2, ["3"])


def test_an_unreadable_ticket_is_tried_again(zendesk, atlan):
    zendesk.add(1)
    zendesk.comments[1][2]["html_body"] = "<div>" * 2000
    assert sync().rejected == 1
    zendesk.comments[1][2]["html_body"] = ANSWER
    assert (sync().created, atlan.answers()) == (1, {"1": ANSWER})


def test_comment_fetches_overlap_and_stay_within_the_rate_limit(zendesk):
    for id in range(1, 51):
        zendesk.add(id)
    zendesk.allowance = Allowance(20, low=4)
    zendesk.quirks.append(company := in_company(is_comments, 4))

    assert len(pairs(concurrency=4)) == 50
    assert company.met()
    assert zendesk.allowance.refused == 0


def test_a_429_is_waited_out(zendesk):
    zendesk.add(1)
    zendesk.quirks.append(once(is_stream, reply(429, headers={"Retry-After": "0.01"})))
    assert len(pairs()) == 1


def test_a_page_that_times_out_is_asked_for_in_halves(zendesk):
    zendesk.add(1)
    zendesk.quirks.append(always(lambda r: int(r.url.params.get("per_page", 0)) > 250, reply(504)))
    assert len(pairs()) == 1
    sizes = [request.url.params["per_page"] for request in filter(is_stream, zendesk.requests)]
    assert sizes == ["1000", "500", "250"]


@pytest.mark.parametrize("where", [is_stream, is_comments])
@pytest.mark.parametrize(
    "content",
    [
        {"html": f"<html>Sign in {MARKER}</html>"},
        {"json": {"error": "APIRateLimitExceeded", "description": MARKER}},
        {"json": {"tickets": [], "comments": [note()]}},
        {
            "json": {
                "tickets": [],
                "end_of_stream": False,
                "comments": [],
                "meta": {"has_more": True},
            }
        },
    ],
)
def test_trouble_in_a_200_is_an_error(zendesk, where, content):
    zendesk.add(1)
    zendesk.quirks.append(always(where, reply(200, **content)))
    with pytest.raises(ServiceError, match="Zendesk sent") as raised:
        pairs()
    assert MARKER not in str(raised.value)


def test_a_token_that_expires_is_replaced_once_for_all_threads(zendesk):
    for id in range(1, 21):
        zendesk.add(id)
    zendesk.quirks.append(once(is_comments, after(zendesk.tokens.clear)))
    assert (len(pairs()), zendesk.minted) == (20, 2)


def test_a_second_refusal_ends_the_run(zendesk):
    zendesk.quirks.append(always(is_stream, reply(401)))
    with pytest.raises(Denied, match="must be an admin's"):
        pairs()
    assert zendesk.minted == 2


def test_a_minted_token_stays_out_of_errors(zendesk):
    zendesk.quirks.append(always(is_stream, reply(400, json={"error": "bad minted-1"})))
    with pytest.raises(ServiceError, match=r"bad \[secret\]"):
        pairs()


@pytest.mark.parametrize("path", ["/oauth/tokens", "/api/v2/users/show_many"])
def test_a_404_from_elsewhere_deletes_no_ticket(zendesk, path):
    zendesk.add(1, collaborator_ids=[COLLEAGUE])

    def break_it():
        zendesk.tokens.clear()
        zendesk.quirks.append(always(lambda request: request.url.path == path, reply(404)))

    zendesk.quirks.append(once(is_comments, after(break_it)))
    with pytest.raises(ServiceError):
        pairs()


@pytest.mark.parametrize(
    "variables",
    [{"OAUTH_TOKEN": "given"}, {"EMAIL": fake.EMAIL, "API_TOKEN": fake.API_TOKEN}],
)
def test_other_credentials(zendesk, monkeypatch, variables):
    zendesk.add(1)
    zendesk.tokens.add("given")
    monkeypatch.delenv("ZENDESK_CLIENT_ID")
    monkeypatch.delenv("ZENDESK_CLIENT_SECRET")
    with pytest.raises(UsageError, match="Set ZENDESK_CLIENT_ID and ZENDESK_CLIENT_SECRET"):
        pairs()
    for name, value in variables.items():
        monkeypatch.setenv(f"ZENDESK_{name}", value)
    assert (len(pairs()), zendesk.minted) == (1, 0)


def test_a_wrong_secret_names_its_variable(zendesk, monkeypatch):
    monkeypatch.setenv("ZENDESK_CLIENT_SECRET", "wrong")
    with pytest.raises(Denied, match="ZENDESK_CLIENT_SECRET"):
        pairs()


@pytest.mark.parametrize("name", ["example.test/", "a@example.test#", "acme.zendesk.com", "other"])
def test_a_name_cannot_steer_the_credentials(zendesk, monkeypatch, name):
    monkeypatch.setenv("ZENDESK_SUBDOMAIN", "other-one" if name == "other" else "")
    with pytest.raises(UsageError, match=r"subdomain|ZENDESK_SUBDOMAIN"):
        pairs(f"zendesk:{name}")
    assert zendesk.requests == []


def test_since_may_be_this_very_moment(zendesk):
    zendesk.add(1, generated_timestamp=1_600_000_000)
    zendesk.add(2)
    assert list(pairs(since=datetime.now(UTC).isoformat())) == ["2"]


def test_a_bulk_backfill_fetches_only_what_the_events_cannot_tell(zendesk, atlan):
    zendesk.largest_page = 7
    for id in range(1, 11):
        zendesk.add(id)
    zendesk.add(11, created_at="2020-01-01T00:00:00Z")
    zendesk.add(12, [*thread(), comment(AGENT, MARKER)])
    zendesk.make_private(12, -1)

    assert sync(set=["backfill=bulk"]).created == 12

    paths = zendesk.take_paths()
    assert {p for p in paths if "/comments" in p} == {f"/tickets/{n}/comments" for n in (11, 12)}
    assert paths.count("/users/show_many") == 1
    assert sync(set=["backfill=bulk"], full=True).unchanged == 12
    assert "/incremental/ticket_events" not in zendesk.take_paths()


def test_a_404_from_the_events_deletes_no_ticket(zendesk, atlan):
    zendesk.add(1)
    zendesk.quirks.append(always(lambda request: "ticket_events" in request.url.path, reply(404)))
    with pytest.raises(ServiceError, match="no list of events"):
        sync(set=["backfill=bulk"])

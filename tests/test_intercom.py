import json
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

import caseport
from caseport.errors import Denied, ServiceError, SourceError, UsageError
from caseport.testing import AWKWARD, Conformance, Tool
from tests.support import intercom as fake
from tests.support.helpdesk import MARKER, Allowance, every_output, in_company
from tests.support.intercom import (
    AGENT,
    AI,
    CUSTOMER,
    answered,
    is_fetch,
    is_search,
    note,
    part,
)
from tests.support.registry import after, always, once

ACME = "intercom:acme"
QUESTION, ANSWER = "My export has no rows.", "Clear the date filter."
HOUR, DAY = 3600, 86400


@pytest.fixture
def intercom(monkeypatch):
    """Its clock is a month behind this machine's, and moves only when a test moves it."""
    with fake.running(monkeypatch) as workspace:
        workspace.clock = int(time.time()) - 30 * DAY
        monkeypatch.setattr(
            BaseHTTPRequestHandler,
            "date_time_string",
            lambda *_: formatdate(workspace.clock, usegmt=True),
        )
        yield workspace


@pytest.fixture
def night(intercom, atlan):
    def sync(**options):
        intercom.clock += DAY
        return caseport.sync(ACME, "atlan:cases", **options)

    return sync


def pairs(**options):
    return {c.key: (c.input, c.expected) for c in caseport.preview(ACME, **options).cases}


def reasons():
    return {entry.key: entry.reason for entry in caseport.preview(ACME).entries}


class TestConformance(Conformance):
    @pytest.fixture
    def tool(self, intercom):
        intercom.largest_page = 5
        holds = {"plain", "007", "formula", "Größe/日本?#%", "json text"}
        return Tool(
            "intercom:{}",
            page_size=5,
            secrets=[fake.TOKEN],
            seed=intercom.seed,
            parts=("input", "expected"),
            cannot_hold={case.key for case in AWKWARD} - holds,
        )


def test_the_sdk_reads_the_fake(intercom):
    from intercom import Conversation, Intercom

    intercom.largest_page = 1
    intercom.add("1")
    intercom.add("2")
    intercom.make_ticket("2", "Customer", True)
    bounds = [
        {"field": "updated_at", "operator": ">", "value": 0},
        {"field": "updated_at", "operator": "<", "value": intercom.clock},
    ]
    with httpx.Client(trust_env=False, headers={"Authorization": f"Bearer {fake.TOKEN}"}) as http:
        client = Intercom(token=fake.TOKEN, base_url=intercom.url, httpx_client=http)
        found = client.conversations.search(
            query={"operator": "AND", "value": bounds},
            pagination={"per_page": 150, "starting_after": "1"},
        )
        assert [conversation.id for conversation in found.items] == ["2"]
        assert client.conversations.find("1").source.author.type == "user"
        assert client.tickets.get("2").is_shared is True
        assert client.admins.identify().app.id_code == "abc123"
        checked = Conversation.model_validate(http.get(f"{intercom.url}/conversations/1").json())
    kinds = [one.part_type for one in checked.conversation_parts.conversation_parts]
    assert kinds == ["note", "comment", "note", "close"]


@pytest.mark.parametrize(("region", "host"), [("US", "app"), ("Europe", "app.eu")])
def test_a_closed_conversation_becomes_a_case(intercom, atlan, night, region, host):
    intercom.app["region"] = region
    parts = [part(CUSTOMER, "Since May."), note(), part(AGENT, "Anselm has a fix, Marisol.")]
    mail = {"type": "email", "subject": "<p>Export</p>"}
    tags = {"tags": [{"name": "csv"}]}
    intercom.add("1", [*parts, part(AGENT, ANSWER)], opening=mail, tags=tags)
    intercom.add("2", state="snoozed")

    assert night().skipped_by_reason == {"it is not resolved": 1}

    record = atlan.records()["1"]
    assert record["input"] == {"question": f"Export\n\n{QUESTION}\n\nSince May."}
    assert record["expected"] == {"value": f"[NAME_1] has a fix, [NAME_2].\n\n{ANSWER}"}
    assert (record["categories"], record["label"]) == (["csv"], "needs_review")
    assert (
        record["source_uri"] == f"https://{host}.intercom.com/a/inbox/abc123/inbox/conversation/1"
    )
    assert {request.headers["Intercom-Version"] for request in intercom.requests} == {"2.16"}
    assert intercom.take_fetches() == ["1"]


def test_nothing_internal_is_in_any_output(intercom, atlan, run):
    notes = [note(kind) for kind in ("note", "note_and_reopen", "note_and_unsnooze")]
    others = [note(kind) for kind in ("assignment", "close", "quick_reply", "brand_new", None)]
    redacted = part(AGENT, MARKER, redacted=True)
    intercom.add("1", [*notes, *others, part(AGENT, ANSWER), *notes, redacted])
    asked = [part(CUSTOMER, QUESTION), *answered()]
    intercom.add("2", asked, MARKER, {"redacted": True, "subject": MARKER})
    intercom.add("3", asked, MARKER, {"delivered_as": "automated", "subject": MARKER})
    intercom.add("4", [note(), part(AGENT, "x", body="<div>" * 2000 + MARKER)])
    kinds = [("Back-office", True), ("Tracker", True), ("Customer", False), ("Customer", None)]
    for id, (category, is_shared) in zip("5678", kinds, strict=True):
        intercom.add(id, answered(MARKER), MARKER)
        intercom.make_ticket(id, category, is_shared)
    intercom.add("9", answered(MARKER), MARKER, ticket={"type": "ticket", "id": 9})

    said = every_output(run, atlan, ACME)

    assert atlan.answers() == dict.fromkeys("123", ANSWER)
    assert "nested too deeply" in said and "/conversations/1" in said
    assert [text for text in (MARKER, fake.TOKEN) if text in said] == []


def test_text_sent_with_an_action_is_public_only_from_a_customer_or_on_request(intercom):
    replies = [part(AGENT, "Try again."), part(AGENT, ANSWER, "assignment")]
    intercom.add("1", [*replies, note("note_and_reopen"), part(CUSTOMER, "Thanks!")])
    intercom.add("2", [part(CUSTOMER, "Since May.", "open"), *answered()])

    preview = caseport.preview(ACME)

    assert pairs() == {"2": (f"{QUESTION}\n\nSince May.", ANSWER)}
    assert "came with an action" in preview.entries[0].reason
    assert "left out: 1. If your customers" in preview.notes[0]
    assert pairs(set=["action-text=public"])["1"] == (QUESTION, f"Try again.\n\n{ANSWER}")


@pytest.mark.parametrize(
    "author",
    [
        {"type": "bot"},
        {"type": "admin", "from_ai_agent": True},
        {"type": "admin", "is_ai_answer": True},
        {"type": "admin", "email": "operator+abc123@intercom.io"},
    ],
)
def test_a_bot_gives_no_answer(intercom, author):
    intercom.add("1", [part(author, ANSWER)])
    assert reasons() == {"1": "it has no public answer from staff"}


def test_a_confirmed_ai_answer_is_taken_on_request(intercom):
    for id, state in (("1", "confirmed_resolution"), ("2", "assumed_resolution")):
        intercom.add(id, [part(AI, ANSWER)], ai_agent={"resolution_state": state})
    assert (pairs(), pairs(set=["ai-answers=confirmed"])) == ({}, {"1": (QUESTION, ANSWER)})
    with pytest.raises(UsageError, match="takes only 'confirmed'"):
        pairs(set=["ai-answers=all"])


def test_a_thread_is_read_whole_or_not_at_all(intercom):
    intercom.add("1", [*[note()] * 498, part(AGENT, ANSWER)])
    intercom.add("2", [*[note()] * 600, part(AGENT, ANSWER)], statistics=None)
    intercom.add("3", statistics={"count_conversation_parts": 501})
    assert pairs() == {"1": (QUESTION, ANSWER)}
    assert reasons() == dict.fromkeys("23", "Intercom gives only the last 500 of its parts")


def test_later_nights_read_what_changed_by_intercoms_clock(intercom, atlan, night):
    intercom.add("1")
    intercom.add("2")
    night()
    intercom.take_fetches(), atlan.take_writes()
    assert (night().read, intercom.take_fetches(), atlan.take_writes()) == (0, [], [])

    intercom.change("2", part(AGENT, "Reinstall."))
    assert (night().updated, intercom.take_fetches()) == (1, ["2"])


def test_a_close_that_the_search_finds_late_is_not_missed(intercom, night):
    intercom.add("1")
    night()
    intercom.add("2", updated_at=intercom.clock - HOUR + 1)
    assert night().created == 1


def test_a_change_during_the_listing_is_found_by_the_next_run(intercom, atlan, night):
    intercom.largest_page = 1
    for id in "123":
        intercom.add(id)
    meanwhile = after(lambda: intercom.change("3", updated_at=intercom.clock))
    intercom.quirks.append(once(lambda request: b"starting_after" in request.content, meanwhile))
    assert (night().created, night().created) == (2, 1)


def test_a_reopened_conversation_needs_review_again(intercom, atlan, night):
    intercom.add("1")
    night()
    atlan.edit("1", label="approved")
    intercom.change("1", part(CUSTOMER, "It is still empty."), state="open")
    assert (night().skipped, atlan.records()["1"]["label"]) == (1, "approved")

    intercom.change("1", *answered("Reinstall."), state="closed")
    assert (night().updated, atlan.answers()) == (1, {"1": "Reinstall."})
    assert atlan.records()["1"]["label"] == "needs_review"


def test_a_conversation_reopened_after_the_search_gives_no_case(intercom):
    intercom.add("1")
    intercom.quirks.append(once(is_fetch, after(lambda: intercom.change("1", state="open"))))
    assert reasons() == {"1": "it is not resolved"}


def test_text_that_is_redacted_or_unshared_leaves_its_case(intercom, atlan, night):
    intercom.add("1")
    intercom.add("2")
    intercom.make_ticket("2", "Customer", True)
    assert night().created == 2
    intercom.parts["1"][1]["redacted"] = True
    intercom.change("1")
    intercom.make_ticket("2", "Customer", False)

    assert night().updated == 2
    assert ANSWER not in json.dumps(atlan.records())
    assert QUESTION not in json.dumps(atlan.records()["2"])


def test_a_deleted_conversations_case_is_archived(intercom, atlan, night):
    for id in range(1000, 1300):
        intercom.delete(str(id))
    for id in "123":
        intercom.add(id)
    night()
    for id in (1, *range(100, 170)):
        intercom.delete(str(id))
    intercom.change("2")
    intercom.quirks.append(once(is_fetch, after(lambda: intercom.delete("2"))))

    report = night()

    assert (report.read, report.archived, list(atlan.records())) == (2, 2, ["3"])
    assert sum(request.url.path.endswith("/deleted") for request in intercom.requests) == 3


def test_an_unreadable_conversation_is_tried_again(intercom, night):
    intercom.add("1", [part(AGENT, "x", body="<div>" * 2000)])
    assert (night().rejected, intercom.take_fetches()) == (1, ["1"])
    intercom.parts["1"] = answered()
    assert (night().created, intercom.take_fetches()) == (1, ["1"])


@pytest.mark.parametrize("options", [{}, {"full": True, "prune": True}, {"mapping": "ticket-chat"}])
def test_another_workspaces_token_is_refused(intercom, night, options):
    intercom.add("1")
    night()
    intercom.app["id_code"] = "xyz789"
    with pytest.raises(SourceError, match="workspace abc123, but the token is for xyz789"):
        night(**options)


def test_fetches_overlap_and_stay_within_the_rate_limit(intercom):
    for id in range(50):
        intercom.add(str(id))
    intercom.allowance = Allowance(20, low=4)
    intercom.quirks.append(company := in_company(is_fetch, 4))

    assert len(pairs(concurrency=4)) == 50
    assert company.met()
    assert intercom.allowance.refused == 0


def test_a_429_is_waited_out_until_the_reset(intercom):
    intercom.add("1")
    intercom.allowance = Allowance(20, low=1)
    intercom.allowance.remaining = 0
    assert (len(pairs(concurrency=1)), intercom.allowance.refused) == (1, 1)


@pytest.mark.parametrize("where", [lambda request: request.url.path == "/me", is_search, is_fetch])
@pytest.mark.parametrize("code", ["unauthorized", "rate_limit_exceeded"])
def test_trouble_in_a_200_is_an_error(intercom, where, code):
    intercom.add("1")
    intercom.quirks.append(always(where, lambda *_: httpx.Response(200, json=fake.errors(code))))
    with pytest.raises(ServiceError, match="Intercom sent") as raised:
        pairs()
    assert MARKER not in str(raised.value)


@pytest.mark.parametrize(
    ("pages", "message"),
    [({}, "listed 0 of 9"), ({"next": {"starting_after": "a"}}, "the same page")],
)
def test_a_listing_that_does_not_add_up_is_an_error(intercom, pages, message):
    page = {"conversations": [], "total_count": 9, "pages": pages}
    intercom.quirks.append(always(is_search, lambda *_: httpx.Response(200, json=page)))
    with pytest.raises(ServiceError, match=message):
        pairs()


def test_the_token_has_two_names(intercom, monkeypatch):
    monkeypatch.delenv("INTERCOM_API_KEY")
    with pytest.raises(UsageError, match="Set INTERCOM_API_KEY"):
        pairs()
    monkeypatch.setenv("INTERCOM_ACCESS_TOKEN", "expired")
    with pytest.raises(Denied, match="Check INTERCOM_ACCESS_TOKEN"):
        pairs()

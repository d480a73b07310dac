"""From tickets to cases, night after night."""

import json
from pathlib import Path

import pytest

import caseport
from caseport import plugins
from caseport_adapters.atlan import target
from caseport_adapters.tickets import Message
from tests.support.helpdesk import Helpdesk
from tests.support.registry import always, is_bulk, refuse
from tests.support.rows import counts, upload

QUESTION, ANSWER = "My export has no rows.", "Clear the date filter."


@pytest.fixture
def desk(monkeypatch, atlan):
    helpdesk, load = Helpdesk(), plugins.load
    monkeypatch.setattr(
        plugins, "load", lambda tool: helpdesk.adapter() if tool == "desk" else load(tool)
    )
    return helpdesk


def night(**options):
    return caseport.sync("desk:acme", "atlan:cases", **options)


def test_the_default_case(desk, atlan):
    desk.put(4155550123, QUESTION, ANSWER, tags=["export"], subject="Re: Empty file")
    desk.put(2, QUESTION, ANSWER, resolved=False)
    desk.put(3, QUESTION, "Is there anything else?")
    report = night()
    assert report.skipped_by_reason == {
        "it is not resolved": 1,
        "it has no public answer from staff": 1,
    }
    assert "90 days" in report.notes[0]
    assert sorted(desk.threads_read) == ["3", "4155550123"]
    [record] = atlan.listing()
    assert (record["input"], record["expected"]) == (
        {"question": f"Empty file\n\n{QUESTION}"},
        {"value": ANSWER},
    )
    assert (record["categories"], record["label"]) == (["export"], "needs_review")
    assert (record["source_uri"], record["source_ref"]) == (
        "https://desk.example/4155550123",
        "desk:acme#4155550123",
    )
    assert list(record["extra"]) == ["_caseport"]


@pytest.mark.parametrize(
    "thread",
    [
        [QUESTION, ANSWER, "Thanks!", "Glad to hear it! Anything else?"],
        [QUESTION, "Hi,\nI'm looking into this.\nBest regards,\nSupport team", "Thanks", ANSWER],
        [QUESTION, "Restart the app.", "Still empty.", ANSWER, "Ok", "Closing this ticket now."],
        [QUESTION, ANSWER, "That worked. How do I pay?", "Open Billing."],
        ["Hello", "Hi! How can I help?", QUESTION, ANSWER],
        [QUESTION, ANSWER, Message("bot", "Rate us from 1 to 5.")],
        [QUESTION, "Reinstall it.", Message("other", ANSWER, accepted=True)],
    ],
)
def test_the_reply_that_resolved_it(desk, thread):
    desk.put(1, *thread)
    [case] = caseport.preview("desk:acme").cases
    assert (case.input, case.expected) == (QUESTION, ANSWER)


def test_the_chat_preset_stops_before_the_answer(desk):
    desk.put(1, QUESTION, "Which plan are you on?", "Pro.", ANSWER, "Thanks")
    [case] = caseport.preview("desk:acme", mapping="ticket-chat").cases
    assert [message["role"] for message in case.input["messages"]] == ["user", "assistant", "user"]
    assert case.expected == ANSWER


def test_personal_data_is_in_no_output(desk, atlan, run):
    private = ["Imke", "imke@example.com", "4242 4242 4242 4242"]
    question = "Imke here, imke@example.com. Order 77120934 on my card 4242 4242 4242 4242 failed."
    for id, answer in [(1, "We refunded it and wrote to imke@example.com."), (2, "Refused words.")]:
        desk.put(id, question, answer, people=["Imke Example"], tags=["imke@example.com"])
    atlan.quirks = [always(lambda request: b"Refused" in request.content, refuse(422))]
    files = ["--rejects", "rejects.jsonl", "--report", "report.html"]
    said = (
        run("preview", "desk:acme").output
        + run("sync", "desk:acme", "atlan:cases", "-v", *files).output
    )
    atlan.edit("1", expected={"value": "Ask imke@example.com."})
    said += run("verify", "desk:acme", "atlan:cases", "--json").output
    said += Path("report.html").read_text() + "".join(r.content.decode() for r in atlan.requests)
    assert [text for text in private if text in said] == []
    assert atlan.records()["1"]["input"]["question"].startswith(
        "[NAME_1] here, [EMAIL_1]. Order 77120934"
    )
    assert json.loads(Path("rejects.jsonl").read_text()).keys() == {
        "line",
        "source",
        "place",
        "key",
        "reason",
    }


def test_a_mapping_redacts_any_source_keys_included():
    Path("m.yaml").write_text("redact:\n  patterns:\n    ACCOUNT: 'ACC-\\d+'\n")
    source = [
        {"id": f"{n}@example.com", "question": f"ACC-{n} is locked", "answer": "A"} for n in (1, 2)
    ]
    cases = caseport.preview(upload(source), mapping="m.yaml").cases
    assert [case.input for case in cases] == ["[ACCOUNT_1] is locked"] * 2
    assert len({case.key for case in cases if "@" not in case.key}) == 2


def test_a_later_night_reads_only_what_changed_and_a_quiet_one_writes_nothing(desk, atlan):
    for id in range(5):
        desk.put(id, f"Question {id}.", ANSWER)
    night()
    desk.put(2, "Question 2.", "Update the app.")
    assert counts(night(prune=True)) == {"updated": 1}
    atlan.take_writes()
    assert (night().read, atlan.take_writes()) == (0, [])
    assert night(full=True).unchanged == caseport.verify("desk:acme", "atlan:cases").unchanged == 5


def test_the_checkpoint_waits_for_the_writes_and_ignores_a_limited_run(desk, atlan):
    desk.put(1, QUESTION, ANSWER)
    desk.put(2, QUESTION, ANSWER)
    night(limit=1)
    atlan.quirks = [always(is_bulk, refuse(500))]
    assert counts(night()) == {"unchanged": 1, "failed": 1}
    atlan.quirks = []
    assert counts(night()) == {"unchanged": 1, "created": 1}
    assert night().read == 0


@pytest.mark.parametrize("change", [{"mapping": "ticket-chat"}, {"tag": "export"}])
def test_other_settings_drop_the_checkpoint(desk, change):
    desk.put(1, QUESTION, ANSWER, tags=["export"])
    night()
    assert [night(**change).read for _ in range(2)] == [1, 0]


def test_a_conflict_is_carried_over_without_holding_the_checkpoint_back(desk, atlan):
    desk.put(1, QUESTION, ANSWER)
    desk.put(2, QUESTION, ANSWER)
    night()
    atlan.edit("1", expected={"value": "Corrected."})
    desk.put(1, QUESTION, "Update the app.")
    desk.put(2, QUESTION, "Update the app.")
    assert counts(night()) == {"conflicts": 1, "updated": 1}
    atlan.take_writes()
    assert (counts(night()), atlan.take_writes()) == ({"conflicts": 1}, [])
    assert counts(night(prefer="target")) == {"kept": 1}
    assert night().read == 0


def test_an_approval_is_for_the_text_that_was_approved(desk, atlan):
    desk.put(1, QUESTION, ANSWER)
    night()
    atlan.edit("1", label="approved")
    desk.put(1, QUESTION, ANSWER, tags=["new"])
    night()
    desk.put(1, QUESTION, ANSWER, "Still empty.", "Try a restart.", resolved=False)
    night()
    assert (atlan.records()["1"]["label"], atlan.answers()["1"]) == ("approved", ANSWER)
    desk.put(1, QUESTION, ANSWER, "Still empty.", "Update the app.")
    night()
    assert (atlan.records()["1"]["label"], atlan.answers()["1"]) == (
        "needs_review",
        "Update the app.",
    )


@pytest.mark.parametrize(
    ("left", "members", "input"),
    [
        ([QUESTION], {}, QUESTION),
        ([QUESTION], {"resolved": False}, QUESTION),
        ([], {"skip": "it is restricted"}, "[withdrawn]"),
    ],
)
def test_text_that_is_made_private_leaves_the_case(desk, atlan, left, members, input):
    desk.put(1, QUESTION, ANSWER)
    night()
    atlan.edit("1", label="approved")
    desk.put(1, *left, **members)
    assert counts(night()) == {"updated": 1}
    record = atlan.records()["1"]
    assert (record["input"], record.get("expected"), record["label"]) == (
        {"question": input},
        None,
        "needs_review",
    )
    assert counts(night(full=True)) == {"skipped": 1}


def test_a_deleted_tickets_case_is_archived_unless_it_was_reviewed(desk, atlan):
    for id in range(12):
        desk.put(id, f"Question {id}.", ANSWER)
    night()
    atlan.edit("0", label="approved")
    for id in range(2):
        desk.put(id, deleted=True)
    assert counts(night()) == {"skipped": 2, "missing": 2, "archived": 1}
    for id in range(2, 8):
        desk.put(id, deleted=True)
    with pytest.raises(caseport.GuardError, match="archive 6 of"):
        night()
    assert night(force=True).archived == 6
    assert "0" in atlan.records()


def test_the_limit_is_checked_before_any_thread_is_read(desk, monkeypatch):
    monkeypatch.setattr(target, "PART_SIZE", 2)
    for id in range(3):
        desk.put(id, QUESTION, ANSWER)
    with pytest.raises(caseport.SourceError, match=r"3 new tickets.*room for 2"):
        night()
    assert desk.threads_read == []


def test_only_approved_cases_reach_the_regression_set(desk, atlan, run):
    def both_steps():
        assert run("sync", "desk:acme", "atlan:inbox").exit_code == 0
        assert (
            run(
                "sync", "atlan:inbox", "atlan:regressions", "--where", "label=approved", "--prune"
            ).exit_code
            == 0
        )
        return atlan.answers("regressions")

    for id in (1, 2):
        desk.put(id, f"Question {id}.", ANSWER)
    assert both_steps() == {}
    atlan.edit("1", "inbox", label="approved", expected={"value": "Corrected."})
    atlan.edit("2", "inbox", label="approved")
    assert both_steps() == {"1": "Corrected.", "2": ANSWER}
    desk.put(2, "Question 2.", "Update the app.")
    assert both_steps() == {"1": "Corrected."}
    atlan.edit("1", "inbox", label="needs_review")
    assert both_steps() == {}


def test_ticket_options_are_refused_for_other_sources():
    with pytest.raises(caseport.UsageError, match="--since does not apply"):
        caseport.preview(upload("question\nQ\n", "a.csv"), since="30d")


def test_private_text_does_not_wait_for_a_conflict_elsewhere_and_is_not_shown(desk, atlan):
    desk.put(1, QUESTION, ANSWER)
    night()
    atlan.edit("1", label="approved", categories=["billing"])
    desk.put(1, QUESTION, tags=["export"])
    assert counts(night()) == {"conflicts": 1}
    record = atlan.records()["1"]
    assert (record.get("expected"), record["label"], record["categories"]) == (
        None,
        "needs_review",
        ["billing"],
    )
    atlan.take_writes()
    assert (counts(night()), atlan.take_writes()) == ({"conflicts": 1}, [])

    desk.put(2, QUESTION, ANSWER)
    night()
    desk.put(2, QUESTION)
    assert ANSWER not in json.dumps(night().to_dict())


def test_hiding_another_comment_leaves_the_answer_and_its_approval(desk, atlan):
    desk.put(1, QUESTION, ANSWER, Message("other", "Same here."))
    night()
    atlan.edit("1", label="approved")
    desk.put(1, QUESTION, ANSWER, resolved=False)
    night()
    assert (atlan.records()["1"]["label"], atlan.answers()["1"]) == ("approved", ANSWER)


def test_a_hidden_edit_is_not_shown_as_withdrawn(desk, atlan):
    desk.put(1, QUESTION, ANSWER)
    night()
    atlan.edit("1", expected={"value": "Corrected."})
    desk.put(1, QUESTION)
    [change] = night().entries[0].changes
    assert change.old.startswith("[a reviewer's edit")


def test_only_an_earlier_start_reads_everything_again(desk, atlan):
    desk.put(1, QUESTION, ANSWER)
    night(since="52w")
    assert [night(**options).read for options in ({}, {"since": "5d"}, {"since": "53w"})] == [
        0,
        0,
        1,
    ]


def test_a_full_read_starts_where_the_first_did(desk, atlan):
    def start():
        return atlan.dataset()["extra"]["_caseport"]["sources"]["desk:acme"]["checkpoint"]["since"]

    desk.put(1, QUESTION, ANSWER)
    night(since="2026-01-01")
    night(since="1d")
    assert start().startswith("2026-01-01")
    night(since="2025-01-01")
    assert start().startswith("2025-01-01")

"""Helpdesks' files give cases or are refused. They are never read as plain rows."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

import caseport
from caseport.errors import SourceError
from tests.support import github
from tests.support import zendesk as fake
from tests.support.helpdesk import MARKER
from tests.support.zendesk import COLLEAGUE, CUSTOMER, LEAD, comment

ANSWER = "Clear the date filter."


@pytest.fixture
def zendesk(monkeypatch):
    with fake.running(monkeypatch) as account:
        yield account


def outcomes(source):
    preview = caseport.preview(source)
    pairs = {case.key: (case.input, case.expected) for case in preview.cases}
    return pairs, {entry.key: entry.reason for entry in preview.entries}


def export_of(*lines, suffix="json"):
    path = Path(f"export.{suffix}")
    path.write_text("\n".join(x if isinstance(x, str) else json.dumps(x) for x in lines))
    return path


def test_zendesks_export_gives_the_cases_that_the_api_gives(zendesk, atlan):
    fake.add_every_hiding_place(zendesk)
    zendesk.add(5, [comment(CUSTOMER, "Tobiah sees no rows."), comment(LEAD, ANSWER)])
    zendesk.change(5, collaborator_ids=[COLLEAGUE], tags=["csv"])
    zendesk.add(6, status="open", assignee_id=LEAD)
    file = export_of(*map(zendesk.exported, zendesk.tickets))

    assert outcomes(file) == outcomes("zendesk:acme")
    report = caseport.sync(file, "atlan:cases", rejects="rejects.jsonl")
    assert list(atlan.records()) == ["1", "2", "5"]
    assert atlan.records()["5"]["source_uri"] == "https://acme.zendesk.com/agent/tickets/5"
    said = [report.to_dict(), atlan.records(), Path("rejects.jsonl").read_text()]
    assert MARKER not in json.dumps(said)


def test_unreadable_lines_of_an_export_are_rejected_without_their_text(zendesk):
    zendesk.add(1)
    good, too_large = zendesk.exported(1), {"error": "MaximumCommentsSizeExceeded"}
    file = export_of(
        good,
        {**good, "id": 2, "comments": [too_large]},
        {**good, "id": 3, "comments": too_large},
        {**good, "id": 4, "comments": [MARKER]},
        f'{{"{MARKER}": 1, "{MARKER}": 2}}',
    )

    preview = caseport.preview(file)

    assert [case.key for case in preview.cases] == ["1"]
    assert [(e.outcome.value, e.line, e.key, "1 MB" in e.reason) for e in preview.entries] == [
        ("rejected", 2, "2", True),
        ("rejected", 3, "3", True),
        ("rejected", 4, "4", False),
        ("rejected", 5, None, False),
    ]
    assert MARKER not in repr(preview.entries)


def test_a_zendesk_export_without_comments_is_refused():
    header = "Summation column,Id,Requester,Requester id,Submitter,Subject,Status,Via"
    without = {"id": 1, "raw_subject": "Help", "description": MARKER}
    for file in (
        export_of(header, "1,5,A,7,A,Help,Solved,Mail", suffix="csv"),
        export_of(without, without),
    ):
        with pytest.raises(SourceError, match=r"without comments.*Export the tickets as JSON"):
            caseport.preview(file)


def test_a_zendesk_export_of_one_ticket_and_a_folder_of_exports_are_recognised(zendesk):
    zendesk.add(1)
    file = export_of(zendesk.exported(1))
    for source in (file, file.absolute().parent):
        assert [(case.key, case.extra) for case in caseport.preview(source).cases] == [("1", {})]


def test_other_files_with_comments_are_left_alone():
    row = {"question": "Why?", "comments": [{"author_id": 1, "text": "Hm"}]}
    for file in (
        export_of(row, suffix="jsonl"),
        export_of("question,comments", "Why?,Easy", suffix="csv"),
    ):
        assert list(caseport.preview(file, no_expected=True).cases[0].extra) == ["comments"]


def test_recognising_an_export_loads_no_http_client():
    code = "import sys, caseport_adapters.zendesk.export; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def preview_jira(rows, *settings, **options):
    with Path("jira.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return caseport.preview("jira.csv", set=settings, **options)


HEADER = [
    *("Summary", "Issue key", "Issue id", "Resolution", "Reporter", "Labels", "Labels"),
    *("Description", "Security Level", "Custom field (Notes)", "Comment", "Comment"),
]
WHEN = "03/Nov/26 11:00 AM"


def jira_issue(id, *comments, resolution="Done", security=""):
    start = ["Empty export", f"HELP-{id}", id, resolution, "kokafor", "csv", "bug", "No rows."]
    return [*start, security, MARKER, *comments, *[""] * (2 - len(comments))]


def test_a_jira_export_gives_no_answer_without_an_opt_in():
    with pytest.raises(SourceError, match="--set unmarked=public") as raised:
        preview_jira([HEADER, jira_issue(1, f"{WHEN};sven;{MARKER}")])
    assert MARKER not in str(raised.value)


def test_a_jira_export_accounts_for_every_row():
    fix = f"{WHEN};slindqvist;[~kokafor], clear it; then\r\nask [~accountid:5b10]."
    rows = [
        HEADER,
        jira_issue(1, fix, f"{WHEN};kokafor;That worked."),
        HEADER,
        jira_issue(2, fix, resolution=""),
        jira_issue(3, f"{WHEN};slindqvist;{MARKER}", security="Staff"),
        jira_issue(4, f"{MARKER};a;b"),
        jira_issue(MARKER, fix),
        [MARKER, "HELP-6"],
    ]
    preview = preview_jira(rows, "unmarked=public")
    [case] = preview.cases
    assert (case.key, case.input) == ("1", "Empty export\n\nNo rows.")
    assert case.expected == "@[NAME_1], clear it; then\nask @someone."
    assert sorted(case.categories) == ["bug", "csv"]
    assert [entry.outcome.value for entry in preview.entries] == ["skipped"] * 3 + ["rejected"] * 3
    assert MARKER not in repr([preview.cases, preview.entries])


@pytest.mark.parametrize(
    "header", [["Issue key", "Comment"], ["Vorgangsschlüssel", "Zusammenfassung"]]
)
def test_a_jira_export_that_cannot_give_cases_is_refused(header):
    with pytest.raises(SourceError, match="Export all fields"):
        preview_jira([header, ["HELP-1", MARKER]], "unmarked=public")


def test_another_file_is_no_jira_export():
    assert (
        len(
            preview_jira(
                [["question", "Summary", "Comment"], ["a", "b", "c"]], no_expected=True
            ).cases
        )
        == 1
    )


def preview_github(issues, *settings, **options):
    Path("issues.json").write_text(json.dumps(issues))
    return caseport.preview("issues.json", set=settings, **options)


def github_issue(number, *comments, **members):
    return {
        "number": number,
        "title": "Empty export",
        "body": "No rows.",
        "url": f"https://github.example/acme/widget/issues/{number}",
        "stateReason": "COMPLETED",
        "author": {"id": "U_1", "is_bot": False, "login": "kokafor", "name": "Kemi Okafor"},
        "comments": [one | {"author": {"login": one["author"]["login"]}} for one in comments],
        "milestone": {"description": MARKER},
        **members,
    }


def test_a_github_export_accounts_for_every_issue():
    issues = [
        github_issue(1, github.comment("Kemi, reload."), github.comment(MARKER, isMinimized=True)),
        github_issue(2, github.comment(ANSWER), id="I_2", labels=[{"name": "bug"}], state="CLOSED"),
        github_issue(3, github.comment(ANSWER), stateReason=""),
        github_issue(4, github.comment(ANSWER), author={"is_bot": True, "login": "app/renovate"}),
        github_issue(5, *[github.comment(ANSWER)] * 100),
        github_issue(6, github.comment(MARKER, isMinimized=MARKER)),
        github_issue(None, github.comment(MARKER)),
    ]
    preview = preview_github(issues, "private=include")
    assert [(case.key, case.expected, list(case.categories)) for case in preview.cases] == [
        ("1", "[NAME_1], reload.", []),
        ("I_2", ANSWER, ["bug"]),
    ]
    assert [entry.outcome.value for entry in preview.entries] == ["skipped"] * 2 + ["rejected"] * 3
    assert MARKER not in repr([preview.cases, preview.entries])


def test_a_github_export_of_thirty_issues_may_be_cut_short():
    complete = [
        "--limit"
        not in str(
            preview_github([github_issue(n + 1) for n in range(count)], "private=include").notes
        )
        for count in (29, 30)
    ]
    assert complete == [True, False]


def test_a_github_export_of_unknown_visibility_or_too_few_fields_is_refused():
    with pytest.raises(SourceError, match="--set private=include"):
        preview_github([github_issue(1)])
    with pytest.raises(SourceError, match="without body, author, stateReason, id"):
        preview_github([{"title": "Empty export", "comments": [github.comment(MARKER)]}])


def test_another_file_is_no_github_export():
    assert (
        len(
            preview_github(
                [{"title": "a", "body": "b", "comments": ["c", {"body": "d"}]}],
                input="title",
                no_expected=True,
            ).cases
        )
        == 1
    )


ISSUE = {"id": "1", "fields": {"comment": {"comments": [{"jsdPublic": False, "body": MARKER}]}}}
CONVERSATION = {"id": "1", "conversation_parts": {"conversation_parts": [{"body": MARKER}]}}


@pytest.mark.parametrize(
    ("content", "address"),
    [
        (ISSUE, "jira:PROJECT"),
        ({"total": 1, "issues": [ISSUE]}, "jira:PROJECT"),
        (CONVERSATION, "intercom:NAME"),
        ({"conversations": [CONVERSATION]}, "intercom:NAME"),
    ],
)
def test_saved_replies_of_an_api_are_refused(content, address):
    with pytest.raises(SourceError, match=f"Read {address}") as raised:
        caseport.preview(export_of(content), input="id", no_expected=True)
    assert MARKER not in str(raised.value)


def test_another_files_field_may_be_called_comment():
    file = export_of([{"question": "Why?", "fields": {"comment": "Easy"}}])
    assert len(caseport.preview(file, no_expected=True).cases) == 1

"""The report as a web page, in a real browser."""

import shutil
from pathlib import Path

import pytest

import caseport
from tests.support.rows import rows, sync, upload

MARKUP = "</script><img src=http://127.0.0.1:9/x onerror=alert(1)><b>bold</b>"


def test_the_page_replaces_only_an_earlier_page(run):
    Path("notes.html").write_text("<p>Mine</p>")
    for path, status in [("report.html", 0), ("report.html", 0), ("notes.html", 2)]:
        assert (
            run("sync", "-", "sandbox:a", "--report", path, stdin="question\nQ\n").exit_code
            == status
        )
    assert Path("notes.html").read_text() == "<p>Mine</p>"


def test_a_run_that_a_guard_stops_still_shows_its_plan():
    sync(rows(20), target="sandbox:a")
    with pytest.raises(caseport.GuardError):
        sync(rows(5), target="sandbox:a", prune=True, report="report.html")
    assert '"archived": 15' in Path("report.html").read_text()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def show(browser):
    """Opens report.html, and checks afterwards that it asked for nothing and raised nothing."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    for trouble in ("pageerror", "console", "dialog"):
        page.on(trouble, lambda event: events.append(event))

    def open_report():
        page.goto(Path("report.html").absolute().as_uri())
        return page

    yield open_report
    assert events == [page.url]
    page.close()


@pytest.mark.tools
def test_diffs_conflicts_and_rejects_are_shown_as_text(atlan, show):
    source = [{**row, "answer": "Refunds take five days.", "tags": [MARKUP]} for row in rows(3)]
    Path("cases.jsonl").write_bytes(upload(source).read())
    caseport.sync("cases.jsonl", "atlan:cases")
    atlan.edit("k1", expected={"value": MARKUP})
    source[0]["answer"] = source[1]["answer"] = "Refunds take ten days."
    Path("cases.jsonl").write_bytes(upload([*source, {"id": MARKUP, "answer": 2**64 + 1}]).read())
    caseport.verify("cases.jsonl", "atlan:cases", report="report.html")

    page = show()
    updated, conflict = page.locator("article.updated"), page.locator("article.conflicts")
    assert (updated.locator("del").inner_text(), updated.locator("ins").inner_text()) == (
        "five",
        "ten",
    )
    assert conflict.locator(".sides .value").all_inner_texts() == [MARKUP, "Refunds take ten days."]
    assert "18446744073709551617" in page.locator("article.rejected").inner_text()
    assert updated.locator("a").get_attribute("href") == "./cases.jsonl#L1"
    assert MARKUP in page.locator("#categories").inner_text()
    assert page.locator("img").count() == 0

    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


@pytest.mark.tools
def test_ten_thousand_changes_by_keyboard(show):
    sync(rows(10_000), target="sandbox:a", dry_run=True, report="report.html")
    page = show()
    assert page.locator("article").count() == 50
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator("article").count() == 100
    page.keyboard.press("/")
    page.keyboard.type("question 9876?")
    assert page.locator("article h3 span").first.inner_text() == "k9876"
    assert page.get_by_role("status").inner_text().startswith("Showing 1 of 1.")

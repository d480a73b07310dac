import pytest

from caseport_adapters.jira.adf import from_adf
from tests.support.jira import doc


def node(kind, *content, **attrs):
    children = [marked(one) if isinstance(one, str) else one for one in content]
    return {"type": kind, "attrs": attrs, "content": children}


def marked(text, *marks):
    return {"type": "text", "text": text, "marks": list(marks)}


def p(*content):
    return node("paragraph", *content)


@pytest.mark.parametrize(
    ("block", "text"),
    [
        (p("a", node("hardBreak"), marked("b", node("strong")), "c"), "a\nbc"),
        (p(marked("docs", node("link", href="https://a.example"))), "[docs](https://a.example)"),
        (p(marked("a`b", node("code")), marked("old", node("strike"))), "`` a`b ``~~old~~"),
        (p(node("status", text="DONE"), node("emoji", shortName=":+1:")), "DONE:+1:"),
        (p("By ", node("date", timestamp="1793700000000")), "By 2026-11-03"),
        (p("See ", node("inlineCard", url="https://a.example")), "See https://a.example"),
        (node("blockCard", data={"url": "https://a.example"}), "https://a.example"),
        (node("heading", "Steps", level=2), "## Steps"),
        (node("codeBlock", "if a:\n  ```", language="py"), "````py\nif a:\n  ```\n````"),
        (node("blockquote", p("a"), p("b")), "> a\n>\n> b"),
        (node("expand", p("Inside"), title="Logs"), "Logs\n\nInside"),
        (
            node("mediaSingle", node("media", alt="a.png"), node("caption", "The ", "error")),
            "[attachment: a.png]\n\nThe error",
        ),
        (
            node(
                "orderedList",
                node("listItem", p("a"), node("bulletList", node("listItem", p("b")))),
                node("listItem", p("c")),
                order=3,
            ),
            "3. a\n   - b\n4. c",
        ),
        (
            node(
                "taskList",
                node("taskItem", "a", state="DONE"),
                node("taskList", node("taskItem", "b", state="TODO")),
            ),
            "- [x] a\n  - [ ] b",
        ),
        (
            node(
                "table",
                node("tableRow", node("tableHeader", p("a|b")), node("tableHeader")),
                node("tableRow", node("tableCell", p("1"), p("2")), node("tableCell", p("3"))),
            ),
            "| a\\|b |  |\n| --- | --- |\n| 1<br>2 | 3 |",
        ),
        (node("newKind", p("a"), node("newerKind", text="b")), "a\n\nb"),
    ],
)
def test_adf_loses_no_text(block, text):
    assert from_adf(doc(block), []) == text

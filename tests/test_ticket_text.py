"""Message bodies become clean text, and real text is not lost."""

import pytest

from caseport_adapters.tickets import Unreadable, from_html, without_mail_trail

OWN = "My export has no rows."


@pytest.mark.parametrize(
    "trail",
    [
        "\n\nOn Mon, 2 Nov 2026 at 09:00, Support <help@example.com> wrote:\n> Earlier text",
        "\n\nOn Mon, 2 Nov 2026 at 09:00, Support\n<help@example.com> wrote:\n\nEarlier text",
        "\n\nAm 02.11.2026 um 09:00 schrieb Support:\n> Früher",
        "\n\n-----Original Message-----\nEarlier text",
        "\n\n________________\nFrom: Support\nSent: Monday\nTo: me\n\nEarlier text",
        "\r\n-- \r\nHead of Operations\r\nExample Ltd",
        "\n\nSent from my phone",
    ],
)
def test_quoted_mail_and_signatures_go(trail):
    assert without_mail_trail(OWN + trail) == OWN


@pytest.mark.parametrize(
    "text",
    [
        "Thanks,\nbut it still fails.",
        "I ran it with\n--force\nand got:\n> Error 12",
        "Before\n---\nAfter",
        "The log:\n```\n--\nOn 2 Nov the worker wrote:\nboom\n```",
        "Two things\n--\nWhy is the export empty?",
        "The trip\nFrom: Oslo\nDate: 2 May\nTo: Rome\nCan I change it?",
        "On Monday I wrote:\nplease help",
    ],
)
def test_real_text_stays(text):
    assert without_mail_trail(text) == text


def test_replies_between_quoted_lines_stay():
    mail = (
        "See below.\nOn 2 Nov 2026, Support wrote:\n> Which plan?\nPro.\n> Which browser?\nFirefox."
    )
    assert without_mail_trail(mail).split() == ["See", "below.", "Pro.", "Firefox."]


def test_html_keeps_links_lists_and_code():
    html = (
        "<style>p {}</style><p>Mail a_b@example.com&nbsp;or see "
        "<a href='https://example.com/x'>this</a>"
        "</p><ul><li>one</li></ul><pre>a  = 1</pre><img src='https://example.com/i?token=t'>"
        "<div class='gmail_quote'>Earlier text</div>"
    )
    assert from_html(html, is_mail=True) == (
        "Mail a_b@example.com or see [this](https://example.com/x)\n\n"
        "- one\n\n```\na  = 1\n```\n\n[image]"
    )


def test_absurd_nesting_costs_one_ticket():
    with pytest.raises(Unreadable):
        from_html("<div>" * 2000)


def header(subject, when="Sent"):
    lines = {"From": "Bo", when: "Monday", "To": "Support", "Subject": subject}
    return f"<div>{'<br>'.join(f'<b>{name}: </b>{text}' for name, text in lines.items())}</div>"


APPLE = "<div>Begin forwarded message:</div>"
GMAIL = "<div class='gmail_attr'>---------- Forwarded message ---------</div>"
WROTE = "<div class='gmail_attr'>On Mon, 2 Nov 2026 Bo wrote:</div>"


@pytest.mark.parametrize(
    "html",
    [
        f"{APPLE}<blockquote type='cite'>{header('Bill', 'Date')}<p>{OWN}</p></blockquote>",
        f"<blockquote type='cite'>{APPLE}<p>{OWN}</p></blockquote>",
        f"<div class='gmail_quote'>{GMAIL}{header('Bill', 'Date')}<p>{OWN}</p></div>",
        f"<hr>{header('FW: Bill')}<p>{OWN}</p>{header('Bill')}<p>Earlier text</p>",
        f"<div class='gmail_quote'>{WROTE}<blockquote class='gmail_quote'>Earlier text</blockquote>"
        f"<div>{OWN}</div></div>",
    ],
)
def test_forwarded_mail_and_inline_answers_stay(html):
    text = from_html(f"<p>See below.</p>{html}", is_mail=True)
    assert OWN in text and "Earlier text" not in text


@pytest.mark.parametrize(
    "trail",
    [
        f"{header('Re: Bill', 'Date')}<p>A note</p>",
        f"{header('RE: FW: Bill')}<p>A note</p>{header('FW: Bill')}<p>More</p>",
        f"<div class='gmail_quote'>{WROTE}<blockquote>{GMAIL}<p>A note</p></blockquote></div>",
    ],
)
def test_quoted_mail_goes_even_if_it_holds_a_forward(trail):
    assert from_html(f"<p>{OWN}</p>{trail}", is_mail=True) == OWN

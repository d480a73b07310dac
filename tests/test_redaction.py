"""What redaction hides, what it leaves, and how it numbers placeholders."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caseport.errors import UsageError
from caseport.redaction import Redactor

PEOPLE = ["María García", "mgarcia92", "Will Page", "May Chen", "Bill", "Support Team"]
RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEY_LINE = "-----{} RSA PRIVATE KEY-----"

# What is between « and » must become one placeholder, and the rest must stay.
HIDDEN = {
    "EMAIL": [
        "Write to «jo.o'neil+x@mail.example.co.uk».",
        "<«jörg@bücher.example»>, '«jörg@bücher.example»' and _«jörg@bücher.example»_",
        "[«a_b@example.com»](mailto:«a\\_b@example.com»?subject=Hi)",
        "https://x.example/?q=to%20«jo%2Bx%40example.com»&next=«jo%252Bx%2540example.com»",
        "https://x.example:8080?to=«jo@example.com»",
        "«jo [at] example [dot] com» or «JO&#64;example.com»",
        "メールは«taro@example.jp»です",
        "«maria.garcia@example.com»",
        "«4155552671@sms.example.com»",
    ],
    "PHONE": [
        "«+1 (415) 555-2671», «415.555.2671», «1-415-555-2671» or tel:«%2B14155552671»",
        "«+44 (0)20 7946 0958» or «020 7946 0958» or «0044 20 7946 0958»",
        "Try «415-555-2671» 24 hours a day («415-555-2671»)",
        "On 2024-03-05 «(415) 555-2671» rang",
        "«+33\u00a06\u00a012\u00a034\u00a056\u00a078» or «06.12.34.56.78»",
        "Call me on «4155552671», or «4155552671» (mobile)",
        "«030 / 12345678»",
        "«07911 123456» and «07911123456»",
        "«98765 43210» and «+91-98765-43210»",
        "«(11) 91234-5678»",
        "«612 345 678»",
        "«090-1234-5678»",
        "Phone: «555-0134»",
        "«+44 7700 900123»",
        "«415-555-2671»x12",
        "customer «415-555-2671»\n7,«415-555-2671»,100",
    ],
    "CARD": [
        "«4111 1111 1111 1111» 12/27, «4111-1111-1111-1111» 123 and «4111111111111111».",
        "In 2024 «3782 822463 10005» was charged",
        "My card number is «4111 1111 1111 1112»",
    ],
    "IBAN": [
        "«DE89 3704 0044 0532 0130 00» and «de89370400440532013000»",
        "«BE68 5390 0754 7034» from now on",
        "IBAN: «GB00 WEST 1234 5698 7654 32»",
    ],
    "IP": [
        "From «203.0.113.7», http://«203.0.113.7»:8080/ and «::ffff:203.0.113.7».",
        "«2001:db8::1» is [«2001:0DB8:0:0:0:0:0:1»]:443, or «2001:db8::1»: down",
        "DNS is «8.8.4.4»",
        "client «198.51.100.23» was denied",
        "«10.0.0.12»/24",
    ],
    "SECRET": [
        *(f"Use «{prefix}{RANDOM}»." for prefix in ("ghp_", "sk-proj-", "sk_live_", "xoxb-")),
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-bmF0dXJl».",
        f"«{KEY_LINE.format('BEGIN')}\n{RANDOM}\nab==\n{KEY_LINE.format('END')}»\nHelp?",
        f"«{KEY_LINE.format('BEGIN')}\n{RANDOM}»\nand so on",
        f"curl -H 'Authorization: Bearer «{RANDOM}»' -u me:«{RANDOM}»",
        "postgres://app:«p%40ss%2Fword»@db.example.com:5432/x",
        "[reset](https://x.example/r?token=«abc123»&page=2)",
        "**Password:** «hunter2!»\nBut «hunter2!» fails",
        "password: «swordfish»",
        "| Password | «swordfish9» |",
        "| User | ops |\n| **Password:** | «swordfish» |\n| Plan | Pro |",
        "|API key|«k29fj3Xq81»|",
        "| PIN | `«4821»` |",
        "The password for the admin is «Xy7!kk»",
        "My password is «Tr0ub4dor&3», I think",
        '{"client_secret": "«two words»", "n": 1}',
        f"api_key=«{RANDOM}» AWS_SECRET_ACCESS_KEY = «{RANDOM}»",
        "The API key is «123e4567-e89b-12d3-a456-426614174000».",
    ],
    "NAME": [
        "«María García», «MARIA», «Garcia», «maria»'s, @«mgarcia92», «Mari\u0301a»\u2019s",
        "/u/«Mar%C3%ADa%20Garc%C3%ADa»/«maria_garcia».pdf by «Maria J. Garcia»",
        "Hi «Will», will you ask «Will Page»? Will it load the page? «Will» said so.\n«Will»",
        "May I ask «May» about 3 May? It may be in May. Thanks, «may»",
        "«Bill»'s bill is late. Bill me later, and tell «Bill».",
    ],
}
KEPT = [
    "Order 4155552671, order #415-555-2671, ORD-2024-001234, 112-1234567-1234567",
    "order number 4111111111111111, tracking 9400 1000 0000 0000 0000 00, 1234567890123456",
    "I called about order 4155552671 and invoice no. 020 7946 0958",
    "2024-03-05 10:22:31.123 +0000, 05.03.2024, 03/05/2024 10:30, 1709634151000, 2023-2024",
    "Call me on 05.03.2024 or 2024-03-05, 09.00-17.00",
    "$1,234,567.89, 612 345 678 €, 1.234.567,89, +12345678.90, 0.123456789",
    "version 10.2.14.1, v1.2.3.4, 2.4.1.7, 10.0.19045.3803, Chrome/120.0.0.0, 1.2.3+20240305",
    "Upgraded from 11.4.2.1 to 11.5.0.3",
    "123e4567-e89b-12d3-a456-426614174000 01234567-4111-1111-1111-111111111111",
    "de89a3ee5e6b4b0d3255bfef95601890afd80709 0x80070005 ORA-12154 ERR_TOKEN_401",
    "git@github.com:a/b.git logo@2x.png react@18.2.0 std::vector a[::2] 127.0.0.1 ::1",
    "I forgot my password: it never arrives. The password is wrong. My token is expired.",
    "| User | Password | role |\n| --- | --- | --- |\n| Password | required |\n| Password | |",
    "cat notes | grep password | base64 | less",
    "max_tokens=100, password=$PASSWORD, api_key: <your key>, Basic authentication, bearer token",
    "The Support Team will support the team. Thanks, will do. Mariana won't.",
    "We pin v1.2.3 and run Outlook 16.0.1.2, with 0012345678 for account 4155552671",
    "100 200 300 400 500 600 700 800",
    "a\0b 50%25 &amp; [TODO_1]",
]
MARKED = [(kind, text) for kind, texts in HIDDEN.items() for text in texts]


def redact(text, people=PEOPLE, **options):
    return Redactor(**options).scope(people).text(text)


def unmarked(text):
    return text.replace("«", "").replace("»", "")


def expected(text, kind):
    first, *rest = text.split("«")
    return first + "".join(f"[{kind}_1]{piece.partition('»')[2]}" for piece in rest)


@pytest.mark.parametrize(("kind", "text"), MARKED)
def test_every_spelling_of_a_thing_gets_one_placeholder(kind, text):
    assert redact(unmarked(text)) == expected(text, kind)


@pytest.mark.parametrize("text", KEPT)
def test_lookalikes_survive(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("person", "text"),
    [
        ("Jürgen Weiß", "«Juergen Weiss», «JÜRGEN» and Herr «Weiß»"),
        ("Anna van der Berg", "«Anna van der Berg» took the van"),
        ("Jean-Luc O'Brien", "«Jean-Luc» or «O\u2019Brien»"),
        ("Анна Иванова", "Передайте «Анне Ивановой»"),
        ("山田太郎", "«山田»様、«山田 太郎»です"),
        ("王小明", "«王»先生说«小明»在王国"),
        ("김민수", "«김민수»입니다"),
        ("محمد علي", "شكرا «محمد»"),
        ("राम शर्मा", "«राम» ने रामायण"),
        ("Li Do", "Do ask «Li Do» what to do"),
        ("dark-mode-fan", "@«dark-mode-fan» likes dark mode"),
        ("Priya from Acme", "«Priya» likes Acme"),
        ("Acme Support", "Acme is down"),
        ("jo.smith@example.com", "«Jo Smith» wrote"),
        ("", "Nobody"),
    ],
)
def test_names_in_many_forms(person, text):
    assert redact(unmarked(text), [person]) == expected(text, "NAME")


def test_a_login_known_from_a_mention_is_hidden_only_as_one():
    rest = " dataclass `@dataclass`\n```\n@dataclass\n```\n\n    @dataclass\n"
    people = ["@dataclass", "@mgarcia", "Maria Garcia"]
    assert redact(f"Maria, @MGarcia: @dataclass{rest}", people) == (
        f"[NAME_1], @[NAME_1]: @[NAME_2]{rest}"
    )


def test_people_who_share_a_name_stay_apart():
    text = "Ana Ruiz, Ana Silva, Ruiz and Ana"
    assert redact(text, ["Ana Silva", "Ana Ruiz"]) == "[NAME_1], [NAME_2], [NAME_1] and [NAME_3]"


def test_numbers_follow_first_appearance_within_a_scope():
    redactor = Redactor()
    scope = redactor.scope()
    assert scope.text("b@x.example a@x.example") == "[EMAIL_1] [EMAIL_2]"
    assert scope.text("A@x.example 203.0.113.7") == "[EMAIL_2] [IP_1]"
    assert redactor.scope().text("a@x.example") == "[EMAIL_1]"


def test_a_placeholder_in_the_text_is_not_given_to_something_else():
    assert redact("a@x.example is not [EMAIL_1]") == "[EMAIL_2] is not [EMAIL_1]"


def test_values_are_redacted_throughout():
    value = {
        "a@x.example": [{"note": "from A@x.example"}, None, True, 1.5],
        "A@x.example": 2,
        "phoneNumber": 4155552671,
        "mobile": ["4155552671"],
        "card": {"number": 4111111111111111, "id": 4111111111111111},
        "order_id": 4155552671,
        "password": "swordfish",
    }
    redacted = {
        "[EMAIL_1]": [{"note": "from [EMAIL_1]"}, None, True, 1.5],
        "[EMAIL_1] (2)": 2,
        "phoneNumber": "[PHONE_1]",
        "mobile": ["[PHONE_1]"],
        "card": {"number": "[CARD_1]", "id": 4111111111111111},
        "order_id": 4155552671,
        "password": "[SECRET_1]",
    }
    assert Redactor().scope().value(value) == redacted
    assert Redactor().scope().value(redacted) == redacted


@pytest.mark.parametrize(
    ("pattern", "text", "result"),
    [
        (r"E\d+", "E12, E7 and E12", "[STAFF_1], [STAFF_2] and [STAFF_1]"),
        (r"badge (.{4})", "badge 1234 is lost", "badge [STAFF_1] is lost"),
        (r"acme", "jo@acme.example at acme", "[EMAIL_1] at [STAFF_1]"),
        (r"[A-Z_]*\d*", "a [EMAIL_1] B2", "a [EMAIL_1] [STAFF_1]"),
    ],
)
def test_own_patterns(pattern, text, result):
    assert redact(text, patterns={"staff": pattern}) == result
    assert redact(result, patterns={"staff": pattern}) == result


def test_regions_choose_the_national_formats():
    assert redact("452 345 678 or 415-555-2671") == "452 345 678 or [PHONE_1]"
    assert redact("452 345 678 or 415-555-2671", regions=["pl"]) == "[PHONE_1] or 415-555-2671"


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"patterns": {"STAFF": "("}}, "STAFF"),
        ({"patterns": {"a b]": "x"}}, "a b"),
        ({"regions": ["UK"]}, "UK"),
    ],
)
def test_bad_settings_are_refused(options, named):
    with pytest.raises(UsageError, match=named):
        Redactor(**options)


WORDS = sorted(
    {word for text in [*KEPT, *(t for _, t in MARKED)] for word in unmarked(text).split()}
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)), st.sampled_from(["", " ", "\n"]))
def test_redacting_twice_changes_nothing(words, between):
    once = redact(between.join(words))
    assert redact(once) == once


@pytest.mark.parametrize("unit", ["1", "1.", "a", "a.", "@", "a@", ":", "eyJ", "%", "token"])
def test_long_runs_do_not_hide_what_follows(unit):
    run = unit * (100_000 // len(unit))
    assert redact(f"{run}\na@x.example") == f"{run}\n[EMAIL_1]"


def test_heavy_libraries_load_only_when_a_number_needs_them():
    code = (
        "import sys; from caseport.redaction import Redactor; Redactor().scope().text('Hello');"
        "print(sorted({'phonenumbers', 'stdnum'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"

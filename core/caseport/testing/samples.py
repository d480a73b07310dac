"""Cases to try an adapter with."""

from collections.abc import Sequence

from caseport.case import Case
from caseport.source import Source, Table
from caseport.stored import as_row
from caseport.target import Record

AWKWARD = [
    Case(key="plain", input="Where is my parcel?", expected="On its way."),
    Case(key="no expected", input="Say anything."),
    Case(key="007", input="007", expected="1.10"),
    Case(key="json text", input="42", expected='{"a": true}'),
    Case(key="formula", input="=1+1", expected="'@SUM(A1)"),
    Case(key="Größe/日本?#%", input="Größe 日本語 🙂", expected="مرحبا"),
    Case(key="lines", input=' a,"b"\r\n\tc\u2028d\n', expected="x\n\ny"),
    Case(key="empty text", input="Reply with nothing.", expected=""),
    Case(key="zero", input=0, expected=False),
    Case(key="big integer", input="2^62 + 1?", expected=2**62 + 1),
    Case(key="list", input=["a", 1, None], expected=["any", "of"]),
    Case(key="empty list", input="Call no tool.", expected=[]),
    Case(key="one variable", input={"city": "Oslo"}, expected={"value": "inside"}),
    Case(key="variables", input={"city": "Oslo", "Days Ahead": 3}, expected={"rain": 0.5}),
    Case(
        key="nested",
        input={"order": {"items": [{"n": 1}], "note": None}},
        expected={"a": {"b": []}},
    ),
    Case(key="chat", input={"messages": [{"role": "user", "content": "Hi"}]}, expected="Hello"),
    Case(
        key="curated",
        input="Can I return a gift?",
        expected="Yes.",
        categories=["returns, gifts", "hard"],
        label="needs_review",
        description="From the March audit.",
        extra={"tier": 2, "flags": [True], "Owner Team": "ops", "blank": ""},
        beside_input={"context": "The policy."},
    ),
]


def plain_cases(count: int) -> list[Case]:
    """Cases that any tool can hold."""
    return [
        Case(key=f"k{n}", input=f"Question {n}?", expected=f"Answer {n}.") for n in range(count)
    ]


class CaseList(Source):
    """A source that gives these cases."""

    tool = "test"
    name = "cases"

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases

    def read(self) -> Table:
        rows = [as_row(Record(case.key, case.key, case.fields())) for case in self._cases]
        return Table(rows, of_cases=True, input_name="question")

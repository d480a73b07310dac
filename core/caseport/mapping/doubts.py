"""Signs that a mapping has missed the answer, which would leave blanks or leak it to the task."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from shlex import quote
from typing import TYPE_CHECKING

from caseport.mapping.load import Request
from caseport.mapping.paths import descend
from caseport.mapping.select import Selection, is_blank, matches, of_column, plain, values_of
from caseport.mapping.usual import has_usual_name
from caseport.options import ReadOptions
from caseport.source import Row

if TYPE_CHECKING:
    from caseport.mapping.columns import Mapping

_NAME_IT = "Name it with --expected COLUMN, or pass --no-expected."


@dataclass(frozen=True)
class Doubts:
    """Each check gives a problem with its way out, or None."""

    mapping: "Mapping"
    rows: Sequence[Row]
    request: Request
    options: ReadOptions

    def first(self) -> str | None:
        """Why the run should stop, if it should."""
        if not self.rows or self.mapping.parts.get("expected") == []:
            return None
        expected = next(iter(self.mapping.parts.get("expected", ())), None)
        if expected and matches(expected, self.rows):
            return (
                self._beside_the_format() or self._recorded(expected) or self._in_one_file(expected)
            )
        return self._inside_the_input() or (self._empty_format() if expected else None)

    def _foreign(self) -> list[str]:
        """The columns that a format does not know, unless the user has named the answer."""
        mapping = self.mapping
        if self.options.expected or not mapping.optional:
            return []
        return [column for column in mapping.rest if column not in mapping.optional]

    def _empty_format(self) -> str | None:
        if not (foreign := self._foreign()):
            return None
        return (
            f"no row has an expected value where its format puts one, and {foreign[0]!r} may "
            f"hold it. {_NAME_IT}"
        )

    def _beside_the_format(self) -> str | None:
        signature, preset = self.request.spec.recognise, self.request.preset
        filled = [column for column in self._foreign() if matches(of_column(column), self.rows)]
        if usual := [column for column in filled if has_usual_name(column, "expected")]:
            return (
                f"{usual[0]!r} would go to extra, though it may hold the expected value. Name it "
                "with --expected COLUMN, or drop it in a copy of the preset."
            )
        if filled and signature and signature.asks and not self.options.mapping:
            return (
                f"it has the shape of the {preset!r} preset, but {filled[0]!r} may hold the "
                f"expected value. Name it with --expected COLUMN, or pass --mapping {preset} if "
                "no column does."
            )
        return None

    def _recorded(self, expected: Selection) -> str | None:
        is_guessed = "expected" not in self.mapping.named
        is_answer = plain(expected.column or "") == "answer"
        if not (is_guessed and is_answer and "contexts" in map(plain, self.mapping.rest)):
            return None
        return (
            f"beside 'contexts', {expected.column!r} may be a model's response, as in Ragas. Pass "
            f"--expected {expected.column} if it is the right answer, or else --no-expected."
        )

    def _in_one_file(self, expected: Selection) -> str | None:
        files = defaultdict(list)
        for row in self.rows:
            files[(row.origin or {}).get("file")].append(row)
        if self.options.limit == len(self.rows):
            files.popitem()  # It may be read only in part.
        mapping = self.mapping
        others = {
            column
            for column in mapping.rest
            if column not in mapping.optional or has_usual_name(column, "expected")
        }
        for file, rows in files.items():
            if matches(expected, rows):
                continue
            for column, value in (cell for row in rows for cell in row.values.items()):
                if column in others and not is_blank(value):
                    return (
                        f"{file} has no expected value in any row, and its {column!r} may hold it. "
                        "Rename that column, drop it in a mapping, or sync each kind of file on "
                        "its own, by a pattern."
                    )
        return None

    def _inside_the_input(self) -> str | None:
        [input] = self.mapping.parts["input"]
        if self.options.expected or len(input.whole) != 1:
            return None
        [names] = input.whole
        for row in self.rows:
            for value in values_of(input, [row]):
                for name, member in value.items() if isinstance(value, dict) else ():
                    if name in names or not has_usual_name(name, "expected") or is_blank(member):
                        continue
                    holder = ".".join(map(_quoted, names))
                    path = f"{holder}.{_quoted(name)}"
                    if isinstance(descend(names, row.values), str):
                        path = f"from_json({holder}).{_quoted(name)}"
                    return (
                        f"no row has an expected value, and the input holds {name!r}, which the "
                        f"task would see. Pass --expected {quote(path)}, or --no-expected."
                    )
        return None


def _quoted(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else json.dumps(name)

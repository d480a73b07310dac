"""Which columns a case goes into, and the text of its cells."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain, count

from caseport.kit import (
    DEFAULT_INPUT_NAME,
    EXTRA,
    RESERVED,
    Case,
    Fields,
    Json,
    Marker,
    note,
)
from caseport_adapters.adaline.cells import encode, is_blank, is_reference
from caseport_adapters.adaline.sheet import OURS, Layout, Sheet

_EXPECTED_NAMES = ("expected", "expected_output", "expected_answer", "ground_truth")


class Placement:
    """A column for each variable of some cases, and one for their expected values.

    A variable gets the column of its exact name, so that prompts bind to it. It gets `input.NAME`
    where that column is reserved or computed, or would show the prompt an expected value.
    """

    def __init__(self, sheet: Sheet, cases: Sequence[Case], input_name: str | None) -> None:
        layouts = [sheet.layout_of(row) for row in sheet.rows]
        existing = {column.name for column in sheet.head.columns}
        closed = {*OURS, *(column.name for column in sheet.head.columns if column.is_dynamic)}
        answers = {sheet.expected, *(layout.expected for layout in layouts)}
        usable = existing - closed - answers

        variables = dict.fromkeys(name for case in cases for name in _variables(case.input))
        known = {n: c for layout in layouts for n, c in layout.variables.items() if c in usable}
        self._columns: dict[str, str] = {}
        taken = closed | answers
        for name in sorted(variables, key=lambda name: name not in known):
            self._columns[name] = _free([known.get(name, name)], f"input.{name}", taken)
            taken.add(self._columns[name])

        whole = input_name if input_name in usable else sheet.input_name() or input_name
        whole = whole or DEFAULT_INPUT_NAME
        self._input = _free([whole], f"input.{whole}", closed | answers)
        if sheet.expected and sheet.expected not in closed:
            self._expected = sheet.expected
        else:
            self._expected = _free(_EXPECTED_NAMES, "expected", {*taken, *existing, self._input})

    def layout(self, input: Json, expected: Json, own: Layout | None = None) -> Layout:
        """Where these go. A row's `own` columns are kept as far as they fit."""
        own = own or Layout()
        answer = None if expected is None else own.expected or self._expected
        if input is None:
            return Layout(own.input, own.variables, answer)
        if not (names := _variables(input)):
            return Layout(own.input or self._input, {}, answer)
        columns = own.variables if own.variables.keys() >= set(names) else self._columns
        return Layout(None, {name: columns[name] for name in names}, answer)


def texts_for(
    fields: Fields,
    marker: Marker | None,
    layout: Layout,
    ids: Mapping[str, str],
    added: Sequence[str] = (),
) -> dict[str, str]:
    """A row's cells by column name. `added` are the columns that show members of its `extra`."""
    rest = dict(fields)
    input, expected = rest.pop("input", None), rest.pop("expected", None)
    values = {column: input[name] for name, column in layout.variables.items() if input}
    if layout.input:
        values[layout.input] = input
    if layout.expected:
        values[layout.expected] = expected
    for column in added:
        if column not in values and not is_blank(rest.get(EXTRA + column)):
            values[column] = rest.pop(EXTRA + column)
    texts, hints = encode(values)
    ours = note(
        marker,
        input=layout.input,
        variables=layout.variables,
        expected=layout.expected,
        ids={column: ids[column] for column in values if column in ids},
        rest=rest,
        **hints,
    )
    return texts | {RESERVED: json.dumps(ours, ensure_ascii=False, separators=(",", ":"))}


def _variables(input: Json) -> list[str]:
    return list(input) if isinstance(input, dict) and not is_reference(input) else []


def _free(wanted: Sequence[str], fallback: str, taken: set[str | None]) -> str:
    names = chain(wanted, [fallback.strip()], (f"{fallback} {n}" for n in count(2)))
    return next(name for name in names if name.strip() and name not in taken)

"""Fitting a case into a tool that has fewer parts, in a way that can be undone.

What the tool has no place for travels beside the marker, in the `_caseport` member or column.
"""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from caseport.case import EXTRA, Fields, members, to_fields
from caseport.marker import RESERVED, VERSION, Marker
from caseport.values import Json

DEFAULT_INPUT_NAME = "question"
EXPECTED_NAME = "value"

_WRAPPED, _WHOLE = "wrapped", "whole"
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def note(marker: Marker | None, **more: Json) -> dict[str, Json]:
    """The `_caseport` value: the marker, and those of `more` that hold something."""
    return (marker.to_json() if marker else {"v": VERSION}) | {k: v for k, v in more.items() if v}


def noted(note: Json, name: str, kind: type) -> Json:
    """A member of a `_caseport` value, or an empty one if it is absent or damaged."""
    found = note.get(name) if isinstance(note, dict) else None
    return found if isinstance(found, kind) else kind()


def to_cells(values: dict[str, Json]) -> tuple[dict[str, str], list[str]]:
    """Values for a tool that holds only text, and the names of those that are JSON text."""
    encoded = [name for name, value in values.items() if not _is_plain_text(value)]
    return values | {name: _as_json(values[name]) for name in encoded}, encoded


def from_cells(cells: dict[str, Json], encoded: Iterable[Json]) -> dict[str, Json]:
    """Undo `to_cells`. An empty cell is absent, and one that was edited into prose is text."""
    values = {name: cell for name, cell in cells.items() if cell not in ("", None)}
    for name in encoded:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            values[name] = json.loads(values[name])
    return values


class Parts(NamedTuple):
    """A case as most eval tools hold it."""

    input: Json
    expected: Json
    metadata: Json
    categories: list[str] | None = None


class Unpacked(NamedTuple):
    """What `Parts` stand for."""

    fields: Fields
    marker: Marker | None
    input_name: str | None
    """The variable that the input was taken out of, if any."""
    variable: str | None
    """The record's only variable, taken out or not. An update puts a single value there."""


@dataclass(frozen=True)
class Packer:
    """Between a case's fields and a tool's input, expected value and metadata."""

    objects_only: bool
    """The tool's input and expected value must be JSON objects, and `{}` means none."""
    has_categories: bool
    usual: str | None = None
    """The one variable that stands for the input itself in records that others wrote."""
    forms: tuple[str | None, ...] = ()
    """Where the dataset has its single values, commonest first: a variable, or None for bare."""

    def fitted_to(self, dataset: Iterable[Parts]) -> Self:
        """The packer for a dataset of these records.

        A copy puts every single value in one form, so only one form may be read as a single value.
        caseport's own records decide, since they read back as written. Then a bare input does,
        since it cannot be read as an object.
        """
        forms: list[str | None] = []
        ours: list[str | None] = []
        for input, _, metadata, _ in dataset:
            noted_by_us = metadata.get(RESERVED) if isinstance(metadata, dict) else None
            name = _wrapper(input, noted_by_us)
            if name is not None or not isinstance(input, dict | None):
                forms.append(name)
                if isinstance(noted_by_us, dict):
                    ours.append(name)
        usual = usual_input_name(ours or ([] if None in forms else forms))
        return replace(self, usual=usual, forms=tuple(n for n, _ in Counter(forms).most_common()))

    def pack(self, fields: Fields, marker: Marker | None, input_name: str | None) -> Parts:
        """`input_name` is the variable for an input that is not an object."""
        input, expected, shape = fields.get("input"), fields.get("expected"), {}
        if isinstance(input, dict):
            if _single_variable(input):
                shape["input"] = _WHOLE
        elif self.objects_only or input_name:
            input = {input_name or DEFAULT_INPUT_NAME: input}
            if not _single_variable(input):
                shape["input"] = _WRAPPED
        if (
            self.objects_only
            and expected is not None
            and not (isinstance(expected, dict) and expected)
        ):
            expected, shape["expected"] = {EXPECTED_NAME: expected}, _WRAPPED
        placed = {"input", "expected", *(["categories"] if self.has_categories else [])}
        rest = {k: v for k, v in fields.items() if k not in placed and not k.startswith(EXTRA)}
        metadata = {**members(fields, EXTRA), RESERVED: note(marker, shape=shape, rest=rest)}
        return Parts(
            input, expected, metadata, fields.get("categories", []) if self.has_categories else None
        )

    def unpack(self, parts: Parts) -> Unpacked:
        """A single scalar variable is the input itself if it is the usual one, or a wrapper."""
        input, expected, metadata, categories = parts
        if not isinstance(metadata, dict):
            metadata = {} if metadata is None else {"metadata": metadata}
        extra = dict(metadata)
        ours = extra.pop(RESERVED, None)
        shape, name = noted(ours, "shape", dict), _wrapper(input, ours)
        variable = next(iter(input)) if _single_variable(input) else name
        if name is not None and (name == self.usual or isinstance(ours, dict)):
            input = input[name]
        else:
            name = None
        if (
            shape.get("expected") == _WRAPPED
            and _has_one_member(expected)
            and EXPECTED_NAME in expected
        ):
            expected = expected[EXPECTED_NAME]
        elif self.objects_only and expected == {}:
            expected = None
        fields = noted(ours, "rest", dict) | to_fields(input, expected, categories, extra=extra)
        return Unpacked(fields, Marker.from_json(ours), name, variable)


def usual_input_name(names: Iterable[str | None]) -> str | None:
    """The variable that most of a dataset's records have their input under."""
    return next((name for name, _ in Counter(names).most_common(1)), None)


def _has_one_member(value: Json) -> bool:
    return isinstance(value, dict) and len(value) == 1


def _wrapper(input: Json, ours: Json) -> str | None:
    """The variable that may be no more than a wrapper around the input."""
    shape = noted(ours, "shape", dict).get("input")
    wraps = _has_one_member(input) if shape == _WRAPPED else _single_variable(input)
    return next(iter(input)) if wraps and shape != _WHOLE else None


def _single_variable(input: Json) -> bool:
    """A blank one does not count: on its own it would be no input at all."""
    if not _has_one_member(input):
        return False
    [value] = input.values()
    return bool(value.strip()) if isinstance(value, str) else isinstance(value, int | float)


def _is_plain_text(value: Json) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value

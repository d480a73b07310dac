"""From a row to a case."""

import json
import re
from contextlib import suppress

from pydantic import ValidationError

from caseport.case import Case, Provenance
from caseport.columns import Mapping, plain
from caseport.values import Json, digest, flaw

_KEY_BYTES = 8
_LIST_SEPARATOR = re.compile(r"[,;|\n]")


class BadRow(Exception):
    """Why a row gives no case."""


def input_key(input: Json) -> str:
    """The key of a case whose source has no key column."""
    return digest(input, _KEY_BYTES)


class Mapper:
    """Applies a mapping to rows."""

    def __init__(self, mapping: Mapping, *, key_prefix: str, all_text: bool) -> None:
        self._mapping = mapping
        self._key_prefix = key_prefix
        self._all_text = all_text
        self._extra = frozenset(mapping.extra)
        # A column in the singular holds one name, which may well contain a comma.
        self._category_columns = [(c, plain(c) != "category") for c in mapping.categories]

    def key(self, values: dict[str, Json]) -> str:
        """The row's key. It is apart from `case` so that a rejected row can still be known."""
        column = self._mapping.key
        if column is None:
            input = self._input(values)
            if problem := flaw(input):
                raise BadRow(f"input {problem}")
            return self._key_prefix + input_key(input)
        if key := _text(values.get(column), column):
            return self._key_prefix + key
        raise BadRow(f"no key: {column!r} is empty. Fill it in, or pass --no-key")

    def case(self, key: str, values: dict[str, Json], provenance: Provenance) -> Case:
        """The row's case."""
        mapping = self._mapping
        expected = values.get(mapping.expected) if mapping.expected else None
        if self._all_text and _is_blank(expected):
            expected = None
        label, description = mapping.label, mapping.description
        try:
            return Case(
                key=key,
                input=self._input(values),
                expected=expected,
                categories=self._categories(values),
                label=label and _text(values.get(label), label),
                description=description and _text(values.get(description), description),
                extra={name: value for name, value in values.items() if name in self._extra},
                provenance=provenance,
            )
        except ValidationError as error:
            raise BadRow(error.errors()[0]["msg"].removeprefix("Value error, ")) from None

    def _input(self, values: dict[str, Json]) -> Json:
        columns = self._mapping.input
        if self._mapping.input_is_object:
            variables = {column: values.get(column) for column in columns}
            if not all(map(_is_blank, variables.values())):
                return variables
        elif not _is_blank(value := values.get(columns[0])):
            return value
        raise BadRow(f"no input: nothing in {' or '.join(map(repr, columns))}")

    def _categories(self, values: dict[str, Json]) -> list[str]:
        names: dict[str, None] = {}
        for column, is_list in self._category_columns:
            value = values.get(column)
            if isinstance(value, str):
                value = _split(value, is_list)
            for member in value if isinstance(value, list) else [value]:
                if name := _text(member, column):
                    names[name] = None
        return list(names)


def _is_blank(value: Json) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    if isinstance(value, list):
        return all(member is None or member == "" for member in value)
    return value is None or value == {}


def _text(value: Json, column: str) -> str | None:
    """A key or a name, as the text that a person would see."""
    if problem := flaw(value):
        raise BadRow(f"{column!r} {problem}")
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, list | dict):
        raise BadRow(f"{column!r} must hold text or a number, not a list or an object")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else json.dumps(value)


def _split(cell: str, is_list: bool) -> list[Json]:
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
        if quoted := re.fullmatch(r"\['(.*)'\]", cell):  # As pandas writes a list.
            return re.split(r"',? '", quoted[1])
    return _LIST_SEPARATOR.split(cell) if is_list else [cell]

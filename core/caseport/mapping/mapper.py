"""From a row to a case."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from pydantic import ValidationError

from caseport.case import Case, Fields, Provenance, from_fields
from caseport.mapping.columns import Mapping
from caseport.mapping.paths import BadRow, without
from caseport.mapping.select import Selection, holds_a_list, is_blank, split_names
from caseport.mapping.spec import ROLES
from caseport.marker import RESERVED
from caseport.options import ReadOptions
from caseport.source import Row, Table
from caseport.values import Json, digest, flaw

if TYPE_CHECKING:
    from caseport.mapping.private import Privacy

WITHDRAWN = "[withdrawn]"

_KEY_BYTES = 8


def input_key(input: Json) -> str:
    """The key of a case whose source has no keys."""
    return digest(input, _KEY_BYTES)


class Mapper:
    """Applies a mapping to rows."""

    def __init__(
        self,
        mapping: Mapping,
        table: Table,
        options: ReadOptions,
        has_ids: bool,
        privacy: "Privacy | None",
    ) -> None:
        self.privacy = privacy
        self._mapping = mapping
        self._table = table
        self._options = options
        self._rest = frozenset(mapping.rest)
        self._moved = [*mapping.hidden, *(names for names in mapping.taken if names[0] == "extra")]
        self._key = next(iter(mapping.parts.get("key", ())), None)
        self._uses_ids = has_ids and "key" not in mapping.parts
        self.keyless = not (self._key or self._uses_ids)
        readers = {
            role: self._reader(role, mapping.parts[role])
            for role in ROLES[1:]
            if role in mapping.parts
        }
        self._readers = readers.items()
        self._keyed: tuple[Row | None, Json] = None, None
        """The last row that was keyed by its input, and that input, which `case` needs next."""
        self._overrides = [(role, read) for role, read in readers.items() if role in mapping.named]

    @property
    def input_name(self) -> str | None:
        """The name that a single input column lends to a new dataset."""
        if "input" in self._mapping.named or not self._table.input_name:
            return next((part.column for part in self._mapping.parts.get("input", ())), None)
        return self._table.input_name

    def describe(self) -> dict[str, list[str]]:
        """Each part of a case, with where it comes from."""
        mapping = self._mapping
        shown = {
            role: [s for part in mapping.parts.get(role, ()) for s in part.shown] for role in ROLES
        }
        shown["extra"] = [
            *mapping.rest,
            *(mapping.metadata.shown if mapping.metadata else ()),
            *mapping.extra,
        ]
        if self._uses_ids:
            shown["key"] = ["(the row's ID)"]
        if "input" not in mapping.parts:
            shown |= {
                role: ["(as it is)"] for role in shown if not (shown[role] or role in mapping.named)
            }
        return shown

    def filtered_out(self, row: Row) -> str | None:
        """The filter that a row does not pass."""
        return next(
            (test.shown for test in self._mapping.filters if not test.passes(row.values)), None
        )

    def key(self, row: Row) -> str:
        """The row's key. It is apart from `case` so that a rejected row can still be known."""
        prefix = self._options.key_prefix
        if self.keyless:
            input = self._input(row)
            self._keyed = row, input
            if problem := flaw(input):
                raise BadRow(f"input {problem}")
            return prefix + input_key(self.privacy.value(input, row) if self.privacy else input)
        where = self._key.shown[0] if self._key else "key"
        if key := _text(self._key.read(row.values) if self._key else row.id, where):
            # A ticket's ID is not personal, though it may look like a phone number.
            is_safe = self._uses_ids and self._table.private
            return prefix + (self.privacy.key(key, row) if self.privacy and not is_safe else key)
        raise BadRow(f"no key: {where!r} is empty. Fill it in, or pass --no-key")

    def case(self, key: str, row: Row, provenance: Provenance | None) -> Case:
        """The row's case."""
        values = row.values
        parts = {} if row.fields is None else self._own_parts(row.fields)
        keyed, input = self._keyed
        for role, read in self._readers if row.fields is None else self._overrides:
            parts[role] = input if role == "input" and keyed is row else read(values)
        if is_blank(parts.get("input")):
            raise self._no_input()
        if self._rest or self._mapping.extra or self._mapping.metadata:
            parts["extra"] = parts.get("extra", {}) | self._extra(row)
        try:
            case = Case(key=key, provenance=provenance, **parts)
        except ValidationError as error:
            first = error.errors()[0]
            where = f"{first['loc'][0]}: " if first["loc"] else ""
            raise BadRow(where + first["msg"].removeprefix("Value error, ")) from None
        return self.privacy.case(case, row) if self.privacy else case

    def withdrawn(self, key: str, row: Row) -> Case:
        """What is left of a case once a text behind it is no longer public."""
        try:
            return self.case(key, row, None)
        except BadRow:
            label = dict(self._readers).get("label", lambda _: None)
            with suppress(BadRow):
                return Case(key=key, input=WITHDRAWN, label=label({}))
            return Case(key=key, input=WITHDRAWN)

    def _own_parts(self, fields: Fields) -> dict[str, Json]:
        """The parts of a row that is a case already, less what the user has moved or dropped."""
        mapping, parts = self._mapping, from_fields(fields)
        if mapping.drops_rest:
            parts.pop("extra", None)
        return without(parts, self._moved) if self._moved else parts

    def _input(self, row: Row) -> Json:
        if row.fields is None or "input" in self._mapping.named:
            input = self._mapping.parts["input"][0].read(row.values)
        else:
            input = self._own_parts(row.fields).get("input")
        if is_blank(input):
            raise self._no_input()
        return input

    def _no_input(self) -> BadRow:
        shown = [name for part in self._mapping.parts.get("input", ()) for name in part.shown]
        return BadRow(f"no input: nothing in {' or '.join(map(repr, shown or ['input']))}")

    def _reader(self, role: str, parts: list[Selection]) -> Callable[[dict[str, Json]], Json]:
        if role == "categories":
            sources = [(part, holds_a_list(part)) for part in parts]
            return lambda values: _categories(sources, values)
        if not parts:
            return lambda _: None
        read, where = parts[0].read, parts[0].shown[0]
        if role in ("label", "description"):
            return lambda values: _text(read(values), where)
        if role == "expected" and self._table.all_text:
            return lambda values: None if _is_empty_text(value := read(values)) else value
        return read

    def _extra(self, row: Row) -> dict[str, Json]:
        mapping, values = self._mapping, row.values
        extra = {}
        # A row that is a case already has its own extra, unless the user has divided it anew.
        if row.fields is None or "input" in mapping.named:
            left = without(values, mapping.taken) if mapping.taken else values
            extra = {name: value for name, value in left.items() if name in self._rest}
            for name in mapping.optional.intersection(extra):
                if is_blank(extra[name]):
                    del extra[name]
        if mapping.metadata:
            spread = mapping.metadata.read(without(values, mapping.taken))
            if isinstance(spread, dict):
                members = {k: v for k, v in spread.items() if k != RESERVED}
                # A member with a column's name would hide it.
                extra |= {f"metadata.{k}" if k in extra else k: v for k, v in members.items()}
            elif not is_blank(spread):
                extra[mapping.metadata.column or "metadata"] = spread
        for name, part in mapping.extra.items():
            if (value := part.read(values)) is not None:
                extra[name] = value
        return extra


def _is_empty_text(value: Json) -> bool:
    return isinstance(value, str | list) and is_blank(value) and value != []


def _categories(sources: list[tuple[Selection, bool]], values: dict[str, Json]) -> list[str]:
    names: dict[str, None] = {}
    for part, is_list in sources:
        value = part.read(values)
        if isinstance(value, str):
            value = split_names(value, is_list)
        for member in value if isinstance(value, list) else [value]:
            if name := _text(member, part.shown[0]):
                names[name] = None
    return list(names)


def _text(value: Json, where: str) -> str | None:
    """A key or a name, as the text that a person would see."""
    if problem := flaw(value):
        raise BadRow(f"{where!r} {problem}")
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, list | dict):
        raise BadRow(f"{where!r} must hold text or a number, not a list or an object")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else json.dumps(value)

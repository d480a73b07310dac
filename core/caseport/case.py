"""The canonical case, which every source maps to and every target stores."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, model_validator

from caseport.values import Json, flaw

Fields: TypeAlias = dict[str, Json]
"""A case's content as the flat parts that are compared one by one.

The names are `input`, `expected`, `categories`, `label`, `description`, `extra.NAME` for each
member of `extra`, and `input.NAME` for each of `beside_input`. None counts as absent.
"""

EXTRA = "extra."
BESIDE_INPUT = "input."


@dataclass(slots=True)
class Provenance:
    """Where a case came from. It is never compared, so a row that moves has not changed."""

    tool: str
    dataset: str
    position: int
    """The row's place in the source's order, from 1."""
    line: int | None = None
    url: str | None = None
    details: dict[str, Json] | None = None


class Case(BaseModel):
    """One test case for an eval."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    key: str = Field(min_length=1)
    """What identifies the case from one run to the next."""
    input: Json
    """Exactly what an eval's task receives."""
    expected: Json = None
    categories: list[str] = []
    label: str | None = None
    description: str | None = None
    extra: dict[str, Json] = {}
    beside_input: dict[str, Json] | None = Field(default=None, exclude_if=lambda value: not value)
    """Other members of an Atlan record's input. A task does not get them; copies keep them."""
    provenance: Provenance | None = None

    @model_validator(mode="after")
    def _is_json(self) -> Self:
        # One look at the whole, which is a level above the values, is quicker than one at each.
        if flaw(fields := self.fields(), depth=-1):
            for name, value in fields.items():
                if problem := flaw(value) or flaw(name):
                    raise ValueError(f"{ascii(name)[1:-1]} {problem}")
        return self

    def fields(self) -> Fields:
        """The content, without key and provenance."""
        fields = to_fields(
            self.input, self.expected, self.categories, self.label, self.description, self.extra
        )
        if self.beside_input:
            fields.update((BESIDE_INPUT + name, value) for name, value in self.beside_input.items())
        return fields


def to_fields(
    input: Json,
    expected: Json = None,
    categories: list[str] | None = None,
    label: str | None = None,
    description: str | None = None,
    extra: dict[str, Json] | None = None,
) -> Fields:
    """Flatten a case's or a record's content. An empty list of categories equals none."""
    fields = {"input": input}
    if expected is not None:
        fields["expected"] = expected
    if categories:
        fields["categories"] = categories
    if label:
        fields["label"] = label
    if description:
        fields["description"] = description
    if extra:
        for name, inner in _prefixed(*extra):
            fields[name] = extra[inner]
    return fields


def from_fields(fields: Fields) -> dict[str, Json]:
    """Undo `Case.fields`: the arguments of a `Case`, but for its key."""
    parts: dict[str, Json] = {}
    for name, value in fields.items():
        if name.startswith(EXTRA):
            parts.setdefault("extra", {})[name[len(EXTRA) :]] = value
        elif name.startswith(BESIDE_INPUT):
            parts.setdefault("beside_input", {})[name[len(BESIDE_INPUT) :]] = value
        else:
            parts[name] = value
    return parts


def members(fields: Fields, prefix: str) -> dict[str, Json]:
    """The object that was flattened under `prefix`."""
    return {inner: fields[name] for name, inner in _under(prefix, *fields)}


# Rows repeat their names, so each set is spelled out once, and its strings are shared.
@lru_cache
def _prefixed(*names: str) -> list[tuple[str, str]]:
    return [(EXTRA + name, name) for name in names]


@lru_cache
def _under(prefix: str, *names: str) -> list[tuple[str, str]]:
    return [(name, name.removeprefix(prefix)) for name in names if name.startswith(prefix)]

"""The canonical case, which every source maps to and every target stores."""

from dataclasses import dataclass
from typing import Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, model_validator

from caseport.values import Json, flaw

Fields: TypeAlias = dict[str, Json]
"""A case's content as the flat parts that are compared one by one.

The names are `input`, `expected`, `categories`, `label`, `description`, and `extra.NAME` for
each member of `extra`. A field that is None counts as absent.
"""

EXTRA = "extra."


@dataclass(slots=True)
class Provenance:
    """Where a case came from. It is never compared, so a row that moves has not changed."""

    tool: str
    dataset: str
    position: int
    """The row's place in the source's order, from 1."""
    line: int | None = None
    url: str | None = None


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
    provenance: Provenance | None = None

    @model_validator(mode="after")
    def _is_json(self) -> Self:
        for name, value in self.fields().items():
            if problem := flaw(value) or flaw(name):
                raise ValueError(f"{name} {problem}")
        return self

    def fields(self) -> Fields:
        """The content, without key and provenance."""
        return to_fields(
            self.input, self.expected, self.categories, self.label, self.description, self.extra
        )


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
        for name, value in extra.items():
            fields[EXTRA + name] = value
    return fields


def members(fields: Fields, prefix: str) -> dict[str, Json]:
    """The object that was flattened under `prefix`."""
    return {name[len(prefix) :]: value for name, value in fields.items() if name.startswith(prefix)}

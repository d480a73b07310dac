"""The mapping file. This is a stored format."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

VERSION = 1
ROLES = ("key", "input", "expected", "categories", "label", "description")

_ORIGINS = ("column", "path", "template", "const")


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


_Regex = Annotated[str, AfterValidator(_compiles)]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Value(_Model):
    """Where one value comes from, and what is done to it, in the order of these settings."""

    column: str | None = Field(default=None, description="A column's name.")
    path: str | None = Field(default=None, description="A JMESPath expression over the row.")
    template: str | None = Field(default=None, description="Text with {{ column }} in it.")
    const: Any = Field(default=None, description="The same value for every row.")
    regex: _Regex | None = Field(
        default=None, description="Keep the first match, or its first group."
    )
    split: str | None = Field(default=None, min_length=1, description="Make a list at this text.")
    parse: Literal["json"] | None = Field(default=None, description="Read text as JSON.")
    default: Any = Field(default=None, description="The value where the row has none.")

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(getattr(self, origin) is not None for origin in _ORIGINS) != 1:
            raise ValueError("give exactly one of column, path, template and const")
        return self


def _form(value: object) -> str:
    if isinstance(value, dict):
        return "variables" if "variables" in value else "value"
    forms = {bool: "off", list: "list", Value: "value", Variables: "variables"}
    return forms.get(type(value), "name")


def _one_of(forms: str) -> Discriminator:
    return Discriminator(_form, custom_error_type="form", custom_error_message=f"give {forms}")


_Name = Annotated[str, Field(min_length=1), Tag("name")]
_Value = Annotated[Value, Tag("value")]
_Off = Annotated[Literal[False], Tag("off")]
Selector = Annotated[_Name | _Value, _one_of("a column, a path, or settings such as {const: x}")]


class Variables(_Model):
    """An object with one member for each variable."""

    variables: dict[str, Selector] = Field(min_length=1)


_Variables = Annotated[Variables, Tag("variables")]
_Names = Annotated[list[str], Field(min_length=1), Tag("list")]
_Selectors = Annotated[list[Selector], Tag("list")]
_OrOff = Annotated[_Name | _Value | _Off, _one_of("a column, a path, settings, or false")]


class Redaction(_Model):
    """What to hide besides the built-in kinds."""

    patterns: dict[str, _Regex] = Field(
        default={}, description="Placeholder types and their regexes."
    )
    regions: list[str] | None = Field(default=None, description="Countries of phone numbers.")


class Signature(_Model):
    """The columns of a format. A mapping may name any of them, whether a file has it or not."""

    columns: list[str] = Field(description="Columns that must all be there.")
    any_of: list[str] = Field(default=[], description="Columns of which one must be there.")
    others: list[str] = Field(default=[], description="The format's other columns.")
    exact: bool = Field(default=False, description="No further column may be there.")
    asks: bool = Field(
        default=False, description="A further column may be the answer, so the user must say."
    )
    none_of: list[str] = Field(default=[], description="Columns that must not be there.")
    every_row: str | None = Field(default=None, description="JMESPath that each row must satisfy.")

    @property
    def known(self) -> frozenset[str]:
        """Every column of the format."""
        return frozenset((*self.columns, *self.any_of, *self.others))


class MappingSpec(_Model):
    """How rows become cases. A part that is left out is looked for under its usual names."""

    model_config = ConfigDict(title="caseport mapping")

    version: Literal[1] = 1
    key: _OrOff | None = Field(default=None, description="What identifies a case.")
    input: (
        Annotated[
            _Name | _Value | _Names | _Variables, _one_of("a column, a list of them, or settings")
        ]
        | None
    ) = Field(default=None, description="What the task receives.")
    task_input: Literal["value", "object"] | None = Field(
        default=None, description="Give the task a sole variable as its value, or in an object."
    )
    input_name: str | None = Field(default=None, description="The input's name in a new dataset.")
    expected: (
        Annotated[
            _Name | _Value | _Variables | _Off, _one_of("a column, a path, settings, or false")
        ]
        | None
    ) = Field(default=None, description="What a scorer compares with.")
    categories: (
        Annotated[_Name | _Value | _Selectors | _Off, _one_of("a column, a list of them, or false")]
        | None
    ) = None
    label: _OrOff | None = None
    description: _OrOff | None = None
    metadata: Selector | None = Field(default=None, description="An object to spread into extra.")
    extra: dict[str, Selector] = Field(default={}, description="More members of extra.")
    drop: Annotated[_Name | Annotated[list[str], Tag("list")], _one_of("columns, or rest")] = Field(
        default=[], description="Columns or members to leave out, or `rest` for all unmapped ones."
    )
    where: str | dict[str, Any] | None = Field(
        default=None, description="Keep only rows that satisfy a JMESPath, or have these values."
    )
    relabel: bool = Field(
        default=False, description="Put the label back whenever the input or expected changes."
    )
    redact: bool | Redaction | None = Field(default=None, description="Hide personal data.")
    recognise: Signature | None = Field(default=None, description="How a preset knows its files.")

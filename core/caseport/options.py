"""Every option, defined once for the command line and the Python API.

A field's description is its help text, and its title is the placeholder for its value.
"""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.json_schema import SkipJsonSchema

from caseport.errors import UsageError


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


Names = Annotated[
    Sequence[str], BeforeValidator(_one_or_many, json_schema_input_type=str | list[str])
]
Text = Annotated[str, Field(min_length=1)]


class ReadOptions(BaseModel):
    """How a source is read and mapped to cases."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    mapping: SkipJsonSchema[Callable[..., Any]] | Text | Path | None = Field(
        default=None, title="FILE|PRESET", description="A mapping file, or a preset's name."
    )
    key: Text | None = Field(
        default=None, title="COLUMN", description="The column that identifies a case."
    )
    no_key: bool = Field(
        default=False, description="Identify cases by their input, not by a column."
    )
    input: Names = Field(
        default=(), title="COLUMN", description="The task's input. Repeat it for several variables."
    )
    task_input: Literal["value", "object"] | None = Field(
        default=None, description="Give the task one input column as its value, or in an object."
    )
    expected: Text | None = Field(default=None, title="COLUMN", description="The expected value.")
    no_expected: bool = Field(default=False, description="The cases have no expected value.")
    categories: Names = Field(
        default=(), title="COLUMN", description="Categories. May be repeated."
    )
    label: Text | None = Field(default=None, title="COLUMN", description="The review label.")
    description: Text | None = Field(default=None, title="COLUMN", description="The description.")
    where: Names = Field(
        default=(),
        title="F=VALUE",
        description="Keep only such rows. Also F!=VALUE. May be repeated.",
    )
    redact: bool = Field(
        default=False, description="Hide personal data and secrets, as for tickets."
    )
    format: Text | None = Field(
        default=None, title="FORMAT", description="The file's format, where its name does not say."
    )
    columns: Names = Field(
        default=(), title="A,B", description="Column names for a file with no header."
    )
    encoding: Text | None = Field(
        default=None, title="NAME", description="The encoding of a file that is not Unicode."
    )
    delimiter: Text | None = Field(
        default=None, title="CHARACTER", description="The character between cells, or 'tab'."
    )
    sheet: Text | None = Field(default=None, title="NAME", description="The sheet of a workbook.")
    since: Text | None = Field(
        default=None, title="WHEN", description="Tickets changed since a date, or within 30d."
    )
    full: bool = Field(default=False, description="Reread all tickets, not only the changed ones.")
    tag: Names = Field(default=(), title="TAG", description="Only tickets with one of these tags.")
    status: Names = Field(
        default=(), title="STATUS", description="Only tickets in one of these statuses."
    )
    jql: Text | None = Field(default=None, title="QUERY", description="Only these Jira issues.")
    set: Names = Field(
        default=(), title="NAME=VALUE", description="A setting of one adapter; see its page."
    )
    source_name: Text | None = Field(
        default=None, title="NAME", description="The name under which the target knows this source."
    )
    key_prefix: str = Field(default="", title="TEXT", description="Put this before every key.")
    limit: Annotated[int, Field(ge=1)] | None = Field(
        default=None, title="N", description="Read only the first N rows."
    )
    concurrency: int = Field(
        default=16, ge=1, le=64, title="N", description="Most requests in flight."
    )

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.expected and self.no_expected:
            raise ValueError("pass --expected or --no-expected, not both")
        if self.key and self.no_key:
            raise ValueError("pass --key or --no-key, not both")
        if self.task_input == "value" and len(self.input) > 1:
            raise ValueError("--task-input value takes one --input; several make an object")
        return self

    def widened(self) -> "SyncOptions":
        """These options, with the defaults for those that only a sync has."""
        return SyncOptions.model_construct(**dict(self))

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """Validate options, with mistakes worded for the person who made them."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
        if not first["loc"]:
            raise UsageError(first["msg"].removeprefix("Value error, "))
        name = str(first["loc"][0])
        if name in cls.model_fields:
            raise UsageError(f"{flag(name)}: {first['msg'].removeprefix('Value error, ')}.")
        close = get_close_matches(name, cls.model_fields, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(cls.model_fields)}."
        raise UsageError(f"There is no option {name!r}. {hint}")


class VerifyOptions(ReadOptions):
    """How a plan is made."""

    prune: bool = Field(
        default=False, description="Archive this source's unedited records that left the source."
    )
    prefer: Literal["source", "target"] | None = Field(
        default=None, description="Settle conflicts in favour of one side."
    )
    force: bool = Field(
        default=False, description="Go on although the change looks like a mistake."
    )
    merge: bool = Field(default=False, description="Add to a dataset that other sources feed.")
    split: bool = Field(
        default=False, description="Go past 10,000 records in NAME-2, NAME-3 and on."
    )
    backing: Literal["records", "csv"] | None = Field(
        default=None, description="How a new Atlan dataset stores its cases."
    )
    rejects: Path | None = Field(
        default=None, title="FILE", description="Write rejected rows to this JSON Lines file."
    )
    report: Path | None = Field(
        default=None, title="FILE.html", description="Write the report as a web page."
    )


class SyncOptions(VerifyOptions):
    """How a plan is made and applied."""

    dry_run: bool = Field(default=False, description="Show what would change, and write nothing.")


def flag(option: str) -> str:
    """An option's name on the command line."""
    return "--" + option.replace("_", "-")

"""Every option, defined once for the command line and the Python API.

A field's description is its help text, and its title is the placeholder for its value.
"""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from caseport.errors import UsageError


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


Names = Annotated[Sequence[str], BeforeValidator(_one_or_many)]
Text = Annotated[str, Field(min_length=1)]


class ReadOptions(BaseModel):
    """How a source is read and mapped to cases."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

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
    format: Text | None = Field(
        default=None, title="FORMAT", description="csv, tsv or jsonl, where the name does not say."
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
            raise UsageError(f"{flag(name)}: {first['msg']}")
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
    rejects: Path | None = Field(
        default=None, title="FILE", description="Write rejected rows to this JSON Lines file."
    )


class SyncOptions(VerifyOptions):
    """How a plan is made and applied."""

    dry_run: bool = Field(default=False, description="Show what would change, and write nothing.")


def flag(option: str) -> str:
    """An option's name on the command line."""
    return "--" + option.replace("_", "-")

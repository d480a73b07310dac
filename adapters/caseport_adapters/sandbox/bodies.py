"""What the registry accepts in a request."""

from typing import Annotated, Any, Literal, Required, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from caseport.kit import Json
from caseport_adapters.sandbox.problems import Problem

BULK_LIMIT = 100

_STRICT = with_config(ConfigDict(strict=True, extra="forbid", defer_build=True))
_Name = Annotated[str, Field(min_length=1)]
_InputKey = Annotated[str, Field(min_length=1, max_length=128)]
_Object = dict[str, Any]
_Body = TypeVar("_Body")


class _Described(TypedDict, total=False):
    display_name: str | None
    description: str | None
    extra: _Object | None


class _Created(_Described, total=False):
    workspace_id: Required[Annotated[str, Field(pattern="^workspace_")]]
    name: Required[_Name]
    source_type: Literal["git", "atlan", "local", "external"] | None
    source_id: str | None
    source_uri: str | None
    source_version: str | None
    source_created_at: str | None
    source_created_by: str | None
    source_last_modified_at: str | None
    source_last_modified_by: str | None
    source_synced_at: str | None
    source_metadata: Any


class _Curated(TypedDict, total=False):
    expected: _Object | None
    label: str | None
    categories: list[str] | None


@_STRICT
class _DatasetCreate(_Created, total=False):
    input_key: _InputKey | None
    upload_key: str | None
    filename: str | None


@_STRICT
class _DatasetPatch(_Described, total=False):
    name: _Name
    input_key: _InputKey


@_STRICT
class _RecordCreate(_Created, _Curated, total=False):
    input: Required[_Object]
    source_kind: Literal["manual", "session", "trace", "external"] | None
    source_ref: Annotated[str, Field(max_length=255)] | None


@_STRICT
class _RecordPatch(_Described, _Curated, total=False):
    name: _Name
    input: _Object


@_STRICT
class _Upload(TypedDict, total=False):
    size_bytes: Annotated[int, Field(ge=0)] | None


@_STRICT
class _Version(TypedDict):
    upload_key: str
    filename: str


@_STRICT
class _Bulk(TypedDict):
    items: Annotated[list[Any], Field(min_length=1, max_length=BULK_LIMIT)]


DATASET_CREATE = TypeAdapter(_DatasetCreate)
DATASET_PATCH = TypeAdapter(_DatasetPatch)
RECORD_PATCH = TypeAdapter(_RecordPatch)
UPLOAD = TypeAdapter(_Upload)
VERSION = TypeAdapter(_Version)
BULK = TypeAdapter(_Bulk)
_RECORD_CREATE = TypeAdapter(_RecordCreate)


def checked(shape: TypeAdapter[_Body], body: Json) -> Json:
    """The body, if it has the shape."""
    try:
        return shape.validate_python(body)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "body"
        raise Problem(422, f"{place}: {first['msg']}") from None


def checked_record(body: Json) -> Json:
    """A new record, with the rules that tie its provenance together."""
    record = checked(_RECORD_CREATE, body)
    kind = record["source_kind"] = record.get("source_kind") or "manual"
    if kind == "session":
        raise Problem(422, "source_ref: the sandbox holds no sessions")
    if (kind == "manual") == bool(record.get("source_ref")):
        rule = "is refused for" if kind == "manual" else "is required for"
        raise Problem(422, f"source_ref {rule} source_kind {kind}")
    return record

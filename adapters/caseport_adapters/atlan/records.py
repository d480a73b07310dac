"""Between a case and an Atlan record."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from caseport.kit import (
    BESIDE_INPUT,
    DEFAULT_INPUT_NAME,
    EXTRA,
    RESERVED,
    Fields,
    Json,
    Marker,
    NewRecord,
    Record,
    digest,
    members,
    note,
    noted,
    to_fields,
)
from caseport_adapters.atlan.registry import DATASETS

_MAX_INPUT_KEY = 128
_MAX_REFERENCE = 255
_HANDLE_DIGEST = 12
_NOT_SLUG = re.compile(r"[^a-z0-9]+")


class Revision(NamedTuple):
    """What an update needs to know of the record that it starts from."""

    dataset: Json
    id: str
    etag: str | None
    version: int
    expected: Json
    """As it is stored, with its envelope."""
    odd_note: Json
    """The stored `_caseport`, unless it is just what the record's marker would write."""
    first_title: str
    """The digest of a title other than its key that the record had before it got its marker."""

    @property
    def path(self) -> str:
        """The record's address."""
        return f"{DATASETS}/{self.dataset['id']}/records/{self.id}"


def handle(dataset_id: str, key: str, generation: int = 0) -> str:
    """The record's `name`. The first is the official SDK's, so that both tools find the record.

    Archiving never frees a name, so a key that returns after a prune needs another.
    """
    seed = f"{dataset_id}\0{key}" + (f"\0{generation}" if generation else "")
    slug = _NOT_SLUG.sub("-", unicodedata.normalize("NFKD", key).casefold()).strip("-")[:80]
    return f"{slug or 'record'}-{hashlib.sha256(seed.encode()).hexdigest()[:_HANDLE_DIGEST]}"


def fields_of(view: Json, input_key: str) -> tuple[Fields, Json]:
    """A record's content, and its `_caseport`."""
    extra = dict(view.get("extra") or ())
    ours = extra.pop(RESERVED, None)
    input, expected = view.get("input") or {}, view.get("expected")
    fields = to_fields(
        input.get(input_key),
        expected["value"] if _is_envelope(expected) else expected,
        view.get("categories"),
        view.get("label"),
        view.get("description"),
        extra,
    )
    if len(input) > 1 or input_key not in input:
        fields.update((BESIDE_INPUT + k, v) for k, v in input.items() if k != input_key)
    return fields, ours


def to_record(view: Json, dataset: Json) -> Record:
    """Read a record as the API sends it."""
    fields, ours = fields_of(view, input_key_of(dataset))
    id, name = view["id"], view.get("name") or view["id"]
    marker = Marker.from_json(ours)
    if marker and noted(ours, "on", str) not in ("", name[-_HANDLE_DIGEST:]):
        marker = None  # It came along when someone copied another record.
    title = view.get("display_name") or name
    key = marker.key if marker else _key_in_handle(name, dataset) or title
    own_title = "" if title == key else digest(title)
    first_title = noted(ours, "title", str) if marker else own_title
    odd_note = None if marker and ours == _note(marker, name, first_title) else ours
    version, expected = view.get("version_ordinal", 0), view.get("expected")
    revision = Revision(dataset, id, view.get("etag"), version, expected, odd_note, first_title)
    return Record(id, key, fields, marker, name, own_title not in ("", first_title), revision)


def with_provenance(view: Json, dataset: Json) -> Record:
    """A record that is read as a source. `native` is its place in the order of the first import."""
    record = to_record(view, dataset)
    record.origin = {"record_id": record.id, "version": record.native.version}
    if view.get("source_ref"):
        record.origin |= {name: view.get(name) for name in ("source_kind", "source_ref")}
    if str(view.get("source_uri")).startswith(("https://", "http://")):
        record.url = view["source_uri"]
    position = noted(view.get("source_metadata"), "position", int) or math.inf
    source = record.marker.source if record.marker else ""
    record.native = not source, source, position, view.get("created_at") or "", record.key
    return record


def notes_on(records: Sequence[Record]) -> list[str]:
    """What a copy in another tool holds out of its task's sight."""
    count = sum(any(name.startswith(BESIDE_INPUT) for name in r.fields) for r in records)
    remark = (
        f"{count:,} of {len(records):,} records have more in their input than its input_key. "
        f"Another eval tool keeps that in {RESERVED}, not in its input."
    )
    return [remark] if count else []


def content(
    fields: Fields,
    marker: Marker | None,
    input_key: str,
    handle: str | None = None,
    first_title: str = "",
) -> dict[str, Json]:
    """The members of a record that hold `fields`."""
    extra = members(fields, EXTRA)
    if marker:
        extra[RESERVED] = _note(marker, handle or "", first_title)
    input = members(fields, BESIDE_INPUT)
    if fields.get("input") is not None:
        input[input_key] = fields["input"]
    return {
        "input": input,
        "expected": _enveloped(fields.get("expected")),
        "categories": fields.get("categories") or [],
        "label": fields.get("label"),
        "description": fields.get("description"),
        "extra": extra,
    }


def present(members: dict[str, Json]) -> dict[str, Json]:
    """The members that a new record needs to be given."""
    return {name: value for name, value in members.items() if value is not None and value != []}


def revised_content(record: Record, fields: Fields, marker: Marker | None) -> dict[str, Json]:
    """The members that an existing record needs in order to hold `fields`."""
    input_key = input_key_of(record.native.dataset)
    return content(fields, marker, input_key, record.handle, record.native.first_title)


def stored_content(record: Record) -> dict[str, Json]:
    """The members of a record exactly as the registry holds them."""
    revision = record.native
    held = revised_content(record, record.fields, record.marker)
    held["expected"] = revision.expected
    if revision.odd_note is not None:
        held["extra"][RESERVED] = revision.odd_note
    return held


def create_body(new: NewRecord, dataset: Json, suite_id: str, synced_at: str) -> dict[str, Json]:
    """One item of a bulk create."""
    case = new.case
    name = handle(suite_id, case.key, new.generation)
    body = {"workspace_id": dataset["workspace_id"], "name": name, "display_name": case.key}
    body |= present(content(case.fields(), new.marker, input_key_of(dataset), name))
    if origin := case.provenance:
        body["source_kind"] = body["source_type"] = "external"
        body["source_ref"] = _reference(f"{origin.tool}:{origin.dataset}#{case.key}")
        body["source_id"] = _reference(case.key)
        body["source_uri"] = origin.url or f"{origin.tool}:{origin.dataset}"
        body["source_synced_at"] = synced_at
        body["source_metadata"] = {**(origin.details or {}), "position": origin.position}
        if origin.line:
            body["source_metadata"]["line"] = origin.line
    return body


def input_key_of(dataset: Json) -> str:
    """The member of each record's `input` that an eval's task receives."""
    return str(dataset.get("input_key") or DEFAULT_INPUT_NAME)


def new_input_key(input_name: str | None) -> str:
    """The source's name for its input, if Atlan can take that."""
    name = (input_name or "").strip()
    return name if 0 < len(name) <= _MAX_INPUT_KEY and name.isprintable() else DEFAULT_INPUT_NAME


def _key_in_handle(name: str, dataset: Json) -> str | None:
    """The name that the SDK pushed a record under, if its slug is that very name."""
    slug = name[: -_HANDLE_DIGEST - 1]
    return slug if handle(dataset["id"], slug) == name else None


def _note(marker: Marker, handle: str, first_title: str) -> dict[str, Json]:
    return note(marker, on=handle[-_HANDLE_DIGEST:], title=first_title)


def _enveloped(expected: Json) -> Json:
    # A value that looks like the envelope needs one too, or a scorer would get only its inside.
    is_bare = expected is None or (isinstance(expected, dict) and not _is_envelope(expected))
    return expected if is_bare else {"value": expected}


def _is_envelope(expected: Json) -> bool:
    return isinstance(expected, dict) and len(expected) == 1 and "value" in expected


def _reference(text: str) -> str:
    if len(text) <= _MAX_REFERENCE:
        return text
    tail = f"~{digest(text)}"
    return text[: _MAX_REFERENCE - len(tail)] + tail

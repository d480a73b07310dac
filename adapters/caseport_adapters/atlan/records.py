"""Between a case and an Atlan record."""

import hashlib
import re
import unicodedata
from typing import NamedTuple

from caseport.kit import (
    EXTRA,
    RESERVED,
    Fields,
    Json,
    Marker,
    NewRecord,
    Record,
    digest,
    members,
    to_fields,
)

DEFAULT_INPUT_KEY = "question"

_OTHER_INPUT = "input."
_MAX_REFERENCE = 255
_NOT_SLUG = re.compile(r"[^a-z0-9]+")


class Revision(NamedTuple):
    """What an update needs to know of the record that it starts from."""

    etag: str | None
    version: int
    stored: dict[str, Json]
    """`expected` as it is stored, with its envelope, and the marker."""


def handle(dataset_id: str, key: str, generation: int = 0) -> str:
    """The record's `name`. The first is the official SDK's, so that both tools find the record.

    Archiving never frees a name, so a key that returns after a prune needs another.
    """
    seed = f"{dataset_id}\0{key}" + (f"\0{generation}" if generation else "")
    slug = _NOT_SLUG.sub("-", unicodedata.normalize("NFKD", key).casefold()).strip("-")[:80]
    return f"{slug or 'record'}-{hashlib.sha256(seed.encode()).hexdigest()[:12]}"


def to_record(view: Json, input_key: str) -> Record:
    """Read a record as the API sends it."""
    extra = dict(view.get("extra") or ())
    raw_marker = extra.pop(RESERVED, None)
    marker = Marker.from_json(raw_marker)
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
        fields.update((_OTHER_INPUT + k, v) for k, v in input.items() if k != input_key)
    title = view.get("display_name") or view.get("name") or view["id"]
    key = marker.key if marker else title
    revision = Revision(
        view.get("etag"),
        view.get("version_ordinal", 0),
        {"expected": expected, RESERVED: raw_marker},
    )
    return Record(view["id"], key, fields, marker, view.get("name"), title != key, revision)


def content(fields: Fields, marker: Marker | None, input_key: str) -> dict[str, Json]:
    """The members of a record that hold `fields`."""
    extra = members(fields, EXTRA)
    if marker:
        extra[RESERVED] = marker.to_json()
    input = members(fields, _OTHER_INPUT)
    if fields.get("input") is not None:
        input[input_key] = fields["input"]
    return {
        "input": input,
        "expected": _enveloped(fields.get("expected")),
        "categories": fields.get("categories", []),
        "label": fields.get("label"),
        "description": fields.get("description"),
        "extra": extra,
    }


def stored_content(record: Record, input_key: str) -> dict[str, Json]:
    """The members of a record exactly as the registry holds them."""
    held = content(record.fields, None, input_key)
    held["expected"] = record.native.stored["expected"]
    if (marker := record.native.stored[RESERVED]) is not None:
        held["extra"][RESERVED] = marker
    return held


def create_body(new: NewRecord, dataset: Json, synced_at: str) -> dict[str, Json]:
    """One item of a bulk create."""
    case = new.case
    body = {
        "workspace_id": dataset["workspace_id"],
        "name": handle(dataset["id"], case.key, new.generation),
        "display_name": case.key,
    }
    for member, value in content(case.fields(), new.marker, input_key_of(dataset)).items():
        if value is not None and value != []:
            body[member] = value
    if origin := case.provenance:
        body["source_kind"] = body["source_type"] = "external"
        body["source_ref"] = _reference(f"{origin.tool}:{origin.dataset}#{case.key}")
        body["source_id"] = _reference(case.key)
        body["source_uri"] = origin.url or f"{origin.tool}:{origin.dataset}"
        body["source_synced_at"] = synced_at
        body["source_metadata"] = {"position": origin.position}
        if origin.line:
            body["source_metadata"]["line"] = origin.line
    return body


def input_key_of(dataset: Json) -> str:
    """The member of each record's `input` that an eval's task receives."""
    return str(dataset.get("input_key") or DEFAULT_INPUT_KEY)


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

"""Between a case and a Phoenix example."""

from base64 import b64decode
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from caseport.kit import RESERVED, Fields, Json, Marker, Packer, Parts, Record, digest, noted
from caseport_adapters._copies import copies, disown

_PACKER = Packer(objects_only=True, has_categories=True)


class Example(NamedTuple):
    """An example as it is read. `id` is its writer's own, or else equal to `node_id`."""

    id: str
    node_id: str
    input: Json
    output: Json
    metadata: Json
    splits: list[str]


class Upload(NamedTuple):
    """An example as it is written."""

    id: str
    parts: Parts
    span_id: str | None = None


class Native(NamedTuple):
    """What an update needs to know."""

    node_id: str
    variable: str | None


def to_records(examples: Sequence[Example]) -> tuple[list[Record], Packer]:
    """The cases in a dataset's examples, and the packer that knows the form of their inputs."""
    packer = _PACKER.fitted_to(Parts(e.input, e.output, e.metadata) for e in examples)
    records = [_to_record(example, packer) for example in examples]
    for copy in copies(records, lambda r: r.id in (r.key, new_id(r.key, [r.key]))):
        disown(copy)
    return records, packer


def _to_record(example: Example, packer: Packer) -> Record:
    ours = example.metadata.get(RESERVED) if isinstance(example.metadata, dict) else None
    categories, as_written = sorted(example.splits), noted(ours, "categories", list)
    if _as_splits(map(str, as_written)) == categories:
        categories = as_written
    fields, marker, input_name, variable = packer.unpack(
        Parts(example.input, example.output, example.metadata, categories)
    )
    key = marker.key if marker else example.id
    native, origin = (
        Native(example.node_id, variable),
        {"variable": input_name} if input_name else None,
    )
    return Record(example.id, key, fields, marker, native=native, origin=origin)


def to_parts(fields: Fields, marker: Marker | None, input_name: str | None) -> Parts:
    """Splits are a set of trimmed names, so any other list of categories is noted as it was."""
    parts = _PACKER.pack(fields, marker, input_name)
    if parts.categories and parts.categories != _as_splits(parts.categories):
        parts.metadata[RESERVED]["categories"] = parts.categories
    return parts


def new_id(key: str, taken: Container[str]) -> str:
    """The key itself, unless Phoenix would take it to mean some other example and replace that."""
    id = key
    while id in taken or _is_node_id(id):
        id = f"caseport-{digest(id, 16)}"
    return id


def has_huge_integer(value: Json) -> bool:
    """Whether a value holds an integer that does not fit in 64 bits."""
    if isinstance(value, dict | list):
        return any(map(has_huge_integer, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int) and not -(2**63) <= value < 2**64


def _as_splits(categories: Iterable[str]) -> list[str]:
    return sorted({category.strip() for category in categories} - {""})


def _is_node_id(id: str) -> bool:
    try:
        return b64decode(id.encode()).startswith(b"DatasetExample:")
    except ValueError:
        return False

"""Parquet, through pyarrow, which keeps nullable integers exact where pandas makes floats."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow
import pyarrow.parquet

from caseport.kit import Json, Row, SourceError, Table
from caseport_adapters.files import limits
from caseport_adapters.files.objects import rows_of_columns, to_json_value

_BATCH = 512
_ROW_NUMBERS = "__index_level_"


def read_parquet(content: bytes, name: str) -> Table:
    """Values keep their types, and Hugging Face's class labels get their names back."""
    with _worded(name):
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        facts, schema = file.metadata, file.schema_arrow
        groups = map(facts.row_group, range(facts.num_row_groups))
        limits.check_size(sum(group.total_byte_size for group in groups), name, unpacked=True)
    limits.check_grid(min(facts.num_rows, limits.MAX_ROWS), facts.num_columns, name)
    # pandas' unnamed index would change every case whenever a row moves.
    kept = {n: c.strip() for n, c in enumerate(schema.names) if not c.startswith(_ROW_NUMBERS)}
    return Table(_rows(file, kept, name), [*dict.fromkeys(kept.values())])


def _rows(file: Any, kept: dict[int, str], name: str) -> Iterator[Row]:
    labelled, size = _labelled(file.schema_arrow.metadata), 0
    with _worded(name):
        for batch in file.iter_batches(_BATCH, use_threads=False):
            # A dictionary makes a long value that is repeated look small in the footer.
            size += batch.nbytes
            limits.check_size(size, name, unpacked=True)
            columns = [_values(batch.column(n), labelled.get(kept[n])) for n in kept]
            yield from rows_of_columns([*kept.values()], columns)


def _values(column: Any, feature: Json) -> list[Json]:
    if pyarrow.types.is_float32(column.type):
        # By way of text, 0.1 stays 0.1.
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    if column.type in (pyarrow.string(), pyarrow.large_string()):
        return list(column.to_pylist())
    values = column.to_pylist(maps_as_pydicts="strict")
    if column.type.num_fields:
        values = map(_unpadder(column.type), values)
    values = [*map(to_json_value, values)]
    return [_named(value, feature) for value in values] if feature else values


def _unpadder(kind: Any) -> Callable[[Any], Any]:
    """Parquet gives a struct every member that any row has, so a null one was likely absent."""
    if pyarrow.types.is_struct(kind):
        members = {field.name: _unpadder(field.type) for field in kind}
        return lambda held: held and {n: members[n](v) for n, v in held.items() if v is not None}
    if pyarrow.types.is_map(kind):
        item = _unpadder(kind.item_type)
        return lambda held: held and {name: item(value) for name, value in held.items()}
    if kind.num_fields == 1:
        item = _unpadder(kind.field(0).type)
        return lambda held: held and [*map(item, held)]
    return lambda value: value


def _labelled(metadata: dict[bytes, bytes] | None) -> dict[str, Json]:
    """Hugging Face's description of each column that holds class labels."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        return {name: one for name, one in features.items() if "ClassLabel" in json.dumps(one)}
    return {}


def _named(value: Json, feature: Json) -> Json:
    if isinstance(feature, list) and feature:
        feature = {"feature": feature[0]}
    if not isinstance(feature, dict):
        return value
    if isinstance(value, list):
        return [_named(member, feature.get("feature", feature)) for member in value]
    if isinstance(value, dict):
        members = feature["feature"] if "_type" in feature and "feature" in feature else feature
        return {name: _named(member, members.get(name)) for name, member in value.items()}
    names = feature.get("names")
    if (
        feature.get("_type") != "ClassLabel"
        or type(value) is not int
        or not isinstance(names, list)
    ):
        return value
    # -1 marks a row with no label.
    return None if value < 0 else names[value] if value < len(names) else value


@contextmanager
def _worded(name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise SourceError(
            f"{name} cannot be read as Parquet ({type(error).__name__}). Check that it is whole, "
            "or name its format with --format."
        ) from None

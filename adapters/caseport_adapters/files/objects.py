"""Python's values as rows: DataFrames, lists of dicts, and lists of cases."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from caseport.kit import Case, Json, Record, Row, Table, as_row

_AS_THEY_ARE = {str, int, bool, type(None)}


def is_dataframe(source: object) -> bool:
    """Whoever has a DataFrame has imported pandas."""
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def read_dataframe(frame: Any) -> Table:
    """An index counts as a column if it has a name."""
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    names = [str(name).strip() for name in frame.columns]
    # `array` keeps a 32-bit float as such, and with it the digits that it was given.
    columns = (
        column.array if column.dtype.kind == "f" else column.tolist() for _, column in frame.items()
    )
    rows = rows_of_columns(names, [map(to_json_value, column) for column in columns])
    return Table(rows, [*dict.fromkeys(names)])


def read_objects(items: Iterable[Any]) -> Table:
    """Each item is a dict or a case."""
    return Table(map(_row, items))


def _row(item: object) -> Row:
    if isinstance(item, Case):
        return as_row(Record(item.key, item.key, item.fields()))
    if not isinstance(item, Mapping):
        return Row({}, problem=f"a {type(item).__name__} is neither a dict nor a caseport.Case")
    try:
        return Row({str(name): to_json_value(value) for name, value in item.items()})
    except RecursionError:
        return Row({}, problem="nested too deeply")


def rows_of_columns(names: Sequence[str], columns: Sequence[Iterable[Json]]) -> Iterator[Row]:
    """Columns that share a name become one list."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    for cells in zip(*columns, strict=True):
        values = dict(zip(names, cells, strict=True))
        if repeated:
            values.update((name, []) for name in repeated)
            for name, cell in zip(names, cells, strict=True):
                if name in repeated and cell is not None:
                    values[name].append(cell)
        yield Row(values)


def to_json_value(value: Any) -> Json:
    """What has no JSON form is left as it is, and rejects its row if the case uses it."""
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if isinstance(value, Mapping):
        return {_name(name): to_json_value(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(member) for member in value]
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__module__ == "numpy":
        return _from_numpy(value)
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return int(text) if text.lstrip("-").isdigit() else text
    if isinstance(value, UUID | timedelta):
        return str(value)
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    return value


def _name(name: object) -> object:
    return str(name) if isinstance(name, int) else name


def _from_numpy(value: Any) -> Json:
    if value.dtype.kind == "M":
        return to_json_value(value.astype("datetime64[us]").tolist())
    if value.dtype.kind == "f":
        return [*map(_from_numpy, value)] if value.ndim else to_json_value(float(str(value)))
    return to_json_value(value.tolist())

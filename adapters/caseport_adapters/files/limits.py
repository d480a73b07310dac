"""How much is read. An export is held to the same, so that it can always be read back."""

from typing import IO, Any

from caseport.kit import SourceError

MAX_BYTES = 512 * 2**20
MAX_YAML_BYTES = 64 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384
MAX_CELL = 16 * 2**20
MAX_CELLS = 50_000_000
"""In a sheet or a Parquet file, where empty cells take no room until they are read."""


def check_size(size: int, name: str, *, unpacked: bool = False) -> None:
    """Refuse content that is past the limit."""
    if size > MAX_BYTES:
        when = " once it is unpacked" if unpacked else ""
        raise SourceError(f"{name} is larger than {MAX_BYTES >> 20} MiB{when}. Split it up.")


def check_grid(rows: int, columns: int, name: str) -> None:
    """Refuse a grid that is past the limits, before room is made for it."""
    if rows * columns > MAX_CELLS:
        raise SourceError(
            f"{name} spans {rows:,} rows and {columns:,} columns, and the limit is {MAX_CELLS:,} "
            "cells. Clear any stray cell far from the table, or split it up."
        )


def read_within_limit(file: IO[Any] | Any, name: str, *, unpacked: bool = False) -> str | bytes:
    """All of a stream, which may give less than is asked for at a time."""
    chunks, size = [], 0
    while chunk := file.read(2**22):
        size += len(chunk)
        check_size(size, name, unpacked=unpacked)
        chunks.append(chunk)
    content: str | bytes = chunks[0][:0].join(chunks) if chunks else b""
    return content

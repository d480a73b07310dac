"""Atlan's rules for the file behind a CSV-backed dataset."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

MAX_BYTES = 32 * 2**20
MAX_ROWS = 100_000
MAX_COLUMNS = 256
MAX_CASE_ID = 255
CASE_ID = "case_id"

_RFC_4180 = re.compile(r'(?:(?:"(?:[^"]++|"")*+"|[^",\r\n]*+)(?:[,\r\n]|\Z))*+')


def parse(content: bytes, input_key: str) -> tuple[list[str], list[dict[str, str]]]:
    """The headers and the rows. Raise ValueError with the rule that the file breaks."""
    _check_size(content)
    text = content.decode("utf-8-sig")
    if "\0" in text or not _RFC_4180.fullmatch(text):
        raise ValueError("it is not strict CSV")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    headers, *lines = [*csv.reader(io.StringIO(text, newline=""))] or [[]]
    _check_shape(headers, len(lines))
    if len({header for header in headers if header.strip()}) < len(headers):
        raise ValueError("its headers are not unique and non-empty")
    if not {CASE_ID, input_key} <= set(headers):
        raise ValueError(f"it lacks the column {CASE_ID} or {input_key}")
    if any(len(cells) != len(headers) for cells in lines):
        raise ValueError("a row has the wrong number of cells")
    rows = [dict(zip(headers, cells, strict=True)) for cells in lines]
    if len({row[CASE_ID] for row in rows if is_case_id(row[CASE_ID])}) < len(rows):
        raise ValueError(f"each {CASE_ID} must be unique, unpadded and 1 to 255 characters long")
    return headers, rows


def render(headers: Sequence[str], rows: Iterable[dict[str, str]], count: int) -> bytes:
    """The file. Raise ValueError if it is past a limit."""
    _check_shape(headers, count)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(headers)
    writer.writerows([row.get(header, "") for header in headers] for row in rows)
    return _check_size(text.getvalue().encode())


def is_case_id(text: str) -> bool:
    """Whether Atlan takes this as a row's ID."""
    return 0 < len(text) <= MAX_CASE_ID and text == text.strip() and "\0" not in text


def _check_shape(headers: Sequence[str], rows: int) -> None:
    if len(headers) > MAX_COLUMNS:
        raise ValueError(f"it has {len(headers):,} columns, and the limit is {MAX_COLUMNS}")
    if rows > MAX_ROWS:
        raise ValueError(f"it has {rows:,} rows, and the limit is {MAX_ROWS:,}")


def _check_size(content: bytes) -> bytes:
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is {len(content) / 2**20:.1f} MiB, and the limit is 32 MiB")
    return content

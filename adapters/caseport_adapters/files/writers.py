"""The bytes of an export in each format. The same records always give the same bytes."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from datetime import datetime

from caseport.kit import Json, Record, UsageError
from caseport_adapters.files.exports import guard_csv, to_grid, to_json, to_object

MAX_EXCEL_CELL = 32_767

# Half of a character can only have come from a JSON escape, and goes back as one.
_HALF_CHARACTERS = "backslashreplace"
# XML cannot hold some characters, `_x0041_` is an escape, and XlsxWriter takes `<r>` as markup.
_NOT_FOR_EXCEL = re.compile(r"\A<r>|_x[0-9A-Fa-f]{4}|[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# Readers that use `splitlines` would break a row at these.
_LINE_BREAK = re.compile("[\x85\u2028\u2029]")


def _jsonl(records: Sequence[Record], input_name: str | None) -> bytes:
    lines = (to_json(to_object(record, input_name)) + "\n" for record in records)
    return b"".join(_bytes(s if s.isascii() else _LINE_BREAK.sub(_escaped, s)) for s in lines)


def _csv(records: Sequence[Record], input_name: str | None) -> bytes:
    content = io.BytesIO()
    # Without the byte-order mark, Excel reads the file in the machine's code page.
    with io.TextIOWrapper(content, "utf-8-sig", _HALF_CHARACTERS, newline="") as text:
        csv.writer(text).writerows(to_grid(records, input_name, guard_csv))
        text.flush()
        return content.getvalue()


def _parquet(records: Sequence[Record], input_name: str | None) -> bytes:
    import pyarrow
    import pyarrow.parquet

    columns = {
        name: pyarrow.array([_bytes(cell) or None for cell in cells], pyarrow.string())
        for name, *cells in zip(*to_grid(records, input_name), strict=True)
    }
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()


def _xlsx(records: Sequence[Record], input_name: str | None) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet("cases")
        sheet.freeze_panes(1, 0)
        # In a column of text, what a reviewer types stays as typed.
        text = book.add_format({"num_format": "@"})
        for row, cells in enumerate(to_grid(records, input_name, _guard_excel)):
            if row == 0:
                sheet.set_column(0, len(cells) - 1, 30, text)
            cells[-1] = _NOT_FOR_EXCEL.sub(_escaped, cells[-1]) if row else cells[-1]
            if any(map(_is_too_long_for_excel, cells)):
                raise UsageError(f"The case {records[row - 1].key!r}: {_TOO_LONG}.")
            for column, cell in enumerate(cells):
                if cell:
                    sheet.write_string(row, column, cell, text)
    return content.getvalue()


_TOO_LONG = (
    f"a cell would be longer than the {MAX_EXCEL_CELL:,} characters that Excel holds. Export to "
    ".csv, .jsonl or .parquet"
)


def excel_refuses(record: Record) -> str | None:
    """Why a workbook cannot hold this record."""
    _, cells = to_grid([record], None, _guard_excel)
    return _TOO_LONG if any(map(_is_too_long_for_excel, cells)) else None


def _is_too_long_for_excel(cell: str) -> bool:
    return len(cell) * 2 > MAX_EXCEL_CELL and len(cell.encode("utf-16-le")) > MAX_EXCEL_CELL * 2


def _guard_excel(cells: dict[str, str], encoded: list[str]) -> dict[str, Json]:
    for name, cell in cells.items():
        if _NOT_FOR_EXCEL.search(cell):
            if name not in encoded:
                cell = to_json(cell)
                encoded.append(name)
            cells[name] = _NOT_FOR_EXCEL.sub(_escaped, cell)
    return {}


def _escaped(found: re.Match[str]) -> str:
    """Text within a JSON string, with its first character as an escape."""
    return f"\\u{ord(found[0][0]):04x}{found[0][1:]}"


def _bytes(text: str) -> bytes:
    return text.encode(errors=_HALF_CHARACTERS)


WRITERS: dict[str, Callable[[Sequence[Record], str | None], bytes]] = {
    "jsonl": _jsonl,
    "csv": _csv,
    "xlsx": _xlsx,
    "parquet": _parquet,
}

"""Excel workbooks. Each cell is the text that a person sees, as in a CSV file of the sheet."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from caseport.kit import ReadOptions, SourceError, Table, has_usual_name
from caseport_adapters.files.grid import HEADER_WITHIN, Line, below_titles, find_header, to_table
from caseport_adapters.files.limits import check_size
from caseport_adapters.files.sheet_marks import Marks, read_marks

_EXACT_DIGITS = 15
_DAMAGE = (CalamineError, BadZipFile, ParseError, zlib.error, EOFError, KeyError, ValueError)


def read_workbook(content: bytes, name: str, options: ReadOptions) -> Table:
    """The sheet that is named, or else the only one that can hold the cases."""
    book = _Book(content, name)
    if options.sheet:
        named = [s for s in book.sheets if s.strip().casefold() == options.sheet.strip().casefold()]
        if not named:
            raise SourceError(f"{name} has no sheet {options.sheet!r}. It has {_all(book.sheets)}.")
        sheets = {named[0]: book.lines(named[0])}
    else:
        sheets = {sheet: lines for sheet in book.visible if (lines := book.lines(sheet))}
    # A mapping file may name an input column that is not known here.
    is_input_known = not options.columns and (options.input or not options.mapping)
    likely = [sheet for sheet in sheets if is_input_known and _has_header(sheets[sheet], options)]
    candidates = likely or list(sheets)
    if not candidates:
        raise SourceError(f"{name} is empty.")
    if len(candidates) > 1:
        raise SourceError(f"{name}: the cases could be in {_all(candidates)}. Pass --sheet NAME.")
    [sheet] = candidates
    width = len(",".join(options.columns).split(","))
    for line in sheets[sheet] if options.columns else ():
        line.cells.extend([""] * (width - len(line.cells)))
    table = to_table(iter(sheets[sheet]), name, options)
    table.all_text = True
    if others := [other for other in sheets if other != sheet]:
        table.notes.append(f"The sheet {sheet!r} is read, and not {_all(others)}.")
    return table


def sheets_in_use(content: bytes, name: str) -> list[str]:
    """The sheets that hold anything, hidden ones and charts too."""
    book = _Book(content, name)
    if len(book.every_sheet) == 1:
        return book.every_sheet
    return [sheet for sheet in book.every_sheet if sheet not in book.sheets or book.lines(sheet)]


def _has_header(lines: list[Line], options: ReadOptions) -> bool:
    """An answer column marks a sheet too, since its input may have an unusual name."""
    top = [line.cells for line in islice(lines, HEADER_WITHIN)]
    if find_header(top, options) is not None:
        return True
    header = top[below_titles(top)] if top and not options.input else []
    return any(has_usual_name(cell, "expected") for cell in header)


def _all(sheets: list[str]) -> str:
    return ", ".join(map(repr, sheets))


class _Book:
    def __init__(self, content: bytes, name: str) -> None:
        self._name = name
        with self._worded():
            self._package = ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
            if self._package:
                size = sum(part.file_size for part in self._package.infolist())
                check_size(size, name, unpacked=True)
                self._package.getinfo("xl/workbook.xml")
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        grids = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.every_sheet = list(self._book.sheet_names)
        self.sheets = [sheet.name for sheet in grids]
        self.visible = [s.name for s in grids if s.visible == SheetVisibleEnum.Visible]

    def lines(self, sheet_name: str) -> list[Line]:
        with self._worded():
            marks = read_marks(self._package, sheet_name, self._name) if self._package else Marks()
            sheet = self._book.get_sheet_by_name(sheet_name, load_merged_cells=True)
            grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
            merged = sheet.merged_cell_ranges or ()
        grid += [[] for _ in range(len(grid), max(marks.faults, default=(-1, 0))[0] + 1)]
        filled = [any(cell != "" for cell in row) for row in grid]
        for (top, left), (bottom, _) in merged:
            # A value that is merged downwards belongs to each row beside it.
            for row in range(top + 1, min(bottom + 1, len(grid))):
                if filled[row] and left < len(grid[row]):
                    grid[row][left] = grid[top][left]
        faults = {
            row: f"the cell in column {c + 1} {why}" for (row, c), why in marks.faults.items()
        }
        lines = []
        for row, values in enumerate(grid):
            cells = [
                value if type(value) is str else _shown(value, marks.formats.get((row, column)))
                for column, value in enumerate(values)
            ]
            problem = faults.get(row) or _rounded(values)
            if problem or any(map(str.strip, cells)):
                lines.append(Line(row + 1, cells, "\t".join(cells) if problem else None, problem))
        return lines

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, RuntimeError):
            raise SourceError(
                f"{self._name} cannot be read as a workbook. Save it again as .xlsx with no "
                "password, or name its format with --format."
            ) from None


def _shown(value: object, format: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.{_EXACT_DIGITS}g}"), format or "")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _number(number: Decimal, format: str) -> str:
    """A format may add zeros, but never takes digits away."""
    if not number.is_finite() or abs(number.adjusted()) > 20:
        return str(number)
    unit = "%" if format.endswith("%") else ""
    width, _, places = format.removesuffix("%").partition(".")
    whole, _, fraction = f"{abs(number * 100 if unit else number).normalize():f}".partition(".")
    fraction = fraction.ljust(len(places), "0")
    return f"{'-' * (number < 0)}{whole.zfill(len(width))}{'.' * bool(fraction)}{fraction}{unit}"


def _rounded(values: list[Any]) -> str | None:
    """A long ID that was typed as a number has lost its last digits. 6.02E+23 has lost none."""
    for column, value in enumerate(values, start=1):
        is_long = type(value) in (int, float) and abs(value) >= 10**_EXACT_DIGITS
        if is_long and float(f"{value:.11g}") != value:
            return (
                f"the number in column {column} has more than the {_EXACT_DIGITS} digits that "
                "Excel keeps. Enter it as text"
            )
    return None

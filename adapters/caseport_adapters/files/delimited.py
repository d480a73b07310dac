"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from caseport.kit import ReadOptions, Row, SourceError, Table, UsageError
from caseport_adapters.files.grid import HEADER_WITHIN, Line, below_titles, find_header, to_table
from caseport_adapters.files.limits import MAX_CELL
from caseport_adapters.files.lines import lines_of

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


def read_delimited(text: str, name: str, options: ReadOptions, *, tabs_first: bool) -> Table:
    """Every cell stays text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    lines = list(lines_of(text))
    declared = _SEP_LINE.fullmatch(lines[0])
    if declared:
        lines[0] = "\n"
    delimiter = _given(options) or (declared[1] if declared else None)
    delimiter, header = _choose(lines, delimiter or ("\t,;" if tabs_first else ",;\t"), options)
    # Someone who types a space after each separator does so in the header too.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    table = to_table(_parse(lines, delimiter, spaced, name), name, options)
    table.all_text = True
    if "\0" in text:
        table.rows = map(_without_nul, table.rows)
    return table


def _given(options: ReadOptions) -> str | None:
    delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    if delimiter and (len(delimiter) > 1 or delimiter in '"\r\n'):
        raise UsageError("--delimiter takes one character, such as ';' or '|', or the word tab.")
    return delimiter


def _choose(lines: list[str], delimiters: str, options: ReadOptions) -> tuple[str, list[str]]:
    """The delimiter that reveals an input column, or else makes even rows, or else wide ones."""
    candidates = []
    for delimiter in delimiters:
        top: list[list[str]] = []
        with suppress(csv.Error):
            rows = (cells for cells in csv.reader(lines, delimiter=delimiter) if _has_text(cells))
            top.extend(islice(rows, HEADER_WITHIN))
        found = None if options.columns else find_header(top, options)
        index = 0 if options.columns else below_titles(top) if found is None else found
        header, *below = top[index:] or [[]]
        fits = len(header) == len(",".join(options.columns).split(","))
        # Under the wrong delimiter, a row of prose can pass for a header below titles.
        is_even = len(header) > 1 and all(len(cells) == len(header) for cells in below)
        width = len(header) if found is not None or is_even or not top else len(top[0])
        rank = fits if options.columns else found is not None, is_even and bool(below), width
        candidates.append((rank, delimiter, header))
    _, delimiter, header = max(candidates, key=lambda candidate: candidate[0])
    return delimiter, [] if options.columns else header


def _parse(lines: list[str], delimiter: str, spaced: bool, name: str) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    while True:
        start = reader.line_num
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if "field limit" in str(error):
                raise SourceError(
                    f"{name}, line {start + 1}: a cell is longer than {MAX_CELL:,} characters. "
                    "Shorten it, or close the quote that opens it."
                ) from None
            advice = "Put the whole cell in quotes, and double each quote inside it"
            # Past a quote that is still open, nothing tells rows from the lines of a cell.
            if reader.line_num > start + 1 or lines[start].count('"') % 2:
                raise SourceError(
                    f"{name}, line {start + 1}: a quote opens here and is not closed. {advice}."
                ) from None
            yield Line(start + 1, [], lines[start], f"text follows a closing quote. {advice}")
            continue
        if cells is None:
            return
        if _has_text(cells):
            yield Line(start + 1, cells, "".join(lines[start : reader.line_num]))


def _has_text(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _without_nul(row: Row) -> Row:
    if row.original and "\0" in row.original:
        row.problem = "it holds a NUL character, a sign of a damaged file. Remove it"
    return row

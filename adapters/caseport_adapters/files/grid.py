"""From a grid of cells to rows with named columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from caseport.kit import Json, ReadOptions, Row, SourceError, Table, names_the_input
from caseport_adapters.files.limits import MAX_COLUMNS

HEADER_WITHIN = 20


class Line(NamedTuple):
    """A row of the grid that is not blank."""

    number: int
    cells: list[str]
    original: str | None
    problem: str | None = None


def find_header(top: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """The first row that names an input column, if only narrower rows, titles, stand above it."""
    widest_above = 0
    for index, cells in enumerate(top):
        width = sum(1 for cell in cells if cell.strip())
        if width > widest_above and any(
            names_the_input(cell.strip(' "'), options) for cell in cells[:MAX_COLUMNS]
        ):
            return index
        widest_above = max(widest_above, width)
    return None


def below_titles(top: Sequence[Sequence[str]]) -> int:
    """Where no name gives the header away: the first row that is as wide as the table."""
    filled = [[n for n, cell in enumerate(cells) if cell.strip()] or [0] for cells in top]
    if not (lower := filled[len(filled) // 2 :]):
        return 0
    last = sorted(row[-1] for row in lower)[(len(lower) - 1) // 2]
    width = sorted(map(len, lower))[len(lower) // 2]
    return next((n for n, row in enumerate(filled) if row[-1] >= last and len(row) * 2 > width), 0)


def to_table(lines: Iterator[Line], name: str, options: ReadOptions) -> Table:
    """Find the header, and give each later row its names."""
    top = list(islice(lines, HEADER_WITHIN))
    notes = []
    if options.columns:
        header = ",".join(options.columns).split(",")
    elif not top:
        raise SourceError(f"{name} is empty.")
    else:
        grid = [line.cells for line in top]
        index = below_titles(grid) if (found := find_header(grid, options)) is None else found
        if problem := top[index].problem:
            raise SourceError(f"{name}, line {top[index].number}: {problem}.")
        if index:
            notes.append(
                f"The header is on line {top[index].number}; the lines above are left out."
            )
        header, top = top[index].cells, top[index + 1 :]
    if len(header) > MAX_COLUMNS:
        raise SourceError(f"{name} has more than {MAX_COLUMNS:,} columns. Check its delimiter.")

    names = [cell.strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    # A row index, as pandas writes it, would change every case whenever a row moves.
    has_index = (
        names[:1] == [""]
        and bool(top)
        and all(line.cells[0].strip().isdigit() for line in top if line.cells)
    )
    if has_index:
        notes.append("The unnamed first column holds row numbers and is left out.")
    rows = _rows(chain(top, lines), names, has_index)
    return Table(rows, [*dict.fromkeys(filter(None, names))], notes=notes)


def _rows(lines: Iterable[Line], names: list[str], has_index: bool) -> Iterator[Row]:
    width = len(names)
    repeated = {name for name, count in Counter(names).items() if count > 1 and name}
    unnamed = [index for index, name in enumerate(names) if not name]
    for number, cells, original, problem in lines:
        if not problem and len(cells) != width:
            problem = _misfit(cells, width)
        if not problem and unnamed:
            problem = _stray(cells, unnamed, has_index)
        if problem:
            yield Row({}, number, original, problem)
        elif cells[0].strip("\ufeff ") == names[0] and _is_header(cells, names):
            yield Row({}, number, original, skip="it repeats the header")
        else:
            values: dict[str, Json] = dict(zip(names, cells, strict=False))
            if unnamed:
                del values[""]
            if repeated:
                values.update((name, []) for name in repeated)
                for name, cell in zip(names, cells, strict=False):
                    if name in repeated and cell:
                        values[name].append(cell)
            yield Row(values, number, original)


def _misfit(cells: list[str], width: int) -> str | None:
    if len(cells) < width:
        return (
            f"too few cells: {len(cells)} for {width} columns. Add the missing separators, or "
            "quote a cell that holds a line break"
        )
    if any(map(str.strip, cells[width:])):
        return (
            f"too many cells: {len(cells)} for {width} columns. Quote a cell that holds the "
            "separator, or give the extra column a name"
        )
    return None


def _stray(cells: list[str], unnamed: list[int], has_index: bool) -> str | None:
    for index in unnamed:
        cell = cells[index].strip()
        if cell and not (has_index and index == 0 and cell.isdigit()):
            return f"column {index + 1} holds a value but has no name. Name it in the header"
    return None


def _is_header(cells: list[str], names: list[str]) -> bool:
    return len(names) > 1 and [cell.strip("\ufeff ") for cell in cells[: len(names)]] == names

"""An Adaline dataset as a source."""

from collections import Counter

from caseport.kit import (
    ReadOptions,
    Row,
    Source,
    SourceError,
    Table,
    Unsettled,
    has_usual_name,
    names_the_input,
)
from caseport_adapters.adaline.cells import is_blank
from caseport_adapters.adaline.sheet import Sheet, SheetRow
from caseport_adapters.adaline.workspace import Listing, Workspace, timestamp


class AdalineSource(Source):
    """A dataset by ID or exact title."""

    tool = "adaline"

    def __init__(self, workspace: Workspace, name: str, options: ReadOptions) -> None:
        self.name = f"adaline:{name}"
        self._workspace = workspace
        self._address = name
        self._options = options

    def read(self) -> Table:
        try:
            listing = self._listing()
        except Unsettled:
            listing = self._listing()
        sheet = Sheet(listing)
        self.name = f"adaline:{sheet.head.title}"
        valueless = Counter(column for row in sheet.rows for column in row.valueless)
        notes = [
            f"{count:,} of the cells in {column!r} failed or were not run, and have no value."
            for column, count in valueless.items()
        ]
        if sheet.strays:
            notes.append(f"{sheet.strays:,} cells belong to no column, and are left out.")
        if not listing.is_steady:
            notes.append("Rows came or went during the read, so no record counts as missing.")
        needed = {column for column in valueless if self._needs(column, sheet)}
        written = [row for row in sheet.rows if row.layout]
        return Table(
            [self._row(row, sheet, needed) for row in sheet.rows],
            [*sheet.columns, *sorted(needed.difference(sheet.columns))],
            all_text=True,
            of_cases=not sheet.rows,
            variables=True,
            input_name=sheet.input_name() if written else None,
            complete=listing.is_steady,
            notes=notes,
        )

    def _listing(self) -> Listing:
        if head := self._workspace.find(self._address):
            return self._workspace.listing(head)
        raise SourceError(f"{self.name} does not exist. See caseport ls adaline: for what does.")

    def _needs(self, column: str, sheet: Sheet) -> bool:
        """Whether a case would be the worse for a cell of this column that has no value."""
        options = self._options
        if options.expected:
            # Both options find their columns in the same lenient way.
            as_input = options.model_copy(update={"input": (options.expected,)})
            is_expected = names_the_input(column, as_input)
        else:
            could_be = not options.no_expected and has_usual_name(column, "expected")
            is_expected = could_be and sheet.expected in (None, column)
        is_input = not options.input or names_the_input(column, options)
        return is_expected or (is_input and column in sheet.columns)

    def _row(self, row: SheetRow, sheet: Sheet, needed: set[str]) -> Row:
        head, id = sheet.head, row.listed.id
        origin = {
            "project_id": head.project,
            "dataset_id": head.id,
            "row_id": id,
            "updated_at": timestamp(row.listed.updated_at),
        }
        found = Row(row.values, id=row.key, place=f"row {id}", origin=origin)
        if row.layout:
            found.fields = sheet.fields(row)
            if not (self._options.input or self._options.expected):
                needed = set(sheet.layout_of(row).columns())
        # Without the cell, the row would overwrite a good record with a worse one.
        if lacking := [column for column in row.valueless if column in needed]:
            found.problem = (
                f"its cell in {lacking[0]!r} failed or was not run. Run it in Adaline, or leave "
                "the column out with --input and --expected or --no-expected"
            )
        elif all(map(is_blank, row.values.values())):
            found.skip = "it is empty"
        return found

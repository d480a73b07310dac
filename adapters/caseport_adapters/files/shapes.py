"""Other tools' files whose rows need more than a mapping can do."""

from caseport.kit import ReadOptions, Table


def reshaped(table: Table, name: str, options: ReadOptions) -> Table:
    """The table as it is, unless it is in a shape that is known here."""
    return table

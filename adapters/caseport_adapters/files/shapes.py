"""Other tools' files whose rows need more than a mapping can do."""

from dataclasses import replace
from itertools import chain

from caseport.kit import Json, ReadOptions, Row, Table
from caseport_adapters.files import promptfoo, promptfoo_sheet

_LANGSMITH = {"input": "inputs", "output": "outputs", "metadata": "metadata"}


def reshaped(table: Table, name: str, options: ReadOptions) -> Table:
    """The same table object, unless it is in a shape that is known here."""
    if options.mapping == "columns" or callable(options.mapping):
        return table
    first = _first_values(table)
    columns = table.columns or list(first)
    is_named = options.mapping == "promptfoo"
    if promptfoo.is_config(first) or promptfoo.is_test(first):
        return promptfoo.expanded(table, name, options)
    if promptfoo_sheet.is_sheet(columns) or (is_named and table.all_text):
        tests = replace(table, rows=map(promptfoo_sheet.as_test, table.rows))
        return promptfoo.expanded(tests, name, options)
    if table.all_text and _is_langsmith_sheet(list(columns), options):
        nested = [*dict.fromkeys(_LANGSMITH.get(c.partition("_")[0], c) for c in columns)]
        return replace(table, rows=map(_nested, table.rows), columns=nested, preset="langsmith")
    return table


def _first_values(table: Table) -> dict[str, Json]:
    """Look at the first readable row, and leave it in the table."""
    rows, seen = iter(table.rows), []
    for row in rows:
        seen.append(row)
        if row.values:
            break
    if rows is table.rows:
        table.rows = chain(seen, rows)
    return seen[-1].values if seen else {}


def _is_langsmith_sheet(columns: list[str], options: ReadOptions) -> bool:
    """`input_tokens` is a column of many a sheet, so every column must have a prefix."""
    # Whoever names the file's own columns wants them as they are.
    if options.mapping not in (None, "langsmith") or options.input or options.expected in columns:
        return False
    parts = [column.partition("_") for column in columns if column != "id"]
    prefixes = {prefix if name else "" for prefix, _, name in parts}
    needed = {"input"} if options.mapping else {"input", "output"}
    return needed <= prefixes <= _LANGSMITH.keys()


def _nested(row: Row) -> Row:
    values: dict[str, Json] = {}
    for column, cell in row.values.items():
        prefix, _, name = column.partition("_")
        if not name:
            values[column] = cell
        elif cell != "":
            values.setdefault(_LANGSMITH[prefix], {})[name] = cell
    return replace(row, values=values)

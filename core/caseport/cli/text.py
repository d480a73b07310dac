"""Writing to a terminal. A case's text never acts as a terminal command or as markup."""

import json
import re
import sys
from collections.abc import Sequence

import click

from caseport.values import Json

WIDTH = 200

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def say(text: str, *, err: bool = False) -> None:
    """Print a line, whatever the terminal can encode."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=err)


def inert(text: str) -> str:
    """Text with its control characters spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def spelled(value: Json) -> str:
    """A value in a form that shows its type."""
    return "(none)" if value is None else json.dumps(value, ensure_ascii=False)


def excerpt(text: str, start: int = 0) -> str:
    """One line of a long text."""
    end = start + WIDTH
    cut = inert(text[start:end]).replace("\n", r"\n")
    return "..." * (start > 0) + cut + "..." * (len(text) > end)


def say_columns(rows: Sequence[Sequence[str]], numeric: Sequence[int] = ()) -> None:
    """One line for each row, so that the output can be searched and cut."""
    cells = [[excerpt(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            c.rjust(w) if n in numeric else c.ljust(w)
            for n, (c, w) in enumerate(zip(row, widths, strict=True))
        )
        say("  ".join(padded).rstrip())


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Long cells, wrapped to the terminal's width."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(name, overflow="fold") for name in header), box=box.SQUARE, show_lines=True
    )
    for row in rows:
        table.add_row(*(Text(excerpt(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 160)
    with console.capture() as captured:
        console.print(table)
    say(captured.get().rstrip("\n"))

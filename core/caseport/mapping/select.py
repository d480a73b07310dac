"""Reading one value from a row, as a part of a mapping asks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import methodcaller

from caseport.config import did_you_mean
from caseport.mapping.paths import BadRow, compile_path, parse_cell
from caseport.mapping.spec import Value, Variables
from caseport.values import Json

Read = Callable[[dict[str, Json]], Json]

_LOOKS_LIKE_A_PATH = re.compile(r'[.\[|("{]')


@dataclass
class Selection:
    """A compiled part of a mapping."""

    read: Read
    shown: Sequence[str]
    """How the printed mapping names it."""
    reads: Sequence[tuple[str, ...]] = ()
    """The columns, or members inside them, that it takes."""
    column: str | None = None
    """Set if it is one column."""
    paths: Sequence[tuple[str, Read]] = ()
    """The paths in it, each of which should match in some row."""


def plain(name: str) -> str:
    """A column name without its case and punctuation: `Expected Output` is `expectedoutput`."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def is_blank(value: Json) -> bool:
    """Whether a value holds nothing."""
    if isinstance(value, str):
        return not value or value.isspace()
    if isinstance(value, list):
        return all(member is None or member == "" for member in value)
    return value is None or value == {}


def of_column(column: str) -> Selection:
    """A column as it is."""
    return Selection(methodcaller("get", column), [column], [(column,)], column)


def of_variables(variables: dict[str, Selection]) -> Selection:
    """An object of the variables that a row has."""

    def read(values: dict[str, Json]) -> Json:
        found = {
            name: value
            for name, one in variables.items()
            if (value := one.read(values)) is not None or one.column in values
        }
        return None if all(map(is_blank, found.values())) else found

    shown = [n if one.shown == [n] else f"{n}={one.shown[0]}" for n, one in variables.items()]
    reads = [names for one in variables.values() for names in one.reads]
    return Selection(read, shown, reads, paths=[p for one in variables.values() for p in one.paths])


class Selector:
    """Compiles parts of a mapping against a source's columns. A mistake raises ValueError."""

    def __init__(self, columns: Sequence[str], *, lenient: bool = False) -> None:
        """With `lenient`, a column that is not there is empty."""
        self._columns = columns
        self._lenient = lenient

    def select(self, asked: str | Value | Variables | Sequence[str]) -> Selection:
        """Compile any form that a mapping may give for a value."""
        if isinstance(asked, str):
            if self._matches(asked) or not _LOOKS_LIKE_A_PATH.search(asked):
                return of_column(self.column(asked))
            try:
                return self._path(asked)
            except ValueError:
                # `Answer (final)` is more likely a mistyped column than a mistyped path.
                if did_you_mean(asked, self._columns) and " " in asked:
                    self.column(asked)
                raise
        if isinstance(asked, Value):
            return _refined(self._origin(asked), asked)
        if isinstance(asked, Variables):
            return of_variables({name: self.select(one) for name, one in asked.variables.items()})
        several = [self.select(name) for name in asked]
        named = {
            one.column or (one.reads[0][-1] if one.reads else one.shown[0]): one for one in several
        }
        if len(named) < len({one.shown[0] for one in several}):
            raise ValueError(
                "two variables have one name. Name them under `variables` in a mapping"
            )
        return of_variables(named)

    def column(self, name: str, *, optional: bool = False) -> str:
        """The column of this name, in any letter case."""
        found = self._matches(name)
        if len(found) > 1:
            raise ValueError(f"{name!r} could be {' or '.join(map(repr, found))}")
        if not found and not (optional or self._lenient):
            raise ValueError(f"{name!r} is not a column.{did_you_mean(name, self._columns)}")
        return found[0] if found else name

    def _matches(self, name: str) -> list[str]:
        return (
            [name]
            if name in self._columns
            else [c for c in self._columns if plain(c) == plain(name)]
        )

    def _origin(self, value: Value) -> Selection:
        optional = value.default is not None
        if value.column is not None:
            return of_column(self.column(value.column, optional=optional))
        if value.path is not None:
            return self._path(value.path, optional=optional)
        if value.template is not None:
            from caseport.mapping.templates import compile_template

            render, columns = compile_template(value.template)
            self._require(columns, optional)
            return Selection(render, ["a template"], [(column,) for column in columns])
        return Selection(lambda _: value.const, [repr(value.const)])

    def _path(self, text: str, *, optional: bool = False) -> Selection:
        path = compile_path(text)
        # Alternatives, as in `a || b`, are meant for rows that lack some of them.
        if len(path.reads) == 1:
            self._require({path.reads[0][0]}, optional)
        return Selection(
            path.search, [" ".join(text.split())], path.reads, paths=[(text, path.search)]
        )

    def _require(self, columns: set[str], optional: bool) -> None:
        if not (optional or self._lenient):
            for name in sorted(columns.difference(self._columns)):
                raise ValueError(f"{name!r} is not a column.{did_you_mean(name, self._columns)}")


def _refined(origin: Selection, asked: Value) -> Selection:
    pattern = re.compile(asked.regex) if asked.regex else None
    where = origin.shown[0]

    def read(values: dict[str, Json]) -> Json:
        value = origin.read(values)
        if pattern and not is_blank(value):
            match = pattern.search(value if isinstance(value, str) else str(value))
            value = match and match[min(1, pattern.groups)]
            if value is None and asked.default is None:
                raise BadRow(f"the regex finds nothing in {where!r}. Mend it, or give a default")
        if is_blank(value) and (asked.default is not None or asked.split or asked.parse):
            return value if asked.default is None and not isinstance(value, str) else asked.default
        if asked.split and isinstance(value, str):
            parts = filter(None, map(str.strip, value.split(asked.split)))
            return [parsed(part) for part in parts]
        return parsed(value)

    def parsed(value: Json) -> Json:
        try:
            return parse_cell(value) if asked.parse and isinstance(value, str) else value
        except ValueError:
            raise BadRow(f"{where!r} is not JSON") from None

    return Selection(read, origin.shown, origin.reads, origin.column, origin.paths)

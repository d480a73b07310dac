"""Reading one value from a row, as a part of a mapping asks."""

import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller

from caseport.config import did_you_mean
from caseport.mapping.paths import (
    BadRow,
    CompiledPath,
    Names,
    compile_path,
    descend,
    parse_cell,
    split,
)
from caseport.mapping.spec import Value, Variables
from caseport.source import Row
from caseport.values import Json

Read = Callable[[dict[str, Json]], Json]

_LOOKS_LIKE_A_PATH = re.compile(r'[.\[|("{]')
_LIST_SEPARATOR = re.compile(r"[,;|\n]")
_LONGEST_SHOWN = 60


@dataclass
class Selection:
    """A compiled part of a mapping."""

    read: Read
    shown: Sequence[str]
    """How the printed mapping names it."""
    reads: Sequence[Names] = ()
    """The columns, or members inside them, that it takes."""
    column: str | None = None
    """Set if it is one column."""
    paths: Sequence["Selection"] = ()
    """The paths in it, each of which should match in some row."""
    whole: Sequence[Names] = ()
    """Those of `reads` that it gives in full."""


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


def values_of(part: Selection, rows: Iterable[Row]) -> Iterator[Json]:
    """The part's value in each row that it can read."""
    for row in rows:
        with suppress(BadRow):
            yield part.read(row.values)


def matches(part: Selection, rows: Iterable[Row]) -> bool:
    """Whether the part holds something in any row."""
    return not all(
        is_blank([*value.values()] if isinstance(value, dict) else value)
        for value in values_of(part, rows)
    )


def holds_a_list(part: Selection) -> bool:
    """A column in the singular holds one name, which may well contain a comma."""
    return plain(part.column or "category") != "category"


def split_names(cell: str, is_list: bool) -> list[Json]:
    """The names in a cell of categories."""
    if cell.lstrip().startswith("["):
        with suppress(ValueError):
            return list(parse_cell(cell))
    return _LIST_SEPARATOR.split(cell) if is_list else [cell]


def of_column(column: str) -> Selection:
    """A column as it is."""
    names = [(column,)]
    return Selection(methodcaller("get", column), [column], names, column, whole=names)


def of_member(names: Names) -> Selection:
    """A member of an object column, which lends its name as a column would."""
    return Selection(partial(descend, names), [".".join(names)], [names], names[-1], whole=[names])


def of_variables(variables: dict[str, Selection]) -> Selection:
    """An object of the variables that a row has. Constants alone do not make a value."""
    constants = {name for name, one in variables.items() if not one.reads}
    deciding = variables.keys() - constants or constants

    def read(values: dict[str, Json]) -> Json:
        found = {
            name: value
            for name, one in variables.items()
            if (value := one.read(values)) is not None or one.column in values
        }
        return None if all(map(is_blank, map(found.get, deciding))) else found

    each = variables.values()
    return Selection(
        read,
        [n if one.shown == [n] else f"{n}={one.shown[0]}" for n, one in variables.items()],
        [names for one in each for names in one.reads],
        paths=[path for one in each for path in one.paths],
        whole=[names for one in each for names in one.whole],
    )


@dataclass(frozen=True)
class Selector:
    """Compiles parts of a mapping against a source's columns. A mistake raises ValueError."""

    columns: Sequence[str]
    rows: Sequence[Row]
    all_text: bool
    optional: Container[str] = ()
    """Columns that are empty if they are not there."""
    lenient: bool = False
    """Every column is optional."""

    def select(self, asked: str | Value | Variables | Sequence[str]) -> Selection:
        """Compile any form that a mapping may give for a value."""
        if isinstance(asked, str):
            return self._by_text(asked)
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

    def _by_text(self, text: str) -> Selection:
        if _alike(text, self.columns) or not _LOOKS_LIKE_A_PATH.search(text):
            return self._by_name(text)
        if "{{" in text:
            return self._template(text)
        try:
            return self._path(text)
        except ValueError:
            # `Answer (final)` is more likely a mistyped column than a mistyped path.
            if " " in text and did_you_mean(text, self.columns):
                return self._by_name(text)
            raise

    def _by_name(self, name: str, *, optional: bool = False) -> Selection:
        """The column of this name in any letter case, or else the member of an object column."""
        found = [of_column(column) for column in _alike(name, self.columns)]
        if not found and not (optional or self._is_optional(name)):
            found = [of_member((column, name)) for column in self._holders_of(name)]
        if len(found) > 1:
            raise ValueError(f"{name!r} could be {either(found)}")
        if not found:
            self._require([name], optional)
        return found[0] if found else of_column(name)

    def _holders_of(self, member: str) -> list[str]:
        cells = (cell for row in self.rows for cell in row.values.items())
        return sorted({name for name, held in cells if isinstance(held, dict) and member in held})

    def _origin(self, value: Value) -> Selection:
        optional = value.default is not None
        if value.column is not None:
            return self._by_name(value.column, optional=optional)
        if value.path is not None:
            return self._path(value.path, optional=optional)
        if value.template is not None:
            return self._template(value.template, optional=optional)
        return Selection(lambda _: value.const, [repr(value.const)])

    def _template(self, text: str, *, optional: bool = False) -> Selection:
        from caseport.mapping.templates import compile_template

        render, reads = compile_template(text)
        self._require([names[0] for names in reads], optional)

        def read(values: dict[str, Json]) -> Json:
            # The template's own words would pass for a value.
            is_empty = reads and all(is_blank(values.get(names[0])) for names in reads)
            return None if is_empty else render(values)

        shown = f"a template of {', '.join(map('.'.join, reads))}" if reads else "a template"
        return Selection(read, [shown], reads)

    def _path(self, text: str, *, optional: bool = False) -> Selection:
        path = compile_path(text, all_text=self.all_text, holds_text=self._holds_text)
        if not self.all_text and "cell(" in text:
            self._refuse_mixed_files(path)
        columns = [*dict.fromkeys(names[0] for names in path.reads)]
        # Alternatives, as in `a || b`, are meant for rows that lack some of them.
        self._require(columns, optional or "||" in text)
        present = [column for column in columns if column in self.columns]
        if path.whole and not present and self._is_optional(columns[0]):
            return of_column(columns[0])
        shown = " ".join(text.split())
        if columns and (len(shown) > _LONGEST_SHOWN or present != columns):
            shown = f"from {', '.join(present or columns[:1])}"
        found = Selection(path.search, [shown], path.reads, whole=[*filter(None, [path.whole])])
        may_be_empty = self.lenient or (
            path.reads
            and all(len(names) == 1 and names[0] in self.optional for names in path.reads)
        )
        return found if may_be_empty else replace(found, paths=[found])

    def _holds_text(self, column: str) -> bool:
        return any(isinstance(row.values.get(column), str) for row in self.rows)

    def _refuse_mixed_files(self, path: CompiledPath) -> None:
        """`cell` has one meaning for a whole source, so a CSV file among typed ones loses it."""
        as_text = compile_path(path.text, all_text=True)
        for row in self.rows:
            if row.all_text:
                with suppress(BadRow):
                    if as_text.search(row.values) != path.search(row.values):
                        raise ValueError(
                            f"is JSON in a text cell of {row.place}, while other files "
                            "have types. Sync each format on its own, by a pattern"
                        )

    def _is_optional(self, column: str) -> bool:
        return self.lenient or column in self.optional

    def _require(self, columns: Iterable[str], optional: bool) -> None:
        for name in columns:
            if not (optional or name in self.columns or self._is_optional(name)):
                raise ValueError(f"{name!r} is not a column.{did_you_mean(name, self.columns)}")


def either(parts: Iterable[Selection]) -> str:
    """Alternatives, for a message."""
    return " or ".join(repr(part.shown[0]) for part in parts)


def _alike(name: str, columns: Sequence[str]) -> list[str]:
    return [name] if name in columns else [c for c in columns if plain(c) == plain(name)]


def _refined(origin: Selection, asked: Value) -> Selection:
    pattern = re.compile(asked.regex) if asked.regex else None
    where = origin.shown[0]

    def read(values: dict[str, Json]) -> Json:
        value = origin.read(values)
        if pattern and not is_blank(value):
            match = pattern.search(
                value
                if isinstance(value, str)
                else json.dumps(value, ensure_ascii=False, default=str)
            )
            value = match and match[min(1, pattern.groups)]
            if value is None and asked.default is None:
                raise BadRow(f"the regex finds nothing in {where!r}. Mend it, or give a default")
        if is_blank(value) and asked.default is not None:
            return asked.default
        if not (isinstance(value, str) and (asked.split or asked.parse)):
            return value
        if is_blank(value):
            return None
        return [*map(parsed, split(value, asked.split))] if asked.split else parsed(value)

    def parsed(text: str) -> Json:
        try:
            return parse_cell(text) if asked.parse else text
        except ValueError:
            raise BadRow(f"{where!r} is not JSON") from None

    return replace(origin, read=read, whole=() if pattern else origin.whole)

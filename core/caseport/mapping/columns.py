"""Which column plays which part: the flags, then the mapping, then the usual names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from caseport.errors import SourceError
from caseport.mapping.doubts import Doubts
from caseport.mapping.filters import Filter, from_flags, from_mapping
from caseport.mapping.load import Request, input_columns
from caseport.mapping.paths import Names, descend, without
from caseport.mapping.select import (
    Selection,
    Selector,
    either,
    is_blank,
    matches,
    of_column,
    of_variables,
    plain,
    values_of,
)
from caseport.mapping.spec import ROLES
from caseport.mapping.spellings import merge_spellings
from caseport.mapping.usual import USUAL_NAMES, has_usual_name
from caseport.marker import RESERVED
from caseport.options import ReadOptions, flag
from caseport.source import Row, Table

_MOST_LISTED = 40


@dataclass
class Mapping:
    """What each part of a case is read from."""

    parts: dict[str, list[Selection]]
    """By role. Only `categories` has several, and a role that is switched off has none."""
    named: set[str]
    """The roles that the user chose. They hold even for a row that is a case already."""
    rest: list[str] = field(default_factory=list)
    """The columns that go to `extra`."""
    taken: list[Names] = field(default_factory=list)
    """Members inside columns that play another part, and so stay out of `extra`."""
    hidden: list[Names] = field(default_factory=list)
    """The answer and what is dropped, which stay out of the input too."""
    optional: frozenset[str] = frozenset()
    """A format's own columns, which go to `extra` only if they hold something."""
    drops_rest: bool = False
    metadata: Selection | None = None
    extra: dict[str, Selection] = field(default_factory=dict)
    filters: list[Filter] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def names_the_input(cell: str, options: ReadOptions) -> bool:
    """Whether a header with this cell would give the mapping an input column."""
    if options.input:
        return plain(cell) in map(plain, options.input)
    return has_usual_name(cell, "input") or plain(cell) in input_columns(options.mapping)


def choose_mapping(
    table: Table,
    rows: Sequence[Row],
    request: Request,
    options: ReadOptions,
    source: str,
    are_cases: bool,
) -> Mapping:
    """Complete a mapping against the source's columns. Stop rather than guess."""
    if not (are_cases or table.variables or table.private):
        known = request.spec.recognise.known if request.spec.recognise else ()
        table.columns = merge_spellings(table.columns or (), rows, known)
    return _Chooser(table, rows, request, options, source).choose(are_cases)


class _Chooser:
    def __init__(
        self, table: Table, rows: Sequence[Row], request: Request, options: ReadOptions, source: str
    ) -> None:
        self._table = table
        self._rows = [row for row in rows if row.values]
        self._request = request
        self._options = options
        self._source = source
        self._columns = [column for column in table.columns or () if column != RESERVED]
        known = request.spec.recognise.known if request.spec.recognise else frozenset()
        self._for_flags = Selector(self._columns, self._rows, table.all_text)
        self._for_spec = replace(self._for_flags, optional=known, lenient=bool(request.preset))
        # Tickets all have one shape, and a few of them say nothing about a path.
        self._is_whole = (
            table.complete and not (options.limit or table.private) and bool(self._rows)
        )
        self._mapping = Mapping({}, set(), optional=known, drops_rest=request.spec.drop == "rest")
        self._dropped: list[Names] = []

    def choose(self, are_cases: bool) -> Mapping:
        mapping = self._mapping
        for role in ROLES:
            self._take_named(role)
        mapping.named = set(mapping.parts)
        self._take_the_rest_of_the_spec()
        if self._table.variables and (self._takes_a_column() or not are_cases):
            self._take_variables(are_cases)
        elif not are_cases:
            self._take_usual_names()
            self._keep_the_unused_reply()
            doubts = Doubts(mapping, self._rows, self._request, self._options)
            if not self._table.private and (doubt := doubts.first()):
                raise self._stop(doubt)
        mapping.taken = [names for names in self._reads() if len(names) > 1]
        self._keep_the_answer_out_of_the_input()
        self._shape_the_input()
        return mapping

    def _take_named(self, role: str) -> None:
        options, asked = self._options, getattr(self._request.spec, role)
        by_flag = getattr(options, role)
        if getattr(options, f"no_{role}", False) or (not by_flag and asked is False):
            self._mapping.parts[role] = []
            return
        if by_flag:
            asked = by_flag[0] if role == "input" and len(by_flag) == 1 else by_flag
        elif asked is None:
            return
        selector = self._for_flags if by_flag else self._for_spec
        with self._mistakes(flag(role) if by_flag else f"{self._request.place(role)}: {role}"):
            is_several = role == "categories" and isinstance(asked, list | tuple)
            parts = [selector.select(one) for one in (asked if is_several else [asked])]
            self._check_paths(parts, stops=role in ("key", "input", "expected"))
            if (
                role == "input"
                and selector.lenient
                and self._is_whole
                and not self._matches(*parts)
            ):
                raise ValueError("matches nothing in any row. Is it the right preset?")
        # A format's key is optional. Without its column, the usual names apply.
        if (
            role == "key"
            and (selector.lenient or parts[0].column in selector.optional)
            and not self._matches(*parts)
        ):
            if parts[0].column in self._columns:
                self._mapping.parts[role] = []
        else:
            self._mapping.parts[role] = parts

    def _check_paths(self, parts: list[Selection], *, stops: bool = False) -> None:
        for path in (path for part in parts for path in part.paths):
            if self._is_whole and not self._matches(path):
                if stops:
                    raise ValueError(f"the path {path.shown[0]!r} matches nothing in any row")
                self._mapping.notes.append(
                    f"The path {path.shown[0]!r} matches nothing in any row."
                )

    def _matches(self, part: Selection) -> bool:
        return matches(part, self._rows)

    def _take_the_rest_of_the_spec(self) -> None:
        mapping, spec, place = self._mapping, self._request.spec, self._request.place
        for name, asked in spec.extra.items():
            with self._mistakes(f"{place('extra', name)}: extra"):
                mapping.extra[name] = self._for_spec.select(asked)
        if spec.metadata:
            with self._mistakes(f"{place('metadata')}: metadata"):
                mapping.metadata = self._for_spec.select(spec.metadata)
        if spec.where:
            with self._mistakes(f"{place('where')}: where"):
                mapping.filters += from_mapping(spec.where, self._for_spec)
        with self._mistakes("--where"):
            mapping.filters += from_flags(list(self._options.where), self._for_flags)
        if not mapping.drops_rest:
            with self._mistakes(f"{place('drop')}: drop"):
                for name in [spec.drop] if isinstance(spec.drop, str) else spec.drop:
                    self._dropped += self._for_spec.select(name).reads
        self._check_paths([*mapping.extra.values(), *(test.field for test in mapping.filters)])

    def _take_usual_names(self) -> None:
        parts = self._mapping.parts
        has_ids = self._table.private or any(row.id for row in self._rows)
        free = self._free(besides="key")
        for role, names in USUAL_NAMES.items():
            found = [column for name in names for column in free if plain(column) == plain(name)]
            if role not in parts and found and not (role == "key" and has_ids):
                parts[role] = [
                    of_column(column) for column in found[: 1 if role == "key" else None]
                ]
        if "input" not in parts:
            raise self._stop(
                "no column has a usual name for the input. Name it with --input COLUMN, or pass "
                "--columns A,B if the file has no header."
            )
        if len(parts["input"]) > 1:
            raise self._stop(
                f"the input could be {either(parts['input'])}. Name it with --input COLUMN, and "
                "repeat that for several variables."
            )
        self._leave_the_rest_to_extra()
        self._check_expected(has_candidates=bool(self._mapping.rest or self._mapping.metadata))

    def _keep_the_unused_reply(self) -> None:
        """A format's answer that is cut from the input's column has no column to go to extra in."""
        spec, options, input = self._request.spec, self._options, self._one("input")
        if input and spec.recognise and spec.expected and (options.expected or options.no_expected):
            with self._mistakes(f"{self._request.place('expected')}: expected"):
                reply = self._for_spec.select(spec.expected)
            if set(reply.reads) <= set(input.reads):
                self._mapping.extra["reply"] = reply

    def _take_variables(self, are_cases: bool) -> None:
        """A tool's columns are its prompt's variables, but for the expected value."""
        mapping, parts = self._mapping, self._mapping.parts
        usual = [column for column in self._free() if has_usual_name(column, "expected")]
        if "expected" not in parts and usual:
            parts["expected"] = [of_column(column) for column in usual]
        variables = self._free()
        has_input = "input" in parts
        if not has_input:
            if not variables:
                raise self._stop("no column is left for the input. Name it with --input COLUMN.")
            each = {column: of_column(column) for column in variables}
            parts["input"] = [each[variables[0]] if len(each) == 1 else of_variables(each)]
            if self._takes_a_column():
                mapping.named.add("input")
        self._leave_the_rest_to_extra()
        self._check_expected(has_candidates=not are_cases and len(variables) > (not has_input))

    def _takes_a_column(self) -> bool:
        mapping = self._mapping
        return any(part.reads for role in mapping.named - {"key"} for part in mapping.parts[role])

    def _check_expected(self, *, has_candidates: bool) -> None:
        expected = self._mapping.parts.get("expected")
        if expected is None and has_candidates:
            raise self._stop(
                "no column has a usual name for the expected value. Name it with --expected "
                "COLUMN, or pass --no-expected."
            )
        if expected and len(expected) > 1:
            raise self._stop(
                f"the expected value could be {either(expected)}. Name it with --expected COLUMN."
            )

    def _keep_the_answer_out_of_the_input(self) -> None:
        mapping, input, expected = self._mapping, self._one("input"), self._one("expected")
        hidden = [*self._dropped, *(expected.whole if expected else ())]
        mapping.hidden = hidden if "expected" in mapping.named else self._dropped
        # A case's own input is given in full.
        given = input.whole if input else [("input",)]

        def is_given(names: Names) -> bool:
            return any(names[: len(whole)] == whole for whole in given)

        inside = [names for names in hidden if is_given(names) and names not in given]
        if expected and not set(inside).intersection(expected.whole):
            seen = [names for names in expected.reads if is_given(names)]
            # A choice that another column picks is rightly among the input's choices.
            if seen and len(seen) == len(expected.reads):
                raise self._stop(
                    f"{'.'.join(seen[0])!r} cannot be both the input and the expected value: the "
                    "task would see the answer. Narrow the input with a path or a regex, or make "
                    "it a template if that is meant."
                )
        if input and inside:
            read = input.read
            mapping.parts["input"] = [replace(input, read=lambda row: read(without(row, inside)))]

    def _shape_the_input(self) -> None:
        """One variable is the input itself, or else the only member of an object."""
        input, options = self._one("input"), self._options
        stated = None if options.input else self._request.spec.task_input
        if input is None:
            return
        if (options.task_input or stated) == "object":
            has_variables = stated == "value" and any(
                isinstance(v, dict) for v in values_of(input, self._rows)
            )
            if input.column and not has_variables:
                self._mapping.parts["input"] = [of_variables({input.column: input})]
        elif "value" in (options.task_input, stated) and (name := self._sole_variable(input)):
            read = input.read
            self._mapping.parts["input"] = [
                replace(input, read=lambda row: descend((name,), read(row)), column=name)
            ]

    def _sole_variable(self, input: Selection) -> str | None:
        """The name under which every row has its only variable, if that is no list or object."""
        names: set[str] = set()
        for value in values_of(input, self._rows):
            if is_blank(value):
                continue
            if not isinstance(value, dict) or any(
                isinstance(v, dict | list) for v in value.values()
            ):
                return None
            names.update(value)
            if len(names) > 1:
                return None
        return next(iter(names), None)

    def _reads(self, besides: str = "") -> list[Names]:
        mapping = self._mapping
        parts = [part for role, found in mapping.parts.items() if role != besides for part in found]
        parts += [*mapping.extra.values(), *filter(None, [mapping.metadata])]
        return [*self._dropped, *(names for part in parts for names in part.reads)]

    def _free(self, besides: str = "") -> list[str]:
        """A key may double as the input or the answer. No other column gets a second part."""
        whole = {names[0] for names in self._reads(besides) if len(names) == 1}
        return [column for column in self._columns if column not in whole]

    def _leave_the_rest_to_extra(self) -> None:
        mapping = self._mapping
        mapping.rest = [] if mapping.drops_rest else self._free()

    def _one(self, role: str) -> Selection | None:
        return next(iter(self._mapping.parts.get(role, ())), None)

    @contextmanager
    def _mistakes(self, place: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            problem = str(error)
            raise self._stop(f"{place} {problem}{'' if problem[-1] in '.?' else '.'}") from None

    def _stop(self, problem: str) -> SourceError:
        columns = self._columns
        shown = ", ".join(repr(column[:60]) for column in columns[:_MOST_LISTED])
        more = f" and {len(columns) - _MOST_LISTED} more" if len(columns) > _MOST_LISTED else ""
        return SourceError(f"{self._source}: {problem}\nIts columns are {shown}{more}.")

"""Which column plays which part: the flags, then the mapping, then the usual names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from caseport.errors import SourceError
from caseport.mapping.filters import Filter, from_flags, from_mapping
from caseport.mapping.load import Request
from caseport.mapping.paths import BadRow
from caseport.mapping.select import Selection, Selector, of_column, of_variables, plain
from caseport.mapping.spec import ROLES
from caseport.marker import RESERVED
from caseport.options import ReadOptions, flag
from caseport.source import Row, Table
from caseport.values import Json

USUAL_NAMES = {
    "key": ("case_id", "id"),
    "input": ("question", "input", "prompt"),
    "expected": (
        *("expected", "answer", "expected_answer", "expected_output"),
        *("ground_truth", "reference", "ideal"),
    ),
    "categories": ("tags", "categories", "category"),
}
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
    taken: list[tuple[str, ...]] = field(default_factory=list)
    """Members inside those columns that play another part."""
    metadata: Selection | None = None
    extra: dict[str, Selection] = field(default_factory=dict)
    filters: list[Filter] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def has_usual_name(column: str, role: str) -> bool:
    """Whether a column would be taken for `key`, `input`, `expected` or `categories`."""
    return plain(column) in map(plain, USUAL_NAMES[role])


def names_the_input(cell: str, options: ReadOptions) -> bool:
    """Whether a header with this cell would give the mapping an input column."""
    return (
        plain(cell) in map(plain, options.input) if options.input else has_usual_name(cell, "input")
    )


def choose_mapping(
    table: Table,
    rows: Sequence[Row],
    request: Request,
    options: ReadOptions,
    source: str,
    are_cases: bool,
) -> Mapping:
    """Complete a mapping against the source's columns. Stop rather than guess."""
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
        self._for_flags = Selector(self._columns)
        self._for_spec = Selector(self._columns, lenient=request.preset is not None)
        # Tickets all have one shape, and a few of them say nothing about a path.
        self._is_whole = (
            table.complete and not (options.limit or table.private) and bool(self._rows)
        )
        self._mapping = Mapping({}, set())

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
        if self._options.task_input == "object" and (input := self._one("input")) and input.column:
            mapping.parts["input"] = [of_variables({input.column: input})]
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
        selector, lenient = self._for_flags, False
        if not by_flag:
            selector, lenient = self._for_spec, self._request.preset is not None
        with self._mistakes(flag(role) if by_flag else f"{self._request.place(role)}: {role}"):
            is_several = role == "categories" and isinstance(asked, list | tuple)
            parts = [selector.select(one) for one in (asked if is_several else [asked])]
            if not lenient:
                self._check_paths(role, parts)
        # A preset's key is optional, and without it the usual names apply.
        if not (lenient and role == "key" and not self._matches(parts[0].read)):
            self._mapping.parts[role] = parts

    def _check_paths(self, role: str, parts: list[Selection]) -> None:
        for text, read in (path for part in parts for path in part.paths):
            if self._is_whole and not self._matches(read):
                if role in ("key", "input", "expected"):
                    raise ValueError(f"the path {text!r} matches nothing in any row")
                self._mapping.notes.append(f"The path {text!r} matches nothing in any row.")

    def _matches(self, read: Callable[[dict[str, Json]], Json]) -> bool:
        for row in self._rows:
            with suppress(BadRow):
                if read(row.values) not in (None, [], {}):
                    return True
        return False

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
        if spec.drop != "rest":
            with self._mistakes(f"{place('drop')}: drop"):
                for name in spec.drop:
                    mapping.taken += self._for_spec.select(name).reads

    def _take_usual_names(self) -> None:
        parts = self._mapping.parts
        has_ids = any(row.id for row in self._rows)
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
                f"the input could be {_either(parts['input'])}. Name it with --input COLUMN, and "
                "repeat that for several variables."
            )
        self._leave_the_rest_to_extra()
        self._check_expected(has_candidates=bool(self._mapping.rest))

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
        expected, input = self._mapping.parts.get("expected"), self._mapping.parts["input"][0]
        if expected is None and has_candidates:
            raise self._stop(
                "no column has a usual name for the expected value. Name it with --expected "
                "COLUMN, or pass --no-expected."
            )
        if expected and len(expected) > 1:
            raise self._stop(
                f"the expected value could be {_either(expected)}. Name it with --expected COLUMN."
            )
        is_by_flag = self._options.input or self._options.expected
        if is_by_flag and expected and (column := expected[0].column) and (column,) in input.reads:
            raise self._stop(f"{column!r} cannot be both the input and the expected value.")

    def _reads(self, besides: str = "") -> list[tuple[str, ...]]:
        mapping = self._mapping
        parts = [part for role, found in mapping.parts.items() if role != besides for part in found]
        parts += [*mapping.extra.values(), *filter(None, [mapping.metadata])]
        return [*mapping.taken, *(names for part in parts for names in part.reads)]

    def _free(self, besides: str = "") -> list[str]:
        """A key may double as the input or the answer. No other column gets a second part."""
        whole = {names[0] for names in self._reads(besides) if len(names) == 1}
        return [column for column in self._columns if column not in whole]

    def _leave_the_rest_to_extra(self) -> None:
        mapping = self._mapping
        mapping.rest = [] if self._request.spec.drop == "rest" else self._free()
        mapping.taken = [names for names in self._reads() if len(names) > 1]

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


def _either(parts: Sequence[Selection]) -> str:
    return " or ".join(repr(part.column) for part in parts)

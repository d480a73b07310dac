"""Which column plays which part in a case."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from caseport.errors import SourceError
from caseport.marker import RESERVED
from caseport.options import ReadOptions, flag

USUAL_NAMES = {
    "key": ("case_id", "id"),
    "input": ("question", "input", "prompt"),
    "expected": (
        "expected",
        "answer",
        "expected_answer",
        "expected_output",
        "ground_truth",
        "reference",
        "ideal",
    ),
    "categories": ("tags", "categories", "category"),
}
_ROLES = ("key", "input", "expected", "categories", "label", "description")
_MOST_LISTED = 40


@dataclass(frozen=True)
class Mapping:
    """The columns behind each part of a case."""

    key: str | None
    input: tuple[str, ...]
    input_is_object: bool
    expected: str | None
    categories: tuple[str, ...]
    label: str | None
    description: str | None
    extra: tuple[str, ...]

    @property
    def input_name(self) -> str | None:
        """The name that a single input column lends to a new dataset."""
        return None if self.input_is_object else self.input[0]

    def to_dict(self) -> dict[str, list[str]]:
        """Each part with its columns."""
        return {role: _listed(getattr(self, role)) for role in (*_ROLES, "extra")}


def plain(name: str) -> str:
    """A column name without its case and punctuation: `Expected Output` is `expectedoutput`."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def names_the_input(cell: str, options: ReadOptions) -> bool:
    """Whether a header with this cell would give the mapping an input column."""
    return plain(cell) in map(plain, options.input or USUAL_NAMES["input"])


def choose_mapping(columns: Sequence[str], options: ReadOptions, source: str) -> Mapping:
    """Map by the options, then by usual names. Stop rather than guess."""
    columns = [column for column in columns if column != RESERVED]

    def stop(problem: str) -> SourceError:
        shown = ", ".join(repr(column[:60]) for column in columns[:_MOST_LISTED])
        more = f" and {len(columns) - _MOST_LISTED} more" if len(columns) > _MOST_LISTED else ""
        return SourceError(f"{source}: {problem}\nIts columns are {shown}{more}.")

    def find(role: str, name: str) -> str:
        found = [name] if name in columns else [c for c in columns if plain(c) == plain(name)]
        if len(found) == 1:
            return found[0]
        close = found or get_close_matches(name, columns, n=1)
        hint = f" Did you mean {_either(close)}?" if close else ""
        raise stop(f"{flag(role)} {name!r} is not a column.{hint}")

    chosen = {
        role: [*dict.fromkeys(find(role, name) for name in _listed(getattr(options, role)))]
        for role in _ROLES
    }
    if leaked := set(chosen["input"]) & set(chosen["expected"]):
        raise stop(f"{leaked.pop()!r} cannot be both the input and the expected value.")

    # A key may double as the input or the answer; no other column is given a second part.
    spoken_for = {column for role in _ROLES[1:] for column in chosen[role]}
    declined = {"key": options.no_key, "expected": options.no_expected}
    for role, names in USUAL_NAMES.items():
        if not chosen[role] and not declined.get(role):
            free = [column for column in columns if column not in spoken_for]
            chosen[role] = [c for name in names for c in free if plain(c) == plain(name)]
    del chosen["key"][1:]

    if not chosen["input"]:
        raise stop(
            "no column has a usual name for the input. Name it with --input COLUMN, or pass "
            "--columns A,B if the file has no header."
        )
    if len(chosen["input"]) > 1 and not options.input:
        raise stop(
            f"the input could be {_either(chosen['input'])}. Name it with --input COLUMN, and "
            "repeat that for several variables."
        )
    if len(chosen["expected"]) > 1:
        raise stop(
            f"the expected value could be {_either(chosen['expected'])}. "
            "Name it with --expected COLUMN."
        )
    used = {column for found in chosen.values() for column in found}
    extra = tuple(column for column in columns if column not in used)
    if extra and not chosen["expected"] and not options.no_expected:
        raise stop(
            "no column has a usual name for the expected value. Name it with --expected COLUMN, "
            "or pass --no-expected."
        )

    def only(role: str) -> str | None:
        return chosen[role][0] if chosen[role] else None

    return Mapping(
        key=only("key"),
        input=tuple(chosen["input"]),
        input_is_object=len(chosen["input"]) > 1 or options.task_input == "object",
        expected=only("expected"),
        categories=tuple(chosen["categories"]),
        label=only("label"),
        description=only("description"),
        extra=extra,
    )


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _either(columns: Sequence[str]) -> str:
    return " or ".join(map(repr, columns))

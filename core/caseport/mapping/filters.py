"""Row filters: `where` in a mapping, and `--where`."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from caseport.mapping.paths import is_true
from caseport.mapping.select import Selection, Selector, holds_a_list, split_names
from caseport.mapping.spec import Value
from caseport.mapping.usual import has_usual_name
from caseport.values import Json


@dataclass(frozen=True)
class Filter:
    """A test that a row must pass."""

    shown: str
    field: Selection
    passes: Callable[[dict[str, Json]], bool]


def from_mapping(where: str | dict[str, Json], selector: Selector) -> list[Filter]:
    """A JMESPath expression, or columns with the values that they may have."""
    if isinstance(where, dict):
        return [_one_of(selector.select(name), values) for name, values in where.items()]
    path = selector.select(Value(path=where))
    return [Filter(path.shown[0], path, lambda values: is_true(path.read(values)))]


def from_flags(conditions: list[str], selector: Selector) -> list[Filter]:
    """`F=VALUE` and `F!=VALUE`. Several values for one field are alternatives."""
    grouped: dict[tuple[str, bool], list[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals or not name.rstrip("!").strip():
            raise ValueError(f"{condition!r} is not like label=approved or label!=rejected")
        grouped.setdefault((name.rstrip("!").strip(), name.endswith("!")), []).append(value)
    return [
        _one_of(selector.select(name), values, negated)
        for (name, negated), values in grouped.items()
    ]


def _one_of(field: Selection, allowed: Json, negated: bool = False) -> Filter:
    wanted = _spellings(allowed)
    shown = f"{field.shown[0]}{'!=' if negated else '='}{'|'.join(sorted(wanted))}"
    is_list = has_usual_name(field.column or "", "categories") and holds_a_list(field)

    def passes(values: dict[str, Json]) -> bool:
        value = field.read(values)
        if is_list and isinstance(value, str):
            value = [value, *split_names(value, is_list)]
        return wanted.isdisjoint(_spellings(value)) == negated

    return Filter(shown, field, passes)


def _spellings(value: Json) -> set[str]:
    """A flag is text, so values are compared as text. A list has each of its members."""
    return set(map(_spelling, (value or [None]) if isinstance(value, list) else [value]))


def _spelling(value: Json) -> str:
    if isinstance(value, str):
        text = value.strip()
        return text.lower() if text in ("True", "TRUE", "False", "FALSE") else text
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else json.dumps(value, default=str)

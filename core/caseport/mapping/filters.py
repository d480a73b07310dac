"""Row filters: `where` in a mapping, and `--where`."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from caseport.mapping.paths import is_true
from caseport.mapping.select import Selection, Selector
from caseport.mapping.spec import Value
from caseport.values import Json


@dataclass(frozen=True)
class Filter:
    """A test that a row must pass."""

    shown: str
    passes: Callable[[dict[str, Json]], bool]


def from_mapping(where: str | dict[str, Json], selector: Selector) -> list[Filter]:
    """A JMESPath expression, or columns with the values that they may have."""
    if isinstance(where, dict):
        return [_one_of(selector.select(name), values) for name, values in where.items()]
    path = selector.select(Value(path=where))
    return [Filter(path.shown[0], lambda values: is_true(path.read(values)))]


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
    return Filter(
        shown, lambda values: wanted.isdisjoint(_spellings(field.read(values))) == negated
    )


def _spellings(value: Json) -> set[str]:
    """A flag is text, so values are compared as text. A list has each of its members."""
    members = (value or [None]) if isinstance(value, list) else [value]
    return {
        m.strip() if isinstance(m, str) else "" if m is None else json.dumps(m, default=str)
        for m in members
    }

"""A mapping that is a plain Python function."""

import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from caseport.case import Case, to_fields
from caseport.mapping.spec import ROLES
from caseport.source import Row
from caseport.values import Json

_PARTS = (*ROLES, "extra")


def mapped_by(function: Callable[[dict[str, Json]], Json], row: Row) -> Row:
    """The function gives a `Case`, a dict of a case's parts, or None to skip the row."""
    if row.problem or row.skip:
        return row
    try:
        made = function(dict(row.values))
    except Exception as error:
        # The error's text may quote the row.
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        where = f"{Path(frame.f_code.co_filename).name}, line {line}"
        return replace(row, problem=f"the mapping function raised {type(error).__name__} ({where})")
    if made is None:
        return replace(row, skip="the mapping function left it out")
    if isinstance(made, Case):
        return replace(row, id=made.key, fields=made.fields())
    if (
        not isinstance(made, dict)
        or made.keys() - _PARTS
        or not isinstance(made.get("extra") or {}, dict)
    ):
        problem = f"the mapping function must give a Case, None, or a dict of {', '.join(_PARTS)}"
        return replace(row, problem=problem)
    parts = {"input": None, **made}
    key = parts.pop("key", row.id)
    parts["extra"] = {str(name): value for name, value in (parts.get("extra") or {}).items()}
    return replace(row, id=None if key is None else str(key), fields=to_fields(**parts))

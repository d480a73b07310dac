"""JSON Lines: one object on each line."""

import json
from collections import Counter
from collections.abc import Iterator

from caseport.kit import Json, Row, Table
from caseport_adapters.files.lines import lines_of


class _RepeatedName(ValueError):
    pass


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedName(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return members


DECODER = json.JSONDecoder(object_pairs_hook=_object)


def why_not_json(error: ValueError | RecursionError) -> str:
    """An error of `DECODER`, in words."""
    if isinstance(error, _RepeatedName):
        return f"the name {error.args[0]!r} appears twice in one object"
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON: {error.msg} (column {error.colno})"
    if isinstance(error, RecursionError):
        return "nested too deeply"
    return "a number has too many digits. Put it in quotes"


def read_jsonl(text: str) -> Table:
    """A line that is not an object is a rejected row."""
    return Table(_rows(text))


def _rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(lines_of(text), start=1):
        if line.isspace():
            continue
        try:
            # Files joined with `cat` keep each one's byte-order mark.
            values = DECODER.decode(line.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            problem = f"{why_not_json(error)}. Put one object on each line"
        except (ValueError, RecursionError) as error:
            problem = why_not_json(error)
        else:
            if isinstance(values, dict):
                yield Row(values, number, line)
                continue
            problem = "not a JSON object. Put one object on each line"
        yield Row({}, number, line, problem)

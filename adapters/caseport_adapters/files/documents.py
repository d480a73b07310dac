"""JSON and YAML: a list of objects, on its own or under one key, or else one case."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from caseport import kit
from caseport.kit import Json, ReadOptions, Row, SourceError, Table, has_usual_name, names_the_input
from caseport_adapters.files import limits
from caseport_adapters.files.jsonl import DECODER, read_jsonl, why_not_json

Shape = Callable[[Table], Table]
"""Gives a table in a known shape its meaning, and hands any other back."""

_Path = tuple[str | int, ...]
_SPACE = re.compile(r"[\s\ufeff]*")
_MOST_LISTED = 10


class _Document(NamedTuple):
    value: Json
    line: Callable[[_Path], int | None] = lambda path: None


def read_json(
    text: str, name: str, options: ReadOptions, format: str | None, shape: Shape
) -> Table:
    """The content says whether it is JSON or JSON Lines, since tools give either name to both."""
    documents: list[_Document] = []
    position = _past_space(text, 0)
    try:
        while position < len(text):
            value, end = DECODER.raw_decode(text, position)
            is_a_line = text.find("\n", position, end) < 0
            position = _past_space(text, end)
            if is_a_line and not documents:
                is_alone = position == len(text)
                if not (is_alone and _is_a_document(value, format, options)):
                    return shape(read_jsonl(text))
            documents.append(_Document(value))
    except (ValueError, RecursionError) as error:
        is_a_list = re.match(r"\s*\[", text)
        if format == "jsonl" or (format is None and not is_a_list):
            return shape(read_jsonl(text))
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise SourceError(f"{name}{line}: {why_not_json(error)}.") from None
    if format == "jsonl" and isinstance(documents[0].value, dict):
        return shape(Table(_each(documents)))
    return _table(documents, name, options, shape)


def _past_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _is_a_document(value: Json, format: str | None, options: ReadOptions) -> bool:
    """Whether a file's only line holds the rows, and is not itself one."""
    if format == "json" or isinstance(value, list):
        return True
    if format == "jsonl" or not isinstance(value, dict):
        return False
    return bool(_lists(value)) and not _has_input(value, options)


def _has_input(value: Json, options: ReadOptions) -> bool:
    return isinstance(value, dict) and (
        "messages" in value or any(names_the_input(name, options) for name in value)
    )


def read_yaml(text: str, name: str, options: ReadOptions, shape: Shape) -> Table:
    """Values have JSON's types, so `No`, `12:30` and `1.10` stay text."""
    if len(text) > limits.MAX_YAML_BYTES:
        raise SourceError(
            f"{name} is larger than the {limits.MAX_YAML_BYTES >> 20} MiB that YAML may be. Split "
            "it up, or save it as JSON."
        )
    try:
        loaded = kit.load_yaml(text, lines_to_depth=2, as_written=True)
    except kit.YamlError as error:
        raise SourceError(f"{name}, {error}.") from None
    documents = [_Document(one.value, one.line) for one in loaded if one.value is not None]
    if not documents:
        raise SourceError(f"{name} is empty.")
    return _table(documents, name, options, shape)


def _table(documents: Sequence[_Document], name: str, options: ReadOptions, shape: Shape) -> Table:
    value, line = documents[0]
    if len(documents) > 1 or isinstance(value, list):
        return shape(Table(_each(documents)))
    if not isinstance(value, dict):
        raise SourceError(f"{name} holds a single value. It must hold a list of objects.")
    lists = _lists(value)
    is_a_case = not lists or _has_input(value, options)
    if is_a_case or len(lists) > 1 or "tests" in value or "comments" in value:
        whole = Table([Row(value, line(()))])
        if (shaped := shape(whole)) is not whole:
            return shaped
        if is_a_case:
            _check_alone(value, lists, name, options)
            return whole
    if len(lists) > 1:
        raise SourceError(
            f"{name} has several lists that could be the cases: "
            f"{', '.join(map(repr, lists[:_MOST_LISTED]))}. Save one as a file of its own."
        )
    [key] = lists
    notes = [f"The cases are under {key!r}; the rest of the file is left out."][: len(value) - 1]
    return shape(Table(_rows(value[key], line, key), notes=notes))


def _check_alone(value: Json, lists: list[str], name: str, options: ReadOptions) -> None:
    """A `prompt` with no answer, above a list of cases, may be no more than their heading."""
    if options.expected in value or any(has_usual_name(column, "expected") for column in value):
        return
    for key in lists:
        if any(_has_input(item, options) for item in value[key]):
            raise SourceError(
                f"{name} could be one case, or hold its cases under {key!r}. Put the whole object "
                "in a list, or save that list as a file of its own."
            )


def _lists(value: dict[str, Json]) -> list[str]:
    lists = {name: member for name, member in value.items() if isinstance(member, list)}
    of_objects = [name for name, items in lists.items() if any(isinstance(i, dict) for i in items)]
    return list(value) if list(value.values()) == [[]] else of_objects


def _each(documents: Sequence[_Document]) -> Iterator[Row]:
    for value, line in documents:
        yield from _rows(value if isinstance(value, list) else [value], line)


def _rows(items: list[Json], line: Callable[[_Path], int | None], *path: str) -> Iterator[Row]:
    for index, item in enumerate(items):
        if isinstance(item, dict):
            yield Row(item, line((*path, index)))
        else:
            yield Row({}, line((*path, index)), problem="not an object with named values")

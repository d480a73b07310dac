"""YAML with JSON's types, stated limits, and the line of everything in it.

PyYAML's own loader follows YAML 1.1, where `No` is false and `12:30` is 750, and it puts no bound
on nesting or aliases. So its parser's events are put together here.
"""

import re
from dataclasses import dataclass, field

import yaml

from caseport.values import MAX_DEPTH, Json

MAX_ALIASED = 5_000_000
"""How many values, or hundreds of characters, all of a file's aliases may stand for."""

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WORDS |= {spell(w): v for w, v in _WORDS.items() for spell in (str.upper, str.capitalize)}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,999})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}
_TEXT_TAGS = {"!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:timestamp"}
_COLLECTION_TAGS = {"!", "tag:yaml.org,2002:map", "tag:yaml.org,2002:seq"}
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"

Path = tuple[str | int, ...]


class YamlError(ValueError):
    """Its message starts with the line."""


@dataclass
class Document:
    """One document of a YAML file."""

    value: Json
    lines: dict[Path, int] = field(default_factory=dict)

    def line(self, path: Path) -> int:
        """The line of the value at `path`, or else of the nearest one around it."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)


def load_yaml(
    text: str, *, lines_to_depth: int = MAX_DEPTH, as_written: bool = False
) -> list[Document]:
    """Every document in the text, with the lines of values that are at most so deep.

    With `as_written`, a number that would print differently, such as 1.10, is text.
    """
    builder = _Builder(text, lines_to_depth, as_written)
    try:
        return builder.documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(f"line {line}: not YAML: {error.problem}") from None
    except (yaml.YAMLError, UnicodeEncodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise YamlError(f"line {line}: not YAML: it holds a control character") from None


class _Builder:
    def __init__(self, text: str, lines_to_depth: int, as_written: bool) -> None:
        self._as_written = as_written
        self._events = yaml.parse(text, _Parser)
        self._lines_to_depth = lines_to_depth
        self._lines: dict[Path, int] = {}
        self._anchors: dict[str, tuple[Json, int, int]] = {}
        self._deepest = 0
        self._size = 0
        self._aliased = 0

    def documents(self) -> list[Document]:
        documents = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                self._lines = {(): _line(event)}
                documents.append(Document(self._value(event, ()), self._lines))
        return documents

    def _value(self, event: Json, path: Path) -> Json:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, len(path))
        size_before, deepest_before = self._size, self._deepest
        self._deepest = len(path)
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value) // 100
            value = _scalar(event, self._as_written)
        elif len(path) > MAX_DEPTH:
            raise _error(event, _TOO_DEEP)
        elif event.tag and event.tag not in _COLLECTION_TAGS:
            raise _error(event, f"the tag {event.tag} is not plain data. Remove it")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, self._noted(item, (*path, len(value)))))
        else:
            value = self._members(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - len(path)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _members(self, path: Path) -> dict[str, Json]:
        members: dict[str, Json] = {}
        merged: dict[str, Json] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise _error(key, "a name must be text. Quote a value that starts with '{'")
            if key.value in members:
                raise _error(key, f"{key.value!r} appears twice")
            value = self._value(next(self._events), self._noted(key, (*path, key.value)))
            if key.value != "<<" or key.style:
                members[key.value] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise _error(key, "<< takes a mapping")
                merged = other | merged
        return merged | members if merged else members

    def _alias(self, event: yaml.AliasEvent, depth: int) -> Json:
        if event.anchor not in self._anchors:
            raise _error(event, f"*{event.anchor} has no anchor before it. Quote it if it is text")
        value, size, height = self._anchors[event.anchor]
        self._deepest = max(self._deepest, depth + height)
        if self._deepest > MAX_DEPTH + 1:
            raise _error(event, _TOO_DEEP)
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED:
            raise _error(event, f"its aliases stand for more than {MAX_ALIASED:,} values")
        return value

    def _noted(self, event: yaml.Event, path: Path) -> Path:
        if len(path) <= self._lines_to_depth:
            self._lines[path] = _line(event)
        return path


def _scalar(event: yaml.ScalarEvent, as_written: bool) -> Json:
    text = event.value
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return text
    if event.tag and event.tag not in _PLAIN_TAGS:
        raise _error(event, f"the tag {event.tag} is not plain data. Quote it if it is text")
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number.lastindex else int(text)
        return text if as_written and not event.tag and str(value) != text else value
    return text


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _error(event: yaml.Event, problem: str) -> YamlError:
    return YamlError(f"line {_line(event)}: {problem}")

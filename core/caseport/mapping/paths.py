"""JMESPath over a row."""

import ast
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from caseport.values import Json

_FROM_THE_LEFT = {
    *("subexpression", "index_expression", "pipe", "flatten"),
    *("projection", "filter_projection", "value_projection"),
}


class BadRow(Exception):
    """Why a row gives no case."""


@dataclass(frozen=True)
class CompiledPath:
    """An expression, and the parts of a row that it reads."""

    text: str
    reads: list[tuple[str, ...]]
    _evaluate: Callable[[Json], Json]

    def search(self, values: dict[str, Json]) -> Json:
        """The expression's value for a row."""
        try:
            return self._evaluate(values)
        except (ValueError, TypeError, RecursionError):
            # JMESPath's own message would quote the row.
            raise BadRow(f"the path {self.text!r} met a value of the wrong type") from None


def compile_path(text: str) -> CompiledPath:
    """Raise ValueError if the text is not JMESPath."""
    import jmespath

    try:
        tree = jmespath.compile(text).parsed
    except (ValueError, RecursionError):
        raise ValueError(
            f"{text!r} is not a JMESPath expression. Put a name with spaces in double quotes"
        ) from None
    interpreter, functions = _interpreter()
    for node in _nodes(tree):
        if node["type"] == "function_expression" and node["value"] not in functions:
            raise ValueError(f"JMESPath has no function {node['value']}()")
    names = _dotted(tree)
    evaluate = partial(_descend, names) if names else partial(interpreter.visit, tree)
    return CompiledPath(text, [*dict.fromkeys(_reads(tree))], evaluate)


def is_true(value: Json) -> bool:
    """JMESPath's truth, in which 0 is true."""
    return not (value is None or value is False or value in ("", [], {}))


def parse_cell(text: str) -> Json:
    """A cell of JSON, or of the Python literal that pandas writes for a list or an object."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if not text.lstrip().startswith(("[", "{")):
            raise ValueError from None
    try:
        return ast.literal_eval(text.strip())
    except (SyntaxError, TypeError, MemoryError, RecursionError):
        raise ValueError from None


@cache
def _interpreter() -> tuple[Any, set[str]]:
    from jmespath import Options, functions, visitor

    class Functions(functions.Functions):
        @functions.signature({"types": []})
        def _func_from_json(self, value: Json) -> Json:
            """Text that holds a list or an object is parsed. Anything else stays as it is."""
            if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
                try:
                    return parse_cell(value)
                except ValueError:
                    pass
            return value

        @functions.signature({"types": []})
        def _func_compact(self, value: Json) -> Json:
            """An object without its empty members."""
            if not isinstance(value, dict):
                return value
            return {
                name: member for name, member in value.items() if member not in (None, "", [], {})
            }

    interpreter = visitor.TreeInterpreter(Options(custom_functions=Functions()))
    return interpreter, set(Functions.FUNCTION_TABLE)


def _nodes(node: Json) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child)


def _dotted(node: Json) -> tuple[str, ...] | None:
    """The names of a path that is only `a.b.c`."""
    parts = node["children"] if node["type"] == "subexpression" else [node]
    if all(part["type"] == "field" for part in parts):
        return tuple(part["value"] for part in parts)
    return None


def _reads(node: Json) -> Iterator[tuple[str, ...]]:
    if names := _dotted(node):
        yield names
    elif node["type"] == "subexpression" and node["children"][0]["type"] == "field":
        leading: list[str] = []
        for child in node["children"]:
            inner = next(_reads(child), ()) if child["type"] in ("field", *_FROM_THE_LEFT) else ()
            leading += inner
            if child["type"] != "field":
                break
        yield tuple(leading)
    elif node["type"] in _FROM_THE_LEFT:
        yield from _reads(node["children"][0])
    elif node["type"] not in ("expref", "slice"):
        for child in node["children"]:
            yield from _reads(child)


def _descend(names: tuple[str, ...], value: Json) -> Json:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value

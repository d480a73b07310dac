"""JMESPath over a row."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from caseport.values import Json, flaw

Names = tuple[str, ...]
"""A column, or a member inside it."""

_FROM_THE_LEFT = {
    *("subexpression", "index_expression", "pipe", "flatten"),
    *("projection", "filter_projection", "value_projection"),
}
_QUOTED = re.compile(
    r"""('[^'\\]*(?:\\.[^'\\]*)*'?|"[^"\\]*(?:\\.[^"\\]*)*"?)(\s+(?=['"]))?""", re.DOTALL
)


class BadRow(Exception):
    """Why a row gives no case."""


@dataclass(frozen=True)
class CompiledPath:
    """An expression, and the parts of a row that it reads."""

    text: str
    reads: list[Names]
    whole: Names | None
    """Set if its value is just that column or member."""
    _evaluate: Callable[[Json], Json]

    def search(self, values: dict[str, Json]) -> Json:
        """The expression's value for a row."""
        try:
            return self._evaluate(values)
        except (ValueError, TypeError, RecursionError):
            # JMESPath's own message would quote the row.
            raise BadRow(f"the path {self.text!r} met a value of the wrong type") from None


def compile_path(
    text: str, *, all_text: bool = False, holds_text: Callable[[str], bool] = lambda column: True
) -> CompiledPath:
    """Raise ValueError if the text is not JMESPath."""
    import jmespath

    try:
        tree = jmespath.compile(text).parsed
    except (ValueError, RecursionError):
        raise ValueError(
            f"{text!r} is not a JMESPath expression. Put a name with spaces in double quotes"
        ) from None
    interpreter, functions = _interpreter(all_text)
    for node in _nodes(tree):
        if node["type"] == "function_expression" and node["value"] not in functions:
            raise ValueError(f"JMESPath has no function {node['value']}()")
    tree = _without_idle_parsing(tree, holds_text)
    whole = _dotted(tree)
    is_plain = whole and all(node["type"] in ("field", "subexpression") for node in _nodes(tree))
    evaluate = partial(descend, whole or ()) if is_plain else partial(interpreter.visit, tree)
    return CompiledPath(text, [*dict.fromkeys(_reads(tree))], whole, evaluate)


def _without_idle_parsing(node: Json, holds_text: Callable[[str], bool]) -> Json:
    """`from_json(column)` is the column if that holds no text, and JMESPath's calls are slow."""
    kind, children = node["type"], node["children"]
    if kind == "function_expression" and node["value"] in ("from_json", "cell"):
        is_a_column = [child["type"] for child in children] == ["field"]
        return children[0] if is_a_column and not holds_text(children[0]["value"]) else node
    if kind not in _FROM_THE_LEFT:
        return node
    # Further to the right, a name is no longer a column's.
    return node | {"children": [_without_idle_parsing(children[0], holds_text), *children[1:]]}


def descend(names: Names, value: Json) -> Json:
    """The member at the end of `names`, or None."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def without(values: dict[str, Json], taken: Iterable[Names]) -> dict[str, Json]:
    """A copy that lacks these members, even inside JSON cells. An emptied object goes too."""
    values = dict(values)
    for first, *inner in taken:
        if not inner:
            values.pop(first, None)
        elif isinstance(held := _from_json(values.get(first)), dict) and inner[0] in held:
            values[first] = without(held, [tuple(inner)])
            if not values[first]:
                del values[first]
    return values


def is_true(value: Json) -> bool:
    """JMESPath's truth, in which 0 is true."""
    return not (value is None or value is False or value in ("", [], {}))


def split(text: str, separator: str) -> list[str]:
    """The parts of a text, trimmed, without the empty ones."""
    return [part for part in map(str.strip, text.split(separator)) if part]


def parse_cell(text: str) -> Json:
    """A cell of JSON, or of the Python literal that pandas writes for a list or an object."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if not text.lstrip().startswith(("[", "{")):
            raise ValueError from None
    # NumPy puts no comma between texts, and Python would join them into one.
    text = _QUOTED.sub(lambda found: found[1] + ("," if found[2] else ""), text)
    try:
        return ast.literal_eval(text.strip())
    except (SyntaxError, TypeError, MemoryError, RecursionError):
        raise ValueError from None


def _from_json(value: Json) -> Json:
    """Text that holds a list or an object is parsed, and empty text is null."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            if not flaw(parsed := parse_cell(value)):
                return parsed
    return None if value == "" else value


@cache
def _interpreter(all_text: bool) -> tuple[Any, set[str]]:
    from jmespath import Options, functions, visitor

    class Functions(functions.Functions):
        @functions.signature({"types": []})
        def _func_from_json(self, value: Json) -> Json:
            return _from_json(value)

        @functions.signature({"types": []})
        def _func_cell(self, value: Json) -> Json:
            """In a format that has types, text that looks like JSON is still text."""
            return _from_json(value) if all_text else value

        @functions.signature({"types": []}, {"types": ["string"]})
        def _func_split(self, value: Json, separator: str) -> Json:
            return split(value, separator) if isinstance(value, str) else value

        @functions.signature({"types": []})
        def _func_compact(self, value: Json) -> Json:
            """An object without its empty members."""
            if not isinstance(value, dict):
                return value
            return {
                name: member for name, member in value.items() if member not in (None, "", [], {})
            }

    interpreter: Any = visitor.TreeInterpreter(Options(custom_functions=Functions()))
    # Its own dispatch takes nearly as long as the work that it dispatches.
    methods = {
        name.removeprefix("visit_"): getattr(interpreter, name)
        for name in dir(interpreter)
        if name.startswith("visit_")
    }
    interpreter.visit = lambda node, value: methods[node["type"]](node, value)
    return interpreter, set(Functions.FUNCTION_TABLE)


def _nodes(node: Json) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child)


def _dotted(node: Json) -> Names | None:
    """The names of a path that is only `a.b.c`, or that with a JSON cell on the way."""
    if node["type"] == "field":
        return (node["value"],)
    if node["type"] == "function_expression" and node["value"] in ("from_json", "cell"):
        return _dotted(node["children"][0]) if node["children"] else None
    if node["type"] == "subexpression":
        steps = [_dotted(child) for child in node["children"]]
        return tuple(name for step in steps for name in step or ()) if all(steps) else None
    return None


def _reads(node: Json) -> Iterator[Names]:
    if names := _dotted(node):
        yield names
    elif node["type"] == "subexpression":
        leading: Names = ()
        for child in node["children"]:
            if not (names := _dotted(child)):
                yield from [leading + inner for inner in _reads(child)] or filter(None, [leading])
                break
            leading += names
    elif node["type"] in _FROM_THE_LEFT:
        yield from _reads(node["children"][0])
    elif node["type"] not in ("expref", "slice"):
        for child in node["children"]:
            yield from _reads(child)

"""Text templates, in a Jinja sandbox that can call nothing and cannot grow without bound."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from caseport.mapping.paths import BadRow, Names
from caseport.values import Json

MAX_LENGTH = 16 * 2**20
MAX_STEPS = 100_000

_BUDGET = "the budget"  # No template can spell a name with a space.
_FILTERS = (
    *("capitalize", "default", "first", "int", "items", "last", "length", "list", "lower"),
    *("map", "rejectattr", "selectattr", "title", "trim", "upper"),
)
_ALLOWED = (
    *(nodes.Output, nodes.TemplateData, nodes.If, nodes.For, nodes.CondExpr, nodes.Name),
    *(nodes.Const, nodes.List, nodes.Tuple, nodes.Getattr, nodes.Getitem, nodes.Slice, nodes.Neg),
    *(nodes.Filter, nodes.Keyword, nodes.Test, nodes.Compare, nodes.Operand),
    *(nodes.And, nodes.Or, nodes.Not),
)


@dataclass
class _Budget:
    """What one row has used."""

    steps: int = 0
    joined: int = 0


class _Environment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`order.items` is the member of that name, never the method."""
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, dict | list | str):
            try:
                return obj[argument]
            except (LookupError, TypeError):
                return self.undefined(obj=obj, name=argument)
        return super().getattr(obj, argument)


def _as_text(value: Json) -> Json:
    if isinstance(value, str | jinja2.Undefined):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _check_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise BadRow(f"its template gives more than {MAX_LENGTH:,} characters")


@jinja2.pass_context
def _counted(context: Context, members: Iterable[Json]) -> Iterator[Json]:
    budget = context[_BUDGET]
    for member in members:
        budget.steps += 1
        if budget.steps > MAX_STEPS:
            raise BadRow(f"its template loops more than {MAX_STEPS:,} times")
        yield member


@jinja2.pass_context
def _join(context: Context, members: Iterable[Json], separator: str = "") -> str:
    budget, texts = context[_BUDGET], []
    for member in _counted(context, members):
        texts.append(str(_as_text(member)))
        budget.joined += len(texts[-1]) + len(separator)
        _check_length(budget.joined)
    return str(separator).join(texts)


def compile_template(text: str) -> tuple[Callable[[dict[str, Json]], str], list[Names]]:
    """The renderer, and what it reads of a row. Raise ValueError if the template is wrong."""
    environment = _Environment(undefined=jinja2.StrictUndefined, finalize=_as_text)
    environment.globals.clear()
    environment.filters = {name: environment.filters[name] for name in _FILTERS}
    environment.filters |= {"join": _join, "counted": _counted}
    try:
        tree = environment.parse(text)
        if not all(map(_is_allowed, tree.find_all(nodes.Node))):
            raise ValueError("a template takes only values, filters, {% if %} and {% for %}")
        reads = [*dict.fromkeys(_reads(tree, meta.find_undeclared_variables(tree)))]
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, "counted", [], [], None, None, lineno=loop.lineno)
        template = environment.from_string(tree.set_environment(environment))  # type: ignore[arg-type]
    except (jinja2.TemplateError, RecursionError, SyntaxError) as error:
        raise ValueError(f"the template is wrong: {error}") from None

    def render(values: dict[str, Json]) -> str:
        pieces, length = [], 0
        try:
            for piece in template.generate({"row": values, **values, _BUDGET: _Budget()}):
                pieces.append(piece)
                _check_length(length := length + len(piece))
        except jinja2.UndefinedError as error:
            raise BadRow(f"the template needs a value that the row lacks ({error})") from None
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError, AttributeError):
            raise BadRow("the template met a value of the wrong type") from None
        return "".join(pieces)

    return render, reads


def _is_allowed(node: nodes.Node) -> bool:
    # A list of values could double in size with each loop.
    if isinstance(node, nodes.List | nodes.Tuple) and getattr(node, "ctx", None) != "store":
        return all(isinstance(item, nodes.Const) for item in node.items)
    return isinstance(node, _ALLOWED)


def _reads(node: nodes.Node, columns: set[str], inner: Names = ()) -> Iterator[Names]:
    if isinstance(node, nodes.Name):
        if node.name in columns:
            yield inner if node.name == "row" and inner else (node.name, *inner)
    elif isinstance(node, nodes.Getattr):
        yield from _reads(node.node, columns, (node.attr, *inner))
    elif isinstance(node, nodes.Getitem) and isinstance(name := getattr(node.arg, "value", 0), str):
        yield from _reads(node.node, columns, (name, *inner))
    else:
        for child in node.iter_child_nodes():
            yield from _reads(child, columns)

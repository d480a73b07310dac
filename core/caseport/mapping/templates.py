"""Text templates, in a Jinja sandbox that can call nothing and cannot grow without bound."""

import json
from collections.abc import Callable
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from caseport.mapping.paths import BadRow
from caseport.values import Json

MAX_LENGTH = 16 * 2**20

_FILTERS = (
    *("capitalize", "default", "first", "items", "join", "last", "length", "list", "lower"),
    *("map", "rejectattr", "selectattr", "title", "trim", "upper"),
)
_NOT_ALLOWED = (
    *(nodes.Call, nodes.Mul, nodes.Pow, nodes.Mod, nodes.Assign, nodes.AssignBlock, nodes.With),
    *(nodes.Macro, nodes.Import, nodes.FromImport, nodes.Include, nodes.Extends, nodes.Block),
)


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


def compile_template(text: str) -> tuple[Callable[[dict[str, Json]], str], set[str]]:
    """The renderer, and the columns that it reads. Raise ValueError if the template is wrong."""
    environment = _Environment(undefined=jinja2.StrictUndefined, finalize=_as_text)
    environment.globals.clear()
    environment.filters = {name: environment.filters[name] for name in _FILTERS}
    try:
        tree = environment.parse(text)
        if next(tree.find_all(_NOT_ALLOWED), None):
            raise ValueError("a template takes only values, filters, {% if %} and {% for %}")
        columns = meta.find_undeclared_variables(tree)
        template = environment.from_string(tree)
    except (jinja2.TemplateError, RecursionError, SyntaxError) as error:
        raise ValueError(f"the template is wrong: {error}") from None
    for item in tree.find_all(nodes.Getitem):
        if isinstance(item.arg, nodes.Const) and getattr(item.node, "name", None) == "row":
            columns.add(str(item.arg.value))

    def render(values: dict[str, Json]) -> str:
        pieces, length = [], 0
        try:
            for piece in template.generate({"row": values, **values}):
                pieces.append(piece)
                if (length := length + len(piece)) > MAX_LENGTH:
                    raise BadRow(f"its template gives more than {MAX_LENGTH:,} characters")
        except jinja2.UndefinedError as error:
            raise BadRow(f"the template needs a value that the row lacks ({error})") from None
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError):
            raise BadRow("the template met a value of the wrong type") from None
        return "".join(pieces)

    return render, columns - {"row"}

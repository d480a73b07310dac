"""Command-line options, made from the models in `caseport.options`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem
from pydantic.fields import FieldInfo

from caseport.options import ReadOptions, flag

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Options = TypeVar("_Options", bound=ReadOptions)


def options_of(model: type[ReadOptions]) -> Callable[[_Command], _Command]:
    """Give a command one option for each of the model's fields."""

    def decorate(command: _Command) -> _Command:
        for name, field in reversed(model.model_fields.items()):
            command = click.option(flag(name), help=field.description, **_settings(field))(command)
        return command

    return decorate


def parsed(model: type[_Options], values: dict[str, object]) -> _Options:
    """The model, from the options that were typed."""
    context = click.get_current_context()
    typed = (n for n in values if context.get_parameter_source(n) is not ParameterSource.DEFAULT)
    return model.parse({name: values[name] for name in typed})


def address(name: str) -> Callable[[Any], Any]:
    """An argument that is a source or a target."""
    return click.argument(name, shell_complete=_complete_address)


def json_option(help: str) -> Callable[[Any], Any]:
    """`--json`."""
    return click.option("--json", "as_json", is_flag=True, help=help)


def _complete_address(
    context: click.Context, param: click.Parameter, typed: str
) -> list[CompletionItem]:
    """Offer the tools that start with what was typed, and otherwise files."""
    from caseport.plugins import installed

    tools = [
        f"{tool}:" for tool in sorted(installed()) if tool != "file" and tool.startswith(typed)
    ]
    if tools and (typed or param.name != "source"):
        return [CompletionItem(tool) for tool in tools]
    return [CompletionItem(typed, type="file")]


def _settings(field: FieldInfo) -> dict[str, Any]:
    kinds = (field.annotation, *get_args(field.annotation))
    if field.annotation is bool:
        return {"is_flag": True}
    if choices := next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None):
        return {"type": click.Choice(choices)}
    settings: dict[str, Any] = {"metavar": field.title}
    if get_origin(field.annotation) is Sequence:
        settings["multiple"] = True
    elif Path in kinds:
        settings["type"] = click.Path()
    elif field.default:
        settings.update(default=field.default, show_default=True)
    return settings

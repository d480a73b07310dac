"""Logs on standard error, on request."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def log_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--log` and `--verbose`."""

    @click.option(
        "--log", type=click.Choice(["text", "json"]), help="Log events to standard error."
    )
    @click.option("-v", "--verbose", is_flag=True, help="Log every request too.")
    @wraps(command)
    def with_logs(log: str | None, verbose: bool, **values: Any) -> None:
        if log or verbose:
            _start(as_json=log == "json", level=logging.DEBUG if verbose else logging.INFO)
        command(**values)

    return with_logs


def logs_json() -> bool:
    """Whether standard error is meant for a machine, so that only events may go there."""
    return click.get_current_context().find_root().meta.get(__name__, False) is True


def _start(*, as_json: bool, level: int) -> None:
    import structlog

    renderer = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(colors=False)
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            renderer,
        ]
    )
    logger, handler = logging.getLogger("caseport"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(level)
    context = click.get_current_context().find_root()
    context.meta[__name__] = as_json
    context.call_on_close(lambda: logger.removeHandler(handler))

"""From an address to the adapter behind it. An adapter is imported only when it is named."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from caseport.adapter import Adapter, AnySource, AnyTarget, Context
from caseport.config import did_you_mean
from caseport.errors import UsageError
from caseport.source import Source
from caseport.target import Store

GROUP = "caseport.adapters"

# Two letters at least, so that `C:\cases.csv` stays a path.
_ADDRESS = re.compile(r"([A-Za-z][\w-]+):(?!//)(.*)", re.DOTALL)


def installed() -> dict[str, EntryPoint]:
    """The tools that can be named in an address."""
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def load(tool: str) -> Adapter:
    """Import a tool's adapter."""
    tools = installed()
    if tool not in tools:
        close = get_close_matches(tool.lower(), tools, n=1)
        hint = f"Did you mean '{close[0]}:'? " if close else ""
        raise UsageError(
            f"There is no tool '{tool}:'. {hint}Installed: {', '.join(sorted(tools))}."
        )
    try:
        adapter = tools[tool].load()
    except (ImportError, AttributeError) as error:
        raise UsageError(f"The {tool!r} adapter cannot load: {error}. Reinstall it.") from error
    if not isinstance(adapter, Adapter):
        raise UsageError(f"The entry point {tools[tool].value} must be a caseport Adapter.")
    return adapter


def check_settings(given: Iterable[str], *addresses: object) -> None:
    """Refuse a `--set` that none of the addresses' adapters takes."""
    for pair in given:
        tools = [split(address)[0] for address in addresses if isinstance(address, str)]
        known = [name for tool in tools for name in load(tool).settings]
        name, equals, _ = pair.partition("=")
        if not equals or name not in known:
            raise UsageError(
                f"--set {name}: give NAME=VALUE for a setting of the source or the target."
                f"{did_you_mean(name, known)} They take {', '.join(known) or 'none'}."
            )


def split(address: str) -> tuple[str, str]:
    """The tool and the name in `tool:name`. Anything else is a file."""
    match = _ADDRESS.fullmatch(address)
    if not match or (Path(address).suffix and os.path.exists(address)):  # noqa: PTH110
        return "file", address
    return match[1], match[2]


def open_source(address: AnySource, context: Context) -> Source:
    """The source at an address, a path or an open file."""
    if isinstance(address, Source):
        return address
    tool, name = split(address) if isinstance(address, str) else ("file", address)
    if not (source := load(tool).source):
        raise UsageError(f"'{tool}:' cannot be a source. The order is SOURCE, then TARGET.")
    return source(name, context)


def open_target(address: AnyTarget, context: Context) -> Store:
    """The target at an address."""
    if isinstance(address, Store):
        return address
    tool, name = split(address) if isinstance(address, str) else ("file", str(address))
    if not (target := load(tool).target):
        raise UsageError(
            f"{str(address)!r} cannot be a target. Name a tool and a dataset, as in "
            "atlan:support-cases or sandbox:support-cases."
        )
    return target(name, context)

"""From an address to the adapter behind it. An adapter is imported only when it is named."""

import re
from difflib import get_close_matches
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from caseport.adapter import Adapter, Context, File
from caseport.errors import UsageError
from caseport.source import Source
from caseport.target import Target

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


def split(address: str) -> tuple[str, str]:
    """The tool and the name in `tool:name`. Anything else is a file."""
    match = _ADDRESS.fullmatch(address)
    if not match or (Path(address).suffix and Path(address).exists()):
        return "file", address
    return match[1], match[2]


def open_source(address: str | File | Source, context: Context) -> Source:
    """The source at an address, a path or an open file."""
    if isinstance(address, Source):
        return address
    tool, name = split(address) if isinstance(address, str) else ("file", address)
    if not (source := load(tool).source):
        raise UsageError(f"'{tool}:' cannot be a source. The order is SOURCE, then TARGET.")
    return source(name, context)


def open_target(address: str | Target, context: Context) -> Target:
    """The target at an address."""
    if isinstance(address, Target):
        return address
    tool, name = split(str(address))
    if not (target := load(tool).target):
        raise UsageError(
            f"{str(address)!r} cannot be a target. Name a tool and a dataset, as in "
            "atlan:support-cases or sandbox:support-cases."
        )
    return target(name, context)

"""How a tool plugs in: an `Adapter` in the entry-point group `caseport.adapters`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO, Any, TypeAlias
from urllib.parse import urlsplit

from caseport.errors import UsageError
from caseport.options import ReadOptions
from caseport.source import Source
from caseport.target import Target

File: TypeAlias = os.PathLike[str] | IO[Any]

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Dataset:
    """One line of `caseport ls`."""

    name: str
    id: str
    cases: int | None = None
    updated_at: str | None = None


@dataclass(frozen=True)
class Context:
    """What a run gives an adapter."""

    options: ReadOptions
    cleanup: ExitStack
    """Closed when the run ends."""
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)

    def credentials(self, *variables: str, hint: str = "") -> list[str]:
        """The values of required variables. An error names the variables, never a value."""
        values = [self.environ.get(variable, "").strip() for variable in variables]
        if unset := [name for name, value in zip(variables, values, strict=True) if not value]:
            raise UsageError(f"Set {' and '.join(unset)} in the environment. {hint}".strip())
        for variable, value in zip(variables, values, strict=True):
            if not (value.isascii() and value.isprintable()):
                raise UsageError(
                    f"{variable} holds a line break or a character outside ASCII. Copy it again."
                )
        return values

    def base_url(self, variable: str, default: str) -> str:
        """A service's address, refused if credentials would travel to it in the clear."""
        url = self.environ.get(variable, "").strip() or default
        try:
            parts = urlsplit(url)
            usable = parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
        except ValueError:
            usable = False
        if not usable or parts.scheme not in ("http", "https"):
            raise UsageError(f"{variable} is not an address like {default}.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise UsageError(f"{variable} must hold no password or query, as in {default}.")
        if parts.scheme == "http" and parts.hostname not in _LOOPBACK:
            raise UsageError(f"{variable} must use https: http would send the key in the clear.")
        return url.rstrip("/")


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """What a tool can do. `source` and `target` get the part of the address after `tool:`."""

    source: Callable[[Any, Context], Source] | None = None
    target: Callable[[str, Context], Target] | None = None
    datasets: Callable[[Context], Iterable[Dataset]] | None = None
    serve: Callable[[int, Context, Callable[[Mapping[str, str]], None]], None] | None = None
    """Serves the tool on a loopback port, and calls back with the variables that reach it."""

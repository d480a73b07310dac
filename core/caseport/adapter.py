"""How a tool plugs in: an `Adapter` in the entry-point group `caseport.adapters`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any, TypeAlias
from urllib.parse import urlsplit

from caseport.errors import UsageError
from caseport.net import LOOPBACK
from caseport.options import SyncOptions
from caseport.source import Source
from caseport.target import Store

if TYPE_CHECKING:
    from caseport.net.http import Http

AnySource: TypeAlias = str | os.PathLike[str] | IO[Any] | Iterable[Any] | Source
"""An address, a path, an open file, a DataFrame, or a list of dicts or of cases."""
AnyTarget: TypeAlias = str | os.PathLike[str] | Store


@dataclass(frozen=True)
class Dataset:
    """One line of `caseport ls`."""

    name: str
    id: str
    cases: int | None = None
    updated_at: str | None = None
    address: str | None = None
    """What to put after `tool:`, if the name alone may not be enough."""
    sources: Mapping[str, str | None] = field(default_factory=dict)
    """The caseport sources that feed it, and when each last changed it."""


@dataclass(frozen=True)
class Context:
    """What a run gives an adapter."""

    options: SyncOptions
    cleanup: ExitStack
    """Closed when the run ends."""
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)
    source: Source | None = None
    """For a target: what the run reads from."""

    def http(self, service: str, base_url: str, **settings: Any) -> Http:
        """A client that lasts as long as the run. It takes the arguments of `Http`."""
        from caseport.net.http import Http

        http = Http(service, base_url, **{"concurrency": self.options.concurrency, **settings})
        self.cleanup.callback(http.close)
        return http

    def setting(self, name: str, *allowed: str) -> str | None:
        """The value of `--set NAME=VALUE`. The adapter declares the name in its `settings`."""
        value = dict(pair.partition("=")[::2] for pair in self.options.set).get(name)
        if allowed and value not in (None, *allowed):
            raise UsageError(f"--set {name} takes only {' or '.join(map(repr, allowed))}.")
        return value

    def names(self, setting: str, default: str = "") -> set[str]:
        """A setting that is a list with commas, in lower case."""
        given = self.setting(setting)
        return {
            n.strip(" @").casefold() for n in (default if given is None else given).split(",")
        } - {""}

    def first_set(self, *variables: str) -> str:
        """Of several names for one variable, the first that is set, or else the first."""
        return next(
            (name for name in variables if self.environ.get(name, "").strip()), variables[0]
        )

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

    def base_url(self, variable: str, default: str, *, sends_secret: bool = True) -> str:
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
        if sends_secret and parts.scheme == "http" and parts.hostname not in LOOPBACK:
            raise UsageError(f"{variable} must use https: http would send the key in the clear.")
        return url.rstrip("/")


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """What a tool can do. `source` and `target` get the part of the address after `tool:`."""

    source: Callable[[Any, Context], Source] | None = None
    target: Callable[[str, Context], Store] | None = None
    datasets: Callable[[Context], Iterable[Dataset]] | None = None
    dataset_name: Callable[[str], str] = str
    """The name to give a dataset that another tool has under this title."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """The names that `--set` takes, and what each does."""
    variables: Sequence[str] = ()
    """The environment variables that it needs, for `schedule --emit` to name."""
    optional_variables: Sequence[str] = ()
    serve: Callable[[int, Context, Callable[[Mapping[str, str]], None]], None] | None = None
    """Serves the tool on a loopback port, and calls back with the variables that reach it."""

"""Copy evaluation cases between files and eval tools. Running it again is always safe."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from caseport.api import init, ls, preview, run, schedule, sync, verify
    from caseport.case import Case
    from caseport.errors import CaseportError, GuardError, ServiceError, SourceError, UsageError
    from caseport.reporting.report import Preview, Report

__all__ = [
    "Case",
    "CaseportError",
    "GuardError",
    "Preview",
    "Report",
    "ServiceError",
    "SourceError",
    "UsageError",
    "init",
    "ls",
    "preview",
    "run",
    "schedule",
    "sync",
    "verify",
]


def __getattr__(name: str) -> object:
    # Names load on first use, so that `caseport --help` does not pay for the engine.
    if name == "__version__":
        return import_module("importlib.metadata").version("caseport")
    if name in __all__:
        for module in ("errors", "case", "reporting.report", "api"):
            if found := getattr(import_module(f"caseport.{module}"), name, None):
                return found
    raise AttributeError(f"module 'caseport' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

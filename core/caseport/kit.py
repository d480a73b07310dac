"""Everything that an adapter imports. Built-in adapters use no other part of caseport."""

from typing import TYPE_CHECKING

from caseport.adapter import Adapter, Context, Dataset, File
from caseport.case import EXTRA, Case, Fields, Provenance, members, to_fields
from caseport.columns import names_the_input
from caseport.errors import (
    Denied,
    NotFound,
    Refused,
    ServiceError,
    SourceError,
    Stale,
    Unsettled,
    UsageError,
)
from caseport.ledger import Ledger
from caseport.marker import RESERVED, Marker
from caseport.options import ReadOptions
from caseport.parallel import in_parallel
from caseport.source import Row, Source, Table
from caseport.target import (
    ArchivingTarget,
    Holdings,
    NewRecord,
    Record,
    Slot,
    Taken,
    Target,
    Updated,
)
from caseport.values import Json, digest, same

if TYPE_CHECKING:
    from caseport.http import Http

__all__ = [
    "EXTRA",
    "RESERVED",
    "Adapter",
    "ArchivingTarget",
    "Case",
    "Context",
    "Dataset",
    "Denied",
    "Fields",
    "File",
    "Holdings",
    "Http",
    "Json",
    "Ledger",
    "Marker",
    "NewRecord",
    "NotFound",
    "Provenance",
    "ReadOptions",
    "Record",
    "Refused",
    "Row",
    "ServiceError",
    "Slot",
    "Source",
    "SourceError",
    "Stale",
    "Table",
    "Taken",
    "Target",
    "Unsettled",
    "Updated",
    "UsageError",
    "digest",
    "in_parallel",
    "members",
    "names_the_input",
    "same",
    "to_fields",
]


def __getattr__(name: str) -> object:
    # Reading a file should not wait for httpx to load.
    if name == "Http":
        from caseport.http import Http

        return Http
    raise AttributeError(f"module 'caseport.kit' has no attribute {name!r}")

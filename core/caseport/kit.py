"""Everything that an adapter imports. Built-in adapters use no other part of caseport."""

from importlib import import_module
from typing import TYPE_CHECKING

from caseport.adapter import Adapter, Context, Dataset
from caseport.case import BESIDE_INPUT, EXTRA, Case, Fields, from_fields, members, to_fields
from caseport.errors import (
    Denied,
    NotFound,
    RateLimited,
    Refused,
    ServiceError,
    SourceError,
    Stale,
    Unsettled,
    UsageError,
)
from caseport.ledger import Ledger
from caseport.mapping.columns import names_the_input
from caseport.mapping.usual import has_usual_name
from caseport.marker import RESERVED, Marker
from caseport.net.retry import settled
from caseport.options import ReadOptions
from caseport.packing import (
    DEFAULT_INPUT_NAME,
    Packer,
    Parts,
    from_cells,
    note,
    noted,
    to_cells,
    usual_input_name,
)
from caseport.parallel import batched, in_parallel
from caseport.source import IncrementalSource, Row, Source, Table, Window
from caseport.stored import StoredSource, as_row
from caseport.target import (
    Holdings,
    NewRecord,
    Record,
    Revision,
    Slot,
    Store,
    Taken,
    Target,
    Updated,
    WholeTarget,
)
from caseport.values import Json, digest, same

if TYPE_CHECKING:
    from caseport.net.http import Http, Reply
    from caseport.yamltext import YamlError, load_yaml

__all__ = [
    "BESIDE_INPUT",
    "DEFAULT_INPUT_NAME",
    "EXTRA",
    "RESERVED",
    "Adapter",
    "Case",
    "Context",
    "Dataset",
    "Denied",
    "Fields",
    "Holdings",
    "Http",
    "IncrementalSource",
    "Json",
    "Ledger",
    "Marker",
    "NewRecord",
    "NotFound",
    "Packer",
    "Parts",
    "RateLimited",
    "ReadOptions",
    "Record",
    "Refused",
    "Reply",
    "Revision",
    "Row",
    "ServiceError",
    "Slot",
    "Source",
    "SourceError",
    "Stale",
    "Store",
    "StoredSource",
    "Table",
    "Taken",
    "Target",
    "Unsettled",
    "Updated",
    "UsageError",
    "WholeTarget",
    "Window",
    "YamlError",
    "as_row",
    "batched",
    "digest",
    "from_cells",
    "from_fields",
    "has_usual_name",
    "in_parallel",
    "load_yaml",
    "members",
    "names_the_input",
    "note",
    "noted",
    "same",
    "settled",
    "to_cells",
    "to_fields",
    "usual_input_name",
]

# A run that needs neither httpx nor PyYAML should not wait for them to load.
_ON_DEMAND = {
    "Http": "net.http",
    "Reply": "net.http",
    "YamlError": "yamltext",
    "load_yaml": "yamltext",
}


def __getattr__(name: str) -> object:
    if name in _ON_DEMAND:
        return getattr(import_module(f"caseport.{_ON_DEMAND[name]}"), name)
    raise AttributeError(f"module 'caseport.kit' has no attribute {name!r}")

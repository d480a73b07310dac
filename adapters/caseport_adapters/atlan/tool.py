"""The adapter for any registry that speaks Atlan's API."""

import re
from collections.abc import Callable

from caseport.kit import Adapter, Context, Store, StoredSource, UsageError
from caseport_adapters.atlan.csv_target import CsvTarget
from caseport_adapters.atlan.registry import Registry
from caseport_adapters.atlan.target import RecordTarget


def registry_adapter(tool: str, connect: Callable[[Context], Registry]) -> Adapter:
    """`atlan:` and `sandbox:` differ only in how they connect."""

    def source(name: str, context: Context) -> StoredSource:
        registry = connect(context)
        parts = registry.find(_checked(tool, name))
        if parts and parts[0].get("file_id"):
            return StoredSource(tool, name, CsvTarget(registry, name, parts[0]))
        return StoredSource(tool, name, RecordTarget(registry, name, parts, as_source=True))

    def target(name: str, context: Context) -> Store:
        registry, options = connect(context), context.options
        parts = registry.find(_checked(tool, name), whole=True)
        backing = ("csv" if parts[0].get("file_id") else "records") if parts else options.backing
        if options.backing not in (None, backing):
            raise UsageError(
                f"{name!r} is backed by {backing}, which holds for its life. Leave out --backing, "
                "or choose another name."
            )
        if backing != "csv":
            return RecordTarget(registry, name, parts, split=options.split)
        if options.split:
            raise UsageError("--split is for record-backed datasets, and this one is CSV-backed.")
        return CsvTarget(registry, name, parts[0] if parts else None)

    return Adapter(
        source=source,
        target=target,
        datasets=lambda context: connect(context).summaries(),
        dataset_name=dataset_name,
    )


def dataset_name(title: str) -> str:
    """Atlan's names are kebab-case by convention: `Support FAQ (v2)` is `support-faq-v2`."""
    return re.sub(r"[\s!-,/:-@\[-^`{-~-]+", "-", title.casefold()).strip("-") or "dataset"


def _checked(tool: str, name: str) -> str:
    if not name or name != name.strip() or not name.isprintable():
        raise UsageError(
            f"{name!r} is not a dataset's name. Put one after the colon, with no space around it, "
            f"as in {tool}:support-cases."
        )
    return name

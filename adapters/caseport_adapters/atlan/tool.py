"""The adapter for any registry that speaks Atlan's API."""

from collections.abc import Callable

from caseport.kit import Adapter, Context, Dataset, StoredSource
from caseport_adapters.atlan.registry import Registry
from caseport_adapters.atlan.target import RecordTarget


def registry_adapter(connect: Callable[[Context], Registry]) -> Adapter:
    """`atlan:` and `sandbox:` differ only in how they connect."""

    def datasets(context: Context) -> list[Dataset]:
        return connect(context).summaries()

    return Adapter(
        source=lambda name, context: StoredSource(
            "atlan", name, RecordTarget(connect(context), name)
        ),
        target=lambda name, context: RecordTarget(connect(context), name),
        datasets=datasets,
    )

"""Arize Phoenix."""

from caseport.kit import Adapter, StoredSource
from caseport_adapters.phoenix.server import Server
from caseport_adapters.phoenix.target import Examples

adapter = Adapter(
    source=lambda name, context: StoredSource(
        "phoenix", name, Examples(Server(context), name, with_origins=True)
    ),
    target=lambda name, context: Examples(Server(context), name),
    datasets=lambda context: [found.summary for found in Server(context).datasets()],
    variables=["PHOENIX_ENDPOINT"],
    optional_variables=["PHOENIX_API_KEY", "PHOENIX_CLIENT_HEADERS", "PHOENIX_COLLECTOR_ENDPOINT"],
)

"""Zendesk Support, and its export files."""

from caseport.kit import Adapter, Context, Source


def _source(name: str, context: Context) -> Source:
    # The file reader imports this package, and should not wait for httpx.
    from caseport_adapters.zendesk.source import ZendeskSource

    return ZendeskSource(name, context)


adapter: Adapter = Adapter(
    source=_source,
    settings={
        "bots": "Names or IDs of agents that are programs, with commas between them.",
        "backfill": "'bulk' takes a first run's comments from the event stream.",
    },
    variables=["ZENDESK_CLIENT_ID", "ZENDESK_CLIENT_SECRET"],
    optional_variables=[
        "ZENDESK_OAUTH_TOKEN",
        "ZENDESK_EMAIL",
        "ZENDESK_API_TOKEN",
        "ZENDESK_BASE_URL",
    ],
)

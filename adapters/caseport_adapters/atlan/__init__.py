"""The Atlan eval registry."""

from dataclasses import replace

from caseport.kit import Adapter, Context
from caseport_adapters.atlan.registry import Registry
from caseport_adapters.atlan.tool import registry_adapter


def _connect(context: Context) -> Registry:
    api_key, workspace = context.credentials(
        "ATLAN_API_KEY",
        "ATLAN_WORKSPACE_ID",
        hint="To rehearse without an account, use sandbox: in place of atlan:.",
    )
    base_url = context.base_url("ATLAN_BASE_URL", "https://api.atlan.com")
    return Registry.connect(context, base_url, api_key, workspace)


adapter: Adapter = replace(
    registry_adapter("atlan", _connect),
    variables=("ATLAN_API_KEY", "ATLAN_WORKSPACE_ID"),
    optional_variables=("ATLAN_BASE_URL",),
)

"""A local registry that speaks Atlan's dataset API, for rehearsals and tests."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import httpx
import platformdirs

from caseport.kit import Context, UsageError
from caseport_adapters.atlan.registry import Registry
from caseport_adapters.atlan.tool import registry_adapter
from caseport_adapters.sandbox.app import create_app
from caseport_adapters.sandbox.store import Store

WORKSPACE = "workspace_sandbox"
_ANY_KEY = "any-key-will-do"


def _open_store(context: Context) -> Store:
    given = context.environ.get("CASEPORT_SANDBOX")
    default = platformdirs.user_data_path("caseport", appauthor=False) / "sandbox.db"
    store = Store(Path(given).expanduser() if given else default)
    context.cleanup.callback(store.close)
    return store


def _connect(context: Context) -> Registry:
    transport = httpx.WSGITransport(create_app(_open_store(context)))
    return Registry.connect(
        context, "http://localhost", _ANY_KEY, WORKSPACE, service="The sandbox", transport=transport
    )


def _serve(port: int, context: Context, on_ready: Callable[[Mapping[str, str]], None]) -> None:
    from waitress.server import create_server

    api_key = context.environ.get("CASEPORT_SANDBOX_API_KEY")
    app = create_app(_open_store(context), api_key)
    try:
        server = create_server(app, host="127.0.0.1", port=port, threads=16, connection_limit=256)
    except OSError as error:
        raise UsageError(f"Port {port}: {error.strerror}. Choose another with --port.") from None
    context.cleanup.callback(server.close)
    on_ready(
        {
            "ATLAN_BASE_URL": f"http://127.0.0.1:{server.effective_port}",  # type: ignore[union-attr]
            "ATLAN_WORKSPACE_ID": WORKSPACE,
            "ATLAN_API_KEY": "$CASEPORT_SANDBOX_API_KEY" if api_key else _ANY_KEY,
        }
    )
    server.run()


adapter = replace(registry_adapter("sandbox", _connect), serve=_serve)

"""The one HTTP layer, with its retries and its throttle."""

import sys

# Unless this is marked as absent, importing httpx imports its command line, with rich and pygments.
# That would be a fifth of a small sync. Nothing but the `httpx` command itself uses it.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

LOOPBACK = ("localhost", "127.0.0.1", "::1")

"""The command line. A command parses, calls the engine and prints."""

import gc
import os
import sys

from caseport.cli.commands import INTERRUPTED, cli


def main() -> None:
    """Run the `caseport` command."""
    # Cases and records hold no cycles, so frequent collections would only slow a large run.
    gc.set_threshold(200_000, 50, 100)
    # httpx imports its own command line, with rich and pygments, unless that is marked as absent.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    try:
        cli(prog_name="caseport")
    except SystemExit as end:
        if end.code == INTERRUPTED:
            # Requests in flight are not waited for: the next run settles them.
            os._exit(INTERRUPTED)
        raise

"""The command line. A command parses, calls the engine and prints."""

import gc
import os

from caseport.cli.commands import INTERRUPTED, cli
from caseport.collector import collecting_rarely


def main() -> None:
    """Run the `caseport` command."""
    try:
        with collecting_rarely():
            cli(prog_name="caseport")
    except SystemExit as end:
        if end.code == INTERRUPTED:
            # Requests in flight are not waited for: the next run settles them.
            os._exit(INTERRUPTED)
        # The process is about to end, so a last search for garbage would be wasted.
        gc.freeze()
        raise

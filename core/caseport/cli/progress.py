"""The progress bar, on a terminal only."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from caseport.apply import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Pulse while both sides are read, then count the writes."""
    if not sys.stderr.isatty() or logging.getLogger("caseport").level:
        yield lambda done, total: None
        return

    from rich import progress as rich
    from rich.console import Console

    with rich.Progress(
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.TaskProgressColumn("{task.completed:,} of {task.total:,}"),
        rich.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda done, total: bar.update(
            task, description="Writing", completed=done, total=total
        )

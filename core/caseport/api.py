"""The Python API: the command line's verbs, with its options as keyword arguments."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from caseport.accounts import list_datasets, run_all
from caseport.adapter import AnySource, AnyTarget, Dataset
from caseport.engine import Job, run_preview
from caseport.options import ReadOptions, SyncOptions, VerifyOptions
from caseport.reporting.report import Preview, Report

if TYPE_CHECKING:
    from caseport.jobs.init import Written


def sync(source: AnySource, target: AnyTarget, **options: object) -> Report:
    """Copy cases from `source` to `target`. Running it again is always safe.

    `source` is an address, a path or an open file. Options are the command line's, as in
    `expected="Best Answer", dry_run=True`. Where the command would exit with 2, having written
    nothing, this raises a `CaseportError`; otherwise check the report's `ok`.
    """
    return run_all(Job(source, target, SyncOptions.parse(options)))


def verify(source: AnySource, target: AnyTarget, **options: object) -> Report:
    """Compare both sides and write nothing. The report is `ok` if a sync has nothing to do."""
    return run_all(Job(source, target, VerifyOptions.parse(options)))


def preview(source: AnySource, **options: object) -> Preview:
    """Read `source` into cases, as a task and a scorer would get them."""
    return run_preview(source, ReadOptions.parse(options))


def ls(tool: str) -> list[Dataset]:
    """List the datasets of a tool, as in `ls("atlan:")`."""
    return list_datasets(tool)


def run(
    file: str | os.PathLike[str],
    *jobs: str,
    dry_run: bool = False,
    force: bool = False,
    report: str | os.PathLike[str] | None = None,
) -> Report:
    """Run a job file's jobs once, or only the named ones. Each job's report is in `parts`.

    It raises only if the file is wrong. A job that cannot start has `stopped_by` set.
    """
    from caseport.jobs.file import JobFile
    from caseport.jobs.run import run_jobs

    return run_jobs(
        JobFile.load(file, jobs),
        dry_run=dry_run,
        force=force,
        report=Path(report) if report else None,
    )


def init(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    file: str | os.PathLike[str] = "caseport.yaml",
    force: bool = False,
    **options: object,
) -> "Written":
    """Write a job file that syncs `source` to `target` every night. See the result's `warnings`."""
    from caseport.jobs.init import init

    return init(
        os.fspath(source), os.fspath(target), Path(file), ReadOptions.parse(options), force=force
    )


def schedule(
    file: str | os.PathLike[str],
    *jobs: str,
    stop: threading.Event | None = None,
    on_report: Callable[[Report], None] = lambda report: None,
) -> None:
    """Run a job file's jobs on time, until `stop` is set."""
    from caseport.jobs.file import JobFile
    from caseport.jobs.scheduler import run_on_schedule

    run_on_schedule(JobFile.load(file, jobs), stop or threading.Event(), on_report)

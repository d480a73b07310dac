"""One run from end to end: source rows → mapping → cases → plan → apply → report."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import TypeVar

from caseport import log, plugins
from caseport.adapter import Context, Dataset, File
from caseport.apply import Progress, apply
from caseport.apply.state import read_holdings
from caseport.collector import collecting_rarely
from caseport.compare import Judge
from caseport.errors import GuardError, UsageError
from caseport.guards import objection
from caseport.identity import with_suffixes
from caseport.options import ReadOptions, SyncOptions, VerifyOptions
from caseport.plan import make_plan
from caseport.reading import read
from caseport.rejects import check_rejects_path, write_rejects
from caseport.report import Preview, Report
from caseport.source import Source
from caseport.target import ArchivingTarget, Holdings, Target

_Result = TypeVar("_Result")


@collecting_rarely()
def run_sync(
    source: str | File | Source,
    target: str | Target,
    options: VerifyOptions,
    progress: Progress = lambda done, total: None,
) -> Report:
    """Plan, and then apply unless the options are those of `verify` or of a dry run."""
    is_sync = isinstance(options, SyncOptions)
    writes = isinstance(options, SyncOptions) and not options.dry_run
    if options.rejects:
        check_rejects_path(options.rejects)
    with ExitStack() as cleanup:
        context = Context(options, cleanup)
        opened = plugins.open_source(source, context)
        destination = plugins.open_target(target, context)
        address = target if isinstance(target, str) else type(target).__name__
        if options.prune and not isinstance(destination, ArchivingTarget):
            raise UsageError(f"{address} cannot archive records. Leave out --prune.")

        listing = _meanwhile(lambda: read_holdings(destination))
        reading = read(opened, options)
        judge = Judge(reading.source, options.prefer, destination.stored_form)
        plan = make_plan(reading, listing.result(), judge, prune=options.prune)
        report = Report(
            source=reading.source,
            target=address,
            mapping=reading.mapping.to_dict() if reading.mapping else {},
            entries=[*plan.entries, *plan.missing],
            dry_run=True,
            out_of_step=not is_sync and plan.writes,
            notes=plan.notes,
        )
        if reason := objection(plan, options, destination.max_records):
            raise GuardError(reason, report)
        if writes:
            run = apply(plan, destination, options.concurrency, progress)
            report.entries, report.dry_run = run.entries(), False
            report.notes += run.notes
            report.errors += run.errors

    if options.rejects:
        try:
            write_rejects(options.rejects, report.entries)
        except OSError as error:
            report.errors.append(f"--rejects {options.rejects}: {error.strerror}.")
    log.event(logging.INFO, "finished", source=report.source, target=address, **report.counts)
    return report


@collecting_rarely()
def run_preview(source: str | File | Source, options: ReadOptions) -> Preview:
    """Read and map a source, with the keys that a first sync would give."""
    with ExitStack() as cleanup:
        reading = read(plugins.open_source(source, Context(options, cleanup)), options)
    items = with_suffixes(reading.items, Holdings()) if reading.keyless else reading.items
    return Preview(
        source=reading.source,
        mapping=reading.mapping.to_dict() if reading.mapping else {},
        cases=[item.case for item in items],
        entries=sorted(reading.dropped, key=lambda entry: entry.position or 0),
        notes=reading.notes,
    )


def list_datasets(address: str) -> list[Dataset]:
    """A tool's datasets, by name."""
    tool, _, name = address.partition(":")
    if name or not (datasets := plugins.load(tool).datasets):
        raise UsageError(f"{address!r} cannot be listed. Name a tool, as in atlan: or sandbox:.")
    with ExitStack() as cleanup:
        return sorted(datasets(Context(ReadOptions(), cleanup)), key=lambda dataset: dataset.name)


def _meanwhile(call: Callable[[], _Result]) -> Future[_Result]:
    """A daemon thread, so that a source's error need not wait for a slow target."""
    future: Future[_Result] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future

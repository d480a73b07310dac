"""One run from end to end: source rows → mapping → cases → plan → apply → report."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from caseport import log, plugins
from caseport.adapter import AnySource, AnyTarget, Context
from caseport.apply import Access, Progress, Run, apply, apply_whole, rendered
from caseport.collector import collecting_rarely
from caseport.entry import Change, Entry
from caseport.errors import GuardError, UsageError
from caseport.incremental import Resumption, resume
from caseport.ledger import Checkpoint
from caseport.mapping.mapper import WITHDRAWN
from caseport.options import ReadOptions, SyncOptions, VerifyOptions
from caseport.planning.compare import edited_fields, is_retracted
from caseport.planning.guards import objection
from caseport.planning.identity import with_suffixes
from caseport.planning.plan import Plan, make_plan
from caseport.reading import Reading, read, requested_mapping
from caseport.reporting.report import Preview, Report
from caseport.source import IncrementalSource, Source
from caseport.stored import read_holdings
from caseport.target import Holdings, Store, Target, WholeTarget

_Result = TypeVar("_Result")
_HEAD_START = 0.05
_HIDDEN_EDIT = "[a reviewer's edit, not shown because a text of its ticket is now private]"


@dataclass(frozen=True)
class Job:
    """One source and one target. With the options of `verify`, nothing is written."""

    source: AnySource
    target: AnyTarget
    options: VerifyOptions
    source_environ: Mapping[str, str] = field(default_factory=lambda: os.environ)
    target_environ: Mapping[str, str] = field(default_factory=lambda: os.environ)


@dataclass(frozen=True)
class _Listing:
    target: Store
    holdings: Holdings
    ended_at: float


@collecting_rarely()
def run_sync(job: Job, progress: Progress) -> Report:
    """Plan, check the plan, and apply it."""
    verifies = not isinstance(job.options, SyncOptions)
    options = job.options.widened()
    address = str(job.target) if not isinstance(job.target, Store) else type(job.target).__name__
    plugins.check_settings(options.set, job.source, job.target)
    with ExitStack() as cleanup:
        source = plugins.open_source(job.source, Context(options, cleanup, job.source_environ))
        for_target = Context(options, cleanup, job.target_environ, source)
        listing = _meanwhile(lambda: _list(job, for_target))
        reading, resumption = _read(source, options, listing, full=options.full or verifies)
        listed = listing.result()
        plan = make_plan(reading, listed.holdings, listed.target, options)
        report = Report(
            source=reading.source,
            target=address,
            mapping=reading.mapping,
            entries=_shown([*plan.entries, *plan.missing], reading),
            dry_run=True,
            out_of_step=verifies and plan.writes,
            notes=plan.notes,
            source_path=_path_of(job.source),
            redacted=reading.privacy is not None,
        )
        if reason := objection(plan, options, listed.target):
            raise GuardError(reason, report)
        dry_run = verifies or options.dry_run
        if run := _apply(plan, listed, options, resumption, progress, dry_run):
            report.entries, report.dry_run = _shown(run.entries, reading), False
            report.notes += run.notes
            report.errors += run.errors
    log.event(logging.INFO, "finished", source=report.source, target=address, **report.counts)
    return report


@collecting_rarely()
def run_preview(
    source: AnySource, options: ReadOptions, environ: Mapping[str, str] = os.environ
) -> Preview:
    """Read and map a source, with the keys that a first sync would give."""
    plugins.check_settings(options.set, source)
    with ExitStack() as cleanup:
        opened = plugins.open_source(source, Context(options.widened(), cleanup, environ))
        reading, _ = _read(opened, options, None, full=True)
    items = with_suffixes(reading.items, Holdings()) if reading.keyless else reading.items
    return Preview(
        source=reading.source,
        mapping=reading.mapping,
        cases=[item.case for item in items],
        entries=sorted(reading.dropped, key=lambda entry: entry.position or 0),
        notes=reading.notes,
    )


def _path_of(source: AnySource) -> Path | None:
    is_file = isinstance(source, str | Path) and os.path.isfile(source)  # noqa: PTH113
    return Path(str(source)) if is_file else None


def _list(job: Job, context: Context) -> _Listing:
    target = plugins.open_target(job.target, context)
    if context.options.prune and not target.prunes:
        raise UsageError(f"{job.target} can neither archive nor delete. Leave out --prune.")
    return _Listing(target, read_holdings(target), time.monotonic())


def _read(
    source: Source, options: ReadOptions, listing: Future[_Listing] | None, *, full: bool
) -> tuple[Reading, Resumption | None]:
    failures: list[BaseException] = []
    if listing:
        listing.add_done_callback(lambda done: failures.extend(filter(None, [done.exception()])))

    def stop_if_the_target_failed() -> None:
        if failures:
            raise failures[0]

    request = requested_mapping(options)
    if not isinstance(source, IncrementalSource):
        return read(source, options, request, stop_if_the_target_failed), None

    listed = listing.result() if listing else None
    holdings, limit = (listed.holdings, listed.target.max_records) if listed else (Holdings(), None)
    resumption = resume(options.source_name or source.name, holdings, options, request, full=full)
    room = None if limit is None else max(0, limit - len(holdings.records))
    source.window = replace(resumption.window, room=room)
    reading = read(source, options, request)
    reading.complete &= resumption.covers_all
    reading.notes += filter(None, [resumption.note])
    return reading, None if options.limit else resumption


def _apply(
    plan: Plan,
    listed: _Listing,
    options: SyncOptions,
    resumption: Resumption | None,
    progress: Progress,
    dry_run: bool,
) -> Run | None:
    def next_checkpoint(entries: list[Entry]) -> Checkpoint | None:
        return resumption.next_checkpoint(plan.reading, entries) if resumption else None

    target = listed.target
    if isinstance(target, WholeTarget):
        # A dry run renders too, so that it meets the same limits.
        content = rendered(plan, target)
        return None if dry_run else apply_whole(plan, target, content, progress)
    if not isinstance(target, Target):
        raise UsageError(f"{type(target).__name__} can be read but not written.")
    access = Access(target, options.concurrency, listed.ended_at)
    return None if dry_run else apply(plan, access, progress, next_checkpoint)


def _shown(entries: list[Entry], reading: Reading) -> list[Entry]:
    """The target's side of a difference may hold what the source's side no longer does."""
    if not (privacy := reading.privacy):
        return entries

    def hidden(entry: Entry, change: Change) -> Change:
        row, record = entry.row, entry.record
        if row and record and is_retracted(row, record) and change.field in ("input", "expected"):
            is_edit = change.field in edited_fields(record)
            return replace(change, old=_HIDDEN_EDIT if is_edit else WITHDRAWN)
        return replace(change, old=privacy.value(change.old, row))

    return [
        replace(e, differences=tuple(hidden(e, change) for change in e.differences))
        if e.differences
        else e
        for e in entries
    ]


def _meanwhile(call: Callable[[], _Result]) -> Future[_Result]:
    """A daemon thread, so that a source's error need not wait for a slow target."""
    future: Future[_Result] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    # Beside a busy thread, its imports would wait a turn at every file, and it would end last.
    wait([future], _HEAD_START)
    return future

"""Archiving records that left the source."""

import time

from caseport.apply.access import Access
from caseport.apply.state import Run
from caseport.entry import Entry, Outcome
from caseport.errors import Denied, ServiceError
from caseport.parallel import in_parallel
from caseport.planning.compare import is_edited
from caseport.planning.plan import EDITED_SO_SPARED
from caseport.target import Record


def prune_all(run: Run, access: Access) -> None:
    """Note the prunes in the ledger, then carry them out."""
    records = [entry.record for entry in run.plan.archives if entry.record]
    if not records:
        return
    try:
        if run.has_failed:
            raise ServiceError("other writes failed, and an archive cannot be undone")
        access.amend_ledger(lambda ledger: run.note_pruned(ledger, records))
    except Denied:
        raise
    except ServiceError as error:
        entries = [_left(record, error.reason) for record in records]
        run.settle(*entries)
    else:
        run.has_written |= access.target.keeps_ledger
        start = time.monotonic()
        entries = in_parallel(lambda r: _prune(run, access, r, start), records, access.concurrency)
    if failures := [entry for entry in entries if entry.reason not in ("", EDITED_SO_SPARED)]:
        run.errors.append(f"{len(failures):,} records were not archived: {failures[0].reason}.")


def _prune(run: Run, access: Access, record: Record, start: float) -> Entry:
    entry = Entry(Outcome.ARCHIVED, record.key, record=record, record_id=record.id)
    try:
        # An archive cannot be made conditional or be undone, so look once more just before it.
        current = access.current(record, start)
        if current and is_edited(current):
            run.live.append(record)
            entry = _left(record, EDITED_SO_SPARED)
        elif current and access.target.archive(current):
            run.errors.append(
                f"Someone edited {record.id} in the moment before it was archived, with that edit."
            )
    except Denied:
        raise
    except ServiceError as error:
        # If the call may have landed, the note stays until a run sees the record live.
        if not error.may_have_landed:
            run.live.append(record)
        entry = _left(record, error.reason)
    if entry.outcome is Outcome.ARCHIVED:
        run.has_written = True
        run.pruned.append(record)
    run.settle(entry)
    return entry


def _left(record: Record, reason: str) -> Entry:
    return Entry(Outcome.MISSING, record.key, record=record, record_id=record.id, reason=reason)

"""Updating records without losing an edit that someone makes meanwhile."""

import time
from contextlib import suppress

from caseport.apply.access import Access
from caseport.apply.state import Run
from caseport.entry import Entry, Outcome
from caseport.errors import Denied, NotFound, ServiceError, Stale, Unsettled
from caseport.marker import digests_of
from caseport.net import retry
from caseport.net.deadline import Outdated
from caseport.parallel import batched, in_parallel
from caseport.target import Record, Revision

_MOST_REFUSALS = 4


def update_all(run: Run, access: Access, entries: list[Entry] | None = None) -> None:
    """Write what needs it. After a lost reply or a lost race, read and decide anew."""
    updates = [_Update(run, access, e) for e in (run.plan.updates if entries is None else entries)]
    size = access.target.update_batch_size
    if size > 1:
        batches = batched(updates, size)
        left = in_parallel(lambda batch: _together(access, batch), batches, access.concurrency)
        updates = [update for batch in left for update in batch]
    in_parallel(_Update.carry_out, updates, access.concurrency)


def _together(access: Access, batch: list["_Update"]) -> list["_Update"]:
    """Try one request for the batch, and give the updates that must go one by one."""
    try:
        while revisions := [revision for update in batch if (revision := update.revision())]:
            with suppress(Outdated), access.while_fresh():
                access.target.update_many(revisions)
                break
    except Denied:
        raise
    except ServiceError as error:
        for update in batch:
            update.note_failure(error)
        return batch
    for update in batch:
        update.finish()
    return []


class _Update:
    def __init__(self, run: Run, access: Access, planned: Entry) -> None:
        self._run = run
        self._access = access
        self._entry = planned
        self._record = planned.record
        self._failed_at: float | None = None
        self._may_have_landed = False
        self._refusals = 0
        self._overwritten: Record | None = None
        """Someone's version that this update landed on, until its edits are back in place."""

    def carry_out(self) -> None:
        try:
            for attempt in retry.attempts(Unsettled, Stale, NotFound):
                with attempt:
                    self._attempt()
        except ServiceError as error:
            if self._overwritten:
                self._run.errors.append(
                    f"An edit to {self._entry.record_id} was overwritten and not put back. "
                    "It is in the record's version history."
                )
            if isinstance(error, Denied):
                raise
            self._run.fail(self._entry, error)

    def revision(self) -> Revision | None:
        """What to write, given the newest state of the record that it is worth reading."""
        known = self._record
        if not known:
            return None
        if self._failed_at is None:
            now = self._access.before_update(known)
        else:
            now = self._access.current(known, self._failed_at)
        if now and now is not known and not self._overwritten:
            if self._may_have_landed and (theirs := self._access.target.overwritten(known, now)):
                self._note_race(theirs)
            else:
                self._decide_again(now)
        self._record, self._failed_at = now, None
        return self._wanted()

    def note_failure(self, error: ServiceError) -> None:
        self._failed_at = time.monotonic()
        if isinstance(error, Unsettled):
            self._may_have_landed = self._run.has_written = True

    def finish(self) -> None:
        if self._record is None:
            self._run.skip_archived(self._entry)
        else:
            self._run.has_written |= self._entry.fields is not None
            self._run.settle(self._entry)

    def _attempt(self) -> None:
        try:
            revision = self.revision()
            while revision:
                try:
                    with self._access.while_fresh():
                        updated = self._access.target.update(*revision)
                except Outdated:
                    revision = self.revision()
                    continue
                if not (updated and updated.overwritten):
                    break
                self._record = updated.record
                self._note_race(updated.overwritten)
                revision = self._wanted()
        except ServiceError as error:
            self.note_failure(error)
            self._refusals += isinstance(error, Stale | NotFound)
            if self._refusals >= _MOST_REFUSALS:
                raise ServiceError(error.reason, status=error.status, detail=error.detail) from None
            raise
        self.finish()

    def _decide_again(self, record: Record) -> None:
        earlier = self._entry
        self._entry = self._run.plan.judge.present(self._run.item(earlier), record)
        landed = self._may_have_landed and record.marker == earlier.marker
        if landed and earlier.outcome is Outcome.UPDATED and self._entry.fields is None:
            self._entry.outcome, self._entry.differences = earlier.outcome, earlier.differences

    def _note_race(self, overwritten: Record) -> None:
        """The target ignored the precondition. Decide as if its version had been read in time."""
        self._overwritten, self._run.has_written = overwritten, True
        self._entry = self._run.plan.judge.present(self._run.item(self._entry), overwritten)
        self._run.notes.append(
            f"Someone edited {self._entry.key!r} while it was being updated. Their edit stands."
        )

    def _wanted(self) -> Revision | None:
        """What the record should hold, if it does not yet."""
        record = self._record
        if record and self._entry.fields is not None:
            fields, marker = self._entry.fields, self._entry.marker
        elif record and self._overwritten:
            fields, marker = self._overwritten.fields, self._overwritten.marker
        else:
            return None
        is_there = marker == record.marker and digests_of(fields) == digests_of(record.fields)
        return None if is_there else (record, fields, marker)

"""Updating records without losing an edit that someone makes meanwhile."""

from caseport import retry
from caseport.apply.state import Run
from caseport.case import Fields
from caseport.entry import Entry, Outcome
from caseport.errors import NotFound, ServiceError, Stale, Unsettled
from caseport.marker import Marker, digests_of
from caseport.parallel import in_parallel
from caseport.target import Record


def update_all(run: Run) -> None:
    """Apply the plan's updates."""
    in_parallel(lambda entry: update_one(run, entry), run.plan.updates, run.concurrency)


def update_one(run: Run, planned: Entry) -> None:
    """Write an entry if it needs that. After a lost reply or a lost race, read and decide anew."""
    update = _Update(run, planned)
    try:
        for attempt in retry.attempts(Unsettled, Stale, NotFound):
            with attempt:
                update.attempt()
    except ServiceError as error:
        if update.overwritten:
            run.errors.append(
                f"An edit to {planned.key!r} was overwritten and could not be put back. "
                "It is in the record's version history."
            )
        run.fail(planned, error)


class _Update:
    def __init__(self, run: Run, planned: Entry) -> None:
        self._run = run
        self._entry = planned
        self._record = planned.record
        self._has_tried = False
        self._may_have_landed = False
        self.overwritten: Record | None = None
        """Someone's version that this update landed on, until its edits are back in place."""

    def attempt(self) -> None:
        run = self._run
        if self._has_tried and self._record:
            self._record = run.target.fetch(self._record)
            if self._record is None:
                run.skip_archived(self._entry)
                return
            if not self.overwritten:
                self._decide_again(self._record)
        self._has_tried = True
        while self._record and (wanted := self._wanted(self._record)):
            try:
                updated = run.target.update(self._record, *wanted)
            except Unsettled:
                self._may_have_landed = run.has_written = True
                raise
            run.has_written = True
            self._record = updated.record
            if not updated.overwritten:
                break
            self._note_race(updated.overwritten)
        self.overwritten = None
        run.settle(self._entry)

    def _decide_again(self, record: Record) -> None:
        earlier = self._entry
        self._entry = self._run.plan.judge.present(self._run.item(earlier), record)
        landed = self._may_have_landed and record.marker == earlier.marker
        if landed and earlier.outcome is Outcome.UPDATED and self._entry.fields is None:
            self._entry.outcome, self._entry.differences = earlier.outcome, earlier.differences

    def _note_race(self, overwritten: Record) -> None:
        """The target ignored the precondition. Decide as if its version had been read in time."""
        self.overwritten = overwritten
        self._entry = self._run.plan.judge.present(self._run.item(self._entry), overwritten)
        self._run.notes.append(
            f"Someone edited {self._entry.key!r} while it was being updated. Their edit stands."
        )

    def _wanted(self, record: Record) -> tuple[Fields, Marker | None] | None:
        """What the record should hold, if it does not yet."""
        if self._entry.fields is not None:
            fields, marker = self._entry.fields, self._entry.marker
        elif self.overwritten:
            fields, marker = self.overwritten.fields, self.overwritten.marker
        else:
            return None
        is_there = marker == record.marker and digests_of(fields) == digests_of(record.fields)
        return None if is_there else (fields, marker)

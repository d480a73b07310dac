"""What the steps of an apply share: the results so far, and the notes to leave in the ledger."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeAlias

from caseport.case import Case
from caseport.entry import Entry, Item, Outcome
from caseport.errors import CaseportError, Refused, ServiceError
from caseport.ledger import Ledger
from caseport.marker import Digests, digests_of
from caseport.planning.compare import ARCHIVED_BY_SOMEONE, entry_for
from caseport.planning.identity import content_digest, family
from caseport.planning.plan import Plan
from caseport.target import Record

_IN_STEP = (Outcome.CREATED, Outcome.UPDATED, Outcome.UNCHANGED, Outcome.KEPT)

Progress: TypeAlias = Callable[[int, int], None]
"""Is told how many writes are done, and how many there are."""


class Run:
    """One application of a plan."""

    def __init__(self, plan: Plan, progress: Progress) -> None:
        self.plan = plan
        self.has_written = self.has_failed = False
        self.pruned: list[Record] = []
        self.notes: list[str] = []
        self.errors: list[str] = []
        self.live = list(plan.wrongly_noted)
        """Records that the ledger must not have down as archived."""
        self._began_at = datetime.now(UTC).isoformat(timespec="seconds")
        self._items = {item.case.key: item for item in plan.items}
        self._archived: list[Item] = []
        self._planned = [*plan.archives, *plan.creates, *plan.updates]
        self._settled: dict[str | None, Entry] = {}
        self._progress = progress
        self._lock = threading.Lock()

    def item(self, entry: Entry) -> Item:
        """The row and case behind a planned write."""
        return self._items[entry.key or ""]

    def settle(self, *entries: Entry) -> None:
        """Record how planned writes ended."""
        with self._lock:
            self._settled.update((entry.key, entry) for entry in entries)
            self._progress(len(self._settled), len(self._planned))

    def fail(self, planned: Entry, error: ServiceError) -> None:
        """Record a write that did not land."""
        self.has_written |= error.may_have_landed
        outcome = Outcome.REJECTED if isinstance(error, Refused) else Outcome.FAILED
        entry = entry_for(self.item(planned), outcome, planned.record, reason=error.reason)
        entry.detail = error.detail
        self.has_failed |= outcome is Outcome.FAILED
        self.settle(entry)

    def skip_archived(self, planned: Entry) -> None:
        """Record that someone archived a case, so that it is not tried again."""
        item = self.item(planned)
        self._archived.append(item)
        self.settle(entry_for(item, Outcome.SKIPPED, reason=ARCHIVED_BY_SOMEONE))

    def halt(self, error: CaseportError) -> None:
        """Give up every write that has not ended."""
        reason = error.reason if isinstance(error, ServiceError) else str(error)
        self.errors.append(f"The run stopped early: {reason.rstrip('.')}.")
        for entry in self._planned:
            if entry.key in self._settled:
                continue
            if entry.case:
                self.settle(
                    entry_for(self.item(entry), Outcome.FAILED, entry.record, reason=reason)
                )
            else:
                self.settle(Entry(Outcome.MISSING, entry.key, record_id=entry.record_id))

    @cached_property
    def entries(self) -> list[Entry]:
        """The plan's entries, with each write replaced by how it ended. Read it after the last."""
        planned = set(map(id, self._planned))
        return [
            self._settled[entry.key] if id(entry) in planned else entry
            for entry in (*self.plan.entries, *self.plan.missing)
        ]

    def content(self, digests: Digests) -> str:
        """What the ledger keeps of a case's content. Only keyless rows are found by it."""
        return content_digest(digests) if self.plan.reading.keyless else ""

    def note_change(self, ledger: Ledger) -> None:
        """Note that this source has changed the dataset."""
        notes = ledger.notes_on(self.plan.judge.source)
        notes.changed_at = max(notes.changed_at or "", self._began_at)

    def note_pruned(self, ledger: Ledger, records: list[Record]) -> None:
        """Note records as pruned by this source."""
        for record in records:
            sent = record.marker.sent() if record.marker else {}
            ledger.note_pruned(record.key, record.id, self.content(sent))

    def note_archives(self, ledger: Ledger) -> None:
        """Write down what this run learned about archived records, and what to watch."""
        for record in self.live:
            ledger.note_live(record.key, record.id)
        # Again, since a run that overlapped may have seen them live and taken the note back.
        self.note_pruned(ledger, self.pruned)
        for item in self._archived:
            ledger.note_archived(item.case.key, self.content(digests_of(item.case.fields())))
        for case in self._to_watch():
            ledger.watched[case.key] = self.content(digests_of(case.fields()))

    def _to_watch(self) -> list[Case]:
        if not self._settled:
            return []
        holdings = self.plan.holdings
        keys = self._items if self.plan.reading.keyless else ()
        shared = {base for key in keys if "-" in key and (base := family(key)) != key}

        def is_adopted(entry: Entry) -> bool:
            record, handle_of = entry.record, holdings.handle_of
            if not (record and entry.marker and not record.marker and handle_of):
                return False
            return record.handle != handle_of(entry.marker.key)

        return [
            entry.case
            for entry in self.entries
            if entry.case
            and entry.outcome in _IN_STEP
            and (is_adopted(entry) or (shared and family(entry.case.key) in shared))
        ]

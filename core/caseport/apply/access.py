"""The target during an apply: fresh looks at records, and changes to the ledger."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from caseport.case import Case
from caseport.errors import Stale, Unsettled
from caseport.ledger import Ledger
from caseport.net import retry
from caseport.net.deadline import deadline
from caseport.stored import read_holdings
from caseport.target import Record, Target

FRESH_FOR = 10.0
"""Seconds for which a listing serves as the state of a target that has no conditional writes."""


class Access:
    """A target, with what is needed to write to it from several threads."""

    def __init__(self, target: Target, concurrency: int, listed_at: float) -> None:
        self.target = target
        self.concurrency = concurrency
        self._fetches = type(target).fetch is not Target.fetch
        self._listed_at = listed_at
        self._fresh_until = listed_at + FRESH_FOR
        self._listing: dict[str, Record] | None = None
        self._lock = threading.Lock()

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        """Make the dataset ready, and look again before repeating a step whose reply was lost."""
        for attempt in retry.attempts(Unsettled):
            with attempt:
                if attempt.num > 1:
                    retry.pause(self.target.settling_time)
                    read_holdings(self.target)
                self.target.prepare(cases, input_name)

    @contextmanager
    def while_fresh(self) -> Iterator[None]:
        """Without a conditional write, one that is held up must not go out on an old look."""
        with deadline(None if self.target.conditional else time.monotonic() + FRESH_FOR):
            yield

    def current(self, record: Record, not_before: float) -> Record | None:
        """The record as it was at `not_before` or later, or None if it is gone."""
        if self._fetches:
            return self.target.fetch(record)
        with self._lock:
            # One listing serves everyone who was waiting when it began.
            if self._listing is None or self._listed_at <= not_before:
                began = time.monotonic()
                self._listing = {found.id: found for found in read_holdings(self.target).records}
                self._listed_at, now = began, time.monotonic()
                self._fresh_until = now + max(FRESH_FOR, 4 * (now - began))
            return self._listing.get(record.id)

    def before_update(self, record: Record) -> Record | None:
        """A newer look at a record whose update could otherwise overwrite a recent edit."""
        if self.target.conditional:
            return record
        if time.monotonic() > self._fresh_until:
            return self.current(record, self._fresh_until)
        return record if self._listing is None else self._listing.get(record.id)

    def amend_ledger(self, amend: Callable[[Ledger], None]) -> None:
        """Change the ledger, again on top of another run's change if that came first."""
        if self.target.keeps_ledger:
            for attempt in retry.attempts(Unsettled, Stale):
                with attempt:
                    self.target.amend_ledger(amend)

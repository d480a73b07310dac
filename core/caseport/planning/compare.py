"""The three-way decision for one case: the source, the target, and caseport's last write."""

from dataclasses import dataclass, replace
from typing import Literal

from caseport.case import Fields
from caseport.entry import Change, Entry, Item, Outcome
from caseport.ledger import Ledger
from caseport.marker import Digests, Marker, StoredForm, digests_of
from caseport.source import Row
from caseport.target import Record
from caseport.values import same

ARCHIVED_BY_SOMEONE = "someone archived it in the target"
_TEXTS = {"input", "expected"}
_UNMARKED = "another tool wrote this record, or removed its marker"


@dataclass(frozen=True)
class Judge:
    """Decides what to do with a case. It reads and writes nothing."""

    source: str
    prefer: Literal["source", "target"] | None
    stored_form: StoredForm
    relabel: bool = False
    """A label is a verdict on one input and answer, and does not outlast them."""

    def absent(self, item: Item, ledger: Ledger) -> Entry:
        """Decide on a case that has no live record."""
        if ledger.archived_by_someone(item.case.key) is not None:
            return entry_for(item, Outcome.SKIPPED, reason=ARCHIVED_BY_SOMEONE)
        entry = entry_for(item, Outcome.CREATED)
        entry.marker = self._marker(item)
        return entry

    def present(self, item: Item, record: Record) -> Entry:
        """Decide on a case and its record."""
        ours = item.case.fields()
        supplied = digests_of(ours)
        last = record.marker
        if last is None or last.source != self.source:
            return self._foreign(item, record, ours, supplied)
        is_current = not is_retracted(item.row, record)
        if is_current and last.digests == supplied and _equal(ours, record.fields):
            return entry_for(item, Outcome.UNCHANGED, record)

        held, sent = digests_of(record.fields), last.sent()
        names = dict.fromkeys([*supplied, *held, *sent])
        differing = [name for name in names if supplied.get(name) != held.get(name)]
        changed = [name for name in differing if supplied.get(name) != sent.get(name)]
        edited = last.edited(held)
        clashes = [name for name in changed if name in edited]
        if clashes and not self.prefer:
            entry = entry_for(item, Outcome.CONFLICT, record, _changes(clashes, record, ours))
            entry.reason = "both sides changed it. Settle it with --prefer source or target"
            if not is_current:
                self._withdraw(
                    entry, item, record, [n for n in changed if n in _TEXTS and n not in edited]
                )
            return entry

        written = changed if self.prefer == "source" else [n for n in changed if n not in edited]
        if self.relabel and _TEXTS.intersection(written) and "label" in differing:
            written = [*dict.fromkeys([*written, "label"])]
        kept = [name for name in differing if name in edited]
        outcome = Outcome.UPDATED if written else Outcome.KEPT if kept else Outcome.UNCHANGED
        entry = entry_for(item, outcome, record, _changes(written or kept, record, ours))
        if supplied != sent or not is_current:
            self._write(entry, item, record, written)
        return entry

    def _foreign(self, item: Item, record: Record, ours: Fields, supplied: Digests) -> Entry:
        """With no last write of ours to go by, only the fields that the source supplies count."""
        held = digests_of(record.fields)
        differing = [name for name in supplied if supplied[name] != held.get(name)]
        if not differing:
            return entry_for(item, Outcome.UNCHANGED, record)
        entry = entry_for(item, Outcome.CONFLICT, record, _changes(differing, record, ours))
        if self.prefer == "source":
            entry.outcome = Outcome.UPDATED
            self._write(entry, item, record, differing)
        elif self.prefer == "target":
            entry.outcome = Outcome.KEPT
            # Marking another source's record would take it away from that source.
            if record.marker is None:
                self._write(entry, item, record, [])
        else:
            owner = (
                f"the source {record.marker.source!r} wrote this record"
                if record.marker
                else _UNMARKED
            )
            entry.reason = (
                f"{owner}. Take it over with --prefer source, or keep the two "
                "apart with --key-prefix"
            )
        return entry

    def _write(self, entry: Entry, item: Item, record: Record, names: list[str]) -> None:
        ours = item.case.fields()
        entry.marker = self._marker(item)
        entry.fields = dict(record.fields)
        for name in names:
            if name in ours:
                entry.fields[name] = ours[name]
            else:
                entry.fields.pop(name, None)

    def _withdraw(self, entry: Entry, item: Item, record: Record, names: list[str]) -> None:
        """Text that is no longer public cannot wait for a conflict in another field."""
        if not (names and (last := record.marker)):
            return
        names = [*names, "label"] if self.relabel else names
        self._write(entry, item, record, names)
        fresh = self._marker(item).digests
        kept = {name: digest for name, digest in last.digests.items() if name not in names}
        entry.marker = replace(last, digests=kept | {n: fresh[n] for n in names if n in fresh})

    def _marker(self, item: Item) -> Marker:
        marker = Marker.of(self.source, item.case.key, item.case.fields(), self.stored_form)
        marker.basis = list(item.row.basis) if item.row.basis else None
        return marker


def is_retracted(row: Row, record: Record) -> bool:
    """Whether a text that was public at the last write no longer is."""
    written = record.marker and record.marker.basis
    return bool(written and row.basis is not None and set(written).difference(row.basis))


def edited_fields(record: Record) -> set[str]:
    """The fields that differ from what the record's marker says was written."""
    return record.marker.edited(digests_of(record.fields)) if record.marker else set()


def is_edited(record: Record) -> bool:
    """Whether anyone has changed a record since caseport last wrote it."""
    return record.renamed or not record.marker or bool(edited_fields(record))


def entry_for(
    item: Item,
    outcome: Outcome,
    record: Record | None = None,
    differences: tuple[Change, ...] = (),
    *,
    reason: str = "",
) -> Entry:
    """An entry for a row that gave a case."""
    return Entry(
        outcome,
        item.case.key,
        item.position,
        item.row,
        item.case,
        record,
        record.id if record else None,
        reason,
        differences=differences,
    )


def _equal(ours: Fields, theirs: Fields) -> bool:
    # Python's own equality is quick, but takes true for 1.
    return ours == theirs and all(
        same(value, theirs[name])
        for name, value in ours.items()
        if type(value) is not str and name != "categories"
    )


def _changes(names: list[str], record: Record, ours: Fields) -> tuple[Change, ...]:
    return tuple(Change(name, record.fields.get(name), ours.get(name)) for name in names)

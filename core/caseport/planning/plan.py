"""The plan: a pure function of the source's cases and the target's records."""

from dataclasses import dataclass, field, replace

from caseport.entry import Entry, Item, Outcome
from caseport.options import VerifyOptions
from caseport.planning.compare import Judge, entry_for, is_edited, is_retracted
from caseport.planning.identity import Index, family, with_suffixes
from caseport.reading import Reading
from caseport.target import Holdings, Record, Store
from caseport.values import digest

EDITED_SO_SPARED = "someone edited it, so it stays"


@dataclass
class Plan:
    """What a sync would do. Dry runs, `verify`, the guards and `apply` all read this."""

    reading: Reading
    holdings: Holdings
    judge: Judge
    items: list[Item]
    """The cases under their final keys."""
    entries: list[Entry]
    """One for each row, in the source's order."""
    missing: list[Entry] = field(default_factory=list)
    """This source's records that have left the source."""
    owned: list[Record] = field(default_factory=list)
    """This source's records."""
    wrongly_noted: list[Record] = field(default_factory=list)
    """Live records that the ledger has down as archived, as after an interrupted prune."""
    notes: list[str] = field(default_factory=list)

    @property
    def creates(self) -> list[Entry]:
        """The records to create."""
        return [entry for entry in self.entries if entry.outcome is Outcome.CREATED]

    @property
    def updates(self) -> list[Entry]:
        """The records to patch, if only to let a marker catch up."""
        return [entry for entry in self.entries if entry.fields is not None]

    @property
    def archives(self) -> list[Entry]:
        """The records to prune."""
        return [entry for entry in self.missing if entry.outcome is Outcome.ARCHIVED]

    @property
    def writes(self) -> bool:
        """Whether applying it sends any write."""
        return bool(self.creates or self.updates or self.archives or self.wrongly_noted)


def make_plan(reading: Reading, holdings: Holdings, target: Store, options: VerifyOptions) -> Plan:
    """Decide the fate of every row and of every record that this source owns."""
    judge = Judge(reading.source, options.prefer, target.stored_form, reading.relabel)
    items = list(reading.items)
    if reading.keyless:
        unread = {entry.key for entry in reading.dropped if entry.outcome is Outcome.REJECTED}
        items = with_suffixes(items, holdings, lambda base: not reading.complete or base in unread)
    index = Index(holdings, keyless=reading.keyless)
    owned = {k: r for k, r in index.by_key.items() if r.marker and r.marker.source == judge.source}
    items += [
        _without_a_new_answer(item, owned[key])
        for key, item in reading.lapsed.items()
        if key in owned and is_retracted(item.row, owned[key])
    ]

    entries = []
    for item, record in zip(items, index.match(items), strict=True):
        entry = judge.present(item, record) if record else judge.absent(item, holdings.ledger)
        if entry.marker and (refusal := target.refuses(item.case)):
            entry = entry_for(item, Outcome.REJECTED, record, reason=refusal)
        entries.append(entry)
    if reading.dropped:
        by_position = {entry.position or 0: entry for entry in (*reading.dropped, *entries)}
        entries = [by_position[position] for position in sorted(by_position)]
    plan = Plan(
        reading, holdings, judge, items, entries, [], [*owned.values()], notes=[*reading.notes]
    )

    obstacle = _why_not_to_prune(reading)
    if options.prune and obstacle:
        plan.notes.append(f"--prune removes nothing, because {obstacle}.")
    elif not entries and reading.complete:
        plan.notes.append("The source has no rows.")
    deleted = {e.key for e in reading.dropped if e.row and e.row.deleted and e.key in owned}
    plan.missing = [
        _leave_or_prune(r, bool(target.prunes)) for k, r in owned.items() if k in deleted
    ]
    if reading.complete:
        plan.missing += [_leave_or_prune(r, options.prune and not obstacle) for r in _gone(plan)]
    plan.missing += _twins(plan, index, options.prune)
    if plan.archives and target.prunes == "delete":
        plan.notes.append("This target cannot archive, so records counted as archived are deleted.")

    ledger, pruning = holdings.ledger, {entry.key for entry in plan.archives}
    plan.wrongly_noted = [
        record
        for key in sorted({*ledger.archived, *ledger.pruned} - pruning)
        if (record := index.by_key.get(key))
        and (key in ledger.archived or ledger.is_pruned(key, record.id))
    ]
    return plan


def _without_a_new_answer(item: Item, record: Record) -> Item:
    """A row that gives no case may keep the answer that it had, and may not bring another."""
    if record.marker and record.marker.sent().get("expected") == digest(item.case.expected):
        return item
    return replace(item, case=item.case.model_copy(update={"expected": None}))


def _twins(plan: Plan, index: Index, prune: bool) -> list[Entry]:
    """Second records of one case, as a tool that only appends can make from a very late write."""
    entries = []
    for record in plan.holdings.records:
        is_ours = record.marker and record.marker.source == plan.judge.source
        if is_ours and index.by_key[record.key] is not record:
            entries.append(
                _leave_or_prune(replace(record, key=f"{record.key} ({record.id})"), prune)
            )
    if entries and not prune:
        plan.notes.append(f"{len(entries):,} records repeat another's key. --prune removes them.")
    return entries


def _gone(plan: Plan) -> list[Record]:
    """A row that is rejected, or that its source skips, has not left the source."""
    keyless = plan.reading.keyless
    present = {entry.key for entry in plan.entries if entry.case or not keyless}
    rejected = {entry.key for entry in plan.reading.dropped if entry.outcome is Outcome.REJECTED}
    return [
        record
        for record in plan.owned
        if record.key not in present and not (keyless and family(record.key) in rejected)
    ]


def _why_not_to_prune(reading: Reading) -> str | None:
    if not reading.complete:
        return "only part of the source was read"
    for entry in reading.dropped:
        if entry.outcome is Outcome.REJECTED and entry.key is None:
            return f"the key on {entry.place} cannot be read, and any record could be that row's"
    return None if reading.items or reading.is_filtered else "the source gave no cases"


def _leave_or_prune(record: Record, prune: bool) -> Entry:
    entry = Entry(Outcome.MISSING, record.key, record=record, record_id=record.id)
    if prune and is_edited(record):
        entry.reason = EDITED_SO_SPARED
    elif prune:
        entry.outcome = Outcome.ARCHIVED
    return entry

"""Creating records in batches, without a duplicate when a reply is lost."""

from dataclasses import dataclass

from caseport import retry
from caseport.apply.state import Run, read_holdings
from caseport.apply.update import update_one
from caseport.compare import entry_for
from caseport.entry import Entry, Outcome
from caseport.errors import Refused, ServiceError, Unavailable, Unsettled
from caseport.identity import Index
from caseport.parallel import in_parallel
from caseport.target import NewRecord, Slot, Taken


@dataclass(slots=True)
class _Create:
    entry: Entry
    record: NewRecord
    doubt: Taken | Unsettled | None = None
    """Why the target has to be read to know how the last attempt ended."""
    may_have_landed: bool = False


def create_all(run: Run) -> None:
    """Send every batch, read back what is in doubt, and send what did not land again."""
    ledger = run.plan.holdings.ledger
    pending = [
        _Create(entry, NewRecord(entry.case, entry.marker, ledger.generation(entry.case.key)))
        for entry in _within_room(run)
        if entry.case and entry.marker
    ]
    size = run.target.batch_size
    try:
        for attempt in retry.attempts(Unsettled):
            with attempt:
                batches = [pending[start : start + size] for start in range(0, len(pending), size)]
                in_parallel(lambda batch: _send(run, batch), batches, run.concurrency)
                pending = _read_back(run, [create for create in pending if create.doubt])
                if pending:
                    raise _cause(pending[0])
    except Unsettled:
        for create in pending:
            run.fail(create.entry, _cause(create))


def _within_room(run: Run) -> list[Entry]:
    """The plan counted on its prunes. Where one fell through, a new record must wait."""
    creates, limit = run.plan.creates, run.target.max_records
    if limit is None or not run.plan.archives:
        return creates
    room = max(0, limit - len(run.plan.holdings.records) + run.pruned)
    for entry in creates[room:]:
        run.fail(entry, ServiceError(f"the dataset is at its limit of {limit:,} records"))
    return creates[:room]


def _send(run: Run, batch: list[_Create]) -> None:
    slots: list[Slot]
    try:
        slots = list(run.target.create([create.record for create in batch]))
    except Refused as error:
        if len(batch) > 1:
            # Halving finds the record at fault and lets the others land.
            _send(run, batch[: len(batch) // 2])
            _send(run, batch[len(batch) // 2 :])
            return
        slots = [error]
    except ServiceError as error:
        slots = [error] * len(batch)

    created = []
    for create, slot in zip(batch, slots, strict=True):
        create.doubt = None
        if isinstance(slot, str):
            entry = entry_for(run.item(create.entry), Outcome.CREATED)
            entry.record_id = slot
            created.append(entry)
        elif isinstance(slot, Taken | Unsettled):
            create.doubt = slot
            create.may_have_landed |= isinstance(slot, Unsettled) or slot.resent
        else:
            run.fail(create.entry, slot)
    if created or any(create.may_have_landed for create in batch):
        run.has_written = True
    run.settle(*created)


def _read_back(run: Run, doubtful: list[_Create]) -> list[_Create]:
    """Settle doubts with one listing, and give the records that are still to be created."""
    if not doubtful:
        return []
    try:
        holdings = read_holdings(run.target)
    except Unsettled as error:
        raise Unavailable(error.reason) from None
    items = [run.item(create.entry) for create in doubtful]
    again, updates = [], []
    records = Index(holdings, keyless=False).match(items)
    for create, item, record in zip(doubtful, items, records, strict=True):
        generation = holdings.ledger.generation(item.case.key)
        if record is None:
            if isinstance(create.doubt, Taken) and generation == create.record.generation:
                run.skip_archived(create.entry)
            else:
                create.record.generation = generation
                again.append(create)
        elif create.may_have_landed and record.marker == create.record.marker:
            run.settle(entry_for(item, Outcome.CREATED, record))
        else:
            updates.append(run.plan.judge.present(item, record))
    in_parallel(lambda entry: update_one(run, entry), updates, run.concurrency)
    return again


def _cause(create: _Create) -> Unsettled:
    return create.doubt if isinstance(create.doubt, Unsettled) else Unsettled("its key is taken")

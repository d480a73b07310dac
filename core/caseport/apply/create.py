"""Creating records in batches, without a duplicate when a reply is lost."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from caseport.apply.access import Access
from caseport.apply.state import Run
from caseport.apply.update import update_all
from caseport.entry import Entry, Outcome
from caseport.errors import Denied, RateLimited, Refused, ServiceError, Unavailable, Unsettled
from caseport.net import retry
from caseport.parallel import batched, in_parallel
from caseport.planning.compare import entry_for
from caseport.planning.identity import Index
from caseport.stored import read_holdings
from caseport.target import NewRecord, Slot, Taken, Target

_LISTINGS_TO_BE_SURE = 3


@dataclass(slots=True)
class _Create:
    entry: Entry
    record: NewRecord
    doubt: Taken | Unsettled | None = None
    """Why the target has to be read to know how the last attempt ended."""
    may_have_landed: bool = False
    times_unlisted: int = 0


def create_all(run: Run, access: Access) -> None:
    """Send every batch, read back what is in doubt, and send what did not land again."""
    ledger = run.plan.holdings.ledger
    pending = [
        _Create(entry, NewRecord(entry.case, entry.marker, ledger.generation(entry.case.key)))
        for entry in _within_room(run, access)
        if entry.case and entry.marker
    ]
    while pending:
        pending = _until_some_land(run, access, pending)


def _until_some_land(run: Run, access: Access, pending: list[_Create]) -> list[_Create]:
    """Give what is left. Patience begins anew each time, so a slow service is not a dead one."""
    workers = 1 if access.target.creates_in_order else access.concurrency
    try:
        for attempt in retry.attempts(Unsettled):
            with attempt:
                batches = _batches(pending, access.target)
                in_parallel(lambda batch: _send(run, access, batch), batches, workers)
                left = _read_back(run, access, [create for create in pending if create.doubt])
                if access.target.settling_time and any(c.may_have_landed for c in left):
                    retry.pause(access.target.settling_time)
                    left = _read_back(run, access, left)
                if len(left) == len(pending):
                    raise _cause(left[0])
    except Unsettled:
        for create in pending:
            run.fail(create.entry, _cause(create))
        return []
    return left


def _batches(pending: list[_Create], target: Target) -> list[list[_Create]]:
    lanes: defaultdict[Hashable, list[_Create]] = defaultdict(list)
    for create in pending:
        lanes[target.lane(create.record.case)].append(create)
    return [batch for lane in lanes.values() for batch in batched(lane, target.batch_size)]


def _within_room(run: Run, access: Access) -> list[Entry]:
    """The plan counted on its prunes. Where one fell through, a new record must wait."""
    creates, limit = run.plan.creates, access.target.max_records
    if limit is None or not run.plan.archives:
        return creates
    room = max(0, limit - len(run.plan.holdings.records) + len(run.pruned))
    for entry in creates[room:]:
        run.fail(entry, ServiceError(f"the dataset is at its limit of {limit:,} records"))
    return creates[:room]


def _send(run: Run, access: Access, batch: list[_Create]) -> None:
    slots: list[Slot]
    try:
        slots = list(access.target.create([create.record for create in batch]))
    except Refused as error:
        if len(batch) > 1:
            # Halving finds the record at fault and lets the others land.
            _send(run, access, batch[: len(batch) // 2])
            _send(run, access, batch[len(batch) // 2 :])
            return
        slots = [error]
    except Denied:
        raise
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
            create.may_have_landed |= (
                slot.resent if isinstance(slot, Taken) else not isinstance(slot, RateLimited)
            )
        else:
            run.fail(create.entry, slot)
    if created or any(create.may_have_landed for create in batch):
        run.has_written = True
    run.settle(*created)


def _read_back(run: Run, access: Access, doubtful: list[_Create]) -> list[_Create]:
    """Settle doubts with one listing, and give the records that are still to be created."""
    if all(isinstance(create.doubt, RateLimited) for create in doubtful):
        return doubtful
    try:
        holdings = read_holdings(access.target)
    except Unsettled as error:
        raise Unavailable(error.reason) from None
    items = [run.item(create.entry) for create in doubtful]
    again, updates = [], []
    records = Index(holdings, keyless=False).match(items)
    for create, item, record in zip(doubtful, items, records, strict=True):
        generation = holdings.ledger.generation(item.case.key)
        if record is None:
            is_taken = isinstance(create.doubt, Taken) and generation == create.record.generation
            create.times_unlisted += is_taken
            # Our own write may not show in a listing at once.
            if is_taken and create.times_unlisted >= (
                _LISTINGS_TO_BE_SURE if create.may_have_landed else 1
            ):
                run.skip_archived(create.entry)
            else:
                create.record.generation = generation
                again.append(create)
        elif create.may_have_landed and record.marker == create.record.marker:
            run.settle(entry_for(item, Outcome.CREATED, record))
        else:
            updates.append(run.plan.judge.present(item, record))
    update_all(run, access, updates)
    return again


def _cause(create: _Create) -> Unsettled:
    return create.doubt if isinstance(create.doubt, Unsettled) else Unsettled("its key is taken")

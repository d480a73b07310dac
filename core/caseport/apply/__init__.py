"""Carrying out a plan. Whatever goes wrong, each row ends with an outcome."""

from collections.abc import Callable

from caseport.apply.access import Access
from caseport.apply.create import create_all
from caseport.apply.prune import prune_all
from caseport.apply.state import Progress, Run
from caseport.apply.update import update_all
from caseport.apply.whole import rendered, replace_whole
from caseport.entry import Entry, Outcome
from caseport.errors import CaseportError, Denied, ServiceError
from caseport.ledger import Checkpoint, Ledger
from caseport.planning.plan import Plan
from caseport.target import WholeTarget

__all__ = ["Access", "Progress", "Run", "apply", "apply_whole", "rendered"]

_CHANGES = (Outcome.CREATED, Outcome.UPDATED, Outcome.ARCHIVED)


def apply(
    plan: Plan,
    access: Access,
    progress: Progress,
    next_checkpoint: Callable[[list[Entry]], Checkpoint | None],
) -> Run:
    """Write the plan record by record. It raises only if no record has been written."""
    run = Run(plan, progress)
    if cases := [entry.case for entry in (*plan.creates, *plan.updates) if entry.case]:
        if is_new := plan.holdings.name is None:
            access.amend_ledger(run.note_change)
        access.prepare(cases, plan.reading.input_name)
        run.has_written = is_new
    try:
        # An archive cannot be undone, so it goes last unless new records need the room.
        limit = access.target.max_records
        needs_room = limit is not None and len(plan.holdings.records) + len(plan.creates) > limit
        writes = (create_all, update_all)
        for step in (prune_all, *writes) if needs_room else (*writes, prune_all):
            step(run, access)
    except CaseportError as error:
        if isinstance(error, Denied) and not (run.has_written or error.may_have_landed):
            raise
        run.halt(error)
    if cases or plan.holdings.name:
        _update_ledger(run, access, None if run.errors else next_checkpoint(run.entries))
    return run


def apply_whole(plan: Plan, target: WholeTarget, content: bytes | None, progress: Progress) -> Run:
    """Write the plan's rendered content. It raises only if nothing has been written."""
    run = Run(plan, progress)
    try:
        if content is not None:
            replace_whole(run, target, content)
    except CaseportError as error:
        if not (run.has_written or getattr(error, "may_have_landed", False)):
            raise
        run.halt(error)
    return run


def _update_ledger(run: Run, access: Access, checkpoint: Checkpoint | None) -> None:
    changed = any(entry.outcome in _CHANGES for entry in run.entries)

    def amend(ledger: Ledger) -> None:
        run.note_archives(ledger)
        if changed:
            run.note_change(ledger)
        if checkpoint:
            ledger.notes_on(run.plan.judge.source).checkpoint = checkpoint

    # A trial on a copy spares a quiet run the request.
    trial = run.plan.holdings.ledger.model_copy(deep=True)
    amend(trial)
    if trial == run.plan.holdings.ledger and not (run.live or run.pruned):
        return
    try:
        access.amend_ledger(amend)
    except ServiceError as error:
        # Without these notes the next run repeats some work, and loses nothing.
        run.notes.append(f"The dataset's notes on this run were not saved: {error.reason}.")

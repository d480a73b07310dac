"""Carrying out a plan. Whatever goes wrong, each row ends with an outcome."""

from caseport.apply.create import create_all
from caseport.apply.prune import prune_all
from caseport.apply.state import Progress, Run
from caseport.apply.update import update_all
from caseport.errors import CaseportError, Denied, ServiceError
from caseport.plan import Plan
from caseport.target import Target

__all__ = ["Progress", "Run", "apply"]


def apply(plan: Plan, target: Target, concurrency: int, progress: Progress) -> Run:
    """Write the plan. It raises only if the target is known to be untouched."""
    run = Run(plan, target, concurrency, progress)
    if cases := [entry.case for entry in (*plan.creates, *plan.updates) if entry.case]:
        mapping = plan.reading.mapping
        target.prepare(cases, mapping.input_name if mapping else None)
    try:
        # Pruning goes first, because the new records may need the room.
        prune_all(run)
        create_all(run)
        update_all(run)
    except CaseportError as error:
        if isinstance(error, Denied) and not run.has_written:
            raise
        run.halt(error)
    try:
        run.save_ledger()
    except ServiceError as error:
        run.errors.append(f"The dataset's notes on archived cases were not saved: {error.reason}.")
    return run

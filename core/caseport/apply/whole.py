"""Applying a plan to a target that is written in one piece."""

from dataclasses import replace

from caseport.apply.state import Run
from caseport.errors import Unsettled
from caseport.net import retry
from caseport.planning.plan import Plan
from caseport.target import Record, WholeTarget


def rendered(plan: Plan, target: WholeTarget) -> bytes | None:
    """The target's next content. Records keep their places, and new ones follow in source order."""
    if not plan.writes:
        return None
    pruned = {entry.record_id for entry in plan.archives}
    updates = {entry.record_id: entry for entry in plan.updates}
    records = [
        replace(record, fields=entry.fields, marker=entry.marker)
        if (entry := updates.get(record.id)) and entry.fields is not None
        else record
        for record in plan.holdings.records
        if record.id not in pruned
    ]
    records += [
        Record(entry.case.key, entry.case.key, entry.case.fields(), entry.marker)
        for entry in plan.creates
        if entry.case
    ]
    return target.render(records, plan.holdings.input_name or plan.reading.input_name)


def replace_whole(run: Run, target: WholeTarget, content: bytes) -> None:
    """All writes land together, or none does."""
    for attempt in retry.attempts(Unsettled):
        with attempt:
            try:
                target.replace(content)
            except Unsettled:
                run.has_written = True
                raise
    run.settle(*run.plan.archives, *run.plan.creates, *run.plan.updates)

"""Checks on a whole plan that stop a likely mistake before the first write."""

import shlex

from caseport.entry import Outcome
from caseport.mapping.mapper import WITHDRAWN
from caseport.options import VerifyOptions
from caseport.planning.plan import Plan
from caseport.target import Store
from caseport.values import digest

FEWEST_SURPRISES = 5
PRUNE_SHARE = 0.3
PRUNE_GUARDED_FROM = 10


def objection(plan: Plan, options: VerifyOptions, target: Store) -> str | None:
    """Why the plan must not be applied, with the numbers and the way out."""
    if not options.merge and (found := _fed_by_others(plan)):
        return found
    if not options.force and (found := _different_source(plan, options) or _large_prune(plan)):
        return found
    return _too_many(plan, target)


def _fed_by_others(plan: Plan) -> str | None:
    sources = [record.marker.source for record in plan.holdings.records if record.marker]
    if not sources or plan.judge.source in sources:
        return None
    if plan.reading.are_cases and not plan.writes:
        return None  # A copy that has come back to where it was made from.
    others = sorted(set(sources))
    return (
        f"The dataset holds {len(sources):,} records from {', '.join(map(repr, others))} and none "
        f"from {plan.judge.source!r}. If this is the same source under a new name, pass "
        f"--source-name {shlex.quote(others[0])}. To add a second source, pass --merge."
    )


def _different_source(plan: Plan, options: VerifyOptions) -> str | None:
    matched = [entry for entry in plan.entries if entry.record]
    new_inputs = sum(
        entry.outcome is Outcome.UPDATED
        and any(c.field == "input" and WITHDRAWN not in (c.old, c.new) for c in entry.changes)
        for entry in matched
    )
    created, missing = len(plan.creates), len(plan.missing)
    # An incremental read holds only what changed, so most of it may well have.
    is_incremental = plan.reading.cursor is not None and not plan.reading.complete
    if _most(new_inputs, len(plan.owned if is_incremental else matched)):
        sign = f"{new_inputs:,} of {len(matched):,} matched records would get a new input"
    elif _most(missing, len(plan.owned)) and created * 2 >= missing:
        sign = f"{missing:,} of its {len(plan.owned):,} records are gone, and {created:,} are new"
    elif created >= FEWEST_SURPRISES and _most(repeats := _repeated_inputs(plan, options), created):
        sign = f"{repeats:,} of {created:,} new cases have the input of a record with another key"
    else:
        return None
    return (
        f"This does not look like the {plan.judge.source!r} that was synced before: {sign}. "
        "Check the key column, and that it is the right file. If the change is meant, pass --force."
    )


def _repeated_inputs(plan: Plan, options: VerifyOptions) -> int:
    """New cases that are records without a row, under other keys."""
    if plan.reading.privacy:
        return 0  # Many tickets ask the same thing.
    matched = {entry.record_id for entry in plan.entries}
    unmarked = [] if options.key_prefix else [r for r in plan.holdings.records if not r.marker]
    left = {digest(r.fields.get("input")) for r in (*plan.owned, *unmarked) if r.id not in matched}
    return (
        sum(digest(entry.case.input) in left for entry in plan.creates if entry.case) if left else 0
    )


def _most(count: int, total: int) -> bool:
    return count >= FEWEST_SURPRISES and count * 2 > total


def _large_prune(plan: Plan) -> str | None:
    archived, owned = len(plan.archives), len(plan.owned)
    if owned < PRUNE_GUARDED_FROM or archived / owned <= PRUNE_SHARE:
        return None
    return (
        f"The run would archive {archived:,} of this source's {owned:,} records "
        f"({archived / owned:.0%}, limit {PRUNE_SHARE:.0%}). If the source is whole, pass --force."
    )


def _too_many(plan: Plan, target: Store) -> str | None:
    max_records = target.max_records
    created = len(plan.creates)
    total = len(plan.holdings.records) - len(plan.archives) + created
    if max_records is None or not created or total <= max_records:
        return None
    return (
        f"With {created:,} new cases the dataset would hold {total:,} records, and its limit is "
        f"{max_records:,}. {target.when_full}"
    )

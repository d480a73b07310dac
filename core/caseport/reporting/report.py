"""What a run did, or would do."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from caseport.case import Case
from caseport.entry import ROW_OUTCOMES, SAME_AS, Entry, Outcome
from caseport.errors import CaseportError, GuardError
from caseport.reporting.summary import headline, troubles
from caseport.values import Json

if TYPE_CHECKING:
    import pandas


class _Count:
    """A report's attribute that counts the outcome of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, report: "Report", owner: type) -> int:
        return report.counts[self._name] if report is not None else 0


@dataclass(repr=False)
class Report:
    """The result of `sync` or `verify`. The counts from `created` to `failed` sum to `read`."""

    source: str
    target: str
    mapping: dict[str, list[str]]
    entries: list[Entry]
    """One for each row in the source's order, then one for each missing record."""
    dry_run: bool
    """Nothing was written: the counts say what a sync would do."""
    out_of_step: bool = False
    """`verify` found that a sync would write."""
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Failures that belong to no row, such as a record that could not be archived."""
    redacted: bool = False
    """Personal data was hidden, and rows' original content is not kept."""
    stopped_by: CaseportError | None = None
    """Why it ended before any write. A run on its own raises this instead."""
    parts: list["Report"] = field(default_factory=list)
    """The report of each dataset or job, where there were several."""
    job: str | None = None
    source_path: Path | None = None

    read = _Count()
    created = _Count()
    updated = _Count()
    unchanged = _Count()
    kept = _Count()
    conflicts = _Count()
    skipped = _Count()
    rejected = _Count()
    failed = _Count()
    missing = _Count()
    archived = _Count()

    @classmethod
    def of_stop(cls, source: str, target: str, error: CaseportError) -> "Report":
        """A run that did not write. After a guard, its entries are the plan that was stopped."""
        if isinstance(error, GuardError) and error.report:
            return replace(error.report, errors=[str(error)], stopped_by=error)
        source, target = (_without_secrets(address) for address in (source, target))
        return cls(source, target, {}, [], dry_run=True, errors=[str(error)], stopped_by=error)

    @classmethod
    def of_parts(cls, source: str, target: str, parts: list["Report"]) -> "Report":
        """The sum of several runs."""
        return cls(
            source,
            target,
            {},
            [entry for part in parts if not part.stopped_by for entry in part.entries],
            dry_run=all(part.dry_run for part in parts),
            out_of_step=any(part.out_of_step for part in parts),
            errors=[
                f"{part.job or part.source}: {error}" for part in parts for error in part.errors
            ],
            stopped_by=parts[0].stopped_by if all(part.stopped_by for part in parts) else None,
            parts=parts,
        )

    def leaves(self) -> list["Report"]:
        """The report of each single sync, with the name of its job."""
        found = [leaf for part in self.parts for leaf in part.leaves()] or [self]
        return [
            replace(leaf, job=self.job) if self.job != leaf.job and self.job else leaf
            for leaf in found
        ]

    def own_errors(self) -> list[str]:
        """Of a sum of runs, the errors that belong to no single sync."""
        inherited = sum(len(part.errors) for part in self.parts)
        nested = [error for part in self.parts if part.parts for error in part.own_errors()]
        return [*nested, *self.errors[inherited:]]

    @property
    def skipped_by_reason(self) -> dict[str, int]:
        """Why rows gave no case, the commonest reason first."""
        return skips_by_reason(self.entries)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Every count by name. `missing` includes the records that were then `archived`."""
        found = Counter(entry.outcome for entry in self.entries)
        found[Outcome.MISSING] += found[Outcome.ARCHIVED]
        read = sum(found[outcome] for outcome in ROW_OUTCOMES)
        return {"read": read, **{outcome.value: found[outcome] for outcome in Outcome}}

    @property
    def ok(self) -> bool:
        """Whether nothing needs attention."""
        return not (
            self.conflicts or self.rejected or self.failed or self.errors or self.out_of_step
        )

    @property
    def exit_code(self) -> int:
        """The command line's exit status for this report."""
        return 2 if self.stopped_by else 0 if self.ok else 1

    def to_dict(self) -> dict[str, Json]:
        """What `--json` prints. Rows that are unchanged, or were created, are only counted."""
        unlisted = {Outcome.UNCHANGED} if self.dry_run else {Outcome.UNCHANGED, Outcome.CREATED}
        return {
            **self.counts,
            "ok": self.ok,
            "dry_run": self.dry_run,
            "exit_code": self.exit_code,
            "job": self.job,
            "source": self.source,
            "target": self.target,
            "mapping": self.mapping,
            "notes": self.notes,
            "errors": self.errors,
            "skipped_by_reason": self.skipped_by_reason,
            "entries": []
            if self.parts
            else [_to_dict(e) for e in self.entries if e.outcome not in unlisted],
            "parts": [part.to_dict() for part in self.parts],
        }

    def raise_unless_ok(self) -> None:
        """For workflow engines: raise a `CaseportError` that says why, with no case content."""
        if not self.ok:
            raise CaseportError("\n".join([headline(self), *troubles(self)]))

    def __repr__(self) -> str:
        return (
            f"<Report {' '.join(f'{k}={n}' for k, n in self.counts.items() if n or k == 'read')}>"
        )


@dataclass(repr=False)
class Preview:
    """The result of `preview`."""

    source: str
    mapping: dict[str, list[str]]
    cases: list[Case]
    entries: list[Entry]
    """The rows that are rejected or skipped."""
    notes: list[str]

    @property
    def ok(self) -> bool:
        """Whether no row is rejected."""
        return all(entry.outcome is not Outcome.REJECTED for entry in self.entries)

    def to_dataframe(self) -> "pandas.DataFrame":
        """One row for each case. Values keep their Python types, so large integers stay exact."""
        import pandas

        parts = ["key", "input", "expected", "categories", "label", "description", "extra"]
        rows = [[getattr(case, part) for part in parts] for case in self.cases]
        return pandas.DataFrame(rows, columns=parts, dtype=object)

    def __repr__(self) -> str:
        return (
            f"<Preview of {self.source!r}: {len(self.cases)} cases, {len(self.entries)} other rows>"
        )


def _without_secrets(address: str) -> str:
    """A URL's query or password may be its credential."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", address) if "://" in address else address


def skips_by_reason(entries: list[Entry]) -> dict[str, int]:
    """Skipped rows, counted by reason."""
    reasons = (entry.reason for entry in entries if entry.outcome is Outcome.SKIPPED)
    general = ("the same as another row" if r.startswith(SAME_AS) else r for r in reasons)
    return dict(Counter(general).most_common())


def _to_dict(entry: Entry) -> dict[str, Json]:
    return {
        "outcome": entry.outcome.value,
        "key": entry.key,
        "line": entry.line,
        "place": entry.place,
        "record_id": entry.record_id,
        "reason": entry.reason,
        "detail": entry.detail,
        "changes": [{"field": c.field, "old": c.old, "new": c.new} for c in entry.changes],
    }

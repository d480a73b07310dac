"""A run in a few lines, for places where no case's content may go: chat and CI pages."""

import re
from collections import defaultdict

from caseport.entry import Outcome
from caseport.errors import CaseportError, ServiceError
from caseport.reporting.report import ROW_OUTCOMES, Report

_TROUBLE = (Outcome.CONFLICT, Outcome.REJECTED, Outcome.FAILED)
_MOST_PLACES = 10
_MOST_LINES = 50


def status(report: Report) -> str:
    """A word for the exit status."""
    return ("ok", "attention", "stopped")[report.exit_code]


def tally(report: Report) -> str:
    """The counts that matter, in a line."""
    counts = report.counts
    shown = [outcome for outcome in ROW_OUTCOMES if counts[outcome] or outcome in ROW_OUTCOMES[:3]]
    line = f"{report.read:,} read: " + ", ".join(f"{counts[o]:,} {o}" for o in shown)
    gone = f"; {report.missing:,} missing, {report.archived:,} archived" if report.missing else ""
    return line + gone


def headline(report: Report) -> str:
    """What ran, and how it ended."""
    verdict = ("is in order", "needs attention", "stopped")[report.exit_code]
    counts = "" if report.stopped_by else f" {tally(report)}"
    return f"{report.job or report.source} {verdict}.{counts}"


def troubles(report: Report) -> list[str]:
    """Each reason for concern, with the rows that have it. Keys are left out: one may be a case."""
    if report.parts:
        return [
            f"{part.job or part.source}: {line}" for part in report.parts for line in troubles(part)
        ]
    if report.stopped_by:
        return [_without_content(report.stopped_by)]
    places: defaultdict[tuple[Outcome, str], list[str]] = defaultdict(list)
    for entry in report.entries:
        if entry.outcome in _TROUBLE:
            places[entry.outcome, re.sub(r" \(trace [^)]*\)", "", entry.reason)].append(entry.place)
    lines = [
        f"{len(found):,} {outcome} ({', '.join(found[:_MOST_PLACES])}"
        f"{', ...' if found[_MOST_PLACES:] else ''}): {reason}"
        for (outcome, reason), found in places.items()
    ]
    return [*report.errors, *lines]


def markdown(report: Report) -> str:
    """A table of counts and a list of troubles."""
    names = list(report.counts)
    rows = [["Run", "Status", *names], ["---", "---", *["---:"] * len(names)]]
    for leaf in report.leaves():
        title = ": ".join(filter(None, (leaf.job, f"{leaf.source} → {leaf.target}")))
        rows.append([_code(title), status(leaf), *(f"{count:,}" for count in leaf.counts.values())])
    table = [f"| {' | '.join(row)} |" for row in rows]
    title = "### caseport" + (" (nothing was written)" if report.dry_run else "")
    listed = [f"- {_code(line)}" for line in troubles(report)[:_MOST_LINES]]
    return "\n".join([title, "", *table, "", *listed, ""])


def _code(text: str) -> str:
    """In a code span, a name cannot be a link, an image or a mention."""
    return "`" + " ".join(text.replace("`", "'").replace("|", "¦").split()) + "`"


def _without_content(error: CaseportError) -> str:
    if isinstance(error, ServiceError):
        return error.reason
    # Column names, in a file that has no header, are its first case.
    return re.split(r"\n| Did you mean", str(error))[0]

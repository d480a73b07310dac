"""A run in a few lines, for places where no case's content may go: chat and CI pages."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from caseport.entry import ROW_OUTCOMES, Outcome
from caseport.errors import CaseportError, ServiceError, SourceError

if TYPE_CHECKING:
    from caseport.reporting.report import Report

_TROUBLE = (Outcome.CONFLICT, Outcome.REJECTED, Outcome.FAILED)
_QUOTED = re.compile(r"""(?<!\w)(['"])(?:\\.|[^\\])*?\1(?!\w)|(?<= )[*!]\S+""")
_MOST_PLACES = 10
_MOST_LINES = 50


def status(report: Report) -> str:
    """A word for the exit status."""
    return ("ok", "attention", "stopped")[report.exit_code]


def counted(count: int, word: str) -> str:
    """A number and a word that may be a plural."""
    return f"{count:,} {word.removesuffix('s') if count == 1 else word}"


def tally(report: Report) -> str:
    """The counts that matter, in a line."""
    counts = report.counts
    shown = [outcome for outcome in ROW_OUTCOMES if counts[outcome] or outcome in ROW_OUTCOMES[:3]]
    line = f"{report.read:,} read: " + ", ".join(counted(counts[o], o) for o in shown)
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
        return [without_content(report.stopped_by)]
    places: defaultdict[tuple[Outcome, str], list[str]] = defaultdict(list)
    for entry in report.entries:
        if entry.outcome in _TROUBLE:
            places[entry.outcome, _masked(re.sub(r" \(trace [^)]*\)", "", entry.reason))].append(
                entry.place
            )
    lines = [
        f"{counted(len(found), outcome)} ({', '.join(found[:_MOST_PLACES])}"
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


def without_content(error: CaseportError) -> str:
    """Why a run stopped, without anything that a source's file could have put there."""
    if isinstance(error, ServiceError):
        return error.reason
    first_line = str(error).partition("\n")[0]
    return _masked(first_line) if isinstance(error, SourceError) else first_line


def _masked(text: str) -> str:
    """A name that is quoted from a file may be a case, as when the file has no header."""
    return _QUOTED.sub("…", text)

"""Results for people and for scripts. A case's text never acts as a terminal command or markup."""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

import click
from pydantic_core import to_json

from caseport import log
from caseport.adapter import Dataset
from caseport.cli.logs import logs_json
from caseport.entry import Change, Entry, Outcome
from caseport.report import ROW_OUTCOMES, Preview, Report
from caseport.values import Json

_LISTED = 20
_LISTED_CREATES = 5
_PREVIEWED = 5
_VALUE_WIDTH = 200
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {
    Outcome.CREATED: "green",
    Outcome.UPDATED: "green",
    Outcome.KEPT: "cyan",
    Outcome.CONFLICT: "yellow",
    Outcome.REJECTED: "red",
    Outcome.FAILED: "red",
}


def show_error(message: str) -> None:
    """Why the command stopped."""
    if logs_json():
        # Later lines list columns, which in a file with no header are a case.
        log.event(logging.ERROR, "stopped", error=message.partition("\n")[0])
    else:
        _say(click.style("Error: ", fg="red", bold=True) + _inert(message), err=True)


def show_report(report: Report, as_json: bool) -> None:
    """The mapping, the rows that deserve a look, and the counts."""
    if as_json:
        click.echo(json.dumps(report.to_dict()))
        return
    _say(_mapping(report.mapping))
    _show_entries(e for e in report.entries if _deserves_a_look(e, report.dry_run))
    for note in report.notes[:_LISTED]:
        _say(f"Note: {_inert(note)}")
    for error in report.errors:
        _say(click.style("Error: ", fg="red") + _inert(error))
    counts = report.counts
    shown = [o for o in ROW_OUTCOMES if counts[o] or o in ROW_OUTCOMES[:3]]
    summary = f"{report.read:,} read: " + ", ".join(f"{counts[o]:,} {o}" for o in shown)
    if report.missing:
        summary += f"; {report.missing:,} missing, {report.archived:,} archived"
    heading = _inert(f"{report.source} -> {report.target}")
    _say(f"{heading}{' (nothing was written)' if report.dry_run else ''}")
    _say(click.style(summary, bold=True))
    if report.failed:
        _say("Run the same command again to write the failed cases.")


def show_preview(preview: Preview, as_json: bool) -> None:
    """The first cases for a person, or all of them for a script."""
    rejected = sum(entry.outcome is Outcome.REJECTED for entry in preview.entries)
    if as_json:
        output = sys.stdout.buffer
        output.writelines(to_json(case) + b"\n" for case in preview.cases)
        output.flush()
        if logs_json():
            for entry in preview.entries:
                log.event(logging.WARNING, entry.outcome, line=entry.line, reason=entry.reason)
            return
    _say(_mapping(preview.mapping), err=as_json)
    for case in () if as_json else preview.cases[:_PREVIEWED]:
        _say(click.style(_inert(case.key), bold=True))
        for name, value in case.fields().items():
            _say(f"    {_inert(name)}: {_excerpt(_spelled(value))}")
    _show_entries(preview.entries, err=as_json)
    for note in preview.notes:
        _say(f"Note: {_inert(note)}", err=as_json)
    cases, skipped = len(preview.cases), len(preview.entries) - rejected
    summary = f"{cases + len(preview.entries):,} read: {cases:,} cases"
    summary += f", {skipped:,} skipped, {rejected:,} rejected"
    _say(click.style(summary, bold=True), err=as_json)


def show_datasets(datasets: Sequence[Dataset]) -> None:
    """One line for each dataset."""
    if not datasets:
        _say("No datasets yet.", err=True)
        return
    rows = [("NAME", "CASES", "ID")]
    rows += [(_inert(d.name), "?" if d.cases is None else f"{d.cases:,}", d.id) for d in datasets]
    width = max(len(name) for name, _, _ in rows)
    for name, cases, id in rows:
        _say(f"{name:<{width}}  {cases:>7}  {_inert(id)}")


def _deserves_a_look(entry: Entry, dry_run: bool) -> bool:
    routine = (
        (Outcome.UNCHANGED,)
        if dry_run
        else (Outcome.UNCHANGED, Outcome.CREATED, Outcome.UPDATED, Outcome.KEPT)
    )
    return entry.outcome not in routine


def _mapping(mapping: dict[str, list[str]]) -> str:
    parts = {
        role: ", ".join(columns[:_LISTED]) + (", ..." if columns[_LISTED:] else "")
        for role, columns in mapping.items()
    }
    if mapping and not mapping["key"]:
        parts["key"] = "(a digest of the input)"
    lines = [f"  {role:<11} <- {_inert(columns)}" for role, columns in parts.items() if columns]
    return "\n".join(["Mapping", *lines])


def _show_entries(entries: Iterable[Entry], *, err: bool = False) -> None:
    seen: Counter[Outcome] = Counter()
    hidden: Counter[Outcome] = Counter()
    for entry in entries:
        seen[entry.outcome] += 1
        if seen[entry.outcome] > (_LISTED_CREATES if entry.outcome is Outcome.CREATED else _LISTED):
            hidden[entry.outcome] += 1
            continue
        which = ", ".join(filter(None, (entry.place, entry.key and f"key {_excerpt(entry.key)}")))
        text = ": ".join(filter(None, (which, entry.reason, entry.detail)))
        outcome = click.style(f"{entry.outcome:<9}", fg=_COLOURS.get(entry.outcome))
        _say(f"{outcome} {_inert(text)}", err=err)
        for change in entry.changes:
            _say(_change(change, entry.outcome), err=err)
    if hidden:
        more = ", ".join(f"{count:,} more {outcome}" for outcome, count in hidden.items())
        _say(f"... and {more}. --json lists them all.", err=err)


def _change(change: Change, outcome: Outcome) -> str:
    name, old, new = _inert(change.field), _spelled(change.old), _spelled(change.new)
    if outcome is Outcome.CREATED:
        return f"    {name}: {_excerpt(new)}"
    # Long values are cut around the first place where they differ.
    start = 0
    if max(len(old), len(new)) > _VALUE_WIDTH:
        alike = sum(takewhile(bool, map(eq, old, new)))
        start = max(0, alike - _VALUE_WIDTH // 4)
    was, now = ("old", "new") if outcome is Outcome.UPDATED else ("target", "source")
    return f"    {name}\n      {was}: {_excerpt(old, start)}\n      {now}: {_excerpt(new, start)}"


def _spelled(value: Json) -> str:
    return "(none)" if value is None else json.dumps(value, ensure_ascii=False)


def _excerpt(text: str, start: int = 0) -> str:
    end = start + _VALUE_WIDTH
    return (
        "..." * (start > 0)
        + _inert(text[start:end]).replace("\n", r"\n")
        + "..." * (len(text) > end)
    )


def _inert(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _say(text: str, *, err: bool = False) -> None:
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=err)

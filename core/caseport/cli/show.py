"""Results for people and for scripts."""

import json
import logging
import os
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from operator import eq
from pathlib import Path

import click
from pydantic_core import to_json

from caseport import log
from caseport.adapter import Dataset
from caseport.case import Case
from caseport.cli.logs import logs_json
from caseport.cli.text import WIDTH, excerpt, inert, say, say_columns, say_table, spelled
from caseport.entry import Change, Entry, Outcome
from caseport.errors import CaseportError
from caseport.reporting.report import Preview, Report, skips_by_reason
from caseport.reporting.summary import counted, markdown, status, tally, without_content

_LISTED = 20
_LISTED_CREATES = 5
_PREVIEWED = 5
_ROUTINE = (Outcome.UNCHANGED, Outcome.CREATED, Outcome.UPDATED, Outcome.KEPT)
_COLOURS = {
    **dict.fromkeys((Outcome.CREATED, Outcome.UPDATED), "green"),
    **dict.fromkeys((Outcome.REJECTED, Outcome.FAILED), "red"),
    Outcome.KEPT: "cyan",
    Outcome.CONFLICT: "yellow",
}


def show_error(error: CaseportError) -> None:
    """Why the command stopped."""
    if logs_json():
        log.event(logging.ERROR, "stopped", error=without_content(error))
    else:
        say(click.style("Error: ", fg="red", bold=True) + inert(str(error)), err=True)


def show_report(report: Report, as_json: bool) -> None:
    """The mapping, the rows that deserve a look, and the counts."""
    add_step_summary(report)
    if as_json:
        click.echo(json.dumps(report.to_dict()))
        return
    if report.parts:
        _show_parts(report)
    else:
        _show_mapping(report.mapping)
        _show_details(report)
    unwritten = " (nothing was written)" if report.dry_run else ""
    say(inert(" -> ".join(filter(None, (report.source, report.target)))) + unwritten)
    say(click.style(tally(report), bold=True))
    if report.failed:
        say("Run the same command again to write the failed cases.")


def add_step_summary(report: Report) -> None:
    """Under GitHub Actions, put the report on the run's page."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with suppress(OSError), Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(markdown(report))


def show_preview(preview: Preview, as_json: bool) -> None:
    """The first cases for a person, or all of them for a script."""
    if as_json:
        sys.stdout.buffer.writelines(to_json(case) + b"\n" for case in preview.cases)
        sys.stdout.buffer.flush()
        if logs_json():
            for entry in preview.entries:
                log.event(logging.WARNING, entry.outcome, place=entry.place, reason=entry.reason)
            return
    _show_mapping(preview.mapping, err=as_json)
    if preview.cases and not as_json:
        _show_cases(preview.cases[:_PREVIEWED])
    _show_entries(preview.entries, err=as_json)
    for note in preview.notes:
        say(f"Note: {inert(note)}", err=as_json)
    counts = Counter(entry.outcome for entry in preview.entries)
    summary = (
        f"{len(preview.cases) + counts.total():,} read: {counted(len(preview.cases), 'cases')}"
    )
    summary += f", {counts[Outcome.SKIPPED]:,} skipped, {counts[Outcome.REJECTED]:,} rejected"
    say(click.style(summary, bold=True), err=as_json)


def show_datasets(datasets: Sequence[Dataset]) -> None:
    """One line for each dataset."""
    if not datasets:
        say("No datasets.", err=True)
        return
    rows = [("NAME", "CASES", "ID", "SOURCES (LAST CHANGE)")]
    for dataset in datasets:
        size = "?" if dataset.cases is None else f"{dataset.cases:,}"
        sources = (f"{name} ({when or 'none'})" for name, when in dataset.sources.items())
        rows.append((dataset.name, size, dataset.id, ", ".join(sources)))
    say_columns(rows, numeric=[1])


def _show_parts(report: Report) -> None:
    leaves = report.leaves()
    for leaf in leaves:
        if leaf.notes or leaf.errors or _worth_a_look(leaf):
            say(click.style(inert(": ".join(filter(None, (leaf.job, leaf.source)))), bold=True))
            _show_details(leaf)
    for error in report.own_errors():
        say(click.style("Error: ", fg="red") + inert(error))
    names = [name for n, (name, count) in enumerate(report.counts.items()) if count or n < 4]
    jobs = ["JOB"] if leaves[0].job else []
    rows = [[*jobs, "SOURCE", "TARGET", *map(str.upper, names), "STATUS"]]
    for leaf in leaves:
        counts = (f"{leaf.counts[name]:,}" for name in names)
        rows.append([*filter(None, [leaf.job]), leaf.source, leaf.target, *counts, status(leaf)])
    say_columns(rows, numeric=range(len(jobs) + 2, len(rows[0]) - 1))


def _show_details(report: Report) -> None:
    _show_entries(_worth_a_look(report))
    for note in report.notes[:_LISTED]:
        say(f"Note: {inert(note)}")
    for error in report.errors:
        say(click.style("Error: ", fg="red") + inert(error))


def _worth_a_look(report: Report) -> list[Entry]:
    routine = _ROUTINE[:1] if report.dry_run else _ROUTINE
    return [entry for entry in report.entries if entry.outcome not in routine]


def _show_mapping(mapping: dict[str, list[str]], *, err: bool = False) -> None:
    if mapping:
        say("Mapping", err=err)
    for part, columns in mapping.items():
        listed = ", ".join(columns[:_LISTED]) + (", ..." if columns[_LISTED:] else "")
        if listed or part == "key":
            say(f"  {part:<11} <- {inert(listed) or '(a digest of the input)'}", err=err)


def _show_cases(cases: Sequence[Case]) -> None:
    parts = ["input", "expected"]
    parts += [
        p
        for p in ("categories", "label", "description", "extra")
        if any(getattr(c, p) for c in cases)
    ]
    rows = [[case.key, *(spelled(getattr(case, part)) for part in parts)] for case in cases]
    say_table(["key", *parts], rows)


def _show_entries(entries: list[Entry], *, err: bool = False) -> None:
    skips = skips_by_reason(entries)
    if sum(skips.values()) > _LISTED:
        for reason, count in skips.items():
            say(f"{Outcome.SKIPPED:<9} {count:,} x {inert(reason)}", err=err)
        entries = [entry for entry in entries if entry.outcome is not Outcome.SKIPPED]
    seen: Counter[Outcome] = Counter()
    hidden: Counter[Outcome] = Counter()
    for entry in entries:
        seen[entry.outcome] += 1
        if seen[entry.outcome] > (_LISTED_CREATES if entry.outcome is Outcome.CREATED else _LISTED):
            hidden[entry.outcome] += 1
            continue
        which = ", ".join(filter(None, (entry.place, entry.key and f"key {excerpt(entry.key)}")))
        text = ": ".join(filter(None, (which, entry.reason, entry.detail)))
        outcome = click.style(f"{entry.outcome:<9}", fg=_COLOURS.get(entry.outcome))
        say(f"{outcome} {inert(text)}", err=err)
        for change in entry.changes:
            say(_change(change, entry.outcome), err=err)
    if hidden:
        more = ", ".join(f"{count:,} more {outcome}" for outcome, count in hidden.items())
        say(f"... and {more}. --json and --report list them all.", err=err)


def _change(change: Change, outcome: Outcome) -> str:
    name, old, new = inert(change.field), spelled(change.old), spelled(change.new)
    if outcome is Outcome.CREATED:
        return f"    {name}: {excerpt(new)}"
    # Long values are cut around the first place where they differ.
    start = 0
    if max(len(old), len(new)) > WIDTH:
        start = max(0, sum(takewhile(bool, map(eq, old, new))) - WIDTH // 4)
    was, now = ("old", "new") if outcome is Outcome.UPDATED else ("target", "source")
    return f"    {name}\n      {was}: {excerpt(old, start)}\n      {now}: {excerpt(new, start)}"

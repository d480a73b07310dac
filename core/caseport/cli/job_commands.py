"""The commands for job files."""

import json
import signal
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from caseport.cli.logs import log_options
from caseport.cli.params import address, json_option, options_of, parsed
from caseport.errors import UsageError
from caseport.options import ReadOptions

if TYPE_CHECKING:
    from caseport.jobs.file import JobFile

_PATH = click.Path(path_type=Path)


@click.command()
@address("source")
@address("target")
@click.option(
    "--file", type=_PATH, default="caseport.yaml", show_default=True, help="Where to write."
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@options_of(ReadOptions)
def init(source: str, target: str, file: Path, force: bool, **options: object) -> None:
    """Write a job file that syncs SOURCE to TARGET every night."""
    from caseport.cli.text import inert, say
    from caseport.jobs.init import init

    written = init(source, target, file, parsed(ReadOptions, options), force=force)
    for warning in written.warnings:
        say(click.style("Warning: ", fg="yellow") + inert(warning), err=True)
    say(f"Wrote {file}: {', '.join(written.jobs)}. Try it with: caseport run {file} --dry-run")


@click.command()
@click.argument("file", type=_PATH)
@click.argument("jobs", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show what would change. Write and send nothing.")
@click.option("--force", is_flag=True, help="Pass the guards this once.")
@click.option("--report", type=_PATH, metavar="FILE.html", help="Write the report as a web page.")
@json_option("Print the report as one JSON object.")
@log_options
def run(
    file: Path,
    jobs: tuple[str, ...],
    dry_run: bool,
    force: bool,
    report: Path | None,
    as_json: bool,
) -> None:
    """Run the JOBS in FILE once, or all of them. The exit status is the worst job's."""
    from caseport.cli.progress import progress_bar
    from caseport.cli.show import show_report
    from caseport.jobs.file import JobFile
    from caseport.jobs.run import run_jobs

    with progress_bar() as progress:
        result = run_jobs(
            JobFile.load(file, jobs), dry_run=dry_run, force=force, report=report, progress=progress
        )
    show_report(result, as_json)
    sys.exit(result.exit_code)


@click.command()
@click.argument("file", type=_PATH)
@click.argument("jobs", nargs=-1)
@click.option(
    "--emit",
    type=click.Choice(["github", "systemd", "cron", "kubernetes"]),
    help="Print what that scheduler needs, and exit.",
)
@click.option("--into", type=_PATH, metavar="FOLDER", help="Write --emit's files into this folder.")
@log_options
def schedule(file: Path, jobs: tuple[str, ...], emit: str | None, into: Path | None) -> None:
    """Stay in the foreground and run FILE's jobs on time."""
    from caseport.jobs.file import JobFile

    if emit:
        _emit(JobFile.load(file, jobs), emit, into)
    elif into:
        raise UsageError("--into goes with --emit.")
    else:
        _stay(JobFile.load(file, jobs))


@click.command()
@click.argument("kind", type=click.Choice(["jobs", "mapping"]))
def schema(kind: str) -> None:
    """Print the JSON Schema of job files or of mapping files."""
    from caseport.jobs.file import JobFileSpec
    from caseport.mapping.spec import MappingSpec

    model = JobFileSpec if kind == "jobs" else MappingSpec
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    click.echo(json.dumps(dialect | model.model_json_schema(), indent=2))


def _emit(file: "JobFile", scheduler: str, folder: Path | None) -> None:
    from caseport.cli.text import say
    from caseport.jobs.emit import emit

    files = emit(file, scheduler)
    if folder is None:
        say("\n".join(f"# {name}\n{text}" for name, text in files.items()).rstrip("\n"))
        return
    if existing := [str(folder / name) for name in files if (folder / name).exists()]:
        raise UsageError(f"{existing[0]} exists and may have been edited. Remove it first.")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
        say(f"Wrote {folder / name}")


def _stay(file: "JobFile") -> None:
    from zoneinfo import ZoneInfo

    from caseport.cli.text import inert, say
    from caseport.jobs.scheduler import run_on_schedule
    from caseport.reporting.report import Report
    from caseport.reporting.summary import headline, troubles

    def show(report: Report) -> None:
        lines = [
            f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC {headline(report)}",
            *troubles(report),
            *report.notes,
        ]
        say(inert("\n  ".join(lines)))

    stop = threading.Event()

    def on_signal(number: int, frame: object) -> None:
        # A second signal ends the process at once, which the next run recovers from.
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    for name, when in file.schedules().items():
        first = when.after(datetime.now(UTC)).astimezone(ZoneInfo(when.timezone))
        say(f"{name}: next run at {first:%Y-%m-%d %H:%M} {when.timezone}")
    run_on_schedule(file, stop, show)
    say("Stopped.")

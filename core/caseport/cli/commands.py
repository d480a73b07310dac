"""The commands. Each imports the engine only when it runs, which keeps `--help` quick."""

import json
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

import click
from click.shell_completion import shell_complete

from caseport.cli import job_commands
from caseport.cli.logs import log_options
from caseport.cli.params import address, json_option, options_of, parsed
from caseport.errors import CaseportError, GuardError
from caseport.options import ReadOptions, SyncOptions, VerifyOptions

STOPPED = 2
INTERRUPTED = 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Word every error once."""
        try:
            return super().invoke(ctx)
        except CaseportError as error:
            from caseport.cli.show import show_error

            show_error(error)
            ctx.exit(STOPPED)
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            click.echo(f"Error: {error.strerror or error}.", err=True)
            ctx.exit(1)
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Run the same command again to finish.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="caseport", message="%(prog)s %(version)s")
def cli() -> None:
    """Copy evaluation cases between files and eval tools. Running it again is always safe.

    \b
    An address is a path, - for standard input, or tool:name.
      caseport sync cases.csv sandbox:support    rehearse on this machine
      caseport sync cases.csv atlan:support      write to the Atlan registry
      caseport sync 'langsmith:*' atlan:         move a whole account
      caseport sync zendesk:acme atlan:inbox     turn tickets into cases
      caseport init cases.csv atlan:support      set up a nightly sync

    \b
    Exit status: 0 done; 1 some cases need attention; 2 stopped before any write.
    For `run`, it is the worst job's.
    """


for _command in (job_commands.init, job_commands.run, job_commands.schedule, job_commands.schema):
    cli.add_command(_command)


@cli.command()
@address("source")
@address("target")
@options_of(SyncOptions)
@json_option("Print the report as one JSON object.")
@log_options
def sync(source: str, target: str, as_json: bool, **options: object) -> None:
    """Copy cases from SOURCE to TARGET, and keep reviewers' edits."""
    _compare(source, target, parsed(SyncOptions, options), as_json)


@cli.command()
@address("source")
@address("target")
@options_of(VerifyOptions)
@json_option("Print the report as one JSON object.")
@log_options
def verify(source: str, target: str, as_json: bool, **options: object) -> None:
    """Exit with 1 if a sync would write, reject a row or find a conflict."""
    _compare(source, target, parsed(VerifyOptions, options), as_json)


def _compare(source: str, target: str, options: VerifyOptions, as_json: bool) -> None:
    from caseport.accounts import run_all
    from caseport.cli.progress import progress_bar
    from caseport.cli.show import add_step_summary, show_report
    from caseport.engine import Job
    from caseport.reporting.report import Report

    try:
        with progress_bar() as progress:
            report = run_all(Job(source, target, options), progress)
    except CaseportError as error:
        if isinstance(error, GuardError) and error.report and getattr(options, "dry_run", True):
            show_report(error.report, as_json)
        else:
            add_step_summary(Report.of_stop(source, target, error))
        raise
    show_report(report, as_json)
    sys.exit(report.exit_code)


@cli.command()
@address("source")
@options_of(ReadOptions)
@json_option("Print every case as JSON, one on each line.")
@log_options
def preview(source: str, as_json: bool, **options: object) -> None:
    """Show SOURCE's cases as a task and a scorer would get them."""
    from caseport.cli.show import show_preview
    from caseport.engine import run_preview

    result = run_preview(source, parsed(ReadOptions, options))
    show_preview(result, as_json)
    sys.exit(0 if result.ok else 1)


@cli.command()
@address("tool")
@json_option("Print each dataset as JSON, one on each line.")
@log_options
def ls(tool: str, as_json: bool) -> None:
    """List the datasets in TOOL, as in `caseport ls atlan:`."""
    from caseport.accounts import list_datasets
    from caseport.cli.show import show_datasets

    datasets = list_datasets(tool)
    if not as_json:
        show_datasets(datasets)
        return
    for dataset in datasets:
        click.echo(json.dumps(asdict(dataset)))


@cli.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8787,
    show_default=True,
    help="0 picks a free one.",
)
def sandbox(port: int) -> None:
    """Serve the local registry on 127.0.0.1, for other Atlan clients."""
    from caseport.adapter import Context
    from caseport.plugins import load

    def announce(variables: Mapping[str, str]) -> None:
        click.echo("The sandbox is running; Ctrl-C stops it. Point a client at it with:", err=True)
        for name, value in variables.items():
            click.echo(f"export {name}={value}")

    with ExitStack() as cleanup:
        if serve := load("sandbox").serve:
            serve(port, Context(SyncOptions(), cleanup), announce)


@cli.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes SHELL complete caseport's commands.

    \b
    bash, zsh:  eval "$(caseport completion bash)"
    fish:       caseport completion fish | source
    """
    shell_complete(cli, {}, "caseport", "_CASEPORT_COMPLETE", f"{shell}_source")

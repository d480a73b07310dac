"""Running a job file's jobs once."""

import logging
import os
import traceback
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from caseport import log
from caseport.accounts import run_all
from caseport.apply import Progress
from caseport.engine import Job
from caseport.errors import CaseportError, UsageError
from caseport.jobs.file import JobFile, JobSpec, variable_in
from caseport.jobs.notify import notify
from caseport.options import SyncOptions
from caseport.reporting.outputs import check_outputs, write_outputs
from caseport.reporting.report import Report
from caseport.reporting.summary import without_content


def run_jobs(
    file: JobFile,
    *,
    dry_run: bool = False,
    force: bool = False,
    report: Path | None = None,
    progress: Progress = lambda done, total: None,
) -> Report:
    """One job's failure does not stop the others."""
    outputs = SyncOptions(report=report)
    check_outputs(outputs, file.path)
    once = {name: True for name, given in {"dry_run": dry_run, "force": force}.items() if given}
    parts = [
        run_job(name, job.model_copy(update=once), progress) for name, job in file.jobs.items()
    ]
    whole = Report.of_parts(file.path.name, "", parts)
    # The status is that of the worst job.
    whole.stopped_by = next((part.stopped_by for part in parts if part.stopped_by), None)
    write_outputs(outputs, whole)
    return whole


def run_job(name: str, spec: JobSpec, progress: Progress = lambda done, total: None) -> Report:
    """Run one job and tell those who asked to hear. Whatever goes wrong is in the report."""
    try:
        source, target = _address(spec.source), _address(spec.target)
        job = Job(source, target, spec, _environ(spec.source_env), _environ(spec.target_env))
        report = run_all(job, progress)
    except CaseportError as error:
        report = Report.of_stop(spec.source, spec.target, error)
    except Exception as bug:
        # An adapter's bug must not silence the alarm. Its text could quote a case.
        log.event(
            logging.ERROR,
            "crashed",
            job=name,
            trace="".join(traceback.format_tb(bug.__traceback__)),
        )
        failure = CaseportError(f"It crashed with {type(bug).__name__}. --log text shows where.")
        report = Report.of_stop(spec.source, spec.target, failure)
    report = replace(report, job=name)
    if report.stopped_by:
        log.event(logging.ERROR, "stopped", job=name, error=without_content(report.stopped_by))
    if spec.webhook_env and not os.environ.get(spec.webhook_env):
        report.notes.append(f"{spec.webhook_env} is not set, so nobody would hear of a failure.")
    if not spec.dry_run:
        report.errors += notify(spec, report)
    return report


def _address(given: str) -> str:
    return _environ({"address": name})["address"] if (name := variable_in(given)) else given


def _environ(stand_ins: Mapping[str, str]) -> dict[str, str]:
    # Falling back on the usual variable would send the run to another account.
    if unset := [name for name in stand_ins.values() if not os.environ.get(name, "").strip()]:
        raise UsageError(f"Set {' and '.join(unset)} in the environment.")
    return {**os.environ, **{usual: os.environ[name] for usual, name in stand_ins.items()}}

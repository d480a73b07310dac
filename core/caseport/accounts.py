"""Whole accounts: listing a tool's datasets, and syncing all that match a pattern."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from fnmatch import fnmatchcase

from caseport import plugins
from caseport.adapter import Context, Dataset
from caseport.apply import Progress
from caseport.engine import Job, run_sync
from caseport.errors import CaseportError, GuardError, SourceError, Unavailable, UsageError
from caseport.options import SyncOptions
from caseport.reporting.outputs import check_outputs, write_outputs
from caseport.reporting.report import Report
from caseport.target import Store

_MOST_OUTAGES = 3


def list_datasets(
    address: str, environ: Mapping[str, str] = os.environ, options: SyncOptions | None = None
) -> list[Dataset]:
    """The datasets of `tool:`, or those that match `tool:PATTERN`, by name."""
    tool, _, pattern = address.partition(":")
    if not (datasets := plugins.load(tool).datasets):
        raise UsageError(f"{address!r} cannot be listed. Name a tool, as in atlan: or sandbox:.")
    with ExitStack() as cleanup:
        found = list(datasets(Context(options or SyncOptions(), cleanup, environ)))
    matching = [
        dataset
        for dataset in found
        if pattern in ("", dataset.name, dataset.id)
        or any(
            fnmatchcase(name, pattern) for name in (dataset.name, dataset.address or dataset.name)
        )
    ]
    return sorted(matching, key=lambda dataset: dataset.name)


def run_all(job: Job, progress: Progress = lambda done, total: None) -> Report:
    """Run a job, once for each dataset if it names many, and write the files that it asks for."""
    check_outputs(job.options, job.source, job.target)
    if is_many(job):
        report = Report.of_parts(str(job.source), str(job.target), _run_each(expand(job), progress))
    else:
        try:
            report = run_sync(job, progress)
        except GuardError as guard:
            # Whoever must decide on --force needs to see the plan.
            write_outputs(job.options, Report.of_stop(str(job.source), str(job.target), guard))
            raise
    write_outputs(job.options, report)
    return report


def is_many(job: Job) -> bool:
    """Whether the target leaves each dataset's name to the source: `atlan:`, or `out/*.jsonl`."""
    if not isinstance(job.source, str) or isinstance(job.target, Store):
        return False
    tool, pattern = plugins.split(job.source)
    if tool == "file":
        return False
    name = plugins.split(str(job.target))[1]
    if name and "*" not in name and "*" in pattern:
        raise UsageError(
            f"{job.source} is many datasets, and {job.target} is one. Leave out the target's name, "
            "as in atlan:, or put a * in it."
        )
    return not name or "*" in name


def expand(job: Job) -> list[tuple[Dataset, Job]]:
    """One job for each dataset that the source's pattern matches."""
    if job.options.source_name:
        raise UsageError("--source-name names one source. Leave it out for many datasets.")
    source, target = str(job.source), str(job.target)
    datasets = list_datasets(source, job.source_environ, job.options.widened())
    if not datasets:
        raise SourceError(
            f"No dataset matches {source}. See caseport ls {plugins.split(source)[0]}:."
        )
    name_for = plugins.load(plugins.split(target)[0]).dataset_name
    template = target if "*" in target else target + "*"

    jobs, claims = [], defaultdict(list)
    for dataset in datasets:
        address = template.replace("*", name_for(dataset.name))
        claims[address.casefold()].append(f"{dataset.name!r} ({dataset.address or dataset.id})")
        own = f"{plugins.split(source)[0]}:{dataset.address or dataset.name}"
        jobs.append((dataset, replace(job, source=own, target=address)))
    for address, rivals in claims.items():
        if len(rivals) > 1:
            raise UsageError(
                f"{' and '.join(rivals)} would all go to {address}. Rename one, or narrow the "
                "pattern and give it names of its own, as in atlan:old-*."
            )
    return jobs


def _run_each(jobs: list[tuple[Dataset, Job]], progress: Progress) -> list[Report]:
    # `NAME-2` goes before `NAME`, whose further parts could otherwise take that name.
    jobs = sorted(jobs, key=lambda pair: not re.search(r"-\d+$", str(pair[1].target)))
    reports: list[Report] = []
    for dataset, job in jobs:
        source = f"{plugins.split(str(job.source))[0]}:{dataset.name}"
        recent = [report.stopped_by for report in reports[-_MOST_OUTAGES:]]
        try:
            if sum(isinstance(error, Unavailable) for error in recent) == _MOST_OUTAGES:
                raise Unavailable("not tried, since the service is down. Run it again later")
            reports.append(run_sync(job, progress))
        except CaseportError as error:
            reports.append(Report.of_stop(source, str(job.target), error))
    return reports

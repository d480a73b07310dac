"""Writing a first job file."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from caseport import plugins
from caseport.accounts import expand, is_many
from caseport.engine import Job, run_preview
from caseport.errors import CaseportError, UsageError
from caseport.jobs.emit import secrets_of
from caseport.jobs.file import JobSpec, is_local
from caseport.mapping.load import presets
from caseport.options import ReadOptions
from caseport.reporting.report import Preview

NO_KEY = (
    "it has no key column, so a case is known by its input, and fixing a typo in one makes a "
    "second case. Add an `id` column before the first sync, or name one with `key`."
)
_REMOTE_SAMPLE = 50
_PLAIN = re.compile(r"(?!(?:true|false|null|yes|no|on|off)$)[a-z][\w./:-]*\w", re.ASCII | re.I)
_HEAD = """\
# Jobs for `caseport run` and `caseport schedule`. Commit this file: it holds no secrets.
# A job takes any option of `caseport sync`, with _ for -. Paths are relative to this file.
version: 1

defaults:
  schedule: "17 4 * * *" # minute hour day month weekday
  timezone: {timezone}
  # webhook_env: SLACK_WEBHOOK_URL # the variable that holds a webhook to tell of failures

jobs:
"""


@dataclass(frozen=True)
class Written:
    """The result of `init`."""

    path: Path
    jobs: list[str]
    warnings: list[str]


def init(source: str, target: str, path: Path, options: ReadOptions, *, force: bool) -> Written:
    """Look at the source, and write a job file that runs as it is."""
    if path.exists() and not force:
        raise UsageError(f"{path} exists. Name another with --file, or replace it with --force.")
    if callable(options.mapping):
        raise UsageError("A job file cannot hold a Python function. Use a mapping file.")
    JobSpec.parse({"source": source, "target": target})
    whole = Job(source, target, options.widened())
    tool, dataset = plugins.split(target)
    if not plugins.load(tool).target or not (dataset or is_many(whole)):
        raise UsageError(f"{target} cannot be this source's target. Name one, as in atlan:support.")
    jobs = [job for _, job in expand(whole)] if is_many(whole) else [whole]

    text = _HEAD.format(timezone=_local_timezone())
    names: list[str] = []
    warnings, failures = [], []
    for job in jobs:
        name = _job_name(str(job.target), names)
        names.append(name)
        lines = [f"  {_quoted(name)}:", *_settings(job, options, path.absolute().parent)]
        try:
            preview = _look_at(str(job.source), options)
        except CaseportError as error:
            failures.append(error)
            warnings.append(f"{job.source} is commented out: {error}")
            lines = [
                f"  # {line.removeprefix('  ')}" for line in (*str(error).splitlines(), *lines)
            ]
        else:
            lines += _comments(job, preview)
            if preview.mapping and not preview.mapping["key"]:
                warnings.append(f"{preview.source}: {NO_KEY}")
                lines.append(f"    # WARNING: {NO_KEY}")
        text += "".join(_printable(line) + "\n" for line in lines)
    if len(failures) == len(jobs):
        raise failures[0]
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from None
    return Written(path, names, warnings)


def _look_at(source: str, options: ReadOptions) -> Preview:
    sample = {} if is_local(source) else {"limit": _REMOTE_SAMPLE}
    return run_preview(source, options.model_copy(update=sample))


def _settings(job: Job, options: ReadOptions, folder: Path) -> list[str]:
    settings = {"source": job.source, "target": job.target}
    settings |= options.model_dump(mode="json", exclude_defaults=True)
    for name in ("source", "target", "mapping"):
        value = str(settings.get(name, ""))
        if value and is_local(value) and not (name == "mapping" and value in presets()):
            settings[name] = Path(os.path.relpath(os.path.expanduser(value), folder)).as_posix()  # noqa: PTH111
    return [f"    {name}: {_quoted(value)}" for name, value in settings.items()]


def _comments(job: Job, preview: Preview) -> list[str]:
    parts = [
        f"{part} <- {', '.join(columns[:10])}"
        for part, columns in preview.mapping.items()
        if columns
    ]
    lines = [f"    # Read as: {'; '.join(parts)}"]
    if needed := secrets_of(JobSpec(source=str(job.source), target=str(job.target))):
        lines.append(f"    # Needs in the environment: {', '.join(needed)}")
    if (
        is_local(str(job.source))
        and not Path(str(job.source)).is_file()
        and not job.options.source_name
    ):
        # Its name would otherwise change with the name of the folder that it is checked out in.
        lines.insert(0, f"    source_name: {_quoted(preview.source)}")
    lines.append(
        "    # ping_env: PING_URL # the variable that holds a URL to call after each good run"
    )
    return [*lines, "    # prune: true # archive unedited records that have left the source"]


def _job_name(target: str, taken: list[str]) -> str:
    tool, name = plugins.split(target)
    title = Path(name).stem if tool == "file" else name
    name = re.sub(r"[^A-Za-z0-9_.]+", "-", title)[:80].strip("-_.") or "job"
    return f"{name}-{len(taken) + 1}" if name in taken else name


def _local_timezone() -> str:
    from zoneinfo import available_timezones

    from tzlocal import get_localzone_name

    try:
        name = get_localzone_name()
    except (LookupError, ValueError, OSError):
        return "UTC"
    return name if name in available_timezones() and name != "Etc/UTC" else "UTC"


def _quoted(value: object) -> str:
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value)
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def _printable(line: str) -> str:
    """A line break in a column's name must not end its comment."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)

"""The job file. This is a stored format."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from caseport import plugins
from caseport.config import ConfigFile, did_you_mean
from caseport.errors import UsageError
from caseport.jobs import cron
from caseport.mapping.load import presets
from caseport.options import SyncOptions

VERSION = 1
JOB_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_SECRET_IN_URL = re.compile(r"://[^/]*:[^/]*@|[?&][\w-]*(token|key|sig|secret|auth|pass)", re.I)


def _variable(name: str) -> str:
    # The message does not quote it: what stands here by mistake is the secret itself.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the NAME of an environment variable, in capitals, and not its value")
    return name


def _timezone(name: str) -> str:
    if name != "UTC" and name not in (known := available_timezones()):
        hint = did_you_mean(name, known).rstrip("?") or " Give one like Europe/Berlin"
        raise ValueError(f"{name!r} is not a time zone.{hint}")
    return name


def _address(address: str) -> str:
    if address == "-":
        raise ValueError("a job cannot use standard input. Name a file")
    if "://" in address and _SECRET_IN_URL.search(address):
        raise ValueError(
            "a job file holds no secrets. Put the address in a variable, and write $ITS_NAME"
        )
    return address


def _job_name(name: str) -> str:
    if not JOB_NAME.fullmatch(name):
        raise ValueError("a job's name takes letters, digits, '-', '_' and '.'")
    return name


_Variable = Annotated[str, AfterValidator(_variable)]
_Address = Annotated[str, Field(min_length=1), AfterValidator(_address)]


class JobSettings(SyncOptions):
    """Any option of `caseport sync`, and when and how the job runs."""

    schedule: Annotated[str, AfterValidator(cron.checked)] | None = Field(
        default=None, description="A cron expression of five fields."
    )
    timezone: Annotated[str, AfterValidator(_timezone)] = Field(
        default="UTC", description="The IANA time zone of the schedule."
    )
    source_env: dict[_Variable, _Variable] = Field(
        default={}, description="The source's variables, each with the one to read in its place."
    )
    target_env: dict[_Variable, _Variable] = Field(
        default={}, description="The same for the target."
    )
    webhook_env: _Variable | None = Field(
        default=None, description="The variable that holds a Slack-compatible webhook's URL."
    )
    notify: Literal["failure", "always"] = Field(
        default="failure", description="When the webhook is called."
    )
    ping_env: _Variable | None = Field(
        default=None, description="The variable that holds a URL to call after each good run."
    )


class JobSpec(JobSettings):
    """One sync."""

    source: _Address
    target: _Address


class JobFileSpec(BaseModel):
    """Named syncs. Paths are relative to this file."""

    model_config = ConfigDict(extra="forbid", defer_build=True, title="caseport jobs")

    version: Literal[1] = 1
    defaults: JobSettings | None = Field(default=None, description="Settings for every job.")
    jobs: dict[Annotated[str, AfterValidator(_job_name)], JobSpec] = Field(min_length=1)


@dataclass(frozen=True)
class JobFile:
    """A job file's jobs, with their defaults filled in and their paths resolved."""

    path: Path
    jobs: dict[str, JobSpec]

    @classmethod
    def load(cls, path: str | os.PathLike[str], names: Sequence[str] = ()) -> "JobFile":
        """All jobs, or only the named ones."""
        file = ConfigFile.read(Path(path), VERSION)
        spec = file.validated(JobFileSpec)
        for name in names:
            if name not in spec.jobs:
                hint = did_you_mean(name, spec.jobs)
                raise UsageError(
                    f"{path} has no job {name!r}.{hint} It has {', '.join(spec.jobs)}."
                )
        written, jobs = file.document.value, {}
        for name in spec.jobs:
            merged = {**(written.get("defaults") or {}), **written["jobs"][name]}
            job = file.validated(JobSpec, merged, at=("jobs", name))
            jobs[name] = _beside(Path(path).absolute().parent, job)
        _refuse_sharing(file, jobs)
        return cls(Path(path), {name: jobs[name] for name in names or jobs})

    def schedules(self) -> dict[str, cron.Schedule]:
        """The jobs that have a schedule."""
        found = {
            name: cron.Schedule(job.schedule, job.timezone)
            for name, job in self.jobs.items()
            if job.schedule
        }
        if not found:
            raise UsageError(f"No job in {self.path} has a schedule. Add one, as in '17 4 * * *'.")
        return found


def variable_in(address: str) -> str | None:
    """The variable that `$NAME` stands for."""
    match = re.fullmatch(r"\$([A-Z_][A-Z0-9_]*)", address)
    return match[1] if match else None


def is_local(address: str) -> bool:
    """Whether an address is a path on this machine."""
    return plugins.split(address)[0] == "file" and "://" not in address and not variable_in(address)


def _refuse_sharing(file: ConfigFile, jobs: dict[str, JobSpec]) -> None:
    for setting in ("rejects", "report", "ping_env"):
        owners: dict[object, str] = {}
        for name, job in jobs.items():
            if (value := getattr(job, setting)) and owners.setdefault(value, name) != name:
                raise UsageError(
                    f"{file.place('jobs', name, setting)}: {name} and {owners[value]} share one "
                    f"{setting}, so a good run would hide a bad one. Give each its own."
                )


def _beside(folder: Path, job: JobSpec) -> JobSpec:
    def resolved(path: object) -> Path:
        return folder / os.path.expanduser(str(path))  # noqa: PTH111

    sides = {side: getattr(job, side) for side in ("source", "target")}
    paths = {
        side: plugins.split(address)[1] for side, address in sides.items() if is_local(address)
    }
    if job.mapping and job.mapping not in presets():
        paths["mapping"] = str(job.mapping)
    outputs = {
        name: resolved(path) for name in ("rejects", "report") if (path := getattr(job, name))
    }
    return job.model_copy(update={name: str(resolved(p)) for name, p in paths.items()} | outputs)

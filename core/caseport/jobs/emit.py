"""What other schedulers need in order to run a job file."""

import json
import os
import re
import shlex
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from caseport import plugins
from caseport.errors import UsageError
from caseport.jobs.file import JobFile, JobSpec, variable_in
from caseport.values import digest

Files = dict[str, str]
"""Each file's name, and its text."""

_GITHUBS_OWN = re.compile("GITHUB_(?!TOKEN$)")


def emit(file: JobFile, scheduler: str) -> Files:
    """The files for `github`, `systemd`, `cron` or `kubernetes`."""
    if not str(file.path.absolute()).isprintable() or "${{" in str(file.path):
        raise UsageError(f"A scheduler cannot be given the path {str(file.path)!r}. Rename it.")
    return _EMITTERS[scheduler](file)


def secrets_of(job: JobSpec) -> list[str]:
    """The variables that a job needs, and those of its adapters' others that are set here."""
    names: list[str | None] = []
    for address, stand_ins in ((job.source, job.source_env), (job.target, job.target_env)):
        names.append(variable_in(address))
        adapter = plugins.load(plugins.split(address)[0])
        is_set = [name for name in adapter.optional_variables if os.environ.get(name)]
        names += [stand_ins.get(name, name) for name in (*adapter.variables, *is_set, *stand_ins)]
    return [*dict.fromkeys(filter(None, [*names, job.webhook_env, job.ping_env]))]


def _to_set(*jobs: JobSpec) -> str:
    return ", ".join(dict.fromkeys(name for job in jobs for name in secrets_of(job))) or "none"


def _in_repository(path: Path) -> str:
    path = path.resolve()
    here = Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent
    root = next((folder for folder in path.parents if (folder / ".git").exists()), here)
    return path.relative_to(root).as_posix()


def _label(name: str) -> str:
    """A name that Kubernetes and GitHub take, and that stays unique."""
    label = re.sub(r"[^a-z0-9]+", "-", name.lower())[:34].strip("-")
    return f"caseport-{label}" + ("" if label == name else f"-{digest(name, 3)}")


def _github(file: JobFile) -> Files:
    schedules = file.schedules()
    for job in file.jobs.values():
        for name in (*job.source_env.values(), *job.target_env.values(), job.webhook_env or ""):
            if _GITHUBS_OWN.match(name):
                raise UsageError(f"GitHub allows no secret named {name}. Use another variable.")
    triggers = "".join(
        f"    - cron: {json.dumps(schedule.portable())}\n"
        + (f"      timezone: {schedule.timezone}\n" if schedule.timezone != "UTC" else "")
        for schedule in dict.fromkeys(schedules.values())
    )
    text = f"""\
# Repository secrets to set: {_to_set(*(file.jobs[name] for name in schedules))}
# Repository variable to set: CASEPORT_PACKAGE, what pip installs caseport from, such as a git URL.
name: caseport
"on":
  workflow_dispatch:
  schedule:
{triggers}permissions:
  contents: read
jobs:
"""
    for name, schedule in schedules.items():
        command = shlex.join(["caseport", "run", f"./{_in_repository(file.path)}", name])
        secrets = [s for s in secrets_of(file.jobs[name]) if not _GITHUBS_OWN.match(s)]
        variables = "".join(f"          {s}: ${{{{ secrets.{s} }}}}\n" for s in secrets)
        text += f"""\
  {_label(name)}:
    if: github.event_name == 'workflow_dispatch' || github.event.schedule == '{schedule.portable()}'
    runs-on: ubuntu-latest
    concurrency:
      group: {_label(name)}
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "${{CASEPORT_PACKAGE:?set this repository variable}}"
        env:
          CASEPORT_PACKAGE: ${{{{ vars.CASEPORT_PACKAGE }}}}
      - run: {json.dumps(command, ensure_ascii=False)}
{"        env:" + chr(10) + variables if variables else ""}"""
    return {".github/workflows/caseport.yml": text}


def _command(file: JobFile, name: str) -> list[str]:
    return [sys.executable, "-m", "caseport", "run", str(file.path.absolute()), name]


def _systemd(file: JobFile) -> Files:
    files = {}
    for name, schedule in file.schedules().items():
        unit = _label(name)
        words = (json.dumps(word, ensure_ascii=False) for word in _command(file, name))
        files[f"{unit}.service"] = f"""\
# Put this in ~/.config/systemd/user. A oneshot service is not started while it runs.
# Secrets to set in ~/.config/caseport/env, as NAME=value: {_to_set(file.jobs[name])}
[Unit]
Description=caseport job {name}

[Service]
Type=oneshot
EnvironmentFile=-%h/.config/caseport/env
ExecStart={" ".join(words).replace("%", "%%").replace("$", "$$")}
"""
        times = "".join(f"OnCalendar={time}\n" for time in schedule.on_calendar())
        files[f"{unit}.timer"] = f"""\
# Start it with: systemctl --user enable --now {unit}.timer && loginctl enable-linger
[Unit]
Description=Schedule of caseport job {name}

[Timer]
{times}Persistent=true

[Install]
WantedBy=timers.target
"""
    return files


def _cron(file: JobFile) -> Files:
    schedules = file.schedules()
    secrets = _to_set(*(file.jobs[name] for name in schedules))
    text = f"""\
# Add this with `crontab -e`. flock keeps a job from running beside itself.
# Secrets to set in ~/.config/caseport/env, as NAME='value': {secrets}
# That file must exist, even if empty. Debian's cron ignores CRON_TZ and uses the machine's zone.
"""
    for name, schedule in schedules.items():
        lock = f'"$HOME/.config/caseport/{_label(name)}.lock"'
        command = shlex.join(_command(file, name)).replace("%", r"\%")
        text += f"CRON_TZ={schedule.timezone}\n{schedule.portable()} "
        text += f'set -a; . "$HOME/.config/caseport/env"; flock -n {lock} {command}\n'
    return {"caseport.cron": text}


def _kubernetes(file: JobFile) -> Files:
    documents = []
    for name, schedule in file.schedules().items():
        arguments = [
            "caseport",
            "run",
            f"/work/{_in_repository(file.path)}".replace("$", "$$"),
            name,
        ]
        variables = [
            {
                "name": secret,
                "valueFrom": {
                    "secretKeyRef": {"name": "caseport", "key": secret, "optional": True}
                },
            }
            for secret in secrets_of(file.jobs[name])
        ]
        listed = "".join(f"\n                - {json.dumps(variable)}" for variable in variables)
        documents.append(f"""\
# Keys to set in the secret `caseport`: {_to_set(file.jobs[name])}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {_label(name)}
spec:
  schedule: {json.dumps(schedule.portable())}
  timeZone: {schedule.timezone}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: caseport
              # Your own image, with caseport installed and this repository at /work.
              image: registry.invalid/caseport:{version("caseport")}
              command: {json.dumps(arguments, ensure_ascii=False)}
              env:{listed or " []"}
""")
    return {"caseport-cronjobs.yaml": "---\n".join(documents)}


_EMITTERS: dict[str, Callable[[JobFile], Files]] = {
    "github": _github,
    "systemd": _systemd,
    "cron": _cron,
    "kubernetes": _kubernetes,
}

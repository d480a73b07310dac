"""Running on time, and handing jobs to other schedulers."""

import re
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import caseport
from caseport.jobs import scheduler
from caseport.jobs.cron import Schedule
from caseport.yamltext import load_yaml
from tests.support.registry import always, is_bulk

JOBS = """\
defaults: {timezone: Europe/Berlin, webhook_env: SLACK_URL}
jobs:
  Nightly_1: {source: cases.csv, target: "atlan:cases", schedule: "30 2 1 * 1,7"}
  move:
    source: atlan:cases
    source_env: {ATLAN_API_KEY: OLD_KEY}
    target: sandbox:copy
    schedule: "@hourly"
    timezone: UTC
"""


@pytest.fixture
def file():
    path = Path("my 100% $evals/caseport.yaml")
    path.parent.mkdir()
    path.write_text(JOBS)
    (path.parent / "cases.csv").write_text("id,question,answer\n1,Q,A\n")
    return path


def runs(expression, start, count):
    moment, zone = datetime.fromisoformat(start), ZoneInfo("Europe/Berlin")
    schedule = Schedule(expression, zone.key)
    return [
        f"{(moment := schedule.after(moment)).astimezone(zone):%d %H:%M%z}" for _ in range(count)
    ]


def test_a_time_that_a_clock_change_skips_or_repeats_comes_once():
    assert runs("30 2 * * *", "2027-03-27T12:00Z", 2) == ["28 03:00+0200", "29 02:30+0200"]
    assert runs("30 2 * * *", "2027-10-30T12:00Z", 2) == ["31 02:30+0200", "01 02:30+0100"]
    assert runs("30 2 * * *", "2027-10-31T01:10Z", 1) == ["01 02:30+0100"]
    assert runs("0 * * * *", "2027-10-30T23:30Z", 3) == [
        "31 02:00+0200",
        "31 02:00+0100",
        "31 03:00+0100",
    ]


def test_missed_times_catch_up_once_and_a_job_never_overlaps_itself(file, monkeypatch):
    now = datetime.now(UTC)
    missed = [now - timedelta(days=days) for days in (3, 2, 1)]
    while_running = [now + timedelta(milliseconds=ms) for ms in range(300, 400, 20)]
    times = iter([*missed, *while_running])
    all_passed, stop, calls = threading.Event(), threading.Event(), []

    def after(self, moment):
        if self.due is None or self.due <= moment:
            type(self).due = next(times, None) or all_passed.set() or now + timedelta(days=1)
        return self.due

    def run_job(name, spec):
        calls.append(name)
        all_passed.wait(30)

    monkeypatch.setattr(Schedule, "due", None, raising=False)
    monkeypatch.setattr(Schedule, "after", after)
    monkeypatch.setattr(scheduler, "run_job", run_job)
    caseport.schedule(file, "move", stop=stop, on_report=lambda report: stop.set())
    assert calls == ["move"]


def test_schedule_fires_a_job_and_lets_it_finish_on_sigterm(file, atlan, tmp_path):
    """The process's clock is set a moment before the job's time."""
    code = """
import datetime, time_machine
import caseport.cli.job_commands, caseport.jobs.scheduler
time_machine.travel(datetime.datetime(2027, 1, 1, 1, 29, 58, tzinfo=datetime.UTC)).start()
from caseport.cli import main
main()
"""

    def terminate_first(request, forward):
        process.send_signal(signal.SIGTERM)
        return forward(request)

    atlan.quirks = [always(is_bulk, terminate_first)]
    file.write_text(JOBS.replace(", webhook_env: SLACK_URL", ""))
    command = [sys.executable, "-c", code, "schedule", file, "Nightly_1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = process.communicate(timeout=60)[0].splitlines()
        finally:
            process.kill()
    assert lines[0] == "Nightly_1: next run at 2027-01-01 02:30 Europe/Berlin"
    assert "Nightly_1 is in order. 1 read: 1 created" in lines[1]
    assert (process.returncode, atlan.answers()) == (0, {"1": "A"})


@pytest.mark.parametrize(
    ("kind", "forbids_overlap"),
    [
        ("github", "concurrency"),
        ("systemd", "oneshot"),
        ("cron", "flock -n"),
        ("kubernetes", "Forbid"),
    ],
)
def test_emitted_files_name_the_secrets_and_forbid_overlap(file, run, atlan, kind, forbids_overlap):
    text = run("schedule", file, "--emit", kind).stdout
    for word in (forbids_overlap, "Europe/Berlin", "ATLAN_API_KEY", "OLD_KEY", "SLACK_URL"):
        assert word in text
    assert atlan.url not in text


def test_the_cron_line_runs_the_job(file, run, tmp_path):
    (tmp_path / ".config/caseport").mkdir(parents=True)
    (tmp_path / ".config/caseport/env").write_text("CASEPORT_SANDBOX='cron.db'\n")
    file.write_text('jobs: {a: {source: cases.csv, target: "sandbox:a", schedule: "@daily"}}')
    line = run("schedule", file, "--emit", "cron").stdout.splitlines()[-1]
    command = line.split(" ", 5)[5]
    assert "%" not in command.replace(r"\%", "")
    subprocess.run(
        command.replace(r"\%", "%"),
        shell=True,
        check=True,
        env={"HOME": tmp_path, "PATH": "/usr/bin:/bin"},
    )
    assert Path("cron.db").exists()


def test_kubernetes_gets_one_cron_job_for_each_job(file, run):
    first, second = (
        d.value for d in load_yaml(run("schedule", file, "--emit", "kubernetes").stdout)
    )
    assert (first["spec"]["schedule"], second["metadata"]["name"]) == (
        "30 2 1 * 0,1",
        "caseport-move",
    )
    assert first["metadata"]["name"].startswith("caseport-nightly-1-")


@pytest.mark.tools
def test_actionlint_accepts_the_workflow(file, run):
    run("schedule", file, "--emit", "github", "--into", "out")
    subprocess.run(["actionlint", "out/.github/workflows/caseport.yml"], check=True)


@pytest.mark.tools
def test_systemd_accepts_the_units_and_agrees_on_the_times(file, run):
    run("schedule", file, "--emit", "systemd", "--into", "out")
    checked = subprocess.run(
        ["systemd-analyze", "verify", *Path("out").iterdir()], capture_output=True, text=True
    )
    assert (checked.returncode, checked.stderr) == (0, "")

    start = datetime(2027, 1, 2, tzinfo=UTC)
    for expression in ("30 2 1 * 1,7", "*/20 9-10 * jan mon-fri", "0 0 */10 * 5"):
        schedule = Schedule(expression, "Europe/Berlin")
        command = ["systemd-analyze", "calendar", "--iterations=8", f"--base-time={start:%F} UTC"]
        shown = subprocess.check_output(
            [*command, *schedule.on_calendar()], text=True, env={"TZ": "UTC"}
        )
        theirs = sorted(set(re.findall(r"\w{3} (\S+ \S+) UTC", shown)))[:8]
        moment = start
        assert theirs == [f"{(moment := schedule.after(moment)):%F %T}" for _ in range(8)]

"""Running jobs on time, in the foreground."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from caseport.jobs.cron import Schedule
from caseport.jobs.file import JobFile
from caseport.jobs.run import run_job
from caseport.reporting.report import Report

_JOBS_AT_ONCE = 4
_LOOK_AT_THE_CLOCK_EVERY = 30.0

# Without a handler, its warning that a job is still running would break up JSON logs.
logging.getLogger("apscheduler").addHandler(logging.NullHandler())


class _Trigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron trigger starts the week on Monday and runs a repeated hour twice."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._schedule.after(previous_fire_time or now)


def run_on_schedule(
    file: JobFile, stop: threading.Event, on_report: Callable[[Report], None]
) -> None:
    """Run until `stop` is set, and then let the jobs that have begun finish."""

    def fire(name: str) -> None:
        if not stop.is_set():
            on_report(run_job(name, file.jobs[name]))

    scheduler = BackgroundScheduler(
        timezone=UTC,
        executors={"default": ThreadPoolExecutor(_JOBS_AT_ONCE)},
        # However many times were missed, a job catches up once, and never beside itself.
        job_defaults={"coalesce": True, "misfire_grace_time": None, "max_instances": 1},
    )
    for name, schedule in file.schedules().items():
        scheduler.add_job(fire, _Trigger(schedule), args=[name], id=name)
    scheduler.start()
    try:
        # Timers stand still while a laptop sleeps, and the wall clock does not.
        while not stop.wait(_LOOK_AT_THE_CLOCK_EVERY):
            scheduler.wakeup()
    finally:
        stop.set()
        scheduler.shutdown()

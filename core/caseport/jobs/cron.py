"""Five-field cron expressions, with the meaning that Debian's cron gives them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
# Every scheduler that caseport writes for understands this much.
_FIELD = re.compile(r"(?:\*|\d+|[a-z]{3}|[-,/])+", re.IGNORECASE)
_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")


def checked(expression: str) -> str:
    """The expression with single spaces. Raise ValueError if it is none."""
    fields = _ALIASES.get(expression.strip(), expression).split()
    try:
        if len(fields) != 5 or not all(map(_FIELD.fullmatch, fields)):
            raise CronSimError("It needs five fields")
        next(CronSim(" ".join(fields), datetime.now(UTC)))
        if re.search(r"(?:^|[ ,])\w+/", " ".join(fields)):
            raise CronSimError("A step needs a range, as in 5-59/15")
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"{str(error) or 'It never comes'}. Give minute, hour, day, month and weekday, "
            "as in '17 4 * * *'"
        ) from None
    return " ".join(fields)


@dataclass(frozen=True)
class Schedule:
    """When a job runs. A time that a clock change skips or repeats comes once."""

    expression: str
    timezone: str

    def after(self, moment: datetime) -> datetime:
        """The next run, in UTC, where times compare rightly during a repeated hour."""
        times = CronSim(self.expression, moment.astimezone(ZoneInfo(self.timezone)))
        return next(utc for time in times if (utc := time.astimezone(UTC)) > moment)

    def portable(self) -> str:
        """The expression with Sunday as 0, since GitHub and Kubernetes do not take 7."""
        *fields, weekdays = self.expression.split()
        if "7" in weekdays:
            weekdays = ",".join(map(str, self._weekdays()))
        return " ".join([*fields, weekdays])

    def on_calendar(self) -> list[str]:
        """The same times for systemd, which has no "or" between day and weekday."""
        cron = CronSim(self.expression, datetime.now(UTC))

        def listed(values: set[int], every: int) -> str:
            return "*" if len(values) == every else ",".join(f"{n:02}" for n in sorted(values))

        weekdays = self._weekdays()
        names = "" if len(weekdays) == 7 else ",".join(_WEEKDAYS[n] for n in weekdays)
        months, days = listed(cron.months, 12), listed(cron.days, 31)
        time = f"{listed(cron.hours, 24)}:{listed(cron.minutes, 60)}:00 {self.timezone}"
        either = [(names, days)] if cron.day_and else [(names, "*"), ("", days)]
        return [f"{names} *-{months}-{days} {time}".strip() for names, days in either]

    def _weekdays(self) -> list[int]:
        days = CronSim(self.expression, datetime.now(UTC)).weekdays
        return sorted({day % 7 for day in days if isinstance(day, int)})

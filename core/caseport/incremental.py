"""Checkpoints: where an incremental read begins, and when that moves."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from caseport.entry import Entry, Outcome
from caseport.errors import UsageError
from caseport.ledger import Checkpoint, SourceNotes
from caseport.mapping.load import Request
from caseport.options import ReadOptions
from caseport.reading import Reading
from caseport.source import Window
from caseport.target import Holdings
from caseport.values import digest

FIRST_RUN_DAYS = 90

# The mapping and the start are compared by what they mean, and the others change no case.
_NOT_IN_DIGEST = {"mapping", "since", "full", "limit", "concurrency"}
_UNSETTLED = (Outcome.CONFLICT, Outcome.REJECTED)


@dataclass
class Resumption:
    """One read of an incremental source."""

    window: Window
    settings: str
    covers_all: bool
    """It rereads every row that the target's records came from."""
    note: str | None

    def next_checkpoint(self, reading: Reading, entries: list[Entry]) -> Checkpoint | None:
        """The checkpoint to store, or None to leave it: after a failure, or if nothing is new."""
        if reading.cursor is None or any(entry.outcome is Outcome.FAILED for entry in entries):
            return None
        rows = [(entry.row.id, entry.outcome) for entry in entries if entry.row and entry.row.id]
        carried = sorted({id for id, outcome in rows if outcome in _UNSETTLED})
        is_quiet = {id for id, _ in rows} <= set(self.window.carried)
        if self.window.cursor is not None and is_quiet and carried == list(self.window.carried):
            return None
        since = self.window.since.isoformat()
        return Checkpoint(
            since=since, settings=self.settings, cursor=reading.cursor, carried=carried
        )


def resume(
    name: str, holdings: Holdings, options: ReadOptions, request: Request | None, *, full: bool
) -> Resumption:
    """Go on from the target's checkpoint if it was made with these settings."""
    chosen = options.model_dump(
        mode="json",
        include=ReadOptions.model_fields.keys() - _NOT_IN_DIGEST,
        exclude_defaults=True,
    )
    spec = request.spec.model_dump(mode="json", exclude_defaults=True) if request else None
    settings = digest([chosen, spec])
    last = holdings.ledger.sources.get(name, SourceNotes()).checkpoint
    is_valid = last is not None and last.settings == settings
    held = {
        record.key.removeprefix(options.key_prefix)
        for record in holdings.records
        if record.marker and record.marker.source == name
    }

    since = parse_since(options.since or f"{FIRST_RUN_DAYS}d")
    note = None
    if last:
        # The start never moves forward, so that a full read covers every case that is held.
        start = datetime.fromisoformat(last.since)
        since = min(start, since) if options.since else start
        is_valid &= since == start
        if not is_valid:
            note = f"The settings changed, so all tickets since {since:%Y-%m-%d} were read again."
    elif not options.since:
        note = f"Only the last {FIRST_RUN_DAYS} days were read. Pass --since to go further back."

    # Nothing tells whether a mapping function has changed, so with one every read is full.
    goes_on = is_valid and not full and not callable(options.mapping)
    cursor, carried = (last.cursor, last.carried) if last else (None, [])
    window = Window(since, cursor if goes_on else None, carried, held, cursor)
    return Resumption(window, settings, not goes_on and (last is not None or not held), note)


def parse_since(text: str) -> datetime:
    """A date, a time, or an age such as `30d`. One with no zone is in UTC."""
    try:
        if age := re.fullmatch(r"(\d+) ?([hdw])", text.strip()):
            hours = int(age[1]) * {"h": 1, "d": 24, "w": 168}[age[2]]
            moment = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=hours)
        else:
            moment = datetime.fromisoformat(text.strip())
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(f"--since {text!r} is not like 2026-03-01, 12h, 30d or 8w.") from None
    if moment > datetime.now(UTC):
        raise UsageError(f"--since {text} is in the future.")
    return max(moment, datetime.fromtimestamp(1, UTC))

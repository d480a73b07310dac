"""The rejects file: each rejected row, with enough to find and mend it."""

import json
import os
from pathlib import Path

from caseport.entry import Entry, Outcome
from caseport.errors import UsageError
from caseport.report import Report
from caseport.source import Row

_START = b'{"line":'


def check_rejects_path(path: Path) -> None:
    """Refuse, before any write, a path that would fail or that holds something else."""
    try:
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UsageError(f"--rejects {path}: name a file in a folder that can be written to.")
        if path.is_file():
            with path.open("rb") as existing:
                if existing.read(len(_START)) not in (b"", _START):
                    raise UsageError(
                        f"--rejects {path}: this file holds something else and would be "
                        "overwritten. Name another."
                    )
    except OSError as error:
        raise UsageError(f"--rejects {path}: {error.strerror}.") from None


def write_rejects(path: Path, report: Report) -> None:
    """Replace the file, so that it is empty after a clean run."""
    # `backslashreplace` writes a lone surrogate as the escape that JSON has for it.
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for part in report.parts or [report]:
            for entry in part.entries:
                if entry.outcome is Outcome.REJECTED and entry.row:
                    reject = _reject(part, entry, entry.row)
                    print(json.dumps(reject, ensure_ascii=False, default=str), file=file)


def _reject(report: Report, entry: Entry, row: Row) -> dict[str, object]:
    reject = {"line": row.line, "source": report.source, "place": entry.place, "key": entry.key}
    if report.redacted:
        return {**reject, "reason": entry.reason}
    return {
        **reject,
        "reason": ": ".join(filter(None, (entry.reason, entry.detail))),
        "original": row.values if row.original is None else row.original.rstrip("\r\n"),
    }

"""The rejects file: each rejected row, with enough to find and mend it."""

import json
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from caseport.entry import Entry, Outcome
from caseport.reporting.report import Report
from caseport.source import Row

_MEMBERS = {"line", "source", "place", "key", "reason"}


def is_rejects_file(file: BinaryIO) -> bool:
    """Whether a file is one that an earlier run wrote."""
    with suppress(ValueError, RecursionError):
        first = json.loads(file.readline(2**26))
        return isinstance(first, dict) and first.keys() - {"original"} == _MEMBERS
    return False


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

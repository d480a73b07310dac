"""The report as one self-contained web page."""

import base64
import hashlib
import json
import os
from collections import Counter
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from caseport.entry import Entry, Outcome
from caseport.reporting.report import Report
from caseport.reporting.summary import status
from caseport.values import Json

SIGNATURE = "<!doctype html><!-- caseport report -->"

_MOST_CATEGORIES = 12
_LONGEST_ORIGINAL = 5_000
_LONGEST_ABOUT = 200


def write_page(path: Path, report: Report) -> None:
    """The page makes no request, and its policy would block one."""
    assets = files(__name__)
    style, script, body = (
        assets.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("css", "js", "html")
    )
    policy = f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}"
    # With `<` escaped, no case can close the script element that holds the data.
    data = json.dumps(_data(report, path.absolute().parent), default=str).replace("<", "\\u003c")
    head = (
        f'{SIGNATURE}<html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>caseport report</title><style>{style}</style>"
    )
    tail = (
        f'<script id="data" type="application/json">{data}</script><script>{script}</script></html>'
    )
    path.write_text(head + body + tail, encoding="utf-8", newline="\n")


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(report: Report, folder: Path) -> dict[str, Json]:
    leaves = report.leaves()
    categories = Counter(name for e in report.entries if e.case for name in e.case.categories)
    return {
        "title": " → ".join(filter(None, (report.source, report.target))),
        "status": status(report),
        "dryRun": report.dry_run,
        "counts": report.counts,
        "categories": categories.most_common(_MOST_CATEGORIES),
        "categoryCount": len(categories),
        "messages": [*report.errors, *(note for leaf in leaves for note in leaf.notes)],
        "runs": [[leaf.job, leaf.source, leaf.target, status(leaf), leaf.read] for leaf in leaves],
        "entries": [
            _entry(entry, leaf, file, len(leaves) > 1)
            for leaf in leaves
            for file in [_link_to(leaf.source_path, folder)]
            for entry in leaf.entries
            if entry.outcome is not Outcome.UNCHANGED
        ],
    }


def _link_to(path: Path | None, folder: Path) -> str | None:
    if path is None:
        return None
    try:
        return "./" + quote(Path(os.path.relpath(path, folder)).as_posix(), errors="replace")
    except ValueError:  # On another Windows drive.
        return None


def _entry(entry: Entry, report: Report, file: str | None, names_source: bool) -> dict[str, Json]:
    row = entry.row
    link = row.url if row and str(row.url).startswith(("https://", "http://")) else None
    shown: dict[str, Json] = {
        "outcome": entry.outcome,
        "key": entry.key,
        "place": ", ".join(filter(None, (report.source if names_source else None, entry.place))),
        "link": link or (file and entry.line and f"{file}#L{entry.line}"),
        "reason": ": ".join(filter(None, (entry.reason, entry.detail))),
        # Numbers go as text, since a browser would round the large ones.
        "changes": [
            [c.field, _spelled(c.old, c.new), _spelled(c.new, c.old)] for c in entry.changes
        ],
    }
    if entry.outcome is Outcome.REJECTED and row and row.original:
        shown["original"] = row.original[:_LONGEST_ORIGINAL]
    elif entry.case and entry.outcome is not Outcome.CREATED:
        shown["about"] = (_spelled(entry.case.input) or "")[:_LONGEST_ABOUT]
    elif entry.record and not report.redacted:
        shown["about"] = (_spelled(entry.record.fields.get("input")) or "")[:_LONGEST_ABOUT]
    return {name: value for name, value in shown.items() if value}


def _spelled(value: Json, other: Json = None) -> str | None:
    """Text as it is, unless it could be taken for the value of another type that it replaces."""
    if value is None or (isinstance(value, str) and (other is None or isinstance(other, str))):
        return value
    return json.dumps(value, ensure_ascii=False, indent=1 if isinstance(value, dict) else None)

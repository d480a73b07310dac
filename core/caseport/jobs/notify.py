"""Webhooks and pings."""

import html
import os
from contextlib import closing
from urllib.parse import urlsplit

from caseport.errors import CaseportError, ServiceError
from caseport.jobs.file import JobSpec
from caseport.reporting.report import Report
from caseport.reporting.summary import headline, troubles
from caseport.values import Json

_MOST_LINES = 12


def notify(spec: JobSpec, report: Report) -> list[str]:
    """Call the job's webhook and ping as it asks, and give what went wrong with that."""
    problems = []
    if spec.webhook_env and (spec.notify == "always" or not report.ok):
        problems.append(_call(spec.webhook_env, "POST", {"text": _text(report), "mrkdwn": False}))
    # A dead man's switch raises its own alarm when the ping stays away.
    if spec.ping_env and report.ok:
        problems.append(_call(spec.ping_env, "GET"))
    return [problem for problem in problems if problem]


def _text(report: Report) -> str:
    lines = troubles(report)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"... and {len(lines) - _MOST_LINES:,} more"]
    # Escaped, a source's name cannot mention a channel or pose as a link.
    return html.escape("\n".join([f"caseport {headline(report)}", *lines]), quote=False)


def _call(variable: str, method: str, body: Json = None) -> str | None:
    from httpx import InvalidURL

    from caseport.net.http import Http

    url = os.environ.get(variable, "").strip()
    if not url:
        return f"Nobody was notified: set {variable} in the environment."
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        with closing(Http(f"The URL in {variable}", origin, headers={}, settings=variable)) as http:
            http.signed(method, url, body)
    except (ValueError, InvalidURL):
        return f"Nobody was notified: {variable} does not hold a URL."
    except CaseportError as error:
        return f"Nobody was notified: {error.reason if isinstance(error, ServiceError) else error}."
    return None

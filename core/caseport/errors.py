"""Every error that caseport raises on purpose.

CaseportError
├── UsageError            options, addresses, credentials
├── SourceError           the source cannot be read or mapped
├── GuardError            the plan looks like a mistake
└── ServiceError          a remote tool did not do what was asked
    ├── Denied            the credentials are wrong or too weak
    ├── NotFound
    ├── Refused           the data is at fault
    ├── Stale             someone else wrote first
    ├── Unsettled         the result is unknown: read again before going on
    │   └── RateLimited
    └── Unavailable       retries ran out
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from caseport.reporting.report import Report


class CaseportError(Exception):
    """Its message names the place, the cause and the way out."""


class UsageError(CaseportError):
    """An option, address or setting is wrong."""


class SourceError(CaseportError):
    """The source as a whole cannot be read or mapped."""


class GuardError(CaseportError):
    """The sync stopped before its first write. `report` shows what it would have done."""

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report


class ServiceError(CaseportError):
    """`reason` is safe to log. `detail` is the service's own text, which may quote a case."""

    def __init__(self, reason: str, *, status: int | None = None, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason
        self.status = status
        self.detail = detail
        self.may_have_landed = False
        """The write, or an earlier attempt at it, may have taken effect all the same."""


class Denied(ServiceError):
    """No later request with these credentials will fare better."""


class NotFound(ServiceError):
    """The dataset or record is not there."""


class Refused(ServiceError):
    """The service will never take this content."""


class Stale(ServiceError):
    """The name is taken, or the object changed after it was read."""


class Unsettled(ServiceError):
    """A write may or may not have landed, or a listing moved while it was read."""


class RateLimited(Unsettled):
    """The service did nothing, and asks for a wait. An adapter raises it for an unusual form."""

    def __init__(self, reason: str, seconds: float = 0.0) -> None:
        super().__init__(reason, status=429)
        self.seconds = seconds


class Unavailable(ServiceError):
    """The service kept failing for longer than caseport waits."""

"""What only the user knows about a Jira site."""

from collections.abc import Collection
from typing import Literal

from caseport.kit import Context

SETTINGS = {
    "unmarked": "'public' takes comments for public where nothing says who can see them.",
    "staff": "The only people whose comments are answers, separated by commas.",
    "bots": "Accounts whose comments are never answers, separated by commas.",
    "skip_resolutions": "Resolutions that give no case, separated by commas.",
}
RESTRICTED = "it has a security level"

_NO_FIX = "Duplicate, Won't Do, Won't Fix, Declined, Cannot Reproduce, Incomplete"


class Settings:
    """The values of `--set`, and the decisions that rest on them."""

    def __init__(self, context: Context) -> None:
        self.unmarked_is_public = context.setting("unmarked", "public") is not None
        self._staff, self._bots = context.names("staff"), context.names("bots")
        self._no_fix = context.names("skip_resolutions", _NO_FIX)

    def role(
        self, author: Collection[str], kind: str | None, *, is_reporter: bool
    ) -> Literal["customer", "staff", "bot", "other"]:
        """`author` is all that one person is known by, and `kind` is Cloud's account type."""
        names = {name.casefold() for name in author}
        if kind == "app" or names & self._bots:
            return "bot"
        if is_reporter:
            return "customer"
        is_staff = names & self._staff if self._staff else names and kind in (None, "atlassian")
        return "staff" if is_staff else "other"

    def why_no_fix(self, resolution: str) -> str | None:
        """Why an issue with this resolution gives no case."""
        return "its resolution is no fix" if resolution.casefold() in self._no_fix else None

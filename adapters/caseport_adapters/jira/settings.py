"""What only the user knows about a Jira site."""

from collections.abc import Collection
from typing import Literal

from caseport.kit import Context, UsageError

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
        unmarked, resolutions = context.setting("unmarked"), context.setting("skip_resolutions")
        if unmarked not in (None, "public"):
            raise UsageError("--set unmarked takes only the value 'public'.")
        self.unmarked_is_public = unmarked is not None
        self._staff = _listed(context.setting("staff"))
        self._bots = _listed(context.setting("bots"))
        self._no_fix = _listed(_NO_FIX if resolutions is None else resolutions)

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


def _listed(text: str | None) -> set[str]:
    return {name.strip().casefold() for name in (text or "").split(",")} - {""}

"""What only the user knows about a repository."""

from caseport.kit import Context, UsageError

SETTINGS = {
    "only": "'issues' or 'discussions'. Both are read by default.",
    "private": "'include' reads a repository that is not known to be public.",
    "staff": "Logins that count as staff beside those that GitHub marks, separated by commas.",
    "bots": "Logins whose comments are never answers, separated by commas.",
}


class Settings:
    """The values of `--set`."""

    def __init__(self, context: Context) -> None:
        self.only = _one_of(context, "only", "issues", "discussions")
        self.includes_private = _one_of(context, "private", "include") is not None
        self.staff, self.bots = (
            {login.strip(" @").lower() for login in (context.setting(name) or "").split(",")} - {""}
            for name in ("staff", "bots")
        )


def _one_of(context: Context, name: str, *allowed: str) -> str | None:
    if (value := context.setting(name)) not in (None, *allowed):
        raise UsageError(f"--set {name} takes only {' or '.join(map(repr, allowed))}.")
    return value

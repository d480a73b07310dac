"""What only the user knows about a repository."""

from caseport.kit import Context

SETTINGS = {
    "only": "'issues' or 'discussions'. Both are read by default.",
    "private": "'include' reads a repository that is not known to be public.",
    "staff": "Logins that count as staff beside those that GitHub marks, separated by commas.",
    "bots": "Logins whose comments are never answers, separated by commas.",
}


class Settings:
    """The values of `--set`."""

    def __init__(self, context: Context) -> None:
        self.only = context.setting("only", "issues", "discussions")
        self.includes_private = context.setting("private", "include") is not None
        self.staff, self.bots = context.names("staff"), context.names("bots")

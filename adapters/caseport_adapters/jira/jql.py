"""Building a query that the user's filter can narrow and never widen."""

import re

from caseport.kit import UsageError

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
    r"""|(?P<order>(?<![^\s)"'])order\s+by\b)|(?P<stray>["'\\])|[()]""",
    re.IGNORECASE | re.DOTALL,
)


def condition(jql: str) -> str:
    """The filter without its ORDER BY. One that would not stay in parentheses is refused."""
    depth = 0
    for token in _TOKEN.finditer(jql):
        if token["stray"]:
            raise UsageError(
                f"--jql, character {token.start() + 1}: this {token[0]} is not part of a quoted "
                "value. Close the quote, or put the whole value in quotes."
            )
        if token["order"] and depth == 0:
            return jql[: token.start()].strip()
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth < 0:
            raise UsageError(
                f"--jql, character {token.start() + 1}: this ) closes nothing. Remove it."
            )
    if depth:
        raise UsageError("--jql leaves a ( open. Close it.")
    return jql.strip()


def query(project_id: int, since_ms: int, narrowed_by: str = "") -> str:
    """Jira reads a quoted date in the account's time zone, and milliseconds as they are."""
    narrowing = f" AND ({narrowed_by})" if narrowed_by else ""
    return (
        f"project = {project_id:d}{narrowing} AND updated >= {since_ms:d} "
        "ORDER BY created ASC, key ASC"
    )

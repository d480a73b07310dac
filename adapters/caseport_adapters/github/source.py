"""One repository's issues and discussions as tickets."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain

from caseport.kit import Context, NotFound, SourceError, UsageError
from caseport_adapters.github import queries
from caseport_adapters.github.api import Api
from caseport_adapters.github.payloads import Comment, Discussion, Found, Issue, Page, Repository
from caseport_adapters.github.settings import Settings
from caseport_adapters.github.threads import GUESSED, add_comments, discussion_ticket, issue_ticket
from caseport_adapters.tickets import Ticket, TicketSource

_OVERLAP = 5 * 60


class GitHubSource(TicketSource):
    """`github:owner/repo`."""

    tool = "github"

    def __init__(self, name: str, context: Context) -> None:
        if not (parts := re.fullmatch(r"(?P<owner>[\w-]+)/(?P<name>[\w.-]+)", name, re.ASCII)):
            raise UsageError("Name a repository with its owner, as in github:acme/widget.")
        super().__init__(name.lower(), context)
        self.workers = 1
        self._where = parts.groupdict()
        self._settings = Settings(context)
        self._api = Api(context)
        try:
            self._repository = self._api.get(
                Repository, queries.REPOSITORY, "repository", **self._where
            )
        except NotFound:
            raise UsageError(
                f"GitHub has no repository {name} that this token can read. Check the name, the "
                "token's access and GITHUB_GRAPHQL_URL."
            ) from None
        self._opened_at = self._api.clock()

    def changed(self) -> Iterator[Ticket]:
        if self._repository.is_private and not self._settings.includes_private:
            yield from self._withdrawn()
            return
        since, cursor = self.window.since.astimezone(UTC), self.window.cursor
        if isinstance(cursor, int):
            since = max(since, datetime.fromtimestamp(cursor - _OVERLAP, UTC))
        if self._settings.only != "issues":
            yield from (discussion_ticket(one, self._settings) for one in self._discussions(since))
        if self._settings.only != "discussions":
            yield from self._issues(since)
        self.cursor = int(self._opened_at.timestamp())

    def by_id(self, id: str) -> Ticket:
        thread = self._api.get(Found, queries.THREAD, id=id).node
        if thread.repository_id != self._repository.id:
            raise NotFound("the thread moved to another repository")
        if isinstance(thread, Issue):
            return issue_ticket(thread, self._settings)
        return discussion_ticket(thread, self._settings)

    def read_thread(self, ticket: Ticket) -> None:
        issue: Issue = ticket.native
        later = self._api.pages(Page[Comment], queries.COMMENTS, issue.comments.end, id=issue.id)
        add_comments(ticket, issue, [*chain(issue.comments.nodes, *later)], self._settings)

    def _issues(self, since: datetime) -> Iterator[Ticket]:
        start = f"{since:%Y-%m-%dT%H:%M:%SZ}"
        for page in self._api.pages(Page[Issue], queries.ISSUES, since=start, **self._where):
            for issue in page:
                if issue.state_reason == "COMPLETED" and GUESSED not in self.notes:
                    self.notes.append(GUESSED)
                yield issue_ticket(issue, self._settings)

    def _discussions(self, since: datetime, *, looks_back: bool = True) -> Iterator[Discussion]:
        """They cannot be asked for by date, so they are read newest first."""
        pages = 0
        for page in self._api.pages(Page[Discussion], queries.DISCUSSIONS, **self._where):
            pages += 1
            yield from (one for one in page if one.updated_at >= since)
            if page and page[-1].updated_at < since:
                break
        if pages > 1 and looks_back:
            # One that changed meanwhile jumped to the first page, and would look deleted.
            yield from self._discussions(max(since, self._opened_at), looks_back=False)

    def _withdrawn(self) -> Iterator[Ticket]:
        """With a checkpoint, the settings are those under which the repository was public."""
        way_out = "To read it all the same, pass --set private=include."
        if self.window.cursor is None:
            raise SourceError(f"{self.name} is private, so all its text is internal. {way_out}")
        self.notes.append(f"The repository is now private, so its text is withdrawn. {way_out}")
        for id in sorted({*self.window.held, *self.window.carried}):
            yield Ticket(id, resolved=True, messages=[], skip="its repository is private")
        self.cursor = int(self.window.since.timestamp())  # All is reread if it opens again.

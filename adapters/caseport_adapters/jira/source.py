"""One Jira project as tickets: who wrote what, and who could see it."""

import re
from collections.abc import Iterator
from html import unescape
from urllib.parse import quote, urlsplit

from caseport.kit import Context, Json, NotFound, SourceError, Table, UsageError, in_parallel
from caseport_adapters.jira import jql
from caseport_adapters.jira.adf import from_adf
from caseport_adapters.jira.payloads import Comment, Issue, User
from caseport_adapters.jira.settings import RESTRICTED, Settings
from caseport_adapters.jira.site import Site
from caseport_adapters.tickets import (
    Message,
    Ticket,
    TicketSource,
    Unreadable,
    from_html,
    without_mail_trail,
)

# Cloud's search index lags behind its issues.
_OVERLAP_MS = 10 * 60 * 1000
_MENTION = re.compile(r'<a (?=[^<>]*class="user-hover")[^<>]*>([^<>]*)</a>')


class JiraSource(TicketSource):
    """`jira:PROJECT`."""

    tool = "jira"
    filters = (*TicketSource.filters, "jql")

    def __init__(self, project: str, context: Context) -> None:
        if not re.fullmatch(r"[A-Za-z]\w{0,254}", project, re.ASCII):
            raise UsageError("Name a Jira project by its key, as in jira:HELP for HELP-12.")
        key = project.upper()
        self._condition = jql.condition(context.options.jql or "")
        self._settings = Settings(context)
        self._site = Site(context)
        self._project = self._site.project(key)
        self._is_desk = self._project.project_type_key == "service_desk"
        if not (self._is_desk or self._settings.unmarked_is_public):
            raise SourceError(
                f"{key} is not a service project, so nothing marks its comments as fit for a "
                "customer. If they are, pass --set unmarked=public."
            )
        # Two sites can have the same project key and the same issue IDs.
        super().__init__(f"{urlsplit(self._site.web_url).hostname}/{key}", context)

    def read(self) -> Table:
        table = super().read()
        if self._site.warnings:
            table.complete, table.cursor = False, None
            table.notes += [
                f"Jira may have left issues out, so the checkpoint stays. It warns: {warning}"
                for warning in self._site.warnings
            ]
        return table

    def changed(self) -> Iterator[Ticket]:
        cursor = self.window.cursor
        since = int(self.window.since.timestamp() * 1000)
        if isinstance(cursor, int):
            since = max(since, cursor - _OVERLAP_MS)
        matching = set()
        for issue in self._site.issues(jql.query(self._project.id, since, self._condition)):
            if issue.fields.project_id == self._project.id:
                matching.add(issue.id)
                yield self._ticket(issue)
        if self._condition and self.window.held:
            # An issue that no longer matches may have a text in its case that is now internal.
            others = self._site.ids(jql.query(self._project.id, since)) - matching
            lapsed = [id for id in map(str, sorted(others)) if id in self.window.held]
            for ticket in in_parallel(self._carried, lapsed, self.workers):
                ticket.skip = ticket.skip or "it does not match --jql"
                yield ticket
        self.cursor = int(self._site.opened_at.timestamp() * 1000)

    def by_id(self, id: str) -> Ticket:
        issue = self._site.issue(int(id))
        if issue.fields.project_id != self._project.id:
            raise NotFound("the issue moved to another project")
        return self._ticket(issue)

    def read_thread(self, ticket: Ticket) -> None:
        issue: Issue = ticket.native
        fields, comments = issue.fields, self._site.comments(issue)
        authors = [fields.reporter, fields.creator, fields.assignee, *(c.author for c in comments)]
        people = [name for author in authors if author for name in author.names]
        asked = self._text(fields.description, issue.html, people) or fields.summary
        messages = [self._message(fields.reporter, asked, is_reporter=True)]
        reporter = fields.reporter.id if fields.reporter else None
        for comment in self._public(issue, comments):
            text = self._text(comment.body, comment.rendered_body, people)
            is_reporter = bool(reporter and comment.author and comment.author.id == reporter)
            messages.append(self._message(comment.author, text, is_reporter=is_reporter))
        ticket.messages, ticket.people = messages, list(dict.fromkeys(people))

    def _ticket(self, issue: Issue) -> Ticket:
        fields = issue.fields
        ticket = Ticket(
            str(issue.id),
            status=fields.status.name,
            resolved=fields.status.category == "done",
            tags=fields.labels or [],
            url=f"{self._site.web_url}/browse/{quote(issue.key, safe='')}",
        )
        if fields.security is not None:
            ticket.skip, ticket.messages = RESTRICTED, []
        else:
            ticket.subject, ticket.native = fields.summary, issue
            ticket.skip = (
                self._settings.why_no_fix(fields.resolution.name) if fields.resolution else None
            )
        return ticket

    def _public(self, issue: Issue, comments: list[Comment]) -> list[Comment]:
        comments = [c for c in comments if c.visibility is None and not c.marked_internal]
        if not self._is_desk:
            # An issue that came from a service project brings its notes along.
            return [c for c in comments if c.jsd_public is not False]
        if self._site.is_cloud:
            return [c for c in comments if c.jsd_public is True]
        try:
            shown = self._site.shown_to_customer(issue) if comments else set()
        except NotFound:
            shown = set()  # It is an issue, but no customer request.
        # Without access the list is empty, which must not pass for a withdrawal.
        if not shown and any(c.marked_internal is False for c in comments):
            raise Unreadable(
                "the service desk does not list its public comments. Use an agent's token"
            )
        return [c for c in comments if c.id in shown]

    def _message(self, author: User | None, text: str, *, is_reporter: bool) -> Message:
        author = author or User()
        names = [*author.names, *filter(None, [author.id])]
        role = self._settings.role(names, author.account_type, is_reporter=is_reporter)
        return Message(role, text)

    def _text(self, body: Json, html: str | None, people: list[str]) -> str:
        if not body:
            return ""
        if self._site.is_cloud:
            text = from_adf(body, people)
        elif html is None:
            raise Unreadable("Jira did not render a message as HTML")
        else:
            people += map(unescape, _MENTION.findall(html))
            text = from_html(_MENTION.sub(r"@\1", html))
        return without_mail_trail(text) if self._is_desk else text

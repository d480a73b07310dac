"""Requests to one Jira site, in the dialect of Cloud or of Data Center."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx

from caseport.kit import Context, Denied, Http, Json, NotFound, UsageError
from caseport_adapters.jira import payloads
from caseport_adapters.jira.payloads import Comment, Issue, Listed, Payload
from caseport_adapters.tickets import Unreadable

PAGE = 100

_Shape = TypeVar("_Shape", bound=Payload)
_FIELDS = "summary,description,status,resolution,labels,project,security,reporter,creator,assignee"


class Site:
    """Opening it proves the credentials, since Jira searches anonymously with bad ones."""

    def __init__(self, context: Context) -> None:
        self._http = _connect(context)
        self.warnings: list[str] = []
        reply = self._http.request("GET", "/rest/api/2/myself", safe_to_resend=True)
        self.opened_at = self._http.clock(reply.headers)
        info = self._get(payloads.ServerInfo, "/rest/api/2/serverInfo")
        self.web_url = info.base_url.rstrip("/")
        self.is_cloud = info.deployment_type == "Cloud"
        self._api = f"/rest/api/{3 if self.is_cloud else 2}"
        # Only Cloud's embedded comments say who can see them.
        self._fields = f"{_FIELDS},comment" if self.is_cloud else _FIELDS
        self._expand = None if self.is_cloud else "renderedFields"

    def project(self, key: str) -> payloads.Project:
        """A search would take a project that is not there for an empty one."""
        try:
            return self._get(payloads.Project, f"{self._api}/project/{key}")
        except NotFound:
            raise UsageError(
                f"{self.web_url} has no project {key} that this account can browse. Check the key."
            ) from None

    def issue(self, id: int) -> Issue:
        return self._get(Issue, f"{self._api}/issue/{id}", fields=self._fields, expand=self._expand)

    def issues(self, jql: str) -> Iterator[Issue]:
        for found in self._search(jql, self._fields, self._expand):
            yield self._http.parsed(Issue, found.model_dump(by_alias=True))

    def ids(self, jql: str) -> set[int]:
        return {found.id for found in self._search(jql, "id", None)}

    def comments(self, issue: Issue) -> list[Comment]:
        """All of them, internal ones included, oldest first."""
        embedded = issue.fields.comment
        if self.is_cloud and embedded and len(embedded.comments) >= embedded.total:
            return embedded.comments
        found: dict[int, Comment] = {}
        while True:
            start = len(found)
            page = self._get(
                payloads.Comments,
                f"{self._api}/issue/{issue.id}/comment",
                startAt=start,
                maxResults=PAGE,
                orderBy="created",
                expand=None if self.is_cloud else "renderedBody,properties",
            )
            found.update((comment.id, comment) for comment in page.comments)
            if len(found) >= page.total:
                return list(found.values())
            if len(found) == start:
                raise Unreadable("Jira listed fewer comments than it counted")

    def shown_to_customer(self, issue: Issue) -> set[int]:
        """The IDs of the comments in Data Center's customer portal."""
        found: dict[int, Json] = {}
        while True:
            start = len(found)
            page = self._get(
                payloads.DeskComments,
                f"/rest/servicedeskapi/request/{issue.id}/comment",
                public=True,
                internal=False,
                start=start,
                limit=50,
            )
            found.update((comment.id, comment.public) for comment in page.values)
            if page.is_last_page:
                return {id for id, public in found.items() if public is True}
            if len(found) == start:
                raise Unreadable("Jira's list of its public comments does not end")

    def _search(self, jql: str, fields: str, expand: str | None) -> Iterator[Listed]:
        body = {"jql": jql, "fields": fields.split(","), "maxResults": PAGE}
        if self.is_cloud:
            return self._by_token(body)
        return self._by_offset(body | {"expand": [expand] if expand else []})

    def _by_token(self, body: Mapping[str, Json]) -> Iterator[Listed]:
        tokens = set()
        while True:
            page = self._post(payloads.CloudPage, "/rest/api/3/search/jql", body)
            self._warn(page.warnings)
            yield from page.issues
            token = page.next_page_token
            if not token and page.is_last is not False:
                return
            if not token or token in tokens:
                raise self._http.malformed("a page of issues that leads to no next one")
            tokens.add(token)
            body = {**body, "nextPageToken": token}

    def _by_offset(self, body: Mapping[str, Json]) -> Iterator[Listed]:
        """Pages overlap by one issue, which shows when a deletion has moved the rest up."""
        start, overlaps, seen = 0, False, set[int]()
        while True:
            page = self._post(payloads.OffsetPage, "/rest/api/2/search", {**body, "startAt": start})
            if page.start_at != start or (not page.issues and start < page.total):
                raise self._http.malformed("a page of issues that does not fit its count")
            if start and overlaps and not (page.issues and page.issues[0].id in seen):
                start = max(0, start - PAGE)
                continue
            self._warn(page.warning_messages)
            yield from (found for found in page.issues if found.id not in seen)
            seen.update(found.id for found in page.issues)
            if start + len(page.issues) >= page.total:
                return
            overlaps = len(page.issues) > 1
            start += len(page.issues) - overlaps

    def _warn(self, warnings: list[Json] | None) -> None:
        for warning in warnings or ():
            said = warning.get("message", "") if isinstance(warning, dict) else warning
            if (text := str(said)[:300]) not in self.warnings:
                self.warnings.append(text)

    def _get(self, shape: type[_Shape], path: str, **params: Json) -> _Shape:
        return self._http.parsed(shape, self._http.get(path, **params))

    def _post(self, shape: type[_Shape], path: str, body: Json) -> _Shape:
        reply = self._http.request("POST", path, body=body, safe_to_resend=True)
        return self._http.parsed(shape, reply.data)


def _connect(context: Context) -> Http:
    url_variable = context.first_set("JIRA_URL", "JIRA_BASE_URL")
    context.credentials(url_variable, hint="It is an address like https://acme.atlassian.net.")
    url = context.base_url(url_variable, "https://acme.atlassian.net")
    if context.first_set("JIRA_API_TOKEN", "JIRA_PERSONAL_TOKEN") == "JIRA_PERSONAL_TOKEN":
        [token] = context.credentials("JIRA_PERSONAL_TOKEN")
        scheme, credential, variables = "Bearer", token, "JIRA_PERSONAL_TOKEN"
    else:
        email, token = context.credentials(
            "JIRA_EMAIL", "JIRA_API_TOKEN", hint="Data Center takes JIRA_PERSONAL_TOKEN instead."
        )
        credential = b64encode(f"{email}:{token}".encode()).decode()
        scheme, variables = "Basic", "JIRA_EMAIL, JIRA_API_TOKEN"
    settings = f"{variables} and {url_variable}"

    def review(response: httpx.Response) -> float | None:
        login = response.headers.get("X-Seraph-LoginReason", "")
        if "AUTHENTICATED_FAILED" in login or "AUTHENTICATION_DENIED" in login:
            raise Denied(f"Jira refused the token, which may have expired. Check {settings}")
        return _until_reset(response)

    return context.http(
        "Jira",
        url,
        headers={"Authorization": f"{scheme} {credential}"},
        secrets=[credential, token],
        settings=settings,
        review=review,
    )


def _until_reset(response: httpx.Response) -> float | None:
    headers = response.headers
    is_used_up = response.status_code == 429 or headers.get("X-RateLimit-Remaining") == "0"
    if is_used_up and "Retry-After" not in headers:
        with suppress(KeyError, TypeError, ValueError):
            reset = datetime.fromisoformat(headers["X-RateLimit-Reset"])
            return (reset - parsedate_to_datetime(headers["Date"])).total_seconds()
    return None

"""GitHub's GraphQL API: a small schema, executed. Fields that are never wanted hold MARKER."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache, partial

import httpx
from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from tests.support.gateway import through
from tests.support.sockets import served

TOKEN = "github-token-77c2be"
MARKER = "INTERNALMARKER"
PEOPLE = {
    "kokafor": ("User", "Kemi Okafor", "NONE"),
    "slindqvist": ("User", "Sven Lindqvist", "MEMBER"),
    "tmoreau": ("User", None, "CONTRIBUTOR"),
    "stale": ("Bot", None, "COLLABORATOR"),
}
_THREAD = """
  id: ID! number: Int! url: URI! title: String! body: String! bodyText: String! author: Actor
  updatedAt: DateTime! repository: Repository! labels(first: Int, after: String): LabelConnection
"""
_COMMENT = """
  id: ID! url: URI! body: String! createdAt: DateTime! isMinimized: Boolean! author: Actor
  authorAssociation: CommentAuthorAssociation!
"""
SCHEMA = build_schema(
    """
    scalar DateTime
    scalar URI
    interface Node { id: ID! }
    interface Actor { login: String! }
    type User implements Actor { login: String! name: String email: String! }
    type Bot implements Actor { login: String! }
    type Query { repository(owner: String!, name: String!): Repository node(id: ID!): Node }
    type PageInfo { hasNextPage: Boolean! endCursor: String }
    type Label { name: String! }
    type DiscussionCategory { name: String! }
    enum OrderDirection { ASC DESC }
    enum IssueOrderField { CREATED_AT UPDATED_AT }
    enum DiscussionOrderField { CREATED_AT UPDATED_AT }
    enum IssueState { OPEN CLOSED }
    enum IssueStateReason { COMPLETED NOT_PLANNED DUPLICATE REOPENED }
    enum DiscussionStateReason { RESOLVED OUTDATED DUPLICATE REOPENED }
    enum CommentAuthorAssociation { OWNER MEMBER COLLABORATOR CONTRIBUTOR NONE }
    input IssueFilters { since: DateTime }
    input IssueOrder { field: IssueOrderField! direction: OrderDirection! }
    input DiscussionOrder { field: DiscussionOrderField! direction: OrderDirection! }
    type Repository {
      id: ID! isPrivate: Boolean!
      issues(
        first: Int, after: String, filterBy: IssueFilters, orderBy: IssueOrder
      ): IssueConnection!
      discussions(first: Int, after: String, orderBy: DiscussionOrder): DiscussionConnection!
    }
    type Issue implements Node {
      THREAD state: IssueState! stateReason: IssueStateReason closedAt: DateTime
      comments(first: Int, after: String): IssueCommentConnection!
    }
    type Discussion implements Node {
      THREAD stateReason: DiscussionStateReason category: DiscussionCategory!
      answer: DiscussionComment comments(first: Int, after: String): DiscussionCommentConnection!
    }
    type IssueComment { COMMENT }
    type DiscussionComment { COMMENT }
    """.replace("THREAD", _THREAD).replace("COMMENT", _COMMENT)
    + "".join(
        f"type {node}Connection {{ pageInfo: PageInfo! nodes: [{node}] }}"
        for node in ("Issue", "Discussion", "IssueComment", "DiscussionComment", "Label")
    )
)


def ago(**age):
    return f"{datetime.now(UTC) - timedelta(**age):%Y-%m-%dT%H:%M:%SZ}"


def actor(login):
    kind, name, _ = PEOPLE.get(login, (None,) * 3)
    return login and {"__typename": kind, "login": login, "name": name, "email": MARKER}


def comment(body, by="slindqvist", **members):
    return {
        "body": body,
        "author": actor(by),
        "authorAssociation": PEOPLE[by][2] if by else "NONE",
        "createdAt": ago(days=2),
        "isMinimized": False,
        **members,
    }


class FakeGitHub:
    """`quirks` are functions of a request and of the function that passes it on."""

    def __init__(self):
        self.is_private = {"acme/widget": False}
        self.threads = {}
        self.page_size = 100
        self.quirks, self.requests = [], []
        self._last_number = 0

    def issue(self, body="My export has no rows.", comments=None, **members):
        """An issue that was closed as completed a day ago."""
        comments = [comment("Clear the date filter.")] if comments is None else comments
        closed = {"state": "CLOSED", "stateReason": "COMPLETED", "closedAt": ago(days=1)}
        return self._add("Issue", body=body, comments=comments, **closed | members)

    def discussion(self, body="My export has no rows.", **members):
        answered = {"answer": comment("Clear the date filter.", "tmoreau"), "comments": []}
        return self._add("Discussion", body=body, category={"name": "Q&A"}, **answered | members)

    def change(self, id, **members):
        self.threads[id].update({"updatedAt": ago(), **members})

    def _add(self, kind, repository="acme/widget", **members):
        self.is_private.setdefault(repository, False)
        self._last_number = number = self._last_number + 1
        id = f"{kind[0]}_kwDOHx3vQs6Zk{number:03}"
        self.threads[id] = {
            "__typename": kind,
            "id": id,
            "number": number,
            "url": f"https://github.example/{repository}/{kind.lower()}s/{number}",
            "title": "Empty export",
            "bodyText": MARKER,
            "author": actor("kokafor"),
            "labels": [],
            "updatedAt": ago(days=1),
            "repository": repository,
            **members,
        }
        return id

    def handle(self, request):
        self.requests.append(request)
        return through(self.quirks, self._answer, request)

    def _answer(self, request):
        if request.url.path != "/graphql":
            return httpx.Response(404, json={"message": "Not Found"})
        if request.headers.get("Authorization") not in (f"Bearer {TOKEN}", f"token {TOKEN}"):
            return httpx.Response(401, json={"message": "Bad credentials"})
        asked = json.loads(request.content)
        document, errors = _checked(asked["query"])
        if errors:
            return httpx.Response(200, json={"errors": [error.formatted for error in errors]})
        root = {"repository": self._repository, "node": self._node}
        result = execute_sync(SCHEMA, document, root, variable_values=asked.get("variables"))
        errors = [error.formatted | error.extensions for error in result.errors or ()]
        return httpx.Response(
            200, json={"data": result.data} | ({"errors": errors} if errors else {})
        )

    def _repository(self, _, owner, name):
        if (repository := f"{owner}/{name}".lower()) not in self.is_private:
            raise GraphQLError("No such repository", extensions={"type": "NOT_FOUND"})
        return {
            "id": f"R_{repository}",
            "isPrivate": self.is_private[repository],
            "issues": partial(self._listing, repository, "Issue"),
            "discussions": partial(self._listing, repository, "Discussion"),
        }

    def _node(self, _, id):
        if id not in self.threads:
            raise GraphQLError("No such node", extensions={"type": "NOT_FOUND"})
        thread = self.threads[id]
        return thread | {
            "repository": {"id": f"R_{thread['repository']}"},
            "labels": partial(_numbered, [{"name": name} for name in thread["labels"]]),
            "comments": partial(_numbered, thread["comments"]),
        }

    def _listing(self, repository, kind, info, first, orderBy, after=None, filterBy=None):
        found = [
            (f"{thread['updatedAt']} {id}", self._node(info, id))
            for id, thread in self.threads.items()
            if (thread["repository"], thread["__typename"]) == (repository, kind)
            and thread["updatedAt"] >= ((filterBy or {}).get("since") or "")
        ]
        return _page(found, min(first, self.page_size), after, orderBy["direction"] == "DESC")


@cache
def _checked(query):
    document = parse(query)
    return document, validate(SCHEMA, document)


def _numbered(nodes, _, first, after=None):
    return _page([(f"{n:06}", node) for n, node in enumerate(nodes)], first, after)


def _page(by_cursor, first, after, descending=False):
    if not 1 <= first <= 100:
        raise GraphQLError("first is out of range", extensions={"type": "EXCESSIVE_PAGINATION"})
    rest = sorted(
        (
            one
            for one in by_cursor
            if not after or (one[0] < after if descending else one[0] > after)
        ),
        reverse=descending,
    )
    page = rest[:first]
    info = {"hasNextPage": len(rest) > first, "endCursor": page[-1][0] if page else None}
    return {"pageInfo": info, "nodes": [node for _, node in page]}


@contextmanager
def running(monkeypatch):
    fake = FakeGitHub()
    with served(fake.handle) as fake.url:
        monkeypatch.setenv("GITHUB_GRAPHQL_URL", f"{fake.url}/graphql")
        monkeypatch.setenv("GH_TOKEN", TOKEN)
        yield fake

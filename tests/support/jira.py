"""Jira Cloud or Data Center. Every field that a customer cannot see holds MARKER."""

import json
import re
import time
from base64 import b64encode
from contextlib import contextmanager
from html import escape

import httpx

from tests.support.gateway import through
from tests.support.sockets import served

EMAIL, TOKEN = "reader@acme.example", "jira-token-5d1e07"
BASIC = b64encode(f"{EMAIL}:{TOKEN}".encode()).decode()
MARKER = "INTERNALMARKER"
PEOPLE = {
    "kokafor": ("Kemi Okafor", "customer"),
    "slindqvist": ("Sven Lindqvist", "atlassian"),
    "pnatarajan": ("Priya Natarajan", "atlassian"),
    "tmoreau": ("Thibault Moreau", "customer"),
    "robot": ("Automation", "app"),
}
QUERY = re.compile(
    r"project = (\d+)(?: AND \(labels = (\w+)\))? AND updated >= (\d+) "
    r"ORDER BY created ASC, key ASC"
)


def comment(text, by="slindqvist", public=True, **members):
    return {"text": text, "by": by, "public": public, "members": members}


def doc(*content):
    return {"type": "doc", "version": 1, "content": list(content)}


def failure(status, message, headers=None):
    return httpx.Response(status, json={"errorMessages": [message]}, headers=headers)


class FakeJira:
    """`quirks` are functions of a request and of the function that passes it on."""

    def __init__(self, cloud):
        self.cloud = cloud
        self.projects = {"HELP": "service_desk", "DEV": "software"}
        self.issues = {}
        self.page_size = 100
        self.is_agent = True
        self.expired = False
        self.quirks, self.requests = [], []
        self._last_id = 20000

    def add(self, description="My export has no rows.", comments=None, project="HELP", **parts):
        """A resolved issue that last changed a day ago."""
        self.projects.setdefault(project, "service_desk")
        self._last_id += 1
        id = str(self._last_id)
        self.issues[id] = {
            "id": id,
            "project": project,
            "summary": "Empty export",
            "description": description,
            "comments": [comment("Clear the date filter.")] if comments is None else comments,
            "reporter": "kokafor",
            "done": True,
            "resolution": "Done",
            "labels": [],
            "security": None,
            "updated": time.time() - 86400,
            **parts,
        }
        return id

    def change(self, id, **parts):
        self.issues[id].update({"updated": time.time(), **parts})

    def handle(self, request):
        self.requests.append(request)
        return through(self.quirks, self._answer, request)

    def _answer(self, request):
        path = request.url.path.removeprefix("/jira")
        asked = json.loads(request.content) if request.content else dict(request.url.params)
        expected = f"Basic {BASIC}" if self.cloud else f"Bearer {TOKEN}"
        if self.expired or request.headers.get("Authorization") != expected:
            headers = {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}
            if "/search" in path:
                return httpx.Response(200, json={"issues": [], "isLast": True}, headers=headers)
            return failure(401, "Not signed in", headers)
        try:
            found = self._route(path, asked)
        except KeyError:
            return failure(404, "It does not exist")
        return found if isinstance(found, httpx.Response) else httpx.Response(200, json=found)

    def _route(self, path, asked):
        match path.split("/")[2:]:
            case ["api", _, "myself"]:
                return self._user("pnatarajan")
            case ["api", _, "serverInfo"]:
                kind = "Cloud" if self.cloud else "Server"
                return {"baseUrl": "https://jira.acme.example", "deploymentType": kind}
            case ["api", _, "project", key]:
                return self._project(key)
            case ["api", "3", "search", "jql"] if self.cloud:
                return self._search(asked)
            case ["api", "2", "search"]:
                return failure(410, "Removed") if self.cloud else self._search(asked)
            case ["api", _, "issue", id]:
                return self._issue(self.issues[id], asked)
            case ["api", _, "issue", id, "comment"]:
                comments = self._comments(self.issues[id], asked.get("expand", ""))
                start = int(asked.get("startAt", 0))
                page = comments[start : start + min(int(asked.get("maxResults", 50)), 100)]
                return {"startAt": start, "total": len(comments), "comments": page}
            case ["servicedeskapi", "request", id, "comment"]:
                return self._desk_comments(self.issues[id], asked)
        raise KeyError(path)

    def _search(self, asked):
        if not (query := QUERY.fullmatch(asked["jql"])):
            return failure(400, "Error in the JQL Query")
        found = [
            issue
            for issue in self.issues.values()
            if self._project(issue["project"])["id"] == query[1]
            and query[2] in (None, *issue["labels"])
            and issue["updated"] * 1000 >= int(query[3])
        ]
        start = int(asked.get("nextPageToken" if self.cloud else "startAt", 0))
        end = start + min(int(asked.get("maxResults", 50)), self.page_size)
        page = {"issues": [self._issue(issue, asked) for issue in found[start:end]]}
        if not self.cloud:
            return page | {"startAt": start, "maxResults": end - start, "total": len(found)}
        is_last = end >= len(found)
        return page | {"isLast": is_last} | ({} if is_last else {"nextPageToken": str(end)})

    def _project(self, key):
        kind = self.projects[key]
        id = str(10000 + list(self.projects).index(key))
        return {"id": id, "key": key, "projectTypeKey": kind, "description": MARKER}

    def _issue(self, issue, asked):
        comments, done = self._comments(issue, ""), issue["done"]
        fields = {
            "summary": issue["summary"],
            "description": self._body(issue["description"]),
            "project": self._project(issue["project"]),
            "status": {
                "name": "Erledigt" if done else "Waiting",
                "statusCategory": {"key": "done" if done else "indeterminate"},
            },
            "resolution": {"name": issue["resolution"], "description": MARKER} if done else None,
            "labels": issue["labels"],
            "security": issue["security"],
            "reporter": self._user(issue["reporter"]),
            "comment": {
                "total": len(comments),
                "comments": comments[-20:] if self.cloud else comments,
            },
        }
        wanted = asked.get("fields", [])
        wanted = wanted.split(",") if isinstance(wanted, str) else wanted
        found = {"id": issue["id"]}
        if shown := {name: fields[name] for name in wanted if name in fields}:
            found |= {"key": f"{issue['project']}-{issue['id'][1:]}"}
            found |= {"fields": shown | {"customfield_10050": MARKER}}
        if "renderedFields" in asked.get("expand", ""):
            found["renderedFields"] = {"description": _html(issue["description"])}
        return found

    def _comments(self, issue, expand):
        found = []
        for number, one in enumerate(issue["comments"], start=1):
            shown = {"id": str(number), "body": self._body(one["text"])}
            shown["author"] = self._user(one["by"])
            if self.cloud and one["public"] is not None:
                shown["jsdPublic"] = one["public"]
            if "renderedBody" in expand:
                shown["renderedBody"] = _html(one["text"])
            if "properties" in expand and one["public"] is not None:
                value = {"internal": not one["public"]}
                shown["properties"] = [{"key": "sd.public.comment", "value": value}]
            found.append(shown | one["members"])
        return found

    def _desk_comments(self, issue, asked):
        found = [
            {"id": str(number), "body": one["text"], "public": bool(one["public"])}
            for number, one in enumerate(issue["comments"], start=1)
            if self.is_agent and (one["public"] or asked.get("internal", "").lower() != "false")
        ]
        start = int(asked.get("start", 0))
        end = start + min(int(asked.get("limit", 50)), 50)
        return {"start": start, "isLastPage": end >= len(found), "values": found[start:end]}

    def _user(self, login):
        if login is None:
            return None
        name, kind = PEOPLE[login]
        ids = {"accountId": f"id:{login}", "accountType": kind}
        ids = ids if self.cloud else {"key": f"JIRAUSER-{login}", "name": login}
        return {"displayName": name, "emailAddress": f"{MARKER}@acme.example", **ids}

    def _body(self, text):
        if not (self.cloud and isinstance(text, str)):
            return text
        return doc({"type": "paragraph", "content": [{"type": "text", "text": text}]})


def _html(text):
    profile = r'<a href="/secure/ViewProfile.jspa?name=x" class="user-hover" rel="x">\1</a>'
    return re.sub(r"\[~(.+?)\]", profile, f"<p>{escape(text)}</p>") if text else ""


@contextmanager
def running(monkeypatch, cloud=True):
    fake = FakeJira(cloud)
    with served(fake.handle) as url:
        fake.url = url if cloud else f"{url}/jira"
        monkeypatch.setenv("JIRA_URL", fake.url)
        if cloud:
            monkeypatch.setenv("JIRA_EMAIL", EMAIL)
        monkeypatch.setenv("JIRA_API_TOKEN" if cloud else "JIRA_PERSONAL_TOKEN", TOKEN)
        yield fake

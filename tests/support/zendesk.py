"""A Zendesk account on loopback, with a marker in every field that must not leave it."""

import json
import re
import time
from base64 import b64encode
from contextlib import contextmanager
from datetime import UTC, datetime
from html import escape
from itertools import count

import httpx

from tests.support.gateway import through
from tests.support.helpdesk import MARKER
from tests.support.sockets import served

CLIENT_ID, CLIENT_SECRET = "caseport-client", "secret-5d1c9e77"
EMAIL, API_TOKEN = "admin@example.com", "api-31f0b6aa"
CUSTOMER, COLLEAGUE, AGENT, LEAD = 71, 72, 9, 10
USERS = {
    CUSTOMER: ("Marisol Okonkwo", "end-user"),
    COLLEAGUE: ("Tobiah Lindqvist", "end-user"),
    AGENT: ("Priyanka Vesterdal", "agent"),
    LEAD: ("Anselm Drabowski", "admin"),
}


def comment(author, text, **more):
    return {
        "type": "Comment",
        "author_id": author,
        "public": True,
        "body": text,
        "html_body": f"<p>{escape(text)}</p>",
        "attachments": [{"id": 1, "file_name": f"{MARKER}.png"}],
        "via": {"channel": "web", "source": {"from": {"name": MARKER}, "to": {}, "rel": None}},
        "metadata": {"system": {"location": MARKER}, "custom": {}},
        **more,
    }


def note(text=MARKER, author=LEAD):
    return comment(author, text, public=False)


def thread(question="My export has no rows.", answer="Clear the date filter."):
    return [comment(CUSTOMER, question), note(), comment(AGENT, answer), note()]


def add_every_hiding_place(zendesk):
    asked, answered = thread()[::2]
    unsaid = comment(AGENT, MARKER)
    del unsaid["public"]
    hidden = [
        unsaid,
        comment(AGENT, MARKER, public="true"),
        comment(AGENT, MARKER, type="VoiceComment"),
        comment(AGENT, MARKER, via={"channel": "web", "source": {"rel": "merge"}}),
        comment(AGENT, f'Request #7 "Hi" was closed and merged into this request. {MARKER}'),
    ]
    zendesk.add(1, [asked, *hidden, answered, *hidden])
    zendesk.add(2, [note(), asked, answered], subject=MARKER)
    zendesk.add(3, [note()], subject=MARKER)
    zendesk.add(4, [asked, comment(AGENT, "x", html_body="<div>" * 2000 + MARKER), note()])


class FakeZendesk:
    """`quirks` are functions of a request and of the function that passes it on."""

    def __init__(self):
        self.tickets, self.comments, self.users = {}, {}, dict(USERS)
        self.events, self.quirks, self.requests = [], [], []
        self.tokens, self.minted = set(), 0
        self.allowance = None
        self.largest_page = 1000
        self._ids, self._positions, self._changes = count(1), {}, count(1)

    def add(self, id, comments=None, **fields):
        comments = thread() if comments is None else comments
        self.comments[id] = []
        self.tickets[id] = {
            "id": id,
            "url": f"https://acme.zendesk.com/api/v2/tickets/{id}.json",
            "status": "solved",
            "subject": "",
            "raw_subject": MARKER,
            "description": MARKER,
            "external_id": MARKER,
            "custom_fields": [{"id": 1, "value": MARKER}],
            "satisfaction_rating": {"score": "good", "comment": MARKER},
            "requester_id": CUSTOMER,
            "submitter_id": CUSTOMER,
            "assignee_id": AGENT,
            "collaborator_ids": [],
            "tags": [],
            "via": {"channel": "web"},
            "created_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
        self.change(id, *comments, **fields)

    def change(self, id, *comments, **fields):
        """Like a change by the system, it leaves `updated_at` alone."""
        added = [{"id": next(self._ids), **one} for one in comments]
        self.comments[id] += added
        self.events += [(id, {**one, "event_type": "Comment"}) for one in added]
        is_public = any(one.get("public") is True for one in self.comments[id])
        now = int(time.time())
        self.tickets[id] |= {"is_public": is_public, "generated_timestamp": now, **fields}
        self._positions.pop(id, None)
        self._positions[id] = next(self._changes)

    def make_private(self, id, index):
        self.comments[id][index]["public"] = False
        self.events.append((id, {"event_type": "CommentPrivacyChange", "public": False}))
        self.change(id)

    def seed(self, name, cases):
        self.tickets, self._positions = {}, {}
        for id, case in enumerate(cases, start=1):
            self.add(id, thread(case.input, case.expected))

    def exported(self, id):
        """A ticket as a line of the JSON export has it."""
        ticket = dict(self.tickets[id])
        for party in ("requester", "submitter", "assignee"):
            ticket[party] = self._user(ticket.pop(f"{party}_id"))
        ticket["collaborator"] = list(map(self._user, ticket.pop("collaborator_ids")))
        return {**ticket, "comments": self.comments[id]}

    def take_paths(self):
        """The paths requested since the last call."""
        requests, self.requests = self.requests, []
        return [request.url.path.removeprefix("/api/v2") for request in requests]

    def handle(self, request):
        self.requests.append(request)
        return through(self.quirks, self._answer, request)

    def _answer(self, request):
        if request.url.path == "/oauth/tokens":
            return self._mint(json.loads(request.content))
        basic = b64encode(f"{EMAIL}/token:{API_TOKEN}".encode()).decode()
        accepted = {f"Basic {basic}", *(f"Bearer {token}" for token in list(self.tokens))}
        if request.headers.get("Authorization") not in accepted:
            return httpx.Response(401, json={"error": "invalid_token"})
        headers = {}
        if self.allowance:
            remaining, wait = self.allowance.take(), str(self.allowance.seconds)
            if remaining < 0:
                return httpx.Response(429, headers={"Retry-After": wait})
            headers = {"X-Rate-Limit-Remaining": str(remaining), "RateLimit-Reset": wait}
        status, body = self._route(request.url)
        return httpx.Response(status, json=body, headers=headers)

    def _mint(self, grant):
        client = grant["grant_type"], grant["client_id"], grant["client_secret"]
        if client != ("client_credentials", CLIENT_ID, CLIENT_SECRET):
            return httpx.Response(400, json={"error": "invalid_client"})
        assert grant["scope"] == "read" and 300 <= grant["expires_in"] <= 172800
        self.minted += 1
        self.tokens.add(token := f"minted-{self.minted}")
        return httpx.Response(200, json={"access_token": token, "token_type": "bearer"})

    def _route(self, url):
        path, query = url.path.removeprefix("/api/v2").removesuffix(".json"), url.params
        if int(query.get("start_time", 0)) > time.time() - 60:
            return 422, {"error": "InvalidValue", "description": "StartTimeTooRecent"}
        if path == "/incremental/tickets/cursor":
            return 200, self._changed(url)
        if path == "/incremental/ticket_events":
            return 200, self._events(query)
        if path == "/users/show_many":
            ids = [int(id) for id in query["ids"].split(",")][:100]
            return 200, {"users": [self._user(id) for id in ids if id in self.users]}
        found = re.fullmatch(r"/tickets/(\d+)(/comments)?", path)
        ticket = found and self.tickets.get(int(found[1]))
        if not ticket or ticket["status"] == "deleted":
            return 404, {"error": "RecordNotFound", "description": "Not found"}
        return 200, self._comments(ticket["id"], url) if found[2] else {"ticket": ticket}

    def _changed(self, url):
        after, start = int(url.params.get("cursor", 0)), int(url.params.get("start_time", 0))
        size = min(int(url.params.get("per_page", 1000)), self.largest_page)
        ids = [
            id
            for id, position in self._positions.items()
            if position > after and self.tickets[id]["generated_timestamp"] >= start
        ]
        cursor = str(self._positions[ids[:size][-1]]) if ids else None
        return {
            "tickets": [self.tickets[id] for id in ids[:size]],
            "after_cursor": cursor,
            "after_url": cursor and str(url.copy_with(params={"cursor": cursor})),
            "before_cursor": None,
            "before_url": None,
            "end_of_stream": len(ids) <= size,
        }

    def _events(self, query):
        # Event n happened n seconds into yesterday. Pages overlap by one event.
        first_time = int(time.time()) // 86400 * 86400 - 86400
        start = max(0, int(query["start_time"]) - first_time)
        page = self.events[start : start + self.largest_page]
        return {
            "ticket_events": [{"ticket_id": id, "child_events": [child]} for id, child in page],
            "end_time": first_time + start + len(page) - 1,
            "end_of_stream": start + len(page) >= len(self.events),
        }

    def _comments(self, id, url):
        start = int(url.params.get("page[after]", 0))
        end = start + min(int(url.params.get("page[size]", 100)), 100)
        page, has_more = self.comments[id][start:end], end < len(self.comments[id])
        following = str(url.copy_set_param("page[after]", end)) if has_more else None
        body = {
            "comments": page,
            "meta": {"has_more": has_more, "after_cursor": str(end), "before_cursor": str(start)},
            "links": {"next": following, "prev": None},
        }
        if url.params.get("include") == "users":
            authors = {one["author_id"] for one in page} & self.users.keys()
            body["users"] = list(map(self._user, authors))
        return body

    def _user(self, id):
        name, role = self.users[id]
        return {"id": id, "name": name, "role": role, "notes": MARKER, "details": MARKER}


def is_comments(request):
    return request.url.path.endswith("/comments")


def is_stream(request):
    return request.url.path.endswith("/tickets/cursor")


@contextmanager
def running(monkeypatch):
    """Serve an account, which every `zendesk:` address then reaches."""
    fake = FakeZendesk()
    with served(fake.handle) as fake.url:
        monkeypatch.setenv("ZENDESK_BASE_URL", fake.url)
        monkeypatch.setenv("ZENDESK_CLIENT_ID", CLIENT_ID)
        monkeypatch.setenv("ZENDESK_CLIENT_SECRET", CLIENT_SECRET)
        yield fake

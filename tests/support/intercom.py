"""An Intercom workspace on loopback, with a marker in every field that must not leave it."""

import json
import time
from contextlib import contextmanager
from html import escape

import httpx

from tests.support.gateway import through
from tests.support.helpdesk import MARKER
from tests.support.sockets import served

TOKEN = "token-9b27e4c1"
CUSTOMER = {"type": "user", "id": "u71", "name": "Marisol Okonkwo", "email": "mo@example.com"}
AGENT = {"type": "admin", "id": "9", "name": "Priyanka Vesterdal", "from_ai_agent": False}
LEAD = {"type": "admin", "id": "10", "name": "Anselm Drabowski"}
AI = {"type": "bot", "id": "2", "name": "Fin", "from_ai_agent": True, "is_ai_answer": True}


def part(author, text, part_type="comment", **more):
    return {
        "type": "conversation_part",
        "part_type": part_type,
        "body": text and f"<p>{escape(text)}</p>",
        "author": author,
        "attachments": [{"type": "upload", "name": f"{MARKER}.png"}],
        "external_id": MARKER,
        "event_details": {"workflow": {"name": MARKER}},
        "redacted": False,
        **more,
    }


def note(part_type="note"):
    return part(LEAD, MARKER, part_type)


def answered(answer="Clear the date filter."):
    return [note(), part(AGENT, answer), note(), part(AGENT, None, "close")]


class FakeIntercom:
    """`quirks` are functions of a request and of the function that passes it on."""

    def __init__(self):
        self.conversations, self.parts, self.tickets, self.deletions = {}, {}, {}, []
        self.app = {"type": "app", "id_code": "abc123", "name": MARKER, "region": "US"}
        self.quirks, self.requests = [], []
        self.allowance = None
        self.largest_page = 150
        self.clock = None
        """Set by a test that also sets the `Date` header from it."""

    def add(self, id, parts=None, question="My export has no rows.", opening=(), **fields):
        self.parts[id] = []
        self.conversations[id] = {
            "type": "conversation",
            "id": id,
            "title": MARKER,
            "state": "closed",
            "tags": {"type": "tag.list", "tags": []},
            "custom_attributes": {"Summary": MARKER},
            "conversation_rating": {"rating": 5, "remark": MARKER},
            "ticket": None,
            "source": {
                "type": "conversation",
                "delivered_as": "customer_initiated",
                "subject": "",
                "body": f"<p>{escape(question)}</p>",
                "author": CUSTOMER,
                "url": f"https://example.com/{MARKER}",
                "redacted": False,
                **dict(opening),
            },
        }
        self.change(id, *(answered() if parts is None else parts), **fields)

    def change(self, id, *parts, **fields):
        self.parts[id] += parts
        statistics = {"count_conversation_parts": len(self.parts[id])}
        self.conversations[id] |= {"updated_at": self._now(), "statistics": statistics, **fields}

    def make_ticket(self, id, category, is_shared):
        self.tickets[id] = {
            "type": "ticket",
            "id": id,
            "category": category,
            "is_shared": is_shared,
        }
        self.change(id, ticket={"type": "ticket", "id": int(id)})

    def delete(self, id):
        self.conversations.pop(id, None)
        self.deletions.insert(0, {"type": "conversation", "id": id, "deleted_at": self._now()})

    def seed(self, name, cases):
        self.conversations = {}
        for id, case in enumerate(cases, start=1):
            self.add(str(id), answered(case.expected), case.input)

    def take_fetches(self):
        """The conversations fetched since the last call."""
        requests, self.requests = self.requests, []
        return sorted(request.url.path.split("/")[2] for request in filter(is_fetch, requests))

    def handle(self, request):
        self.requests.append(request)
        return through(self.quirks, self._answer, request)

    def _now(self):
        return (self.clock or int(time.time())) - 1

    def _answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return httpx.Response(401, json=errors("unauthorized"))
        headers = {}
        if self.allowance:
            remaining = self.allowance.take()
            headers["X-RateLimit-Remaining"] = str(max(0, remaining))
            headers["X-RateLimit-Reset"] = str(self.clock + self.allowance.seconds)
            if remaining < 0:
                return httpx.Response(429, json=errors("rate_limit_exceeded"), headers=headers)
        body = self._route(request)
        return httpx.Response(
            200 if body else 404, json=body or errors("not_found"), headers=headers
        )

    def _route(self, request):
        match request.method, request.url.path.split("/")[1:]:
            case "GET", ["me"]:
                return {"type": "admin", "id": "9", "app": self.app}
            case "POST", ["conversations", "search"]:
                return self._search(**json.loads(request.content))
            case "GET", ["conversations", "deleted"]:
                return self._deleted(request.url)
            case "GET", ["conversations", id] if id in self.conversations:
                parts = self.parts[id][-500:]
                listed = {"conversation_parts": parts, "total_count": len(parts)}
                return {**self.conversations[id], "conversation_parts": listed}
            case "GET", ["tickets", id]:
                return self.tickets.get(id)

    def _search(self, query, pagination):
        assert query["operator"] == "AND" and pagination["per_page"] <= 150
        bounds = {(test["field"], test["operator"]): test["value"] for test in query["value"]}
        after, before = bounds["updated_at", ">"], bounds["updated_at", "<"]
        # Ordered by the ID as text, which has nothing to do with time.
        ids = sorted(id for id, c in self.conversations.items() if after < c["updated_at"] < before)
        rest = [id for id in ids if id > pagination.get("starting_after", "")]
        size = min(pagination["per_page"], self.largest_page)
        pages = {"type": "pages", "per_page": size}
        if len(rest) > size:
            pages["next"] = {"per_page": size, "starting_after": rest[size - 1]}
        return {
            "type": "conversation.list",
            "conversations": [self.conversations[id] for id in rest[:size]],
            "total_count": len(ids),
            "pages": pages,
        }

    def _deleted(self, url):
        number, size = int(url.params["page"]), int(url.params["per_page"])
        assert size <= 60
        return {
            "type": "conversations.list",
            "conversations": self.deletions[(number - 1) * size : number * size],
            "total_count": len(self.deletions),
            "pages": {"page": number, "total_pages": -(-len(self.deletions) // size)},
        }


def errors(code):
    return {"type": "error.list", "errors": [{"code": code, "message": MARKER}]}


def is_fetch(request):
    return request.url.path.removeprefix("/conversations/").isdecimal()


def is_search(request):
    return request.url.path == "/conversations/search"


@contextmanager
def running(monkeypatch):
    """Serve a workspace, which every `intercom:` address then reaches."""
    fake = FakeIntercom()
    with served(fake.handle) as fake.url:
        monkeypatch.setenv("INTERCOM_BASE_URL", fake.url)
        monkeypatch.setenv("INTERCOM_API_KEY", TOKEN)
        yield fake

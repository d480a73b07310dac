"""The sandbox's SQLite database of versioned datasets and records. This is a stored format."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import from_json, to_json

from caseport.kit import Json, UsageError
from caseport_adapters.sandbox.problems import Problem

VERSION = 1

_APPLICATION_ID = int.from_bytes(b"CSPT")
_SCHEMA = (
    # `parent` is a record's dataset, and empty for a dataset. `view` is what the API sends.
    """CREATE TABLE artifacts (
        seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, parent TEXT NOT NULL,
        kind TEXT NOT NULL, workspace TEXT NOT NULL, name TEXT NOT NULL,
        live INTEGER NOT NULL, view TEXT NOT NULL, UNIQUE (workspace, kind, name))""",
    "CREATE INDEX listing ON artifacts (parent, live, seq)",
    """CREATE TABLE earlier_versions (
        id TEXT NOT NULL, ordinal INTEGER NOT NULL, view TEXT NOT NULL,
        PRIMARY KEY (id, ordinal))""",
    "CREATE TABLE files (id TEXT PRIMARY KEY, content BLOB)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)
_FILTERS = {
    "label": "json_extract(view, '$.label') = ?",
    "source_kind": "json_extract(view, '$.source_kind') = ?",
    "source_ref": "json_extract(view, '$.source_ref') = ?",
    "category": "? IN (SELECT value FROM json_each(view, '$.categories'))",
    "q": """EXISTS (SELECT 1 FROM json_tree(json_extract(
        view, '$.input', '$.expected', '$.label', '$.categories'))
        WHERE instr(lower(atom), lower(?)))""",
}
_SORT_KEYS = {
    "created_at": "seq",
    "name": "name",
    "updated_at": "json_extract(view, '$.updated_at')",
}


class Store:
    """Safe to share between threads and between processes. Use it inside `transaction`."""

    def __init__(self, path: Path | str) -> None:
        self._lock = threading.Lock()
        self._now = ""
        way_out = "Set CASEPORT_SANDBOX to another file"
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            with self.transaction(writes=True):
                if not self._one("SELECT count(*) FROM sqlite_master"):
                    for statement in _SCHEMA:
                        self._db.execute(statement)
            if self._one("PRAGMA application_id") != _APPLICATION_ID:
                raise UsageError(f"{path} is not a caseport sandbox. {way_out}.")
            if self._one("PRAGMA user_version") > VERSION:
                raise UsageError(f"A newer caseport wrote the sandbox {path}. Upgrade caseport.")
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"The sandbox {path} cannot be opened: {error}. {way_out}.") from None

    def close(self) -> None:
        """Release the file."""
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[None]:
        """All or nothing, and alone."""
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            self._now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
            yield

    def get(self, id: str, parent: str = "") -> Json:
        """A dataset, or a record of `parent`, live or archived."""
        view = self._one("SELECT view FROM artifacts WHERE id = ? AND parent = ?", id, parent)
        if view is None:
            raise Problem(404, f"{id} was not found")
        return from_json(view)

    def page(
        self, parent: str, limit: int, offset: int, query: Mapping[str, str]
    ) -> tuple[list[str], int]:
        """Some live artifacts as JSON text, and how many there are in all."""
        filters = {_FILTERS[name]: query[name] for name in _FILTERS if name in query}
        where = " AND ".join(["parent = ? AND live = 1", *filters])
        values = (parent, *filters.values())
        order = []
        for key in filter(None, query.get("sort", "").split(",")):
            if (column := _SORT_KEYS.get(key.removeprefix("-"))) is None:
                raise Problem(400, f"cannot sort by {key}", "invalid_query")
            order.append(column + " DESC" * key.startswith("-"))
        rows = self._db.execute(
            f"SELECT view FROM artifacts WHERE {where} "
            f"ORDER BY {', '.join([*order, 'seq'])} LIMIT ? OFFSET ?",
            (*values, limit, offset),
        )
        views = [view for (view,) in rows]
        return views, self._one(f"SELECT count(*) FROM artifacts WHERE {where}", *values)

    def versions(self, latest: Json) -> list[Json]:
        """An artifact's history, newest first."""
        query = "SELECT view FROM earlier_versions WHERE id = ? ORDER BY ordinal DESC"
        return [latest, *(from_json(view) for (view,) in self._db.execute(query, [latest["id"]]))]

    def insert(self, kind: str, members: Json, parent: str = "") -> str:
        """Add an artifact, and give its JSON text. Archived artifacts still hold their names."""
        view = {
            "id": f"{kind}_{secrets.token_hex(13)}",
            "kind": kind,
            "artifact_status": "active",
            "is_latest": True,
            "version_ordinal": 1,
            "display_name": members["name"],
            "source_type": "atlan",
            "created_at": self._now,
            "created_by": "sandbox",
            **members,
        }
        text = self._stamped(view)
        with _unique(view["name"]):
            self._db.execute(
                "INSERT INTO artifacts VALUES (NULL, ?, ?, ?, ?, ?, 1, ?)",
                (view["id"], parent, kind, view["workspace_id"], view["name"], text),
            )
        return text

    def amend(self, view: Json, changes: Json, *, new_version: bool) -> str:
        """Replace members of an artifact, and give its JSON text."""
        ordinal = view["version_ordinal"]
        if new_version:
            earlier = to_json({**view, "is_latest": False}).decode()
            self._db.execute(
                "INSERT INTO earlier_versions VALUES (?, ?, ?)", (view["id"], ordinal, earlier)
            )
        view = {**view, **changes, "version_ordinal": ordinal + new_version}
        text = self._stamped(view)
        with _unique(view["name"]):
            self._db.execute(
                "UPDATE artifacts SET name = ?, live = ?, view = ? WHERE id = ?",
                (view["name"], view["artifact_status"] != "archived", text, view["id"]),
            )
        return text

    def archive(self, view: Json) -> str:
        """Archive an artifact and its records, and give its JSON text."""
        self._db.execute(
            "UPDATE artifacts SET live = 0, view = json_set(view, '$.artifact_status', 'archived') "
            "WHERE parent = ?",
            [view["id"]],
        )
        return self.amend(view, {"artifact_status": "archived"}, new_version=False)

    def get_file(self, id: str) -> bytes | None:
        """A file or an upload, which has no content until it is sent."""
        row = self._db.execute("SELECT content FROM files WHERE id = ?", [id]).fetchone()
        if row is None:
            raise Problem(404, f"{id} was not found")
        content: bytes | None = row[0]
        return content

    def put_file(self, id: str, content: bytes | None) -> None:
        """Reserve an upload, or fill it."""
        self._db.execute("REPLACE INTO files VALUES (?, ?)", (id, content))

    def rename_file(self, id: str, new_id: str) -> None:
        """Turn an upload into a file."""
        self._db.execute("UPDATE files SET id = ? WHERE id = ?", (new_id, id))

    def _stamped(self, view: Json) -> str:
        stamp = {"commit_ts": self._now, "updated_at": self._now, "updated_by": "sandbox"}
        view = {**view, **stamp, "etag": f'"{secrets.token_hex(8)}"'}
        return to_json({name: value for name, value in view.items() if value is not None}).decode()

    def _one(self, query: str, *values: Json) -> Json:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


@contextmanager
def _unique(name: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.IntegrityError:
        raise Problem(409, f"the name {name} is taken in this workspace") from None

"""A workspace: its connection, its datasets and their listings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote

from caseport.kit import (
    Context,
    Dataset,
    Json,
    NotFound,
    Refused,
    Unsettled,
    UsageError,
    in_parallel,
)
from caseport_adapters.adaline.cells import NoValue, value_of

PAGE_SIZE = 200
MAX_TITLE = 50

_MAY_BE_AN_ID = re.compile(r"[\w-]{20,80}", re.ASCII)
_DYNAMIC = ("api", "prompt", "dynamic-function")


class Column(NamedTuple):
    """All that is kept of a column. Its settings hold the credentials of the API that it calls."""

    id: str
    name: str
    is_dynamic: bool


@dataclass(frozen=True)
class Head:
    """A dataset without its rows."""

    id: str
    title: str
    project: str
    row_count: int
    columns: Sequence[Column]

    def path(self, *parts: str) -> str:
        """The address of the dataset, or of something in it."""
        return "/datasets/" + "/".join(quote(part, safe="") for part in (self.id, *parts))


class Cells(NamedTuple):
    """A row as it is listed, by column ID."""

    id: str
    values: dict[str, Json]
    valueless: list[str]
    updated_at: Json


class Listing(NamedTuple):
    """A dataset's rows, oldest first."""

    head: Head
    rows: list[Cells]
    is_steady: bool
    """No row came or went while it was read."""


class Workspace:
    """What one API key reaches."""

    def __init__(self, context: Context) -> None:
        [api_key] = context.credentials("ADALINE_API_KEY")
        self.http = context.http(
            "Adaline",
            context.base_url("ADALINE_BASE_URL", "https://api.adaline.ai/v2"),
            headers={"Authorization": f"Bearer {api_key}"},
            secrets=[api_key],
            settings="ADALINE_API_KEY, ADALINE_PROJECT_ID and ADALINE_BASE_URL (which ends in /v2)",
        )
        project = context.environ.get("ADALINE_PROJECT_ID", "").strip()
        self._projects = {project: ""} if project else None
        self._page_size = PAGE_SIZE

    def summaries(self) -> list[Dataset]:
        """The datasets of the chosen project, or else of all projects."""

        def of_project(project: str) -> list[Dataset]:
            return list(map(self._summary, self._pages("/datasets", "datasets", projectId=project)))

        try:
            listed = in_parallel(of_project, list(self._project_titles()), self.http.concurrency)
        except NotFound:
            raise self.http.malformed("404 for the project or its list of datasets") from None
        return list({dataset.id: dataset for found in listed for dataset in found}.values())

    def find(self, name: str) -> Head | None:
        """The dataset with this ID or exact title."""
        if not name.strip():
            raise UsageError("Put a dataset's title or ID after the colon, as in adaline:Support.")
        if _MAY_BE_AN_ID.fullmatch(name):
            with suppress(NotFound, Refused):
                return self._head(self.http.get(f"/datasets/{name}"))
        ids = [dataset.id for dataset in self.summaries() if name in (dataset.name, dataset.id)]
        if len(ids) > 1:
            raise UsageError(
                f"Several Adaline datasets are titled {name!r}. Use one of their IDs: "
                f"{', '.join(ids)}."
            )
        return self.current(Head(ids[0], name, "", 0, ())) if ids else None

    def current(self, head: Head) -> Head:
        """The dataset as it is now."""
        return self._head(self.http.get(head.path()))

    def home_for(self, title: str) -> str:
        """The project in which a dataset with this title would be created."""
        if len(title) > MAX_TITLE or title != title.strip():
            raise UsageError(
                f"Adaline has no dataset {title!r}, and a new one's title has at most {MAX_TITLE} "
                "characters and no space around it. Choose another."
            )
        projects = self._project_titles()
        if len(projects) != 1:
            choices = ", ".join(f"{id} ({name!r})" for id, name in projects.items())
            way_out = f"Set ADALINE_PROJECT_ID to one of {choices}" if projects else "Create one"
            raise UsageError(f"The new Adaline dataset {title!r} needs a project. {way_out}.")
        return next(iter(projects))

    def create(self, title: str) -> Head:
        """Create a dataset. Titles need not be unique, so this is never sent twice."""
        body = {"projectId": self.home_for(title), "title": title}
        return self._head(self.post("/datasets", body))

    def add_columns(self, head: Head, names: Sequence[str]) -> Head:
        """Add static columns."""
        body = {"columns": [{"name": name, "type": "static", "settings": {}} for name in names]}
        added = map(self._column, self.items(self.post(head.path("columns"), body), "columns"))
        return replace(head, columns=[*head.columns, *added])

    def post(self, path: str, body: Json) -> Json:
        """Every POST appends, so one whose reply is lost raises `Unsettled`."""
        return self.http.request("POST", path, body=body, safe_to_resend=False).data

    def listing(self, head: Head) -> Listing:
        """Every row. There is no snapshot, so the count is checked on both sides of the read."""
        rows = self._rows(head)
        after = self.current(head)
        fewest, most = sorted((head.row_count, after.row_count))
        if not fewest <= len(rows) <= most:
            raise Unsettled(
                f"Adaline listed {len(rows):,} rows of a dataset that has {after.row_count:,}. "
                "Run it again later"
            )
        return Listing(after, rows, fewest == most)

    def items(self, reply: Json, name: str) -> list[Json]:
        """A reply's list. Adaline's documents disagree on its name."""
        items = reply.get(name, reply.get("data")) if isinstance(reply, dict) else None
        if not isinstance(items, list):
            raise self.http.malformed(f"a reply without its {name}")
        return items

    def cells(self, row: Json) -> Cells:
        """A reply's row."""
        match row:
            case {"id": str(id), "values": dict(cells)}:
                found = Cells(id, {}, [], row.get("updatedAt"))
                for column, cell in cells.items():
                    try:
                        if (value := value_of(cell)) is not None:
                            found.values[column] = value
                    except NoValue:
                        found.valueless.append(column)
                return found
        raise self.http.malformed("a row without its ID or values")

    def _rows(self, head: Head) -> list[Cells]:
        while True:
            try:
                rows = map(self.cells, self._pages(head.path("rows"), "rows"))
                return list({row.id: row for row in rows}.values())
            except Refused as error:
                # Inline files can push a page past 32 MB, and a cursor is tied to its page size.
                if error.status != 413 or self._page_size == 1:
                    raise
                self._page_size = max(1, self._page_size // 4)

    def _pages(self, path: str, name: str, **params: str) -> Iterator[Json]:
        cursor, seen = None, set()
        while True:
            try:
                page = self.http.get(
                    path, **params, sort="createdAt:asc", limit=self._page_size, cursor=cursor
                )
            except Refused as error:
                if cursor and error.status == 400:
                    raise Unsettled("Adaline refused its own cursor. Run it again later") from None
                raise
            yield from self.items(page, name)
            paging = page["pagination"] if isinstance(page.get("pagination"), dict) else {}
            cursor = paging.get("nextCursor", page.get("nextCursor"))
            if not cursor and not paging.get("hasMore"):
                return
            if not cursor or not isinstance(cursor, str) or cursor in seen:
                raise self.http.malformed(f"a page of {name} whose cursor leads nowhere new")
            seen.add(cursor)

    def _project_titles(self) -> dict[str, str]:
        if self._projects is None:
            projects = self.items(self.http.get("/projects"), "projects")
            if not all(isinstance(p, dict) and isinstance(p.get("id"), str) for p in projects):
                raise self.http.malformed("a project without an ID")
            self._projects = {project["id"]: project.get("title", "") for project in projects}
        return self._projects

    def _summary(self, dataset: Json) -> Dataset:
        match dataset:
            case {"id": str(id), "title": str(title), "rowCount": int(count)}:
                return Dataset(title, id, count, timestamp(dataset.get("updatedAt")), address=id)
        raise self.http.malformed("a dataset without its ID, title or row count")

    def _head(self, dataset: Json) -> Head:
        summary = self._summary(dataset)
        columns = list(map(self._column, self.items(dataset, "columns")))
        for name, count in Counter(column.name for column in columns).items():
            if count > 1:
                raise UsageError(
                    f"The Adaline dataset {summary.name!r} has {count} columns named {name!r}. "
                    "Give each its own name."
                )
        return Head(
            summary.id, summary.name, dataset.get("projectId", ""), dataset["rowCount"], columns
        )

    def _column(self, column: Json) -> Column:
        match column:
            case {"id": str(id), "name": str(name)}:
                return Column(id, name, column.get("type") in _DYNAMIC)
        raise self.http.malformed("a column without its ID or name")


def timestamp(milliseconds: Json) -> str | None:
    """One of Adaline's times, in ISO 8601."""
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="seconds")
    return None

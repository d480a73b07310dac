"""A workspace of the registry: its connection, its listings and its datasets."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Self, TypeVar

import httpx

from caseport.kit import (
    RESERVED,
    Context,
    Dataset,
    Http,
    Json,
    Ledger,
    NotFound,
    Refused,
    ServiceError,
    Stale,
    Unsettled,
    UsageError,
    in_parallel,
    noted,
    settled,
)
from caseport_adapters.atlan.parts import suites

PAGE_SIZE = 500
MAX_OFFSET = 10_000
DATASETS = "/eval/v1/datasets"

_ID = re.compile(r"dataset_[0-9A-Za-z]{20,}")
_Item = TypeVar("_Item")


class Registry:
    """One workspace."""

    def __init__(self, http: Http, workspace: str) -> None:
        self.http = http
        self.workspace = workspace

    @classmethod
    def connect(
        cls,
        context: Context,
        base_url: str,
        api_key: str,
        workspace: str,
        *,
        service: str = "Atlan",
        transport: httpx.BaseTransport | None = None,
    ) -> Self:
        """Open a client that lasts as long as the run."""
        http = context.http(
            service,
            base_url,
            headers={"Authorization": f"Bearer {api_key}", "X-Atlan-Workspace-Id": workspace},
            secrets=[api_key],
            settings="ATLAN_API_KEY, ATLAN_WORKSPACE_ID and ATLAN_BASE_URL",
            transport=transport,
        )
        return cls(http, workspace)

    def datasets(self) -> list[Json]:
        """The workspace's live datasets. The API lists the whole account, with no filter."""
        try:
            everything = settled(lambda: self.list_all(DATASETS, lambda dataset: dataset))
        except NotFound:
            raise self.http.malformed("404 for its list of datasets") from None
        return [found for found in everything if found.get("workspace_id") == self.workspace]

    def summaries(self) -> list[Dataset]:
        """Each suite with its size, where the registry counts."""

        def size(dataset: Json) -> int | None:
            if dataset.get("file_id"):
                return noted(dataset, "row_count", int) or None
            try:
                return self._page(f"{DATASETS}/{dataset['id']}/records", 0, 1)[2]
            except ServiceError:
                return None  # One dataset's trouble must not hide the others.

        def summary(parts: list[Json]) -> Dataset:
            first, sizes = parts[0], [size(part) for part in parts]
            total = None if None in sizes else sum(filter(None, sizes))
            sources = {name: notes.changed_at for name, notes in ledger_of(first).sources.items()}
            return Dataset(
                first["name"], first["id"], total, first.get("updated_at"), sources=sources
            )

        return in_parallel(summary, suites(self.datasets()), self.http.concurrency)

    def find(self, name: str, *, whole: bool = False) -> list[Json]:
        """The dataset with this exact name or ID, and its later parts. Empty if there is none."""
        found = [
            (parts, dataset)
            for parts in suites(self.datasets())
            for dataset in parts
            if name in (dataset["id"], dataset.get("name"))
        ]
        if len(found) > 1:
            ids = ", ".join(dataset["id"] for _, dataset in found)
            raise UsageError(f"Several datasets are named {name!r}. Use one of their IDs: {ids}.")
        if not found:
            if _ID.fullmatch(name):
                raise UsageError(f"{self.workspace} has no live dataset {name}. See caseport ls.")
            return []
        [(parts, dataset)] = found
        if dataset is not parts[0] and whole:
            raise UsageError(
                f"{name!r} is a part of the suite {parts[0]['name']!r}. Sync to that, or choose "
                "another name."
            )
        return parts if dataset is parts[0] else [dataset]

    def create(self, name: str, **members: Json) -> Json | None:
        """Create a dataset, or give the one that holds the name: None if that is archived."""
        body = {"workspace_id": self.workspace, "name": name, "source_type": "external", **members}
        try:
            # A second attempt finds the name taken.
            reply = self.http.request("POST", DATASETS, body=body, safe_to_resend=True)
        except (Stale, Refused) as error:
            # The first attempt may have used up the upload that the second names.
            if isinstance(error, Refused) and not error.may_have_landed:
                raise
            found = self.find(name)
            if not found and isinstance(error, Refused):
                raise
            return found[0] if found else None
        return self.artifact(reply.data)

    def artifact(self, data: Json) -> Json:
        """A reply's dataset or record, checked to be one."""
        if not isinstance(data, dict) or not isinstance(data.get("id"), str):
            raise self.http.malformed("a dataset or record without an ID")
        return data

    def list_all(self, path: str, convert: Callable[[Json], _Item]) -> list[_Item]:
        """Every item of a listing, with its pages fetched side by side.

        Offsets shift when items come or go, so a listing that does not add up is `Unsettled`.
        """
        totals: set[int] = set()

        def fetch(offset: int) -> tuple[list[tuple[str, _Item]], int]:
            items, limit, total = self._page(path, offset, PAGE_SIZE)
            if total is not None:
                totals.add(total)
            # Converting here lets each page's JSON go before the next arrives.
            return [(self.artifact(item)["id"], convert(item)) for item in items], limit

        first, step = fetch(0)
        pages = [first]
        if totals and first:
            step = len(first)
        offsets = range(step, MAX_OFFSET + 1, step)
        if totals:
            wanted = [offset for offset in offsets if offset < max(totals)]
            pages += [page for page, _ in in_parallel(fetch, wanted, self.http.concurrency)]
        else:
            # With no total, only a page that is not full marks the end.
            while len(pages[-1]) >= step and (wave := offsets[len(pages) - 1 : 2 * len(pages)]):
                pages += [page for page, _ in in_parallel(fetch, wave, self.http.concurrency)]

        found = dict(pair for page in pages for pair in page)
        reach = (len(offsets) + 1) * step
        if max(totals, default=len(found) + 1) > reach:
            raise ServiceError(
                f"{self.http.service} cannot list more than {reach:,} items of {path}"
            )
        has_gap = any(len(page) < step and after for page, after in pairwise(pages))
        if has_gap or len(found) != sum(map(len, pages)) or totals - {len(found)}:
            raise Unsettled(
                f"{self.http.service}'s listing does not add up, so something else may be writing "
                "to it. Run it again later"
            )
        return list(found.values())

    def _page(self, path: str, offset: int, limit: int) -> tuple[list[Json], int, int | None]:
        match self.http.get(path, limit=limit, offset=offset):
            case {"items": list(items), "page": dict(page)}:
                total = page.get("total")
                return items, page.get("limit") or limit, total if isinstance(total, int) else None
        raise self.http.malformed("a listing without its items")


def is_archived(artifact: Json) -> bool:
    """An archived dataset or record can still be read by its ID."""
    return bool(artifact.get("artifact_status") == "archived")


def ledger_of(dataset: Json) -> Ledger:
    """The ledger in a dataset's `extra`."""
    return Ledger.from_json((dataset.get("extra") or {}).get(RESERVED))

"""A workspace of the registry: its connection, its listings and its datasets."""

from collections.abc import Callable
from itertools import pairwise
from typing import Self, TypeVar

import httpx

from caseport.kit import (
    Context,
    Dataset,
    Http,
    Json,
    NotFound,
    ServiceError,
    Stale,
    Unsettled,
    UsageError,
    in_parallel,
)

PAGE_SIZE = 500
MAX_OFFSET = 10_000
DATASETS = "/eval/v1/datasets"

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
        http = Http(
            service,
            base_url,
            headers={"Authorization": f"Bearer {api_key}", "X-Atlan-Workspace-Id": workspace},
            secrets=[api_key],
            settings="ATLAN_API_KEY, ATLAN_WORKSPACE_ID and ATLAN_BASE_URL",
            concurrency=context.options.concurrency,
            transport=transport,
        )
        context.cleanup.callback(http.close)
        return cls(http, workspace)

    def datasets(self) -> list[Json]:
        """The workspace's live datasets. The API lists the whole account, with no filter."""
        try:
            everything = self.list_all(DATASETS, lambda dataset: dataset)
        except NotFound:
            raise self.http.malformed("404 for its list of datasets") from None
        return [found for found in everything if found.get("workspace_id") == self.workspace]

    def summaries(self) -> list[Dataset]:
        """Each dataset with its size, where the registry counts."""

        def summary(dataset: Json) -> Dataset:
            size = dataset.get("row_count")
            if not dataset.get("file_id"):
                size = self._page(f"{DATASETS}/{dataset['id']}/records", 0, 1)[2]
            return Dataset(dataset["name"], dataset["id"], size, dataset.get("updated_at"))

        return in_parallel(summary, self.datasets(), self.http.concurrency)

    def find(self, name: str) -> Json | None:
        """The dataset with this exact name or ID."""
        if name.startswith("dataset_") and name.replace("_", "").isalnum():
            try:
                dataset = self.artifact(self.http.get(f"{DATASETS}/{name}"))
            except NotFound:
                dataset = {}
            if dataset.get("workspace_id") != self.workspace or is_archived(dataset):
                raise UsageError(
                    f"{self.workspace} has no live dataset with the ID {name}. Check the ID with "
                    "caseport ls, or use a name that does not start with 'dataset_'."
                )
            return dataset
        matches = [dataset for dataset in self.datasets() if dataset.get("name") == name]
        if len(matches) > 1:
            ids = ", ".join(dataset["id"] for dataset in matches)
            raise UsageError(f"Several datasets are named {name!r}. Use one of their IDs: {ids}.")
        return matches[0] if matches else None

    def create(self, name: str, **members: Json) -> Json:
        """Create a dataset, or give the one that another run has just created."""
        body = {"workspace_id": self.workspace, "name": name, "source_type": "external", **members}
        try:
            # A second attempt finds the name taken.
            reply = self.http.request("POST", DATASETS, body=body, safe_to_resend=True)
        except Stale:
            if dataset := self.find(name):
                return dataset
            raise UsageError(
                f"An archived dataset holds the name {name!r}, and Atlan never frees a name. "
                "Choose another."
            ) from None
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

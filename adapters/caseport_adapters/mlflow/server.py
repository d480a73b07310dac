"""An MLflow tracking server: its connection, and the few calls that caseport makes."""

import json
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from caseport.kit import Context, Dataset, Json, NotFound, Unsettled

DATASETS = "/api/3.0/mlflow/datasets"
PAGE_SIZE = 5000

_URI, _TOKEN = "MLFLOW_TRACKING_URI", "MLFLOW_TRACKING_TOKEN"
_USERNAME, _PASSWORD = "MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"
_WORKSPACE = "MLFLOW_WORKSPACE"

_Kind = TypeVar("_Kind", list[Json], dict[str, Json])


@dataclass(frozen=True)
class Listed:
    """A dataset as the server describes it. Any write to its records makes it differ."""

    summary: Dataset
    tags: dict[str, Json]


class Server:
    """A client that lasts as long as the run."""

    def __init__(self, context: Context) -> None:
        context.credentials(_URI, hint="It is the server's address, as in http://localhost:5000.")
        headers, secrets = _authorization(context)
        url = context.base_url(_URI, "http://localhost:5000", sends_secret=bool(secrets))
        if context.environ.get(_WORKSPACE, "").strip():
            [headers["X-MLFLOW-WORKSPACE"]] = context.credentials(_WORKSPACE)
        self.http = context.http(
            "MLflow",
            url,
            headers=headers,
            secrets=secrets,
            settings=f"{_URI}, its credentials, and the server's --allowed-hosts",
        )

    def datasets(self) -> list[Listed]:
        """Every dataset. A search by name would have to quote it, and filters have no escapes."""
        try:
            pages = list(self._pages("search"))
        except NotFound:
            raise self.http.malformed("404 for its datasets, which need MLflow 3") from None
        found = [self._listed(dataset) for page in pages for dataset in page.get("datasets") or ()]
        if len({dataset.summary.id for dataset in found}) < len(found):
            raise Unsettled("MLflow's datasets changed while they were listed. Run it again")
        return found

    def dataset(self, id: str) -> Listed | None:
        """The dataset with this ID, if there is one."""
        try:
            reply = self.http.get(f"{DATASETS}/{id}")
        except NotFound:
            return None
        return self._listed(reply.get("dataset") if isinstance(reply, dict) else None)

    def records(self, dataset_id: str) -> Iterator[dict[str, Json]]:
        """A dataset's records. One that does not exist seems empty here."""
        for page in self._pages(f"{dataset_id}/records"):
            for record in self._decoded(page.get("records"), list):
                if not (isinstance(record, dict) and record.get("dataset_record_id")):
                    raise self.http.malformed("a record without an ID")
                yield record

    def _pages(self, path: str) -> Iterator[dict[str, Json]]:
        tokens: list[str | None] = [None]
        while True:
            page = self.http.get(f"{DATASETS}/{path}", max_results=PAGE_SIZE, page_token=tokens[-1])
            if not isinstance(page, dict):
                raise self.http.malformed("a listing that is not an object")
            yield page
            if not (token := page.get("next_page_token")):
                return
            if token in tokens:
                raise self.http.malformed("a listing that has no end")
            tokens.append(token)

    def _listed(self, dataset: Json) -> Listed:
        match dataset:
            case {"dataset_id": str(id), "name": str(name), "last_update_time": int(updated)}:
                # A dataset has a profile once it has had a record.
                size = self._decoded(dataset.get("profile") or "{}", dict).get("num_records", 0)
                at = datetime.fromtimestamp(updated / 1000, UTC).isoformat(timespec="milliseconds")
                tags = self._decoded(dataset.get("tags") or "{}", dict)
                # Names are not unique, so a pattern reaches each dataset by its ID.
                return Listed(Dataset(name, id, size, at, address=id), tags)
        raise self.http.malformed("a dataset without its ID, name or time")

    def _decoded(self, text: Json, kind: type[_Kind]) -> _Kind:
        """MLflow sends these as JSON text inside its JSON."""
        try:
            value = json.loads(text)
        except (TypeError, ValueError):
            value = None
        if not isinstance(value, kind):
            raise self.http.malformed("records or a dataset that cannot be decoded")
        return value


def _authorization(context: Context) -> tuple[dict[str, str], list[str]]:
    """The header, and the secrets in it. As in MLflow's own client, a password beats a token."""
    username, password = context.environ.get(_USERNAME), context.environ.get(_PASSWORD)
    if username and password:
        pair = b64encode(f"{username}:{password}".encode(errors="surrogateescape")).decode()
        return {"Authorization": f"Basic {pair}"}, [pair, password]
    if context.environ.get(_TOKEN, "").strip():
        [token] = context.credentials(_TOKEN)
        return {"Authorization": f"Bearer {token}"}, [token]
    return {}, []

"""A Phoenix server: its connection, and the few calls that caseport makes."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from caseport.kit import Context, Dataset, Json, NotFound, Refused, UsageError
from caseport_adapters.phoenix.examples import Example, Upload

PAGE_SIZE = 1000

_FIRST_WITH_OWN_IDS = 15
_KEY, _HEADERS = "PHOENIX_API_KEY", "PHOENIX_CLIENT_HEADERS"
_HEADER = re.compile(r"\s*([\w-]+)\s*=\s*([ -~]+?)\s*", re.ASCII)


@dataclass(frozen=True)
class Listed:
    """A dataset as the server lists it."""

    summary: Dataset
    is_described: bool


class Server:
    """A client that lasts as long as the run."""

    def __init__(self, context: Context) -> None:
        headers = _headers(context)
        variable = context.first_set(
            "PHOENIX_ENDPOINT", "PHOENIX_COLLECTOR_ENDPOINT", "PHOENIX_BASE_URL"
        )
        url = context.base_url(variable, "http://localhost:6006", sends_secret=bool(headers))
        self.url = url.removesuffix("/v1/traces")
        self.http = context.http(
            "Phoenix",
            self.url,
            headers=headers,
            secrets=[value.removeprefix("Bearer ") for value in headers.values()],
            settings=f"{variable} and {_KEY}",
        )

    def datasets(self, name: str | None = None) -> list[Listed]:
        """Every dataset, or the one with this name."""
        found: list[Listed] = []
        cursors: list[str | None] = [None]
        while True:
            params = {"name": name, "limit": PAGE_SIZE, "cursor": cursors[-1]}
            reply = self.http.request("GET", "/v1/datasets", params=params, safe_to_resend=True)
            _check_version(reply.headers.get("x-phoenix-server-version", ""))
            match reply.data:
                case {"data": list(page), "next_cursor": None}:
                    return found + [self._listed(dataset) for dataset in page]
                case {"data": list(page), "next_cursor": str(cursor)} if cursor not in cursors:
                    found += map(self._listed, page)
                    cursors.append(cursor)
                case _:
                    raise self.http.malformed("a list of datasets that has no end")

    def examples(self, dataset_id: str, version_id: str | None) -> list[Example]:
        """A version's examples, in one reply. Only this export has their splits."""
        reply = self.http.request(
            "GET",
            f"/v1/datasets/{dataset_id}/jsonl",
            params={"version_id": version_id},
            safe_to_resend=True,
            raw=True,
        )
        if reply.status != 200:
            raise self.http.error(reply.status, None)
        try:
            return [self._example(json.loads(line)) for line in reply.data.splitlines()]
        except ValueError:
            raise self.http.malformed("examples that are not JSON Lines") from None

    def version_and_spans(self, dataset_id: str) -> tuple[str, dict[str, str]]:
        """The newest version, and the span that each example was made from, by node ID."""
        match self.http.get(f"/v1/datasets/{dataset_id}/examples"):
            case {"data": {"version_id": str(version_id), "examples": list(examples)}}:
                spans = {}
                for example in examples:
                    match example:
                        case {"node_id": str(node_id), "source": {"span_id": str(span_id)}}:
                            spans[node_id] = span_id
                return version_id, spans
        raise self.http.malformed("examples without their version")

    def append(self, name: str, uploads: Sequence[Upload]) -> None:
        """Add or replace these examples and no others. It creates the dataset if need be."""
        body = {
            # This is caseport's only write. The action "update" would delete every other example.
            "action": "append",
            "name": name,
            "example_ids": [upload.id for upload in uploads],
            "inputs": [upload.parts.input for upload in uploads],
            "outputs": [upload.parts.expected or {} for upload in uploads],
            "metadata": [upload.parts.metadata for upload in uploads],
            "splits": [upload.parts.categories for upload in uploads],
            "span_ids": [upload.span_id for upload in uploads],
        }
        try:
            # Without `sync`, even a write that fails gets a 200. A blind repeat would make no
            # duplicate, but could undo an edit made since the first attempt.
            reply = self.http.request(
                "POST",
                "/v1/datasets/upload",
                params={"sync": True},
                body=body,
                safe_to_resend=False,
            )
        except Refused as error:
            if error.detail.startswith("No examples found"):
                raise NotFound("the example is no longer in Phoenix") from None
            raise
        match reply.data:
            case {"data": {"version_id": str()}}:
                return
        raise self.http.malformed("no confirmation of an upload")

    def _listed(self, dataset: Json) -> Listed:
        match dataset:
            case {"id": str(id), "name": str(name), "example_count": int(count)}:
                is_described = bool(dataset.get("description") or dataset.get("metadata"))
                return Listed(Dataset(name, id, count, dataset.get("updated_at")), is_described)
        raise self.http.malformed("a dataset without its ID, name or size")

    def _example(self, line: Json) -> Example:
        match line:
            case {
                "id": str(id),
                "node_id": str(node_id),
                "input": input,
                "output": output,
                "metadata": metadata,
                "splits": list(splits),
            }:
                return Example(id, node_id, input, output, metadata, splits)
        raise self.http.malformed("an example that lacks some of its parts")


def _headers(context: Context) -> dict[str, str]:
    """As in Phoenix's own client, a header from the list takes the place of the key."""
    headers = {}
    if context.environ.get(_KEY, "").strip():
        headers["authorization"] = f"Bearer {context.credentials(_KEY)[0]}"
    for pair in filter(str.strip, context.environ.get(_HEADERS, "").split(",")):
        if not (header := _HEADER.fullmatch(unquote(pair))):
            raise UsageError(f"{_HEADERS} must look like name=value,name=value, in ASCII.")
        headers[header[1].lower()] = header[2]
    return headers


def _check_version(version: str) -> None:
    major = version.partition(".")[0]
    if major.isdecimal() and int(major) < _FIRST_WITH_OWN_IDS:
        raise UsageError(
            f"Phoenix {major} keeps no IDs of an example's own, so a second run could make "
            f"duplicates. Upgrade the server to {_FIRST_WITH_OWN_IDS} or later."
        )

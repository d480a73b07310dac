"""A CSV-backed Atlan dataset."""

import hashlib
from collections.abc import Sequence
from urllib.parse import quote

import httpx

from caseport.kit import Case, Holdings, Json, Record, ServiceError, Stale, UsageError, WholeTarget
from caseport_adapters.atlan import csv_file
from caseport_adapters.atlan.csv_rows import EXPECTED, TYPED, Layout
from caseport_adapters.atlan.records import input_key_of, new_input_key, notes_on
from caseport_adapters.atlan.registry import DATASETS, Registry

_UPLOADS = "/file/v1/files/uploads"
_STORAGE_DOMAINS = (
    *(".amazonaws.com", ".amazonaws.com.cn", ".storage.googleapis.com"),
    *(".blob.core.windows.net", ".r2.cloudflarestorage.com"),
)


class CsvTarget(WholeTarget):
    """Each change uploads the whole file and pins it as the dataset's next version."""

    max_records = csv_file.MAX_ROWS
    when_full = "Use a record-backed dataset with --split."

    def __init__(self, registry: Registry, name: str, dataset: Json | None) -> None:
        self._registry = registry
        self._http = registry.http
        self._name = name
        self._dataset = dataset
        self._input_key = input_key_of(dataset or {})
        self._layout: Layout | None = None

    def read(self) -> Holdings:
        if not (dataset := self._dataset):
            return Holdings()
        path = f"{DATASETS}/{dataset['id']}/versions/{dataset.get('version_ordinal')}/content"
        headers = {"Accept": "text/csv, */*"}
        reply = self._http.request("GET", path, headers=headers, safe_to_resend=True, raw=True)
        if dataset.get("file_digest") not in (None, _digest(reply.data)):
            raise self._http.malformed("a file that does not match the dataset's digest")
        try:
            columns, rows = csv_file.parse(reply.data, self._input_key)
            self._layout = Layout(columns, self._input_key)
            records = self._layout.records(rows)
        except ValueError as error:
            raise UsageError(f"{self._name!r} cannot be read: {error}. Upload it again.") from None
        return Holdings(
            records, dataset["name"], input_name=self._input_key, notes=notes_on(records)
        )

    def refuses(self, case: Case) -> str | None:
        if isinstance(case.input, str) and "\0" in case.input:
            return "its input holds a NUL character, which a CSV-backed dataset cannot"
        return None

    def render(self, records: Sequence[Record], input_name: str | None) -> bytes:
        if not self._layout:
            is_reserved = input_name in (csv_file.CASE_ID, EXPECTED, TYPED)
            self._input_key = new_input_key(None if is_reserved else input_name)
            self._layout = Layout([csv_file.CASE_ID, self._input_key, EXPECTED], self._input_key)
        try:
            if self._input_key in (csv_file.CASE_ID, TYPED):
                raise ValueError(f"its input is its {self._input_key} column")
            rows = map(self._layout.cells, records)
            return csv_file.render(self._layout.headers, rows, len(records))
        except ValueError as error:
            raise UsageError(
                f"The file for {self._name!r} cannot be written: {error}. {self.when_full}"
            ) from None

    def replace(self, content: bytes) -> None:
        digest = _digest(content)
        if not self._dataset:
            made = self._registry.create(
                self._name, input_key=self._input_key, **self._upload(content)
            )
            if made is None:
                raise UsageError(
                    f"An archived dataset holds the name {self._name!r}. Choose another."
                )
            if made.get("file_digest") != digest:
                raise self._changed()
            return

        path = f"{DATASETS}/{self._dataset['id']}"
        upload = self._upload(content)
        # Pinning is neither conditional nor safe to repeat, so look last of all.
        current = self._registry.artifact(self._http.get(path))
        if current.get("file_digest") != digest:
            if current.get("file_digest") != self._dataset.get("file_digest"):
                raise self._changed()
            pin = self._http.request("POST", f"{path}/versions", body=upload, safe_to_resend=False)
            current = self._registry.artifact(pin.data)
        self._check_passed_over(path, current.get("version_ordinal", 0), digest)

    def _check_passed_over(self, path: str, ours: int, digest: str) -> None:
        """Look for someone's file between the version that was read and ours."""
        read = self._dataset or {}
        for version in range(ours - 1, read.get("version_ordinal", ours), -1):
            passed_over = self._registry.artifact(self._http.get(f"{path}/versions/{version}"))
            if passed_over.get("file_digest") == read.get("file_digest"):
                return
            if passed_over.get("file_digest") != digest:
                error = ServiceError(
                    f"someone pinned version {version} meanwhile, and it is now superseded"
                )
                error.may_have_landed = True
                raise error

    def _upload(self, content: bytes) -> dict[str, str]:
        size = {"size_bytes": len(content)}
        match self._http.request("POST", _UPLOADS, body=size, safe_to_resend=True).data:
            case {"upload_key": str(key), "is_presigned": False}:
                self._http.request(
                    "PUT", f"{_UPLOADS}/{quote(key, safe='')}", body=content, safe_to_resend=True
                )
            case {"upload_key": str(key), "upload_url": str(url), "method": "PUT"} if _is_storage(
                url
            ):
                self._http.signed("PUT", url, content)
            case _:
                raise self._http.malformed("an upload ticket for a place that is no object store")
        return {
            "upload_key": key,
            "filename": (self._dataset or {}).get("filename") or "dataset.csv",
        }

    def _changed(self) -> Stale:
        return Stale(f"{self._name!r} changed after it was read. Run it again")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_storage(url: str) -> bool:
    """The hosts that the official SDK uploads to. Loopback passes for a local gateway."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        return False
    is_local = parsed.scheme == "http" and parsed.host == "127.0.0.1"
    return is_local or (parsed.port is None and parsed.host.endswith(_STORAGE_DOMAINS))

"""Atlan's routes for uploads and for the versions of a CSV-backed dataset."""

import hashlib
import secrets

from flask import Response, g, request

from caseport.kit import Json
from caseport_adapters.atlan import csv_file
from caseport_adapters.sandbox import bodies
from caseport_adapters.sandbox.problems import Problem
from caseport_adapters.sandbox.routing import DATASET, as_text, live, route, version, versions_page
from caseport_adapters.sandbox.store import Store

UPLOADS = "/file/v1/files/uploads"


@route("POST", UPLOADS, 201)
def reserve_upload(store: Store) -> str:
    if (bodies.checked(bodies.UPLOAD, g.body).get("size_bytes") or 0) > csv_file.MAX_BYTES:
        raise Problem(413, "the file is larger than 32 MiB")
    key = f"upload_{secrets.token_hex(13)}"
    store.put_file(key, None)
    return as_text(
        {
            "upload_key": key,
            "upload_url": f"{request.base_url}/{key}",
            "method": "PUT",
            "is_presigned": False,
            "max_bytes": csv_file.MAX_BYTES,
            "expires_in_seconds": 900,
        }
    )


@route("PUT", f"{UPLOADS}/<key>", 204)
def ingest_upload(store: Store, key: str) -> str:
    if not key.startswith("upload_"):
        raise Problem(404, f"{key} was not found")
    store.get_file(key)
    store.put_file(key, request.get_data())
    return ""


def pin(store: Store, body: Json, input_key: str) -> dict[str, Json]:
    """Use up an upload, and give the members that tie a dataset to it."""
    key = body.pop("upload_key", None) or ""
    try:
        content = store.get_file(key) if key.startswith("upload_") else None
    except Problem:
        content = None
    if content is None or not body.get("filename"):
        raise Problem(422, "give a filename and the upload_key of a finished upload")
    try:
        headers, rows = csv_file.parse(content, input_key)
    except ValueError as error:
        raise Problem(422, f"the file is refused: {error}") from None
    file_id = f"file_{secrets.token_hex(13)}"
    store.rename_file(key, file_id)
    return {
        "file_id": file_id,
        "file_version_ordinal": 1,
        "file_digest": hashlib.sha256(content).hexdigest(),
        "filename": body["filename"],
        "headers": headers,
        "row_count": len(rows),
    }


@route("POST", f"{DATASET}/versions", 201)
def create_version(store: Store, dataset_id: str) -> str:
    dataset = live(store.get(dataset_id))
    if "file_id" not in dataset:
        raise Problem(422, "a record-backed dataset takes no file")
    pinned = pin(store, bodies.checked(bodies.VERSION, g.body), dataset["input_key"])
    return store.amend(dataset, pinned, new_version=True)


@route("GET", f"{DATASET}/versions")
def list_versions(store: Store, dataset_id: str) -> str:
    return versions_page(store, store.get(dataset_id))


@route("GET", f"{DATASET}/versions/<int:ordinal>")
def get_version(store: Store, dataset_id: str, ordinal: int) -> str:
    return as_text(version(store, store.get(dataset_id), ordinal))


@route("GET", f"{DATASET}/versions/<int:ordinal>/content")
def get_content(store: Store, dataset_id: str, ordinal: int) -> Response:
    file_id = version(store, store.get(dataset_id), ordinal).get("file_id", "its file")
    return Response(store.get_file(file_id), mimetype="text/csv")

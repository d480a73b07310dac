"""The gateway in front of the sandbox's routes: credentials, body limits and error shapes."""

import base64
import hmac
import sqlite3
import zlib

from flask import Flask, Response, g, request
from pydantic_core import from_json, to_json
from werkzeug.exceptions import HTTPException

from caseport.kit import Json
from caseport_adapters.atlan import csv_file
from caseport_adapters.sandbox import routes  # noqa: F401 (it declares them)
from caseport_adapters.sandbox.problems import Problem
from caseport_adapters.sandbox.routing import add_routes
from caseport_adapters.sandbox.store import Store

MAX_BODY = 4 * 2**20
"""Atlan does not publish its limit, so this one is the sandbox's own."""


def create_app(store: Store, api_key: str | None = None) -> Flask:
    """The WSGI app. Without `api_key`, it takes any bearer token."""
    app = Flask(__name__, static_folder=None)
    # Other host names are refused, so that a web page cannot reach the port by rebinding its own.
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY, TRUSTED_HOSTS=["localhost", "127.0.0.1"])
    add_routes(app, store)

    @app.before_request
    def admit() -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise Problem(401, "send Authorization: Bearer KEY", "token_missing")
        if api_key and not hmac.compare_digest(token.encode(), api_key.encode()):
            raise Problem(401, "the API key is not valid")
        if request.method != "PUT":
            g.body = _json_body()
        elif request.mimetype == "application/octet-stream":
            request.max_content_length = csv_file.MAX_BYTES
        else:
            raise Problem(415, "send application/octet-stream")

    @app.errorhandler(Problem)
    def refuse(problem: Problem) -> Response:
        return Response(to_json(problem.body), problem.status, mimetype="application/problem+json")

    @app.errorhandler(HTTPException)
    def refuse_for_flask(error: HTTPException) -> Response:
        return refuse(Problem(error.code or 500, error.description or ""))

    @app.errorhandler(sqlite3.Error)
    def fail(error: sqlite3.Error) -> Response:
        return refuse(Problem(500, f"its database failed: {error}"))

    return app


def _json_body() -> Json:
    raw = request.get_data()
    if not raw:
        return None
    if not request.is_json:
        raise Problem(415, "send application/json")
    encoding = request.headers.get("Content-Encoding", "").replace(" ", "")
    if encoding not in ("", "base64", "gzip,base64"):
        raise Problem(415, "send base64, or gzip and then base64", "unsupported_content_encoding")
    try:
        raw = base64.b64decode(raw, validate=True) if encoding else raw
    except ValueError:
        raise Problem(400, "the body is not base64", "invalid_base64") from None
    if encoding.startswith("gzip"):
        try:
            raw = zlib.decompressobj(wbits=31).decompress(raw, MAX_BODY + 1)
        except zlib.error:
            raise Problem(400, "the body is not gzip", "invalid_gzip") from None
        if len(raw) > MAX_BODY:
            raise Problem(413, "the body is too large", "decompressed_payload_too_large")
    try:
        return from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        raise Problem(400, str(error)) from None

"""Errors in the shape of Atlan's gateway."""

from http import HTTPStatus

from caseport.kit import Json

_USUAL_CODES = {
    400: "invalid_json",
    401: "invalid_api_key",
    403: "forbidden",
    412: "precondition_failed",
    413: "payload_too_large",
    415: "unsupported_content_type",
    422: "validation_failed",
    500: "internal_error",
    503: "service_overloaded",
}


class Problem(Exception):
    """A request, or one item of a bulk request, that the registry refuses."""

    def __init__(self, status: int, detail: str, code: str | None = None) -> None:
        super().__init__(detail)
        self.status = status
        known = HTTPStatus(status)
        self.body: dict[str, Json] = {
            "code": code or _USUAL_CODES.get(status, known.name.lower()),
            "title": known.phrase,
            "status": status,
            "detail": detail,
        }

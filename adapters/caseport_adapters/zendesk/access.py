"""Signing in to an account, and staying within its rate limit."""

import threading
from base64 import b64encode
from collections.abc import Generator
from functools import partial

import httpx

from caseport.kit import Context, Denied, Http, NotFound, Refused

_HINT = (
    "They belong to a confidential OAuth client that an admin has made. "
    "ZENDESK_OAUTH_TOKEN, or ZENDESK_EMAIL with ZENDESK_API_TOKEN, can take their place."
)
_CLIENT = ("ZENDESK_CLIENT_ID", "ZENDESK_CLIENT_SECRET")
_TOKEN_SECONDS = 3600


def connect(context: Context, site: str) -> Http:
    """A client that uses the first kind of credentials that is set."""
    base_url = context.base_url("ZENDESK_BASE_URL", site)
    concurrency = context.options.concurrency
    chosen = context.first_set(*_CLIENT, "ZENDESK_OAUTH_TOKEN", "ZENDESK_API_TOKEN")
    headers, auth = {}, None
    if chosen == "ZENDESK_OAUTH_TOKEN":
        secrets = context.credentials(chosen)
        headers["Authorization"] = f"Bearer {secrets[0]}"
    elif chosen == "ZENDESK_API_TOKEN":
        email, token = context.credentials("ZENDESK_EMAIL", chosen)
        secrets = [token, b64encode(f"{email}/token:{token}".encode()).decode()]
        headers["Authorization"] = f"Basic {secrets[1]}"
    else:
        chosen = " and ".join(_CLIENT)
        auth = _ClientCredentials(context, base_url)
        secrets = auth.secrets
    http = context.http(
        "Zendesk",
        f"{base_url}/api/v2",
        headers=headers,
        settings=f"the subdomain and {chosen}, which must be an admin's",
        auth=auth,
        review=partial(_hold_back, in_flight=concurrency),
    )
    http.secrets = secrets  # The same list, so that tokens minted later are in it.
    return http


class _ClientCredentials(httpx.Auth):
    """Mints a token at the first request, and one more whenever a token is turned down."""

    def __init__(self, context: Context, base_url: str) -> None:
        client_id, secret = context.credentials(*_CLIENT, hint=_HINT)
        self._grant = {
            "grant_type": "client_credentials",
            "client_id": client_id,
            "client_secret": secret,
            "scope": "read",
            "expires_in": _TOKEN_SECONDS,
        }
        self._settings = f"the subdomain, {' and '.join(_CLIENT)}"
        self._http = context.http(
            "Zendesk", base_url, headers={}, secrets=[secret], settings=self._settings
        )
        self.secrets = self._http.secrets
        self._lock = threading.Lock()
        self._token = ""

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        token = ""
        for _ in range(2):
            token = self._other_than(token)
            request.headers["Authorization"] = f"Bearer {token}"
            if (yield request).status_code != 401:
                return

    def _other_than(self, spent: str) -> str:
        with self._lock:
            if self._token == spent:
                self._token = self._mint()
            return self._token

    def _mint(self) -> str:
        try:
            reply = self._http.request(
                "POST", "/oauth/tokens", body=self._grant, safe_to_resend=True
            )
        except (NotFound, Refused) as error:
            # A 404 from here must not pass for a deleted ticket.
            raise Denied(f"{error.reason} when asked for a token. Check {self._settings}") from None
        token = reply.data.get("access_token") if isinstance(reply.data, dict) else None
        if not (isinstance(token, str) and token.isascii() and token.isprintable() and token):
            raise self._http.malformed("no access token")
        self.secrets.append(token)
        return token


def _hold_back(response: httpx.Response, in_flight: int) -> float | None:
    """Wait for the next minute once the requests in flight could use up this one's allowance."""
    if "/incremental/" in response.request.url.path:
        return None  # These have a small allowance of their own, and a 429 says how long to wait.
    try:
        remaining = int(response.headers["X-Rate-Limit-Remaining"])
        reset = float(response.headers.get("RateLimit-Reset", 60))
    except (KeyError, ValueError):
        return None
    return reset if remaining < in_flight else None

"""Remote files, through fsspec. A URL's password and query go to its server and nowhere else."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from caseport.kit import SourceError, UsageError
from caseport_adapters.files.limits import read_within_limit
from caseport_adapters.files.places import Place, of_many, split_pattern

_EXTRAS = {"s3": "s3", "gs": "gs", "gcs": "gs", "hf": "hf", "http": "http", "https": "http"}
_SCHEMES = {**_EXTRAS, "memory": "http"}


def of_url(url: str, *, any_suffix: bool) -> Place:
    """One file on the web, or a file, folder or pattern in a store."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise UsageError("The URL is malformed. Percent-encode any password in it.") from None
    if parts.scheme not in _SCHEMES:
        raise UsageError(f"{parts.scheme}:// cannot be read. Use https://, s3://, gs:// or hf://.")
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if parts.scheme in ("http", "https"):
        name = unquote(PurePosixPath(parts.path).name)
        # Every published Google Sheet ends in /pub.
        name = name if "." in name else f"{parts.hostname}{parts.path}"
        # A signed URL must arrive exactly as it was signed.
        web = _filesystem(parts.scheme, encoded=True, client_kwargs={"trust_env": True})
        url = quote(url.partition("#")[0], safe="%/:?&=@+,;!$'()*[]", errors="replace")
        return Place(name, {name: partial(_read, web, url, shown, block_size=0)})
    if "@" in parts.netloc or parts.query:
        raise UsageError(
            f"{shown}: leave out the password and the query. Credentials come from the environment."
        )
    return _in_store(_filesystem(parts.scheme), shown, any_suffix)


def _in_store(store: Any, url: str, any_suffix: bool) -> Place:
    with _worded(url):
        base, pattern = split_pattern(url) if "*" in url else (url, "")
        name = PurePosixPath(base).name
        if not pattern and not store.isdir(url):
            return Place(name, {name: partial(_read, store, url, url)})
        root, base = store.info(base)["name"].rstrip("/") + "/", base.rstrip("/") + "/"
        listed = store.glob(url, detail=True) if pattern else store.find(url, detail=True)
    found = [path.removeprefix(root) for path, info in listed.items() if info["type"] == "file"]
    return of_many(
        name, pattern, found, lambda file: _read(store, base + file, base + file), any_suffix
    )


def _filesystem(scheme: str, **settings: object) -> Any:
    try:
        import fsspec

        # A cached file system would also cache its listings from one run to the next.
        return fsspec.filesystem(scheme, skip_instance_cache=True, **settings)
    except ImportError:
        raise UsageError(
            f"Reading {scheme}:// needs an extra. In your clone of caseport, run: "
            f"pip install '.[{_SCHEMES[scheme]}]'"
        ) from None


def _read(filesystem: Any, url: str, shown: str, **settings: object) -> str | bytes:
    with _worded(shown), filesystem.open(url, "rb", **settings) as file:
        return read_within_limit(file, shown)


@contextmanager
def _worded(shown: str) -> Iterator[None]:
    """Each store has errors of its own, and they quote the whole URL, as does fsspec's log."""

    def nothing(record: logging.LogRecord) -> bool:
        return False

    log = logging.getLogger("fsspec.http")
    log.addFilter(nothing)
    try:
        yield
    except SourceError:
        raise
    except Exception as error:
        raise SourceError(
            f"{shown} cannot be read: {_cause(error)}. Check the address and your access to it."
        ) from None
    finally:
        log.removeFilter(nothing)


def _cause(error: BaseException) -> str:
    # Over HTTP, fsspec raises FileNotFoundError from whatever went wrong.
    if isinstance(error, FileNotFoundError):
        if error.__cause__ is None:
            return "it was not found"
        error = error.__cause__
    status = getattr(error, "status", None)
    return f"the server answered {status}" if isinstance(status, int) else type(error).__name__

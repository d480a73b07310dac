"""Telling a file's format, and handing its content to the reader."""

import gzip
import io
import json
import re
import zlib
from pathlib import PurePosixPath

from caseport.kit import ReadOptions, SourceError, Table, UsageError
from caseport_adapters.files.delimited import read_delimited
from caseport_adapters.files.documents import Shape, read_json, read_yaml
from caseport_adapters.files.limits import read_within_limit

FORMATS = {name: name for name in ("csv", "tsv", "jsonl", "json", "yaml", "xlsx", "parquet")}
_CHOICES = ", ".join(FORMATS)
FORMATS |= {"tab": "tsv", "ndjson": "jsonl", "yml": "yaml", "xls": "xlsx", "xlsm": "xlsx"}

_UNREAD = {"7z", "arrow", "bz2", "docx", "numbers", "ods", "pdf", "tar", "xlsb", "xz", "zip", "zst"}
_SIGNATURES = {b"PK\3\4": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1\x15": "parquet"}
_JSON = re.compile(r"\s*(\{|\[\s*[{\]])")
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html[\s>])", re.IGNORECASE)


def format_of(name: str) -> str | None:
    """The format that a file's name gives."""
    return FORMATS.get(_suffix(name))


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix[1:]


def check_format(options: ReadOptions) -> None:
    """Refuse an unknown --format before anything is read."""
    if options.format and not format_of(f"file.{options.format}"):
        raise UsageError(f"--format {options.format!r} is not one of {_CHOICES}.")


def unpacked(content: str | bytes, name: str) -> str | bytes:
    """The content without its gzip, whatever the file is called."""
    if not (isinstance(content, bytes) and content.startswith(b"\x1f\x8b")):
        return content
    try:
        return read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)), name, unpacked=True)
    except (OSError, EOFError, zlib.error):
        raise SourceError(f"{name} is a damaged or cut-off gzip file. Fetch it again.") from None


def read_table(content: str | bytes, name: str, options: ReadOptions, shape: Shape) -> Table:
    """One file's rows, as `shape` makes them."""
    format = _format(content, name, options)
    if options.sheet and format != "xlsx":
        raise UsageError(f"{name} is not a workbook. Leave out --sheet.")
    if format in ("xlsx", "parquet") and content:
        if isinstance(content, str):
            raise SourceError(f"{name} is not text. Pass a file that is open in binary mode.")
        if format == "parquet":
            from caseport_adapters.files.parquet import read_parquet

            return shape(read_parquet(content, name))
        from caseport_adapters.files.workbook import read_workbook

        return shape(read_workbook(content, name, options))

    text = _text(content, name, options)
    if not text or text.isspace():
        raise SourceError(f"{name} is empty.")
    if _WEB_PAGE.match(text):
        raise SourceError(f"{name} is a web page, perhaps one for signing in. Name the raw file.")
    if format == "yaml":
        return read_yaml(text, name, options, shape)
    if format in ("json", "jsonl") or (format is None and _JSON.match(text)):
        return read_json(text, name, options, format, shape)
    return shape(read_delimited(text, name, options, tabs_first=format == "tsv"))


def _format(content: str | bytes, name: str, options: ReadOptions) -> str | None:
    if options.format:
        return format_of(f"file.{options.format}")
    if _suffix(name) in _UNREAD:
        raise SourceError(
            f"{name}: caseport reads {_CHOICES}. Unpack it or save it as one of those, or pass "
            "--format if it already is."
        )
    if isinstance(content, bytes):
        for start, format in _SIGNATURES.items():
            if content.startswith(start):
                return format
    return format_of(name)


def _text(content: str | bytes, name: str, options: ReadOptions) -> str:
    if isinstance(content, str):
        return content.removeprefix("\ufeff")
    encoding = options.encoding or json.detect_encoding(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UsageError(f"--encoding {encoding!r} is unknown. Try one like cp1252.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise SourceError(
            f"{name}, line {line}: this is not {encoding} text. Save the file as UTF-8, "
            "or name its encoding, as in --encoding cp1252 for Western Windows."
        ) from None

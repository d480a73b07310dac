"""Getting a file's text, and choosing its reader."""

import json
import os
import re
import sys
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from caseport.kit import Context, Source, SourceError, Table, UsageError
from caseport_adapters.files.delimited import read_delimited
from caseport_adapters.files.jsonl import read_jsonl
from caseport_adapters.files.shapes import reshaped

MAX_BYTES = 512 * 2**20

_FORMATS = {"csv": "csv", "tsv": "tsv", "tab": "tsv", "jsonl": "jsonl", "ndjson": "jsonl"}
_UNREAD = {"gz", "json", "ods", "parquet", "xls", "xlsx", "yaml", "yml", "zip"}


class FileSource(Source):
    """A path, `-` for standard input, or an open file such as a web upload."""

    tool = "file"

    def __init__(self, file: Any, context: Context) -> None:
        self._options = context.options
        self._file: Path | IO[Any]
        if isinstance(file, str) and file == "-":
            if sys.stdin.isatty():
                raise UsageError("'-' reads standard input. Pipe a file in, or name one.")
            self._file, name = sys.stdin.buffer, "stdin"
        elif isinstance(file, str | os.PathLike):
            self._file = Path(file).expanduser()
            name = self._file.name
        else:
            # Starlette's upload reads asynchronously, but wraps a plain file.
            self._file = getattr(file, "file", file)
            if not hasattr(self._file, "read"):
                raise UsageError(f"A source is a path or an open file, not {type(file).__name__}.")
            given = getattr(file, "filename", None) or getattr(file, "name", None)
            # A browser may send the folder too, with either kind of slash.
            name = PureWindowsPath(given).name if isinstance(given, str) else "upload"
        self.name = name.encode(errors="replace").decode()

    def read(self) -> Table:
        return reshaped(self._table(), self.name, self._options)

    def _table(self) -> Table:
        format = self._format()
        text = self._text()
        if not text or text.isspace():
            raise SourceError(f"{self.name} is empty.")
        if format == "jsonl" or (format is None and re.match(r"\s*\{", text)):
            return read_jsonl(text)
        return read_delimited(text, self.name, self._options, tabs_first=format == "tsv")

    def _format(self) -> str | None:
        if given := self._options.format:
            if given.lower() not in _FORMATS:
                raise UsageError(f"--format {given!r} is not one of csv, tsv and jsonl.")
            return _FORMATS[given.lower()]
        suffix = Path(self.name).suffix[1:].lower()
        if suffix in _UNREAD:
            raise SourceError(
                f"{self.name}: caseport reads CSV, TSV and JSON Lines. Save it as one of those, "
                "or pass --format if it already is."
            )
        return _FORMATS.get(suffix)

    def _text(self) -> str:
        raw = self._content()
        if isinstance(raw, str):
            return raw.removeprefix("\ufeff")
        encoding = self._options.encoding or json.detect_encoding(raw)
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise UsageError(f"--encoding {encoding!r} is unknown. Try one like cp1252.") from None
        except UnicodeDecodeError as error:
            line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
            raise SourceError(
                f"{self.name}, line {line}: this is not {encoding} text. Save the file as UTF-8, "
                "or name its encoding, as in --encoding cp1252 for Western Windows."
            ) from None

    def _content(self) -> str | bytes:
        too_large = SourceError(f"{self.name} is larger than {MAX_BYTES >> 20} MiB. Split it up.")
        try:
            if not isinstance(self._file, Path):
                content: str | bytes = self._file.read(MAX_BYTES + 1)
            elif self._file.stat().st_size > MAX_BYTES:
                raise too_large
            else:
                with self._file.open("rb") as file:
                    content = file.read(MAX_BYTES + 1)
        except OSError as error:
            where = self._file if isinstance(self._file, Path) else self.name
            raise SourceError(f"{where} cannot be read: {error.strerror or error}.") from None
        except ValueError as error:
            raise SourceError(
                f"{self.name} cannot be read: {error}. Pass a file that is open in binary mode."
            ) from None
        if len(content) > MAX_BYTES:
            raise too_large
        return content

"""An export as a target: read whole, compared like any dataset, and replaced in one step."""

import os
import re
import secrets
import stat
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

from pydantic_core import to_json

from caseport.kit import (
    RESERVED,
    Case,
    Context,
    Holdings,
    ReadOptions,
    Record,
    SourceError,
    Stale,
    UsageError,
    WholeTarget,
)
from caseport_adapters.files import limits
from caseport_adapters.files.exports import Export, read_export, to_grid
from caseport_adapters.files.formats import FORMATS, read_table
from caseport_adapters.files.places import is_url, local_path, read_path
from caseport_adapters.files.source import FileSource
from caseport_adapters.files.writers import MAX_EXCEL_CELL, WRITERS, excel_refuses

_MOST_GROWTH = 4
"""How many times longer than its JSON a value can be in a cell, through escapes and spaces."""
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def file_name(title: str) -> str:
    """A dataset's title as one file name that every system takes."""
    name = re.sub(r'[\0-\x1f\x7f/\\:*?"<>|\[\]]+', "-", title)
    name = name.encode(errors="ignore")[:200].decode(errors="ignore").strip(" .-~")
    return f"_{name}" if _DEVICE.match(name) else name or "dataset"


class FileTarget(WholeTarget):
    """A JSON Lines, CSV, Excel or Parquet file on this machine."""

    max_records = limits.MAX_ROWS

    def __init__(self, address: str, context: Context) -> None:
        if is_url(address):
            raise UsageError("A URL cannot be a target. Export to a file here, and upload that.")
        self._shown = address
        self._format = FORMATS.get(Path(address).suffix[1:].lower(), "")
        if self._format not in WRITERS:
            raise UsageError(
                f"{address!r} cannot be a target. Name a file that ends in .jsonl, .csv, .xlsx or "
                ".parquet, or a tool and a dataset, as in atlan:support-cases."
            )
        if "*" in address:
            raise UsageError(f"The * in {address} stands for a tool's datasets. Name one file.")
        # A link stays a link, to a file that is replaced.
        self._path = Path(os.path.realpath(local_path(address)))
        if isinstance(context.source, FileSource) and context.source.includes(self._path):
            raise UsageError(f"{address} is the source, or a part of it. Export to another place.")
        self._force = context.options.force
        self._seen: bytes | None = None
        self._has_other_sheets = False

    def read(self) -> Holdings:
        content = self._content()
        self._seen = _fingerprint(content)
        export = self._export(content) if content and not content.isspace() else None
        if export is None:
            return Holdings()
        records, copies = [], Counter[str]()
        for number, (row, record) in enumerate(export.rows, start=1):
            if problem := row.problem or (record and _cannot_be_written(record)):
                where = f"line {row.line}" if row.line else f"row {number}"
                raise self._broken(f"{self._shown}, {where}: {problem}.")
            if record:
                if copies[record.key]:
                    record.id += f"\n{copies[record.key]}"
                copies[record.key] += 1
                records.append(record)
        if len(export.rows) > limits.MAX_ROWS:
            raise self._broken(f"{self._shown} has more than {limits.MAX_ROWS:,} rows.")
        return Holdings(records, self._path.name, input_name=export.input_name)

    def refuses(self, case: Case) -> str | None:
        record = Record(case.key, case.key, case.fields())
        # Laying out every case twice would be a quarter of an export.
        if len(to_json([record.key, record.fields])) * _MOST_GROWTH < MAX_EXCEL_CELL:
            return None
        if self._format == "xlsx":
            return excel_refuses(record)
        _, cells = to_grid([record], None)
        if max(map(len, cells)) >= limits.MAX_CELL:
            return f"a value is longer than {limits.MAX_CELL:,} characters. Shorten it"
        return None

    def render(self, records: Sequence[Record], input_name: str | None) -> bytes:
        if self._has_other_sheets and not self._force:
            raise UsageError(
                f"{self._shown} has sheets beside the cases, which a new export would lose. Move "
                "them to another workbook, or pass --force."
            )
        content = WRITERS[self._format](records, input_name)
        limits.check_size(len(content), f"The export {self._shown}")
        return content

    def replace(self, content: bytes) -> None:
        draft = self._path.with_name(f".caseport-{secrets.token_hex(8)}.tmp")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._write(draft, content)
                if _fingerprint(self._content()) != self._seen:
                    raise Stale(f"{self._shown} changed while it was being synced. Run it again.")
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise UsageError(f"{self._shown} cannot be written: {error.strerror}.") from None
        self._seen = _fingerprint(content)

    def _write(self, draft: Path, content: bytes) -> None:
        mode = None if self._seen is None or not self._path.exists() else self._path.stat().st_mode
        # The draft of a private file is never open to others.
        draft.touch(0o666 if mode is None else 0o600, exist_ok=False)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(stat.S_IMODE(mode))

    def _content(self) -> bytes | None:
        try:
            if not stat.S_ISREG(self._path.stat().st_mode):
                raise UsageError(f"{self._shown} is not a file. Name another.")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UsageError(f"{self._shown} cannot be written: {error.strerror}.") from None
        return read_path(self._path)

    def _export(self, content: bytes) -> Export | None:
        """None for a file that is not an export, and that the user wants replaced."""
        options, export = ReadOptions(format=self._format), None
        # An export that no longer parses is still an export, and --force is no leave to lose it.
        looks_like_one = RESERVED.encode() in content.replace(b"\0", b"")
        try:
            if self._format == "xlsx":
                from caseport_adapters.files.workbook import sheets_in_use

                self._has_other_sheets = len(sheets_in_use(content, self._shown)) > 1
            table = read_table(content, self._shown, options, lambda table: table)
            export = read_export(table)
            if export is None and looks_like_one and (bad := [r for r in table.rows if r.problem]):
                raise SourceError(f"{self._shown}, line {bad[0].line}: {bad[0].problem}.")
        except SourceError as error:
            if looks_like_one:
                raise self._broken(str(error)) from None
        if export is None and not self._force:
            raise UsageError(
                f"{self._shown} exists and is not an export of caseport's. Name another file, or "
                "pass --force to replace it."
            )
        return export

    def _broken(self, problem: str) -> UsageError:
        return UsageError(f"{problem} Nothing is written until the export is mended or removed.")


def _cannot_be_written(record: Record) -> str | None:
    try:
        Case(key=record.key, input=None, extra=record.fields)
    except ValueError:
        return "it holds a value that JSON cannot store, such as NaN"
    return None


def _fingerprint(content: bytes | None) -> bytes | None:
    return None if content is None else blake2b(content).digest()

"""From what the user named to the files behind it."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from caseport.kit import SourceError, UsageError
from caseport_adapters.files.formats import format_of
from caseport_adapters.files.limits import check_size, read_within_limit

Load = Callable[[], str | bytes]

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_WILDCARD = re.compile(r"[*?\[]")


@dataclass
class Place:
    """A file, or the files of a folder or a pattern."""

    name: str
    """The source's name, which does not depend on the working folder or on what matches today."""
    files: dict[str, Load]
    are_many: bool = False
    notes: list[str] = field(default_factory=list)
    includes: Callable[[Path], bool] = lambda path: False
    """Whether a file at this real path is, or once written would be, one of them."""


def is_url(address: str) -> bool:
    """Whether an address starts with a scheme."""
    return bool(_URL.match(address))


def local_path(address: str | os.PathLike[str]) -> Path:
    """A `~name` that is no user's stays as it is, as in a shell."""
    if "\0" in os.fspath(address):
        raise UsageError("A path cannot hold a NUL character.")
    return Path(os.path.expanduser(address))  # noqa: PTH111


def read_path(path: Path) -> bytes:
    """A local file's content."""
    try:
        with path.open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size, path.name)
            content = read_within_limit(file, path.name)
    except OSError as error:
        raise _unreadable(path, error) from None
    assert isinstance(content, bytes)
    return content


def of_stdin() -> Place:
    """Standard input."""
    if sys.stdin is None or sys.stdin.closed or sys.stdin.isatty():
        raise UsageError("'-' reads standard input. Pipe a file in, or name one.")
    return _of_stream(getattr(sys.stdin, "buffer", sys.stdin), "stdin")


def of_open_file(file: Any) -> Place | None:
    """An open file or a web upload, if that is what it is."""
    # Starlette's upload reads asynchronously, but wraps a plain file.
    stream = getattr(file, "file", file)
    if not hasattr(stream, "read"):
        return None
    given = getattr(file, "filename", None) or getattr(file, "name", None)
    # A browser may send the folder too, with either kind of slash.
    return _of_stream(stream, PureWindowsPath(given).name if isinstance(given, str) else "upload")


def _of_stream(stream: Any, name: str) -> Place:
    def load() -> str | bytes:
        try:
            return read_within_limit(stream, name)
        except OSError as error:
            raise _unreadable(name, error) from None
        except ValueError as error:
            raise SourceError(
                f"{name} cannot be read: {error}. Pass a file that is open in binary mode."
            ) from None

    def includes(path: Path) -> bool:
        with suppress(OSError, ValueError, AttributeError):
            return path.exists() and os.path.samestat(os.fstat(stream.fileno()), path.stat())
        return False

    return Place(name, {name: load}, includes=includes)


def of_path(address: str | os.PathLike[str], *, any_suffix: bool) -> Place:
    """A file, a folder with those below it, or a pattern such as `data/**/*.csv`."""
    path = local_path(address)
    is_pattern = bool(_WILDCARD.search(str(path))) and not os.path.lexists(path)
    if not is_pattern and not (os.fspath(address) and os.path.isdir(path)):  # noqa: PTH112
        return Place(
            path.name, {path.name: partial(read_path, path)}, includes=partial(_is_same, path)
        )
    base, pattern = split_pattern(path.as_posix()) if is_pattern else (str(path), "")
    folder = Path(os.path.abspath(base))  # noqa: PTH100
    found = set(_find(folder, (pattern or "**").split("/")))
    place = of_many(folder.name, pattern, found, lambda name: read_path(folder / name), any_suffix)

    def includes(other: Path) -> bool:
        real = folder.resolve()
        if not other.is_relative_to(real):
            return any(_is_same(folder / name, other) for name in place.files)
        name = other.relative_to(real).as_posix()
        is_deep_enough = "**" in pattern or name.count("/") == pattern.count("/")
        return not pattern or (is_deep_enough and fnmatch(name, pattern.replace("**/", "*")))

    place.includes = includes
    return place


def split_pattern(path: str) -> tuple[str, str]:
    """The folder before the first wildcard, and the rest."""
    cut = path.rfind("/", 0, len(_WILDCARD.split(path)[0])) + 1
    return path[:cut], path[cut:]


def of_many(
    folder: str,
    pattern: str,
    found: Iterable[str],
    read: Callable[[str], str | bytes],
    any_suffix: bool,
) -> Place:
    """Those of a folder's files that hold data, in the order of their names."""
    name = "/".join(filter(None, [folder, pattern])) or "/"
    any_suffix |= bool(pattern) and not pattern.endswith("*")
    # Excel keeps a lock file, ~$NAME.xlsx, beside a workbook that is open.
    visible = sorted(
        file
        for file in found
        if not any(p.startswith((".", "~$")) for p in PurePosixPath(file).parts)
    )
    files: dict[str, Load] = {f: partial(read, f) for f in visible if any_suffix or format_of(f)}
    if not files:
        raise SourceError(f"{name} holds no file in a format that caseport reads. Check the path.")
    place = Place(name, files, are_many=True)
    if others := [file for file in visible if file not in files]:
        place.notes.append(f"Files in other formats are left out: {len(others):,}, as {others[0]}.")
    return place


def _find(folder: Path, pattern: list[str], above: tuple[Path, ...] = ()) -> Iterator[str]:
    """Not `glob`, which passes over a folder that it cannot read as if it were empty."""
    first, *rest = pattern
    try:
        with os.scandir(folder) as entries:
            are_folders = {e.name: e.is_dir() for e in entries if not e.name.startswith(".")}
    except OSError as error:
        raise _unreadable(folder, error) from None
    if (real := folder.resolve()) in above:
        return
    if first == "**":
        yield from _find(folder, rest or ["*"], above)
    for name, is_folder in are_folders.items():
        if is_folder and (first == "**" or (rest and fnmatch(name, first))):
            below = _find(folder / name, pattern if first == "**" else rest, (*above, real))
            yield from (f"{name}/{file}" for file in below)
        elif not (is_folder or rest or first == "**") and fnmatch(name, first):
            yield name


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return False


def _unreadable(where: object, error: OSError) -> SourceError:
    return SourceError(f"{where} cannot be read: {error.strerror or error}.")

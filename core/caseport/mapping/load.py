"""Finding the mapping: a file, a preset by name, or the preset that a file's shape calls for."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

from caseport.config import ConfigFile, did_you_mean
from caseport.errors import SourceError, UsageError
from caseport.mapping.paths import BadRow, compile_path, is_true
from caseport.mapping.select import plain
from caseport.mapping.spec import VERSION, MappingSpec, Signature, Value, Variables
from caseport.mapping.usual import has_usual_name
from caseport.marker import RESERVED
from caseport.source import Row

_TELLTALES = re.compile(r"^recognise:\n  columns: \[(.*?)\](?:\n  any_of: \[(.*?)\])?", re.M | re.S)


@dataclass(frozen=True)
class Request:
    """A mapping, and where it came from."""

    spec: MappingSpec = field(default_factory=MappingSpec.model_construct)
    file: ConfigFile | None = None
    preset: str | None = None
    """A preset serves many files, so a part of it that matches nothing is no mistake."""

    def place(self, *path: str) -> str:
        """Where a part of the mapping is written."""
        return self.file.place(*path) if self.file and not self.preset else f"preset {self.preset}"


@cache
def presets() -> dict[str, Path]:
    """The presets' files by name."""
    folders = map(Path, import_module("caseport_mappings").__path__)
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}


def load_mapping(name: str | os.PathLike[str]) -> Request:
    """A preset's name or a file's path."""
    if isinstance(name, str) and name in presets():
        file = ConfigFile.read(presets()[name], VERSION)
        return Request(file.validated(MappingSpec), file, name)
    path = Path(name).expanduser()
    if not path.suffix and not path.exists():
        raise UsageError(
            f"--mapping {name} is neither a file nor a preset.{did_you_mean(str(name), presets())} "
            f"The presets are {', '.join(presets())}."
        )
    file = ConfigFile.read(path, VERSION)
    return Request(file.validated(MappingSpec), file)


def input_columns(mapping: object) -> frozenset[str]:
    """The plain names of the columns that a mapping file takes for the input."""
    if not isinstance(mapping, str | Path) or mapping in presets():
        return frozenset()
    path = Path(mapping).expanduser().absolute()
    return _input_columns(path, path.stat().st_mtime_ns) if path.is_file() else frozenset()


@lru_cache(maxsize=1)
def _input_columns(path: Path, _changed: int) -> frozenset[str]:
    asked = load_mapping(path).spec.input
    several = list(asked.variables.values()) if isinstance(asked, Variables) else asked
    each = several if isinstance(several, list) else [several]
    names = (one.column if isinstance(one, Value) else one for one in each)
    return frozenset(plain(name) for name in names if name)


def recognise(columns: Sequence[str], rows: Sequence[Row], source: str) -> Request:
    """The one preset whose signature fits, or else no mapping."""
    present = set(columns)
    likely = [load_mapping(name) for name in presets() if _may_fit(name, present)]
    fitting = [
        one for one in likely if one.spec.recognise and _fits(one.spec.recognise, present, rows)
    ]
    if len(fitting) > 1:
        choices = " or ".join(f"--mapping {request.preset}" for request in fitting)
        raise SourceError(f"{source} fits several presets. Pass {choices}.")
    return fitting[0] if fitting else Request()


def _may_fit(preset: str, columns: set[str]) -> bool:
    """A glance at the preset's text, which spares most files the cost of YAML and validation."""
    if not (stated := _TELLTALES.search(presets()[preset].read_text("utf-8"))):
        return False
    needed, any_of = (re.findall(r"\w+", names) for names in stated.groups(""))
    return columns.issuperset(needed) and not (any_of and columns.isdisjoint(any_of))


def _fits(signature: Signature, columns: set[str], rows: Sequence[Row]) -> bool:
    foreign = columns - signature.known - {RESERVED}
    if columns.intersection(signature.none_of) or (signature.exact and foreign):
        return False
    # The file has its own idea of the input or the answer.
    if any(has_usual_name(name, role) for name in foreign for role in ("input", "expected")):
        return False
    if not signature.every_row:
        return True
    test = compile_path(signature.every_row)
    try:
        return all(is_true(test.search(row.values)) for row in rows if row.values)
    except BadRow:
        return False

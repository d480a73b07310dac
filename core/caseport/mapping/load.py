"""Finding the mapping: a file, a preset by name, or the preset that a file's shape calls for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

from caseport.config import ConfigFile, did_you_mean
from caseport.errors import SourceError, UsageError
from caseport.mapping.paths import compile_path, is_true
from caseport.mapping.spec import VERSION, MappingSpec, Signature
from caseport.source import Row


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
    folder = Path(str(files("caseport_mappings").joinpath("columns.yaml"))).parent
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_mapping(name: str | os.PathLike[str]) -> Request:
    """A preset's name or a file's path."""
    if isinstance(name, str) and name in presets():
        file = _preset_file(name)
        return Request(file.validated(MappingSpec), file, name)
    path = Path(name).expanduser()
    if not path.suffix and not path.exists():
        raise UsageError(
            f"--mapping {name} is neither a file nor a preset.{did_you_mean(str(name), presets())} "
            f"The presets are {', '.join(presets())}."
        )
    file = ConfigFile.read(path, VERSION)
    return Request(file.validated(MappingSpec), file)


def recognise(columns: Sequence[str], rows: Sequence[Row], source: str) -> Request:
    """The one preset whose signature fits, or else no mapping."""
    present = set(columns)
    fitting = []
    for name in presets():
        stated = _preset_file(name).document.value.get("recognise")
        # Most files fit none, and are spared the cost of validating each preset.
        if stated and present.issuperset(stated["columns"]):
            request = load_mapping(name)
            if request.spec.recognise and _fits(request.spec.recognise, present, rows):
                fitting.append(request)
    if len(fitting) > 1:
        choices = " or ".join(f"--mapping {request.preset}" for request in fitting)
        raise SourceError(f"{source} fits several presets. Pass {choices}.")
    return fitting[0] if fitting else Request()


@cache
def _preset_file(name: str) -> ConfigFile:
    return ConfigFile.read(presets()[name], VERSION)


def _fits(signature: Signature, columns: set[str], rows: Sequence[Row]) -> bool:
    if columns.intersection(signature.none_of):
        return False
    if signature.any_of and columns.isdisjoint(signature.any_of):
        return False
    if not signature.every_row:
        return True
    test = compile_path(signature.every_row)
    return all(is_true(test.search(row.values)) for row in rows if row.values)

"""Reading the YAML files that users write: mappings and jobs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from caseport.errors import UsageError
from caseport.values import Json

if TYPE_CHECKING:
    from caseport.yamltext import Document

MAX_BYTES = 2**20

_Model = TypeVar("_Model", bound=BaseModel)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, after a space, or nothing."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


@dataclass(frozen=True)
class ConfigFile:
    """A parsed file, which can say where in it a mistake is."""

    name: str
    document: "Document"

    @classmethod
    def read(cls, path: Path, version: int) -> "ConfigFile":
        """Parse a file whose format is at most `version`."""
        from caseport.yamltext import YamlError, load_yaml

        try:
            with path.open("rb") as file:
                raw = file.read(MAX_BYTES + 1)
            if len(raw) > MAX_BYTES:
                raise UsageError(f"{path} is larger than 1 MiB. Is it the right file?")
            documents = load_yaml(raw.decode(json.detect_encoding(raw)))
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not Unicode text. Save it as UTF-8.") from None
        except YamlError as error:
            raise UsageError(f"{path}, {error}.") from None
        documents = [document for document in documents if document.value is not None]
        if len(documents) != 1 or not isinstance(documents[0].value, dict):
            raise UsageError(f"{path} must hold one YAML document of `name: value` lines.")
        stated = documents[0].value.get("version")
        if isinstance(stated, int) and stated > version:
            raise UsageError(
                f"{path} is of version {stated}, from a newer caseport. Upgrade caseport."
            )
        return cls(str(path), documents[0])

    def place(self, *path: str | int) -> str:
        """The file and line of a value."""
        return f"{self.name}, line {self.document.line(path)}"

    def validated(
        self, model: type[_Model], value: Json = None, at: tuple[str | int, ...] = ()
    ) -> _Model:
        """The file as a model, or else `value`, which stands for the part of it `at` a path."""
        try:
            return model.model_validate(self.document.value if value is None else value)
        except ValidationError as invalid:
            # An unknown name is the likeliest cause of whatever else is wrong.
            error = max(
                invalid.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"]))
            )
        path = at
        for step in error["loc"]:
            if (*path, step) in self.document.lines:
                path = (*path, step)
        raise UsageError(f"{self.place(*path)}: {_worded(error, path, model)}")


def _worded(error: ErrorDetails, path: tuple[str | int, ...], model: type[BaseModel]) -> str:
    name = str(error["loc"][-1]) if error["loc"] else ""
    if error["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        shapes = (schema, *schema.get("$defs", {}).values())
        known = {member for shape in shapes for member in shape.get("properties", ())} - {name}
        return f"{name!r} is not a setting here.{did_you_mean(name, known)}"
    if error["type"] == "missing":
        return f"{name!r} is missing."
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{'.'.join(map(str, path))}: {message}." if path else f"{message}."

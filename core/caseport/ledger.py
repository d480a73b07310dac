"""What a dataset remembers of its sources and its archived records. This is a stored format."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from caseport.errors import UsageError
from caseport.marker import RESERVED, VERSION, check_version
from caseport.values import Json, digest


class _Stored(BaseModel):
    # Members that a later release adds must survive a write by this one.
    model_config = ConfigDict(extra="allow", defer_build=True)


class Pruned(_Stored):
    """A key that `--prune` archived. Each time spends a handle, so a return needs the next."""

    times: int = 1
    record: str = ""
    """A digest of the latest record's ID."""
    content: str = ""
    """A digest of its fields, which tells apart keyless rows that share an input."""


class Archived(_Stored):
    """A key that someone else archived."""

    content: str = ""


class Checkpoint(_Stored):
    """Where an incremental source's next read begins."""

    since: str
    """The start of the first read, and so of a full one."""
    settings: str = ""
    """A digest of the mapping and filters that the cursor is good for."""
    cursor: Json = None
    carried: list[str] = []
    """Rows that are rejected or in conflict, to be read again until they are settled."""


class SourceNotes(_Stored):
    """One source that feeds the dataset."""

    changed_at: str | None = None
    checkpoint: Checkpoint | None = None


class Ledger(_Stored):
    """Every change is idempotent, so it can be replayed on a newer ledger after a lost race."""

    pruned: dict[str, Pruned] = {}
    archived: dict[str, Archived] = {}
    watched: dict[str, str] = {}
    """Keys, with their content's digest, whose archiving no refused create would show: rows that
    share an input, and adopted records. One that is no longer listed was archived by someone."""
    sources: dict[str, SourceNotes] = {}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        """Read a ledger; None gives an empty one."""
        if isinstance(stored, dict):
            check_version(stored)
        try:
            return cls.model_validate({} if stored is None else stored)
        except ValidationError:
            raise UsageError(
                f"The dataset's {RESERVED!r} notes were edited and cannot be read. Restore them, "
                "or remove them: pruned cases then count as archived by a reviewer."
            ) from None

    def to_json(self) -> dict[str, Json]:
        """The form in which a target stores it."""
        return {**self.model_dump(exclude_defaults=True), "v": VERSION}

    def notes_on(self, source: str) -> SourceNotes:
        """A source's notes, which start empty."""
        return self.sources.setdefault(source, SourceNotes())

    def archived_by_someone(self, key: str) -> str | None:
        """For a key with no live record: its content's digest if someone archived it."""
        return self.archived[key].content if key in self.archived else self.watched.get(key)

    def generation(self, key: str) -> int:
        """How many records of this key have been pruned."""
        return self.pruned[key].times if key in self.pruned else 0

    def is_pruned(self, key: str, record_id: str) -> bool:
        """Whether this very record is noted as pruned."""
        return key in self.pruned and self.pruned[key].record == digest(record_id)

    def note_pruned(self, key: str, record_id: str, content: str) -> None:
        """Note it before the archive call, so that a crash cannot pass it off as a reviewer's."""
        self.watched.pop(key, None)
        if not self.is_pruned(key, record_id):
            times = self.generation(key) + 1
            self.pruned[key] = Pruned(times=times, record=digest(record_id), content=content)

    def note_archived(self, key: str, content: str) -> None:
        """Note that someone else archived the key's record."""
        self.archived.setdefault(key, Archived(content=content))

    def note_live(self, key: str, record_id: str) -> None:
        """Take back whatever says that this record is archived."""
        self.archived.pop(key, None)
        if self.is_pruned(key, record_id) and (earlier := self.pruned.pop(key).times - 1):
            self.pruned[key] = Pruned(times=earlier)

"""What LangSmith, Langfuse and Braintrust share: records of input, expected value and metadata.

None of them has a conditional write, for a record or for a dataset, so none keeps a ledger.
"""

import json
import math
import re
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from decimal import Decimal

from caseport.kit import (
    RESERVED,
    Case,
    Fields,
    Holdings,
    Http,
    Json,
    Marker,
    NewRecord,
    Packer,
    Parts,
    Record,
    Refused,
    Revision,
    Target,
    Unsettled,
    UsageError,
    noted,
)
from caseport_adapters._copies import copies, disown

# IDs in users' datasets are derived from this, so it must never change.
_NAMESPACE = uuid.UUID("6f1c7a52-0d3e-4b8a-9c55-ca5e90472b1d")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(slots=True)
class Held:
    """A record's `native`: its parts as the tool has them, and what an update must keep."""

    parts: Parts
    variable: str | None
    copied_from: dict[str, Json]


class Hosted(Target):
    """A dataset that is created with its first record, and never by a lookup."""

    packer: Packer

    def __init__(self, http: Http, name: str) -> None:
        if not name or name != name.strip():
            raise UsageError(
                f"{name!r} is not a dataset's name. Put one after the colon, with no space around "
                f"it, as in {http.service.lower()}:support-cases."
            )
        self.http = http
        self.name = name
        self.dataset: Json = None
        self._copies: set[tuple[str, str]] = set()
        self._input_name: str | None = None

    @abstractmethod
    def find(self) -> Json:
        """The dataset, or None. It writes nothing."""

    @abstractmethod
    def make(self) -> Json:
        """Create the dataset, or give the one that another run has just created."""

    @abstractmethod
    def listing(self) -> tuple[list[Record], list[str]]:
        """The live records, oldest first, and notes on what they leave behind. See `fit`."""

    def title(self) -> str:
        """The dataset's name, however it was addressed."""
        return str(self.dataset["name"])

    def id_for(self, key: str) -> str:
        """A new record's ID. It is the same on every attempt, and differs between datasets."""
        return self.derived_id(key)

    def as_tags(self, categories: list[str]) -> list[str]:
        """The categories as the tool can hold them."""
        return list(dict.fromkeys(categories))

    def reserves(self, name: str, value: Json) -> bool:
        """Whether the tool gives this member of the metadata a meaning of its own."""
        return False

    def read(self) -> Holdings:
        self.dataset = self.dataset or self.find()
        if not self.dataset:
            return Holdings()
        self._copies = set()
        records, notes = self.listing()
        for copy in copies(records, lambda r: r.id in (r.key, self.derived_id(r.key))):
            self._copies.add((copy.id, copy.key))
            disown(copy)
        return Holdings(
            sorted(records, key=_place_in_its_source),
            self.title(),
            handle_of=self.id_for,
            input_name=self.packer.usual,
            notes=notes,
        )

    def prepare(self, cases: Sequence[Case], input_name: str | None) -> None:
        self.dataset = self.dataset or self.make()
        if self.packer.forms:
            self._input_name = self.packer.forms[0]
        elif input_name == "input" and not (self.packer.objects_only or _were_variables(cases)):
            self._input_name = None  # A column of that name is the tool's whole input.
        else:
            self._input_name = input_name

    def fit(self, dataset: Iterable[Parts]) -> None:
        """Learn the form of the dataset's inputs. A listing does so before it makes any record."""
        self.packer = self.packer.fitted_to(dataset)

    def stored_form(self, name: str, value: Json) -> Json:
        return each_leaf(_as_a_double, value)

    def derived_id(self, key: str, generation: int = 0) -> str:
        """A UUID for a key in this dataset."""
        return str(uuid.uuid5(_NAMESPACE, f"{self.dataset['id']}/{generation}/{key}"))

    def record(self, id: str, parts: Parts, **origin: Json) -> Record:
        """A record from the tool's parts. One that caseport did not write has its ID as its key."""
        ours = our_note(parts.metadata)
        tags = self.as_tags(_texts(parts.categories))
        spelled = _texts(noted(ours, "categories", list))
        if set(self.as_tags(spelled)) == set(tags):
            tags = spelled
        fields, marker, input_name, variable = self.packer.unpack(parts._replace(categories=tags))
        held = Held(parts, variable, noted(ours, "from", dict))
        origin |= {"dataset_id": self.dataset["id"], "id": id, "copied_from": held.copied_from}
        origin["variable"] = input_name
        origin = {name: value for name, value in origin.items() if value}
        if marker and (id, marker.key) in self._copies:
            marker = None
        key = marker.key if marker else id.strip()
        return Record(id, key, fields, marker, handle=id, native=held, origin=origin)

    def new_parts(self, new: NewRecord) -> Parts:
        """A new record. Its note says where it came from, links to traces included."""
        provenance = asdict(new.case.provenance) if new.case.provenance else {}
        copied_from = {name: value for name, value in provenance.items() if value}
        return self._pack(new.case.fields(), new.marker, self._input_name, copied_from)

    def revised_parts(self, revision: Revision) -> Parts:
        """An updated record, under the variable name that it had."""
        record, fields, marker = revision
        held: Held = record.native
        is_bare = not isinstance(held.parts.input, dict)
        input_name = None if is_bare else held.variable or self._input_name
        return self._pack(fields, marker, input_name, held.copied_from)

    def check_size(self, batch: Sequence[Json], most_bytes: int) -> None:
        """Have the caller divide a batch that is too large for one request."""
        if len(batch) > 1 and len(json.dumps(batch)) > most_bytes:
            raise Refused(f"the batch is too large for {self.http.service}")

    def only(self, matches: list[Json]) -> Json:
        """The one dataset that has the name, or None."""
        if len(matches) > 1:
            ids = ", ".join(dataset["id"] for dataset in matches)
            raise UsageError(f"Several datasets are named {self.name!r}. Use one ID of: {ids}.")
        return matches[0] if matches else None

    def _pack(
        self, fields: Fields, marker: Marker | None, input_name: str | None, copied_from: Json
    ) -> Parts:
        input, expected, metadata, categories = self.packer.pack(fields, marker, input_name)
        ours = metadata[RESERVED]
        for name in [name for name, value in metadata.items() if self.reserves(name, value)]:
            ours.setdefault("rest", {})[f"extra.{name}"] = metadata.pop(name)
        tags = self.as_tags(categories or [])
        if categories and tags != categories:
            ours["categories"] = categories
        if copied_from:
            ours["from"] = copied_from
        return Parts(input, expected, metadata, tags)


def objects(http: Http, data: Json, *members: str) -> list[Json]:
    """A reply's list, checked to hold objects that have an `id` and these members as text."""
    names = ("id", *members)
    if not isinstance(data, list) or not all(
        isinstance(one, dict) and all(isinstance(one.get(name), str) for name in names)
        for one in data
    ):
        raise http.malformed(f"a reply without the {' or '.join(names)} that it should have")
    return data


def adding_up(http: Http, items: Sequence[Json], *totals: int) -> list[Json]:
    """Each item once, if that makes as many as the tool counts."""
    distinct = {item["id"]: item for item in items}
    if wrong := set(totals) - {len(distinct)}:
        raise Unsettled(
            f"{http.service} listed {len(distinct):,} and counts {max(wrong):,}, so something "
            "else may be writing to it. Run it again later"
        )
    return list(distinct.values())


def our_note(metadata: Json) -> Json:
    """The `_caseport` member of a record's metadata, which may be any JSON."""
    return metadata.get(RESERVED) if isinstance(metadata, dict) else None


def is_uuid(text: str) -> bool:
    """Whether an address is an ID."""
    return bool(_UUID.fullmatch(text))


def left_behind(dataset: Json, **members: str) -> list[str]:
    """A note that names those of a dataset's own settings that are set."""
    found = [words for member, words in members.items() if dataset.get(member)]
    return [f"Not copied from the dataset: its {', '.join(found)}."] if found else []


def counted(count: int, of: int, remark: str) -> list[str]:
    """A note about some records, if there are any."""
    return [f"{count:,} of {of:,} {remark}."] if count else []


def each_leaf(change: Callable[[Json], Json], value: Json) -> Json:
    """The value with each text, number and constant changed."""
    if isinstance(value, dict):
        return {name: each_leaf(change, member) for name, member in value.items()}
    if isinstance(value, list):
        return [each_leaf(change, member) for member in value]
    return change(value)


def within(value: Json) -> Iterator[Json]:
    """A value and everything inside it."""
    waiting = [value]
    while waiting:
        yield (value := waiting.pop())
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value


def _as_a_double(value: Json) -> Json:
    """What a server in JavaScript or Go makes of an integer that a double cannot hold."""
    if not isinstance(value, int) or abs(value) <= 2**53:
        return value
    double = float(Decimal(value))
    return int(Decimal(repr(double))) if abs(double) < 1e21 else double


def _were_variables(cases: Sequence[Case]) -> bool:
    return any(case.provenance and "variable" in (case.provenance.details or ()) for case in cases)


def _texts(value: Json) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def _place_in_its_source(record: Record) -> tuple[str, float]:
    """Records land in any order, so their notes restore that of the first import."""
    position = noted(record.native.copied_from, "position", int)
    return record.marker.source if record.marker else "", position or math.inf

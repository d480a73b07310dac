"""Reading a whole source into cases, with every row accounted for."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from caseport.case import Provenance
from caseport.entry import SAME_AS, Entry, Item, Outcome, place
from caseport.errors import SourceError, UsageError
from caseport.mapping.columns import choose_mapping
from caseport.mapping.function import mapped_by
from caseport.mapping.load import Request, load_mapping, recognise
from caseport.mapping.mapper import Mapper
from caseport.mapping.paths import BadRow
from caseport.mapping.spec import Redaction
from caseport.marker import digests_of
from caseport.options import ReadOptions, flag
from caseport.source import Row, Source, Table
from caseport.values import Json, digest

if TYPE_CHECKING:
    from caseport.mapping.private import Privacy

MAX_ROWS = 1_000_000
_MOST_NAMED = 5
_SPENT: dict[str, Json] = {}
"""Stands for the values of a row that is mapped, which would only take up memory."""


@dataclass
class Reading:
    """A source, read and mapped. Each row is in `items` or in `dropped`."""

    source: str
    complete: bool
    notes: list[str]
    cursor: Json = None
    mapping: dict[str, list[str]] = field(default_factory=dict)
    input_name: str | None = None
    keyless: bool = False
    """Keys are derived from inputs, so rows that share an input still share a key here."""
    are_cases: bool = False
    """The rows came as whole cases, from a dataset or an export."""
    relabel: bool = False
    is_filtered: bool = False
    """A filter left out some row, so having no cases does not mean that the source is empty."""
    privacy: "Privacy | None" = None
    items: list[Item] = field(default_factory=list)
    dropped: list[Entry] = field(default_factory=list)
    lapsed: dict[str, Item] = field(default_factory=dict)
    """For rows that give no case: what is left of an earlier one, should a text of it be gone."""


def requested_mapping(options: ReadOptions) -> Request | None:
    """The mapping that the user named, loaded before a slow source is read."""
    if callable(options.mapping):
        return Request()
    return load_mapping(options.mapping) if options.mapping else None


def read(
    source: Source,
    options: ReadOptions,
    request: Request | None,
    on_row: Callable[[], None] = lambda: None,
) -> Reading:
    """Read and map everything, so that a fault is found before the first write."""
    table = source.read()
    rows = []
    for row in islice(table.rows, min(options.limit or MAX_ROWS + 1, MAX_ROWS + 1)):
        on_row()
        rows.append(mapped_by(options.mapping, row) if callable(options.mapping) else row)
    if len(rows) > MAX_ROWS:
        raise SourceError(f"{source.name} has more than {MAX_ROWS:,} rows. Split it up.")
    applied = {*source.filters, *(("tag", "status") if table.private else ())}
    for option in ("since", "tag", "status", "jql"):
        if getattr(options, option) and option not in applied:
            raise UsageError(f"{flag(option)} does not apply to {source.name}. Try --where.")
    name = options.source_name or source.name
    reading = Reading(name, table.complete and not options.limit, list(table.notes), table.cursor)

    table.columns = table.columns or [*dict.fromkeys(c for row in rows for c in row.values)]
    if not table.columns:
        if rows:
            first = f"{place(1, rows[0])}: {rows[0].problem or rows[0].skip or 'it is empty'}"
            raise SourceError(f"{source.name} has no row that can be read ({first}).")
        return reading
    mapper = _mapper(source, table, rows, request, options, reading)
    origin = source.tool, name.removeprefix(f"{source.tool}:")
    for position, row in enumerate(rows, start=1):
        _map_row(reading, mapper, position, row, origin)
    _drop_duplicates(reading)
    if reading.privacy:
        for row in rows:
            row.values, row.fields, row.original = {}, None, None
    return reading


def _mapper(
    source: Source,
    table: Table,
    rows: list[Row],
    request: Request | None,
    options: ReadOptions,
    reading: Reading,
) -> Mapper:
    usable = [row for row in rows if not (row.problem or row.skip)]
    ready = [row.fields is not None for row in usable]
    reading.are_cases = all(ready) if ready else table.of_cases or callable(options.mapping)
    if request is None and table.preset:
        request = load_mapping(table.preset)
    elif request is None:
        is_plain = not (reading.are_cases or table.variables)
        request = recognise(table.columns or (), usable, source.name) if is_plain else Request()
        if request.preset:
            reading.notes.append(f"The file has the shape of the {request.preset!r} preset.")
    spec = request.spec
    mapping = choose_mapping(table, rows, request, options, source.name, reading.are_cases)
    if table.private and "key" in mapping.named:
        raise UsageError("A ticket's case is known by the ticket's ID. Leave out the key.")
    if options.redact or (table.private if spec.redact is None else spec.redact):
        from caseport.mapping.private import Privacy

        reading.privacy = Privacy(spec.redact if isinstance(spec.redact, Redaction) else None)
    mapper = Mapper(
        mapping, table, options, table.private or any(row.id for row in rows), reading.privacy
    )
    reading.mapping, reading.keyless, reading.relabel = (
        mapper.describe(),
        mapper.keyless,
        spec.relabel,
    )
    reading.input_name = spec.input_name or mapper.input_name
    reading.notes += mapping.notes
    return mapper


def _map_row(
    reading: Reading,
    mapper: Mapper,
    position: int,
    row: Row,
    origin: tuple[str, str],
) -> None:
    key = None
    try:
        if row.id and not mapper.keyless and (row.problem or row.skip):
            key = mapper.key(row)
        if row.problem:
            raise BadRow(row.problem)
        skip = row.skip
        if not skip and (test := mapper.filtered_out(row)):
            skip, reading.is_filtered = f"it does not have {test}", True
        if not skip:
            key = mapper.key(row)
            provenance = Provenance(*origin, position, row.line, row.url, row.origin)
            reading.items.append(Item(position, row, mapper.case(key, row, provenance)))
            if row.original:
                row.values = _SPENT
            return
        reading.dropped.append(Entry(Outcome.SKIPPED, key, position, row, reason=skip))
    except BadRow as bad:
        reading.dropped.append(Entry(Outcome.REJECTED, key, position, row, reason=str(bad)))
    if row.basis is not None:
        key = mapper.key(row)
        reading.lapsed[key] = Item(position, row, mapper.withdrawn(key, row))


def _drop_duplicates(reading: Reading) -> None:
    """Collapse equal rows, and reject different rows that claim one key."""
    by_key: defaultdict[str, list[Item]] = defaultdict(list)
    for item in reading.items:
        by_key[item.case.key].append(item)
    rejected = {
        e.key: e for e in reading.dropped if e.outcome is Outcome.REJECTED and not reading.keyless
    }
    dropped: list[Entry] = []

    for key, group in by_key.items():
        if len(group) == 1 and key not in rejected:
            continue
        distinct: dict[str, Item] = {}
        copies = []
        for item in group:
            first = distinct.setdefault(digest(digests_of(item.case.fields()), 16), item)
            if first is not item:
                reason = f"{SAME_AS} {place(first.position, first.row)}"
                copies.append(Entry(Outcome.SKIPPED, key, item.position, item.row, reason=reason))
        if reading.keyless or (len(distinct) == 1 and key not in rejected):
            dropped += copies
            continue
        rivals: list[tuple[int, Row]] = [(item.position, item.row) for item in group]
        if (bad := rejected.get(key)) and bad.position and bad.row:
            rivals.append((bad.position, bad.row))
        for item in group:
            others = [place(*r) for r in rivals[: _MOST_NAMED + 1] if r[0] != item.position]
            more = " and more" if len(others) < len(rivals) - 1 else ""
            reason = f"its key is also on {', '.join(others)}{more}. Give each row its own key"
            dropped.append(Entry(Outcome.REJECTED, key, item.position, item.row, reason=reason))

    if dropped:
        gone = {entry.position for entry in dropped}
        reading.items = [item for item in reading.items if item.position not in gone]
        reading.dropped += dropped

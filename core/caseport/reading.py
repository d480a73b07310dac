"""Reading a whole source into cases, with every row accounted for."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

from caseport.case import Provenance
from caseport.columns import Mapping, choose_mapping
from caseport.entry import Entry, Item, Outcome, place
from caseport.errors import SourceError
from caseport.mapper import BadRow, Mapper
from caseport.marker import digests_of
from caseport.options import ReadOptions
from caseport.source import Row, Source
from caseport.values import digest

MAX_ROWS = 1_000_000
_MOST_NAMED = 5


@dataclass
class Reading:
    """A source, read and mapped. Each row is in `items` or in `dropped`."""

    source: str
    mapping: Mapping | None = None
    """None if there was nothing to map."""
    items: list[Item] = field(default_factory=list)
    """Without a key column, rows that share an input still share a key here."""
    dropped: list[Entry] = field(default_factory=list)
    complete: bool = True
    notes: list[str] = field(default_factory=list)

    @property
    def keyless(self) -> bool:
        """Whether keys are derived from inputs."""
        return self.mapping is not None and self.mapping.key is None


def read(source: Source, options: ReadOptions) -> Reading:
    """Read and map everything, so that a fault is found before the first write."""
    table = source.read()
    remaining = iter(table.rows)
    rows = list(islice(remaining, min(options.limit or MAX_ROWS + 1, MAX_ROWS + 1)))
    if len(rows) > MAX_ROWS:
        raise SourceError(f"{source.name} has more than {MAX_ROWS:,} rows. Split it up.")
    name = options.source_name or source.name
    reading = Reading(name, complete=table.complete and not options.limit, notes=table.notes)

    columns = table.columns or [*dict.fromkeys(column for row in rows for column in row.values)]
    if not columns:
        if rows:
            first = f"{place(1, rows[0])}: {rows[0].problem or 'it is empty'}"
            raise SourceError(f"{source.name} has no row that can be read ({first}).")
        return reading
    reading.mapping = choose_mapping(columns, options, source.name)
    mapper = Mapper(reading.mapping, key_prefix=options.key_prefix, all_text=table.all_text)

    for position, row in enumerate(rows, start=1):
        if row.skip:
            reading.dropped.append(Entry(Outcome.SKIPPED, None, position, row, reason=row.skip))
            continue
        key = None
        try:
            if row.problem:
                raise BadRow(row.problem)
            key = mapper.key(row.values)
            case = mapper.case(key, row.values, Provenance(source.tool, name, position, row.line))
            reading.items.append(Item(position, row, case))
        except BadRow as bad:
            reading.dropped.append(Entry(Outcome.REJECTED, key, position, row, reason=str(bad)))
    _drop_duplicates(reading)
    return reading


def _drop_duplicates(reading: Reading) -> None:
    """Collapse equal rows, and reject different rows that claim one key."""
    by_key: defaultdict[str, list[Item]] = defaultdict(list)
    for item in reading.items:
        by_key[item.case.key].append(item)
    rejected = {} if reading.keyless else {entry.key: entry for entry in reading.dropped}
    dropped: list[Entry] = []

    for key, group in by_key.items():
        if len(group) == 1 and key not in rejected:
            continue
        distinct: dict[str, Item] = {}
        copies = []
        for item in group:
            first = distinct.setdefault(digest(digests_of(item.case.fields()), 16), item)
            if first is not item:
                reason = f"the same as {place(first.position, first.row)}"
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

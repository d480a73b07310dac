"""A row that someone duplicates brings the original's key and marker along."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from caseport.kit import Record


def copies(records: Iterable[Record], has_own_id: Callable[[Record], bool]) -> list[Record]:
    """Of the records that share a key, all but the one whose ID belongs to it, or the first."""
    by_key: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_key[record.key].append(record)
    return [
        copy
        for rivals in by_key.values()
        if len(rivals) > 1
        for copy in sorted(rivals, key=has_own_id, reverse=True)[1:]
    ]


def disown(copy: Record) -> None:
    """Make it a record of its own, which caseport did not write."""
    copy.key, copy.marker = copy.id.strip(), None

"""Which record a case belongs to."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from caseport.case import Fields
from caseport.entry import Item
from caseport.mapping.mapper import input_key
from caseport.marker import Digests, digests_of
from caseport.target import Holdings, Record
from caseport.values import digest

_Candidates = Callable[[Item], Iterator[Record]]
_SUFFIX = re.compile(r"(?<=[0-9a-f]{16})-([1-9]\d{0,8})\Z")


def family(key: str) -> str:
    """A derived key without the suffix that tells apart rows which share an input."""
    return _SUFFIX.sub("", key)


def content_digest(digests: Digests) -> str:
    """One digest for all fields."""
    return digest(digests)


class Index:
    """Finds the live record of a case. It gives each record to one case at most."""

    def __init__(self, holdings: Holdings, *, keyless: bool) -> None:
        self._handle_of = holdings.handle_of
        self._keyless = keyless
        self.by_key: dict[str, Record] = {}
        for record in holdings.records:
            rival = self.by_key.setdefault(record.key, record)
            if rival is not record and self._claim(record) > self._claim(rival):
                self.by_key[record.key] = record
        self._unmarked = {r.handle or r.id: r for r in holdings.records if r.marker is None}

    def match(self, items: list[Item]) -> list[Record | None]:
        """The record of each item: by handle, else by key, else by input if there are no keys."""
        if not self._unmarked:
            return [self.by_key.get(item.case.key) for item in items]
        passes: list[_Candidates] = [self._marked_or_by_handle, self._by_title]
        if self._keyless:
            # Another tool may have written these very cases, under keys that this source lacks.
            passes += [self._by_likeness("input", "expected"), self._by_likeness("input")]
        found: list[Record | None] = [None] * len(items)
        given: set[str] = set()
        for candidates in passes:
            for n, item in enumerate(items):
                free = (record for record in candidates(item) if record.id not in given)
                if found[n] is None and (record := next(free, None)):
                    found[n] = record
                    given.add(record.id)
        return found

    def _marked_or_by_handle(self, item: Item) -> Iterator[Record]:
        if (record := self.by_key.get(item.case.key)) and record.marker:
            yield record
        if self._handle_of and (record := self._unmarked.get(self._handle_of(item.case.key))):
            yield record

    def _by_title(self, item: Item) -> Iterator[Record]:
        if record := self.by_key.get(item.case.key):
            yield record

    def _by_likeness(self, *names: str) -> _Candidates:
        def likeness(fields: Fields) -> str:
            return input_key([fields.get(name) for name in names])

        alike: defaultdict[str, deque[Record]] = defaultdict(deque)
        for record in self._unmarked.values():
            alike[likeness(record.fields)].append(record)

        def candidates(item: Item) -> Iterator[Record]:
            queue = alike[likeness(item.case.fields())]
            while queue:
                yield queue.popleft()

        return candidates

    def _claim(self, record: Record) -> tuple[bool, bool]:
        """Among records with one key, such as a reviewer's copy, the original ranks highest."""
        own_handle = self._handle_of is not None and self._handle_of(record.key) == record.handle
        return own_handle, record.marker is not None


@dataclass
class _Known:
    """A key that the target has seen."""

    key: str
    content: str
    expected: str | None = None
    pruned: bool = False


def with_suffixes(
    items: list[Item], holdings: Holdings, has_unread: Callable[[str], bool] = lambda base: False
) -> list[Item]:
    """Give keyless rows that share an input the keys `K`, `K-2`, `K-3` and so on.

    A row gets the suffix of the record that has its content, so the order of rows does not matter.
    Where some rows of an input may be unread, a new row could take the record of one, so rows are
    not paired by order.
    """
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for n, item in enumerate(items):
        groups[item.case.key].append(n)
    ledger = holdings.ledger
    live = {record.key: record for record in holdings.records}
    seen = {*live, *ledger.archived, *ledger.watched, *ledger.pruned}
    shared = {key for key, group in groups.items() if len(group) > 1}
    shared |= {
        base for key in seen if "-" in key and (base := family(key)) != key and base in groups
    }
    if not shared:
        return items

    known: defaultdict[str, list[_Known]] = defaultdict(list)
    for key in sorted(seen, key=lambda key: (key not in live, len(key), key)):
        if (base := family(key)) not in shared:
            continue
        if record := live.get(key):
            digests = record.marker.sent() if record.marker else digests_of(record.fields)
            known[base].append(_Known(key, content_digest(digests), digests.get("expected", "")))
        elif (content := ledger.archived_by_someone(key)) is not None:
            known[base].append(_Known(key, content))
        else:
            known[base].append(_Known(key, ledger.pruned[key].content, pruned=True))

    items = list(items)
    for base in shared:
        rows = {n: digests_of(items[n].case.fields()) for n in groups[base]}
        for n, key in _assign(base, rows, known[base], has_unread(base)).items():
            items[n] = replace(items[n], case=items[n].case.model_copy(update={"key": key}))
    return items


def _assign(
    base: str, rows: dict[int, Digests], known: list[_Known], has_unread: bool
) -> dict[int, str]:
    """Pair rows with known keys: equal content first, then an equal answer, then in order."""
    keys: dict[int, str] = {}
    free = {one.key: one for one in known}
    passes: list[tuple[Callable[[Digests], object], Callable[[_Known], object]]] = [
        (content_digest, lambda one: one.content),
        (lambda digests: digests.get("expected", ""), lambda one: one.expected),
        (lambda _: False, lambda one: one.pruned),
    ]
    for of_row, of_known in passes[:2] if has_unread else passes:
        waiting: defaultdict[object, deque[str]] = defaultdict(deque)
        for one in free.values():
            waiting[of_known(one)].append(one.key)
        for n, digests in rows.items():
            if n not in keys and (queue := waiting.get(of_row(digests))):
                keys[n] = free.pop(queue.popleft()).key
    spent = {one.key for one in known}
    names = (base if n == 1 else f"{base}-{n}" for n in count(1))
    unused = (name for name in names if name not in spent)
    return {n: keys.get(n) or next(unused) for n in rows}

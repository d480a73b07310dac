"""A suite that is split over several datasets. Each later part names the first."""

import re
from collections import defaultdict

from caseport.kit import RESERVED, Json, note, noted

_SOURCE_ID = re.compile(r"caseport-part:(\w+):(\d{1,6})")


def part_members(first: Json, number: int) -> dict[str, Json]:
    """What makes a new dataset a part. `source_id` says it too, since no one can edit that."""
    return {
        "extra": {RESERVED: note(None, part_of=first["id"], part=number)},
        "source_id": f"caseport-part:{first['id']}:{number}",
    }


def part_of(dataset: Json) -> tuple[str, int]:
    """The ID of the suite's first dataset, and this one's number."""
    if match := _SOURCE_ID.fullmatch(dataset.get("source_id") or ""):
        return match[1], int(match[2])
    ours = (dataset.get("extra") or {}).get(RESERVED)
    return noted(ours, "part_of", str) or dataset["id"], noted(ours, "part", int) or 1


def suites(datasets: list[Json]) -> list[list[Json]]:
    """Each dataset with its later parts. A part whose first is gone stands alone."""
    live = {dataset["id"] for dataset in datasets}
    grouped: defaultdict[str, list[Json]] = defaultdict(list)
    for dataset in sorted(datasets, key=lambda dataset: part_of(dataset)[1]):
        first = part_of(dataset)[0]
        grouped[first if first in live else dataset["id"]].append(dataset)
    return list(grouped.values())

"""An MLflow dataset's records as cases."""

import re

from caseport.kit import (
    EXTRA,
    Holdings,
    Json,
    Packer,
    Parts,
    Record,
    Store,
    Unsettled,
    UsageError,
)
from caseport_adapters.mlflow.server import Listed, Server

KEY_TAG = "caseport.key"
PACKER = Packer(objects_only=True, has_categories=False)

_ID = re.compile(r"d-[0-9a-f]{32}")


class Records(Store):
    """A dataset by exact name or ID."""

    def __init__(self, server: Server, name: str) -> None:
        if not name.strip():
            raise UsageError("Put a dataset's name after the colon, as in mlflow:support-cases.")
        self._server = server
        self._name = name

    def read(self) -> Holdings:
        if not (dataset := self._find()):
            return Holdings()
        id, size = dataset.summary.id, dataset.summary.cases or 0
        read = list(self._server.records(id))
        packer = PACKER.fitted_to(map(_parts, read))
        records = list({r.id: r for r in (_to_record(one, id, packer) for one in read)}.values())
        # There is no version to pin, and a dataset that was deleted meanwhile reads as empty.
        if len(records) < max(size, len(read)) or self._server.dataset(id) != dataset:
            raise Unsettled(
                "MLflow's records do not add up, so something may be writing to them. "
                "Run it again later"
            )
        tags = sum(not name.startswith("mlflow.") for name in dataset.tags)
        return Holdings(
            records,
            dataset.summary.name,
            input_name=packer.usual,
            notes=[f"The dataset's own tags ({tags:,}) are not copied."] if tags else [],
        )

    def _find(self) -> Listed | None:
        if _ID.fullmatch(self._name):
            return self._server.dataset(self._name)
        matches = [found for found in self._server.datasets() if found.summary.name == self._name]
        if len(matches) > 1:
            ids = ", ".join(found.summary.id for found in matches)
            raise UsageError(f"Several datasets are named {self._name!r}. Use an ID: {ids}.")
        return matches[0] if matches else None


def _parts(stored: dict[str, Json]) -> Parts:
    return Parts(stored.get("inputs"), stored.get("expectations"), stored.get("tags"))


def _to_record(stored: dict[str, Json], dataset_id: str, packer: Packer) -> Record:
    id, tags = stored["dataset_record_id"], stored.get("tags")
    key, origin = id, {"dataset_id": dataset_id, "dataset_record_id": id}
    origin |= {name: stored[name] for name in ("source", "last_update_time") if stored.get(name)}
    if isinstance(tags, dict):
        if (own_key := tags.pop(KEY_TAG, None)) not in (None, ""):
            key = str(own_key)
        # MLflow's client sets this to whoever last wrote the record, even with no change.
        if user := tags.pop("mlflow.user", None):
            origin["user"] = user
    fields, _, input_name, _ = packer.unpack(_parts(stored))
    if input_name:
        origin["variable"] = input_name
    # This is what a model once said, which may well be wrong. It is never the expected value.
    if (outputs := stored.get("outputs")) not in (None, {}):
        fields[EXTRA + ("mlflow.outputs" if f"{EXTRA}outputs" in fields else "outputs")] = outputs
    return Record(id, key, fields, origin=origin)

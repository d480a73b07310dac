"""Updating a record, whether or not Atlan merges patches or honours `If-Match`."""

import threading

from caseport.kit import RESERVED, Fields, Json, Marker, Record, ServiceError, Stale, Updated, same
from caseport_adapters.atlan.merging import removes, with_removals
from caseport_adapters.atlan.records import revised_content, stored_content, to_record
from caseport_adapters.atlan.registry import Registry

_MERGEABLE = ("expected", "extra")


class Patcher:
    """Sends the fewest patches that leave a record as it is wanted."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._http = registry.http
        self._merges: bool | None = None
        """Whether a PATCH merges into `expected` and `extra` or replaces them, once known."""
        self._probing = threading.Lock()

    def update(self, record: Record, fields: Fields, marker: Marker | None) -> Updated:
        """Make the record hold exactly `fields` and `marker`."""
        wanted = revised_content(record, fields, marker)
        # A new description mints no version, so a race for it would leave no trace.
        if wanted["description"] != record.fields.get("description"):
            current = self._read(record, record.native.path)
            if current.fields.get("description") != record.fields.get("description"):
                raise Stale("the record's description changed after it was read")
        if self._merges is None and _removes_inside_a_field(stored_content(record), wanted):
            if (probed := self._probe(record)).overwritten:
                return probed
            record = probed.record
        updated = self._write(record, wanted)
        held = stored_content(updated.record)
        if not updated.overwritten and any(removes(held[m], wanted[m]) for m in _MERGEABLE):
            self._merges = True
            updated = self._write(updated.record, wanted)
        return updated

    def overwritten(self, before: Record, now: Record) -> Record | None:
        """Find in the history an edit that a write of ours, begun from `before`, landed on."""
        first, last = before.native.version + 1, now.native.version
        if last <= first or now.marker == before.marker:
            return None
        theirs = before
        for version in range(first, last + 1):
            ours = now if version == last else self._version(now, version)
            if ours.marker != before.marker:
                break
            theirs = ours
        if same(theirs.fields, before.fields):
            return None
        # What was edited after our write stands too.
        for name in ours.fields.keys() | now.fields.keys():
            if not same(ours.fields.get(name), now.fields.get(name)):
                theirs.fields[name] = now.fields.get(name)
        return theirs

    def _write(self, record: Record, wanted: dict[str, Json]) -> Updated:
        """Patch the members that differ. Every PATCH mints a version, so send none for nothing."""
        held = stored_content(record)
        patch = {member: value for member, value in wanted.items() if not same(held[member], value)}
        if self._merges:
            patch.update({m: with_removals(held[m], patch[m]) for m in _MERGEABLE if m in patch})
        return self._patch(record, patch) if patch else Updated(record)

    def _patch(self, record: Record, patch: dict[str, Json]) -> Updated:
        revision = record.native
        reply = self._http.request(
            "PATCH",
            revision.path,
            body=patch,
            headers=if_match(revision.etag),
            safe_to_resend=False,
        )
        after = to_record(self._registry.artifact(reply.data), revision.dataset)
        if after.native.version <= revision.version + 1:
            return Updated(after)
        # `If-Match` is not documented for records. It was ignored, and someone's edit came first.
        return Updated(after, self._version(after, after.native.version - 1))

    def _probe(self, record: Record) -> Updated:
        """Learn whether PATCH merges, with a write that changes no content.

        A member left behind inside a value would look like a reviewer's edit if the run ended
        before it was cleared, so here it is not enough to patch and then look.
        """
        with self._probing:
            if self._merges is not None:
                return Updated(record)
            extra = stored_content(record)["extra"]
            ours = extra.get(RESERVED)
            extra[RESERVED] = {**(ours if isinstance(ours, dict) else {}), "probe": None}
            probed = self._patch(record, {"extra": extra})
            self._merges = "probe" not in stored_content(probed.record)["extra"].get(RESERVED, ())
            return probed

    def _version(self, record: Record, version: int) -> Record:
        try:
            return self._read(record, f"{record.native.path}/versions/{version}")
        except ServiceError as error:
            raise ServiceError(
                f"someone edited it during the update, and their edit may have been overwritten. "
                f"See version {version} of {record.id}, which could not be read ({error.reason})"
            ) from None

    def _read(self, record: Record, path: str) -> Record:
        return to_record(self._registry.artifact(self._http.get(path)), record.native.dataset)


def if_match(etag: str | None) -> dict[str, str]:
    """The header that makes a write conditional."""
    return {"If-Match": etag} if etag else {}


def _removes_inside_a_field(held: dict[str, Json], wanted: dict[str, Json]) -> bool:
    return removes(held["expected"], wanted["expected"]) or any(
        removes(value, wanted["extra"].get(name))
        for name, value in held["extra"].items()
        if name != RESERVED
    )

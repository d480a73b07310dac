"""JSON Merge Patch (RFC 7396). Atlan does not say whether it applies inside a record's members."""

from caseport.kit import Json


def with_removals(held: Json, wanted: Json) -> Json:
    """The merge patch that turns `held` into `wanted`: `wanted`, and a null for each leftover."""
    if not (isinstance(held, dict) and isinstance(wanted, dict)):
        return wanted
    patch = {name: with_removals(held.get(name), value) for name, value in wanted.items()}
    return {**dict.fromkeys(held), **patch}


def removes(held: Json, wanted: Json) -> bool:
    """Whether merging `wanted` into `held` would leave a member behind."""
    if not (isinstance(held, dict) and isinstance(wanted, dict)):
        return False
    return any(
        removes(value, wanted[name]) if name in wanted else value is not None
        for name, value in held.items()
    )


def without_nulls(value: Json) -> Json:
    """What is left of a value that is merged in: a merge patch cannot store a null member."""
    if not isinstance(value, dict):
        return value
    return {name: without_nulls(member) for name, member in value.items() if member is not None}

"""Between values and cells, which hold text or a reference to an image or a PDF."""

import re
from collections.abc import Mapping

from caseport.kit import Json, from_cells, noted, to_cells

_LINK = re.compile(r"[a-z][a-z0-9+.-]*:\S+", re.IGNORECASE)
_INLINE = re.compile(r"data:(?:image/(png|jpeg|webp|gif)|application/pdf);base64,(\S*)")
_REFERENCE_MEMBERS = ("type", "uri", "base64", "mediaType")


class NoValue(Exception):
    """The cell holds an error or its column's configuration, and neither may be kept."""


def value_of(cell: Json) -> Json:
    """Text, a reference, or None for an empty cell."""
    if not isinstance(cell, dict):
        raise NoValue
    modality, value = cell.get("modality", "text"), cell.get("value")
    if modality == "text" or (value is None and modality in ("image", "pdf")):
        return value
    if modality in ("image", "pdf") and isinstance(value, dict):
        kept = {name: value[name] for name in _REFERENCE_MEMBERS if name in value}
        return {"modality": modality, "value": kept}
    raise NoValue


def is_blank(value: Json) -> bool:
    """Whether a cell with this value looks empty."""
    return value is None or (isinstance(value, str) and not value.strip())


def is_reference(value: Json) -> bool:
    """Whether a value is an image or a PDF that can be written as a link and read back."""
    link = _link(value)
    return link is not None and _reference(link, value["modality"]) == value


def text_of(value: Json) -> str:
    """What one would write to get a cell with this value."""
    return value if isinstance(value, str) else _link(value) or ""


def encode(values: Mapping[str, Json]) -> tuple[dict[str, str], dict[str, Json]]:
    """Each column's text, and the hints with which `decode` gives the values back.

    An empty value stays an empty cell, since a prompt would quote `""` or `null` as it stands.
    """
    blank = {name: value for name, value in values.items() if is_blank(value)}
    media = {name: value["modality"] for name, value in values.items() if is_reference(value)}
    texts, encoded = to_cells(
        {name: value for name, value in values.items() if name not in blank and name not in media}
    )
    # Adaline may make an image of text that looks like a link to one.
    links = [name for name, text in texts.items() if _LINK.fullmatch(text)]
    texts |= {name: text_of(values[name]) for name in (*blank, *media)}
    return texts, {"json": encoded, "blank": blank, "media": media, "links": links}


def decode(cells: Mapping[str, Json], hints: Json) -> dict[str, Json]:
    """Undo `encode`. A cell that someone has filled with something else is taken as it is."""
    filled = {name: cell for name, cell in cells.items() if not is_blank(cell)}
    values = noted(hints, "blank", dict) | from_cells(filled, noted(hints, "json", list))
    media, links = noted(hints, "media", dict), noted(hints, "links", list)
    for name, cell in filled.items():
        if name in links:
            values[name] = _link(cell) or cell
        elif name in media and isinstance(cell, str):
            values[name] = _reference(cell, media[name]) or cell
    return dict(values)


def _link(value: Json) -> str | None:
    match value:
        case {"modality": "image" | "pdf", "value": {"uri": str(uri)}}:
            return uri
        case {"modality": "image", "value": {"base64": str(data), "mediaType": str(kind)}}:
            return f"data:image/{kind};base64,{data}"
        case {"modality": "pdf", "value": {"base64": str(data)}}:
            return f"data:application/pdf;base64,{data}"
    return None


def _reference(link: str, modality: Json) -> Json:
    if inline := _INLINE.fullmatch(link):
        kind, value = inline[1], {"type": "base64", "base64": inline[2]}
        if kind:
            return {"modality": "image", "value": value | {"mediaType": kind}}
        return {"modality": "pdf", "value": value}
    if _LINK.fullmatch(link):
        return {"modality": modality, "value": {"type": "url", "uri": link}}
    return None

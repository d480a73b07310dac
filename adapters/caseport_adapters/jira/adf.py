"""From Atlassian Document Format to Markdown. A node of an unknown type keeps its text."""

import re
from datetime import UTC, datetime, timedelta
from itertools import groupby

from caseport.kit import Json
from caseport_adapters.tickets import Unreadable, tidy

_INLINE = {
    *("text", "hardBreak", "mention", "emoji", "status", "date", "placeholder"),
    *("inlineCard", "inlineExtension", "mediaInline"),
}
_LISTS = {"bulletList", "orderedList", "taskList", "decisionList"}


def from_adf(document: Json, people: list[str]) -> str:
    """The text. Whoever it mentions is added to `people`."""
    try:
        return tidy(_Writer(people).node(document))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise Unreadable("a message is not valid Atlassian Document Format") from None


class _Writer:
    def __init__(self, people: list[str]) -> None:
        self._people = people

    def node(self, node: Json) -> str:
        kind, attrs, content = node["type"], node.get("attrs") or {}, node.get("content") or []
        match kind:
            case "text":
                return _marked(node["text"], node.get("marks") or [])
            case "hardBreak":
                return "\n"
            case "rule":
                return "---"
            case "placeholder":
                return ""  # A hint that only the editor shows.
            case "mention":
                name = (attrs.get("text") or "").removeprefix("@")
                self._people += filter(None, [name])
                return f"@{name or 'someone'}"
            case "date":
                since_epoch = timedelta(milliseconds=int(attrs["timestamp"]))
                return f"{datetime.fromtimestamp(0, UTC) + since_epoch:%Y-%m-%d}"
            case "media" | "mediaInline":
                return f"[attachment: {attrs['alt']}]" if attrs.get("alt") else "[attachment]"
            case "paragraph":
                return "".join(map(self.node, content))
            case "heading":
                return f"{'#' * min(attrs.get('level', 1), 6)} {self._blocks(content)}"
            case "codeBlock":
                code = "".join(map(self.node, content))
                fence = _ticks(code, at_least=3)
                return f"{fence}{attrs.get('language') or ''}\n{code}\n{fence}"
            case "blockquote":
                return "> " + self._blocks(content).replace("\n", "\n> ")
            case "table":
                return self._table(content)
            case _ if kind in _LISTS:
                first = attrs.get("order", 1) if kind == "orderedList" else None
                return self._list(content, first)
        return "\n\n".join(filter(None, [node.get("text"), _label(attrs), self._blocks(content)]))

    def _blocks(self, nodes: list[Json], between: str = "\n\n") -> str:
        parts: list[str] = []
        for is_inline, run in groupby(nodes, key=lambda node: node["type"] in _INLINE):
            texts = list(map(self.node, run))
            parts += ["".join(texts)] if is_inline else texts
        return between.join(filter(None, parts))

    def _list(self, items: list[Json], first: int | None) -> str:
        lines = []
        for index, item in enumerate(items):
            state = (item.get("attrs") or {}).get("state")
            box = {"TODO": "[ ] ", "DONE": "[x] "}.get(state or "", "")
            if item["type"] in _LISTS:  # A task list nests without an item around it.
                bullet, text = "  ", self.node(item)
            else:
                bullet = "- " if first is None else f"{first + index}. "
                text = box + self._blocks(item.get("content") or [], "\n")
            lines.append(bullet + text.replace("\n", "\n" + " " * len(bullet)))
        return "\n".join(lines)

    def _table(self, rows: list[Json]) -> str:
        lines = []
        for index, row in enumerate(rows):
            cells = [self.node(cell) for cell in row.get("content") or []]
            flat = (re.sub(r"\n+", "<br>", cell).replace("|", r"\|") for cell in cells)
            lines.append(f"| {' | '.join(flat)} |")
            if index == 0:
                lines.append("|" + " --- |" * len(cells))
        return "\n".join(lines)


def _label(attrs: Json) -> Json:
    """The text of an emoji, a status, a card or an expander."""
    card = attrs.get("data") or {}
    said = (attrs.get(name) for name in ("text", "title", "url", "shortName"))
    return next(filter(None, said), None) or card.get("url") or card.get("name")


def _marked(text: str, marks: list[Json]) -> str:
    """Emphasis is left out, since it would split a name or a number and hide it from redaction."""
    attrs = {mark["type"]: mark.get("attrs") or {} for mark in marks}
    href = attrs.get("link", {}).get("href")
    is_bare_link = href in (text, f"mailto:{text}")
    if "code" in attrs:
        ticks, pad = _ticks(text, at_least=1), " " * ("`" in text)
        text = f"{ticks}{pad}{text}{pad}{ticks}"
    if "strike" in attrs:
        text = f"~~{text}~~"
    return f"[{text}]({href})" if href and not is_bare_link else text


def _ticks(code: str, *, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])

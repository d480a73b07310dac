"""promptfoo's sheets, in which `__` columns hold a test's settings and the others its variables."""

import re
from collections.abc import Iterable
from dataclasses import replace

from caseport.kit import Json, Row

_TYPES = (
    r"equals|i?contains(?:-all|-any)?|starts-with|regex|levenshtein|word-count"
    r"|similar(?::(?:cosine|dot|euclidean))?|(?:is|contains)-(?:json|html|sql|xml)|is-refusal"
    r"|is-valid-(?:function-call|openai-function-call|openai-tools-call)"
    r"|javascript|python|ruby|webhook|(?:llm|agent|search)-rubric|g-eval|factuality"
    r"|model-graded-(?:closedqa|factuality)|(?:answer|conversation)-relevance"
    r"|context-(?:faithfulness|recall|relevance)|bleu|gleu|meteor|rouge-[lns]|classifier"
    r"|moderation|guardrails|pi|cost|latency|perplexity(?:-score)?|finish-reason|tool-call-f1"
    r"|skill-used|trajectory:(?:goal-success|tool-args-match|step-count|tool-sequence|tool-used)"
    r"|trace-(?:error-spans|span-count|span-duration)"
)
# These stay uncompiled, since every file is shown to this module and few are sheets.
_ASSERTION = rf"(?s)((?:not-)?(?:{_TYPES}))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?"
_NUMBER = r"\d{1,9}(?:\.\d+)?"
_ALIASES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_SCRIPTS = {"js": "javascript", "py": "python"}
_SIMILAR_ENOUGH = 0.8


def is_sheet(columns: Iterable[str]) -> bool:
    """Whether these are the columns of a promptfoo sheet."""
    return any(c.startswith(("__expected", "__metadata:")) or c == "__description" for c in columns)


def as_test(row: Row) -> Row:
    """The row as the same test would be written in YAML."""
    if not row.values:
        return row
    cells = row.values
    test: dict[str, Json] = {"vars": {k: v for k, v in cells.items() if not k.startswith("__")}}
    filled = {k: v for k, v in cells.items() if k.startswith("__") and _is_filled(v)}
    for column, cell in filled.items():
        name = column.removeprefix("__")
        if name.startswith("expected"):
            settings = {"metric": filled["__metric"]} if "__metric" in filled else {}
            if (threshold := filled.get(f"__config:{column}:threshold")) is not None:
                settings["threshold"] = _number(threshold)
            # A header that is repeated gives a list.
            for one in cell if isinstance(cell, list) else [cell]:
                test.setdefault("assert", []).append(_assertion(one) | settings)
        elif name.startswith("metadata:"):
            member = name.removeprefix("metadata:")
            value = _commas(str(cell)) if member.endswith("[]") else cell
            test.setdefault("metadata", {})[member.removesuffix("[]")] = value
        elif name in ("prefix", "suffix"):
            test.setdefault("options", {})[name] = cell
        elif name in ("description", "providerOutput", "threshold"):
            test[name] = _number(cell) if name == "threshold" else cell
        elif name not in ("metric", "metadata") and not name.startswith("config:"):
            test[column] = cell
    return replace(row, values=test)


def _assertion(cell: Json) -> dict[str, Json]:
    if not isinstance(cell, str):
        return {"type": "equals", "value": cell}
    text = cell.strip()
    word, colon, rest = text.partition(":")
    if colon and word in _ALIASES:
        return {"type": _ALIASES[word], "value": rest.strip()}
    if script := re.fullmatch(r"file://.*\.(js|py)(?::\w+)?", text):
        return {"type": _SCRIPTS[script[1]], "value": text}
    if not (match := re.fullmatch(_ASSERTION, text)):
        return {"type": "equals", "value": text}
    kind, threshold, value = match.groups()
    assertion: dict[str, Json] = {"type": kind}
    if value is not None:
        is_list = kind.endswith(("contains-all", "contains-any"))
        assertion["value"] = _commas(value) if is_list else value.strip()
    if threshold or "similar" in kind:
        assertion["threshold"] = _number(threshold) if threshold else _SIMILAR_ENOUGH
    return assertion


def _is_filled(cell: Json) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell not in (None, [])


def _commas(text: str) -> list[str]:
    parts = (part.strip().replace("\\,", ",") for part in re.split(r"(?<!\\),", text))
    return [part for part in parts if part]


def _number(cell: Json) -> Json:
    return float(cell) if isinstance(cell, str) and re.fullmatch(_NUMBER, cell.strip()) else cell

"""Measure what the redactor misses, what it removes by mistake, and how fast it runs.

The messages in redaction_set.jsonl are invented and model-labelled, and were written without
sight of the redactor's patterns. Real tickets may score differently.

A private label is found only if none of its letters or digits is left. A public label is a false
positive if any of them is gone.

`python -m benchmarks.redaction` also lists each miss and false positive.
"""

import json
import math
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Literal, NamedTuple, TypedDict

from caseport.redaction import Redactor

SET = Path(__file__).with_name("redaction_set.jsonl")
# Splits each invented secret in the file, so that secret scanners pass over it.
SECRET_MARKER = "<>"
PLACEHOLDER = re.compile(r"\[[A-Z_]+_\d+\]")
TIMED_MESSAGES = 5_000


class Label(TypedDict):
    type: str
    text: str


class Message(TypedDict):
    text: str
    people: list[str]
    private: list[Label]
    public: list[Label]


class Verdict(NamedTuple):
    label: Label
    right: bool
    redacted: str


def load() -> list[Message]:
    lines = SET.read_text(encoding="utf-8").replace(SECRET_MARKER, "").splitlines()
    return [json.loads(line) for line in lines]


def redact(messages: list[Message]) -> list[str]:
    redactor = Redactor()
    return [redactor.scope(message["people"]).text(message["text"]) for message in messages]


def removed_positions(text: str, redacted: str) -> set[int]:
    """Where placeholders stand in the text. A search for the label would pass a partial leak."""
    kept = map(re.escape, PLACEHOLDER.split(redacted))
    match = re.fullmatch("(.+?)".join(kept), text, re.DOTALL)
    if match is None:
        raise SystemExit(f"The redactor changed text outside its placeholders: {redacted!r}")
    return {at for group in range(match.re.groups) for at in range(*match.span(group + 1))}


def identifying_positions(text: str, label: Label) -> set[int]:
    start = text.index(label["text"])
    return {at for at, char in enumerate(label["text"], start) if char.isalnum()}


def judge(messages: list[Message], side: Literal["private", "public"]) -> list[Verdict]:
    verdicts = []
    for message, redacted in zip(messages, redact(messages), strict=True):
        removed = removed_positions(message["text"], redacted)
        for label in message[side]:
            positions = identifying_positions(message["text"], label)
            right = positions <= removed if side == "private" else positions.isdisjoint(removed)
            verdicts.append(Verdict(label, right, redacted))
    return verdicts


def print_table(header: str, verdicts: list[Verdict], *, count_right: bool) -> None:
    totals = Counter(verdict.label["type"] for verdict in verdicts)
    counts = Counter(verdict.label["type"] for verdict in verdicts if verdict.right == count_right)
    rows = [(kind, totals[kind], counts[kind]) for kind in sorted(totals)]
    print(header)
    print("| --- | ---: | ---: | ---: |")
    for kind, total, count in [*rows, ("all", totals.total(), counts.total())]:
        print(f"| {kind} | {total} | {count} | {count / total:.1%} |")
    print()


def print_mistakes(title: str, verdicts: list[Verdict]) -> None:
    print(f"{title}:\n")
    for label, right, redacted in verdicts:
        if not right:
            print(f"- {label['type']} {label['text']!r}: {redacted!r}")
    print()


def print_speed(messages: list[Message]) -> None:
    timed = messages * math.ceil(TIMED_MESSAGES / len(messages))
    start = time.process_time()
    redact(timed)
    rate = len(timed) / (time.process_time() - start)
    length = mean(len(message["text"]) for message in timed)
    print(
        f"{rate:,.0f} messages a second of CPU time, over {len(timed):,} messages "
        f"({len(messages)} distinct) of {length:.0f} characters on average."
    )


def measure(folder=None, options=None, *, lists_misses: bool = False) -> None:
    messages = load()
    private, public = judge(messages, "private"), judge(messages, "public")
    print_table("| Private | Labels | Found | Recall |", private, count_right=True)
    print_table("| Public | Labels | False positives | Rate |", public, count_right=False)
    if lists_misses:
        print_mistakes("Misses", private)
        print_mistakes("False positives", public)
    print_speed(messages)


if __name__ == "__main__":
    measure(lists_misses=True)

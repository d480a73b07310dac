"""Small sources and checks that many tests share."""

import io
import json

import caseport


def rows(count, start=0):
    return [
        {"id": f"k{n}", "question": f"Question {n}?", "answer": f"Answer {n}"}
        for n in range(start, start + count)
    ]


def upload(content, name="cases.jsonl"):
    """An open file that holds bytes, text, or rows as JSON Lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def sync(content, name="cases.jsonl", target="atlan:cases", **options):
    return caseport.sync(upload(content, name), target, **options)


def counts(report):
    """The counts that are not zero, without `read`."""
    return {name: count for name, count in report.counts.items() if count and name != "read"}

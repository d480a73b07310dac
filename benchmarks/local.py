"""Features that need no network: formats, mappings, redaction, exports and the sandbox."""

import json
import os

import pandas as pd

from benchmarks.grid import WAYS, Step, Table
from benchmarks.harness import SHAPES, write_cases

MAPPINGS = {
    "paths": "key: id\ninput: turn.question\nexpected: turn.answers[0]\ncategories: meta.topic",
    "templates": "input: {template: '{{ id }}: {{ turn.question }}'}\nexpected: turn.answers",
}
# A case of 20 kB makes 100,000 rows a file of 2 GB, which is past the size limit.
LARGEST = {"20 kB cases": 10_000, "200 columns": 10_000}


def write_yaml(table, path):
    with path.open("w") as file:
        for row in table.to_dict("records"):
            file.write("- " + "  ".join(f"{name}: {json.dumps(v)}\n" for name, v in row.items()))


WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "tsv": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "csv.gz": lambda table, path: table.to_csv(
        path, index=False, compression={"method": "gzip", "compresslevel": 1}
    ),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "json": lambda table, path: table.to_json(path, orient="records"),
    "parquet": lambda table, path: table.to_parquet(path),
    "yaml": write_yaml,
    "xlsx": lambda table, path: table.to_excel(path, index=False, engine="xlsxwriter"),
}


def steps(folder, rows):
    """Each feature, with a function of the way in that gives its step."""
    plain = write_cases(folder / "plain.csv", rows)
    table = pd.read_csv(plain, dtype=str, keep_default_na=False)

    def preview(path, **options):
        return lambda way: Step("preview", [path], {"cases": rows}, options)

    def sync(target, outcome, **options):
        return lambda way: Step(
            "sync", [plain, target.format(way=way, rows=rows)], {outcome: rows}, options
        )

    for format, write in WRITERS.items():
        write(table, folder / f"cases.{format}")
        yield f"Read {format}", preview(folder / f"cases.{format}")
    for shape in list(SHAPES)[1:]:
        if rows <= LARGEST.get(shape, rows):
            yield (
                f"Read csv, {shape}",
                preview(write_cases(folder / "shape.csv", rows, **SHAPES[shape])),
            )

    nested = folder / "nested.jsonl"
    with nested.open("w") as file:
        for id, question, answer, topic, note in table.itertuples(index=False):
            turn = {"question": question, "answers": [answer]}
            print(
                json.dumps({"id": id, "turn": turn, "meta": {"topic": topic, "note": note}}),
                file=file,
            )
    for name, text in MAPPINGS.items():
        (folder / "mapping.yaml").write_text(text)
        yield f"Mapping with {name}", preview(nested, mapping=folder / "mapping.yaml")
    with (chat := folder / "chat.jsonl").open("w") as file:
        for _, question, answer, *_ in table.itertuples(index=False):
            turns = [
                {"role": "user", "content": question},
                {"role": "assistant", "content": answer},
            ]
            print(json.dumps({"messages": turns}), file=file)
    yield "The chat preset", preview(chat)
    yield "Redaction", preview(plain, redact=True)

    for format in ("jsonl", "csv", "parquet", "xlsx"):
        yield f"Export {format}", sync(f"{folder}/out-{{way}}-{{rows}}.{format}", "created")
    yield "Sandbox, first import", sync("sandbox:{way}-{rows}", "created", split=True)
    yield "Sandbox, nothing changed", sync("sandbox:{way}-{rows}", "unchanged")
    page = {"split": True, "dry_run": True, "report": folder / "report.html"}
    yield "HTML report of a dry run", sync("sandbox:new", "created", **page)


def measure(folder, options):
    table, environment = (
        Table(options),
        {**os.environ, "CASEPORT_SANDBOX": str(folder / "sandbox.db")},
    )
    for rows in options.rows:
        for feature, step in steps(folder, rows):
            if table.affords(feature, None, rows):
                for way in WAYS:
                    table.add(feature, None, rows, way, step(way).run(way, environment))
    table.show()

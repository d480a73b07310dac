"""Each thing that caseport does with Atlan, against the stand-in."""

from benchmarks.grid import WAYS, Step, Table
from benchmarks.harness import SHAPES, stand_in, write_cases

# With its markers, a CSV-backed dataset of these rows passes 32 MiB at about 22,000.
LARGEST_CSV_BACKED = 10_000


def steps(folder, rows, delay):
    """They run in order, on one dataset. Past 10,000 rows it is split."""
    first = write_cases(folder / "cases.csv", rows)
    changed = write_cases(folder / "changed.csv", rows, changed_share=0.05)
    fewer = folder / "fewer.csv"
    fewer.write_text(
        "".join(changed.read_text().splitlines(keepends=True)[: 1 + rows - rows // 100])
    )
    some, same = rows // 20, {"source_name": first.name, "split": True}

    found = {
        "First import": Step("sync", [first, "atlan:a"], {"created": rows}, same),
        "Nothing changed": Step("sync", [first, "atlan:a"], {"unchanged": rows}, same),
        "Verify": Step("verify", [first, "atlan:a"], {"unchanged": rows}, same),
        "Dry run, 5% changed": Step(
            "sync", [changed, "atlan:a"], {"updated": some}, {**same, "dry_run": True}
        ),
        "As a source": Step("preview", ["atlan:a"], {"cases": rows}),
        "5% changed": Step("sync", [changed, "atlan:a"], {"updated": some}, same),
        "Prune 1%": Step(
            "sync", [fewer, "atlan:a"], {"archived": rows // 100}, {**same, "prune": True}
        ),
    }
    if rows <= LARGEST_CSV_BACKED:
        found["CSV-backed, first import"] = Step(
            "sync", [first, "atlan:b"], {"created": rows}, {"backing": "csv"}
        )
        found["CSV-backed, nothing changed"] = Step("sync", [first, "atlan:b"], {"unchanged": rows})
    if rows <= 10_000 and delay == 50:
        for n, shape in enumerate(list(SHAPES)[1:]):
            path = write_cases(folder / f"shape-{n}.csv", rows, **SHAPES[shape])
            found[f"First import, {shape}"] = Step("sync", [path, f"atlan:c{n}"], {"created": rows})
            found[f"Nothing changed, {shape}"] = Step(
                "sync", [path, f"atlan:c{n}"], {"unchanged": rows}
            )
    return found


def measure(folder, options):
    table = Table(options)
    for delay in options.delays:
        for rows in options.rows:
            planned = steps(folder, rows, delay)
            if not table.affords("5% changed", delay, rows):
                del planned["5% changed"], planned["Prune 1%"]
            for way in WAYS:
                with stand_in(delay) as environment:
                    for feature, step in planned.items():
                        table.add(feature, delay, rows, way, step.run(way, environment))
    table.show()

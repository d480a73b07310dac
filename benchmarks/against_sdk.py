"""Time caseport, by its command line and its Python API, against pandas and the official SDK."""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import httpx

from benchmarks.harness import stand_in, timed, write_cases

API = """import caseport, sys
report = caseport.sync(*sys.argv[1:])
print(report.created, report.updated, report.unchanged)"""
RUNNERS = {
    "SDK": lambda path, name: ["-m", "benchmarks.with_sdk", path, name],
    "CLI": lambda path, name: ["-m", "caseport", "sync", path, f"atlan:{name}", "--json"],
    "API": lambda path, name: ["-c", API, path, f"atlan:{name}"],
}
SHAPES = {
    "usual": {},
    "long": {"size": 20_000},
    "wide": {"columns": 200},
    "japanese": {"letters": "あいうえお日本語質問回答評価"},
}


def jobs(rows):
    """Each job's name, rows, share changed, and the created, updated and unchanged it must give."""
    changed = round(rows * 0.05)
    return [
        ("100 rows", 100, 0, [100, 0, 0]),
        (f"{rows:,} rows, first import", rows, 0, [rows, 0, 0]),
        (f"{rows:,} rows, nothing changed", rows, 0, [0, 0, rows]),
        (f"{rows:,} rows, 5% changed", rows, 0.05, [0, changed, rows - changed]),
    ]


def counts(output):
    if output.startswith("{"):
        return [json.loads(output)[outcome] for outcome in ("created", "updated", "unchanged")]
    return list(map(int, output.split()))


def server_cpu(environment):
    return httpx.get(environment["ATLAN_BASE_URL"] + "/eval/v1/usage", trust_env=False).json()[
        "cpu"
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--delay", type=int, default=50, help="milliseconds for each request")
    parser.add_argument("--shape", choices=SHAPES, default="usual")
    options = parser.parse_args()

    timings, busy = defaultdict(list), []
    with tempfile.TemporaryDirectory() as folder:
        for runner in [*RUNNERS] * options.runs:
            with stand_in(options.delay) as environment:
                for job, rows, share, wanted in jobs(options.rows):
                    path = Path(folder, "cases.csv")
                    write_cases(path, rows, changed_share=share, **SHAPES[options.shape])
                    before = server_cpu(environment)
                    timing = timed(RUNNERS[runner](path, job.partition(" ")[0]), environment)
                    if counts(timing.output) != wanted:
                        raise SystemExit(f"{runner}, {job}: {counts(timing.output)}, not {wanted}")
                    timings[job, runner].append(timing)
                    busy.append((server_cpu(environment) - before) / timing.seconds)

    print("| Job | SDK | caseport CLI | caseport API | Peak memory |\n|---|---|---|---|---|")
    for job, *_ in jobs(options.rows):
        sdk, *ours = (statistics.median(t.seconds for t in timings[job, r]) for r in RUNNERS)
        cells = " | ".join(f"{seconds:.2f} s ({sdk / seconds:.1f}x)" for seconds in ours)
        peak = max(timing.mebibytes for r in ("CLI", "API") for timing in timings[job, r])
        print(f"| {job} | {sdk:.2f} s | {cells} | {peak:.0f} MiB |")
    print(f"\nThe stand-in was busy for at most {max(busy):.0%} of a run.")


if __name__ == "__main__":
    main()

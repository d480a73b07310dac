"""caseport, by its command line and its Python API, against the official SDK and against dlt."""

import json
import statistics
from collections import defaultdict

from benchmarks.harness import stand_in, timed, usage, write_cases

API = """import caseport, sys
report = caseport.sync(*sys.argv[1:])
print(report.created, report.updated, report.unchanged)"""
RUNNERS = {
    "SDK": lambda path, name: ["-m", "benchmarks.with_sdk", path, name],
    "dlt": lambda path, name: ["-m", "benchmarks.with_dlt", path, name],
    "CLI": lambda path, name: ["-m", "caseport", "sync", path, f"atlan:{name}", "--json"],
    "API": lambda path, name: ["-c", API, path, f"atlan:{name}"],
}
# Each job's rows, the share that changed, and the created, updated and unchanged that it must give.
JOBS = {
    "100 rows": (100, 0, [100, 0, 0]),
    "10,000 rows, first import": (10_000, 0, [10_000, 0, 0]),
    "10,000 rows, nothing changed": (10_000, 0, [0, 0, 10_000]),
    "10,000 rows, 5% changed": (10_000, 0.05, [0, 500, 9_500]),
}
DELAY_MS = 50


def counts(output):
    if output.startswith("{"):
        return [json.loads(output)[outcome] for outcome in ("created", "updated", "unchanged")]
    return list(map(int, output.split()))


def measure(folder, options):
    timings, busy = defaultdict(list), []
    for runner in [*RUNNERS] * options.runs:
        with stand_in(DELAY_MS) as environment:
            for job, (rows, share, wanted) in JOBS.items():
                if runner == "dlt" and not wanted[0]:
                    continue
                path = write_cases(folder / "cases.csv", rows, changed_share=share)
                before = usage(environment)["cpu"]
                timing = timed(RUNNERS[runner](path, rows), environment)
                if counts(timing.output) != wanted:
                    raise SystemExit(f"{runner}, {job}: {counts(timing.output)}, not {wanted}")
                timings[job, runner].append(timing)
                busy.append((usage(environment)["cpu"] - before) / timing.seconds)

    print("| Job | SDK | dlt | CLI | API | CLI, API to SDK | CLI, API to dlt | Peak memory |")
    print("|---" * 8 + "|")
    for job in JOBS:
        seconds = {
            r: statistics.median(t.seconds for t in timings[job, r])
            for r in RUNNERS
            if timings[job, r]
        }
        cells = [f"{seconds[runner]:.2f} s" if runner in seconds else "" for runner in RUNNERS]
        for peer in ("SDK", "dlt"):
            cells.append(
                ", ".join(
                    f"{seconds[peer] / seconds[r]:.1f}x" for r in ("CLI", "API") if peer in seconds
                )
            )
        peak = max(timing.mebibytes for runner in ("CLI", "API") for timing in timings[job, runner])
        print(f"| {job} | {' | '.join(cells)} | {peak:.0f} MiB |")
    print(f"\nThe stand-in was busy for at most {max(busy):.0%} of a run.")
    starts = [timed(["-m", "caseport", "--help"], None).seconds for _ in range(9)]
    print(f"`caseport --help` takes {statistics.median(starts):.2f} s.")

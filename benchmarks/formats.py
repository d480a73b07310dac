"""Time `caseport preview --json` on the same cases in each file format."""

import argparse
import gzip
import os
import tempfile
from pathlib import Path

import pandas
import yaml

from benchmarks.harness import timed, write_cases

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: path.write_bytes(
        gzip.compress(frame.to_csv(index=False).encode(), compresslevel=1)
    ),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
    "yaml": lambda frame, path: path.write_text(
        yaml.dump(frame.to_dict("records"), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))
    ),
}


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--format", action="append", choices=WRITERS)
    arguments = parser.parse_args()
    print("| Format | File, MiB | Seconds | CPU seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        cases = write_cases(Path(folder, "seed.csv"), arguments.rows)
        frame = pandas.read_csv(cases, dtype=str, keep_default_na=False)
        for format in arguments.format or WRITERS:
            WRITERS[format](frame, path := Path(folder, f"cases.{format}"))
            before = children_cpu()
            timing = timed(["-m", "caseport", "preview", path, "--json"], os.environ)
            cpu, count = children_cpu() - before, timing.output.count("\n")
            if count != arguments.rows:
                raise SystemExit(f"{format} gave {count:,} cases of {arguments.rows:,}.")
            size = path.stat().st_size / 2**20
            print(f"| {format} | {size:.0f} | {timing.seconds:.1f} | {cpu:.1f} |", flush=True)


if __name__ == "__main__":
    main()

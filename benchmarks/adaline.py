"""Time a whole Adaline → Atlan run against the serial pages that it cannot do without.

`python -m benchmarks.adaline` is the stand-in for Adaline, with every page made beforehand.
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx

from benchmarks.harness import stand_in, timed, write_cases

DATASET = "ds_" + "0" * 22
PAGE_SIZE = 200
ROWS, DELAY_MS = 10_000, 50
GOAL = 1.6
TIMES = {"createdAt": 1_767_225_600_000, "updatedAt": 1_767_225_600_000}


def replies(count):
    """The dataset, and its pages by cursor."""
    ids = {name: f"co_{n:022}" for n, name in enumerate(["question", "note0", "answer"])}
    with tempfile.TemporaryDirectory() as folder:
        lines = write_cases(Path(folder, "cases.csv"), count).read_text().splitlines()
    rows = [
        {
            "id": f"rw_{n:022}",
            "values": {id: {"modality": "text", "value": row[name]} for name, id in ids.items()},
            **TIMES,
        }
        for n, row in enumerate(csv.DictReader(lines))
    ]
    columns = [{"id": id, "name": name, "type": "static"} for name, id in ids.items()]
    found = {"dataset": {"id": DATASET, "title": "Cases", "rowCount": count, "columns": columns}}
    for start in range(0, count, PAGE_SIZE):
        cursor = str(start + PAGE_SIZE) if start + PAGE_SIZE < count else None
        paging = {"hasMore": bool(cursor), "nextCursor": cursor}
        found[str(start)] = {"rows": rows[start : start + PAGE_SIZE], "pagination": paging}
    return {name: json.dumps(reply).encode() for name, reply in found.items()}


def serve(count, delay_ms):
    ready = replies(count)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            url = urlsplit(self.path)
            cursor = dict(parse_qsl(url.query)).get("cursor", "0")
            reply = ready[cursor if url.path.endswith("/rows") else "dataset"]
            time.sleep(delay_ms / 1000)
            self.wfile.write(b"HTTP/1.1 200 \r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/v2", flush=True)
        server.serve_forever()


@contextmanager
def adaline():
    """Give the address of a stand-in that holds one dataset."""
    command = [sys.executable, "-m", "benchmarks.adaline"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def pages_alone(url):
    """Seconds to follow the cursor to its end, in a process that is already running."""
    params = {"limit": PAGE_SIZE, "sort": "createdAt:asc"}
    with httpx.Client(base_url=url, trust_env=False) as client:
        start = time.perf_counter()
        while True:
            page = client.get(f"/datasets/{DATASET}/rows", params=params).json()
            if not page["pagination"]["hasMore"]:
                return time.perf_counter() - start
            params["cursor"] = page["pagination"]["nextCursor"]


def measure(folder, options):
    ratios = []
    command = ["-m", "caseport", "sync", f"adaline:{DATASET}", "atlan:cases", "--json"]
    print("| Pages alone | Whole run | Ratio | Peak memory |\n|---|---|---|---|")
    with adaline() as url:
        for _ in range(options.runs):
            with stand_in(DELAY_MS) as environment:
                floor = pages_alone(url)
                reach = {"ADALINE_BASE_URL": url, "ADALINE_API_KEY": "benchmark-key"}
                run = timed(command, environment | reach)
            if (created := json.loads(run.output)["created"]) != ROWS:
                raise SystemExit(f"{created} rows reached Atlan, not {ROWS}")
            ratios.append(run.seconds / floor)
            seconds = f"{floor:.2f} s | {run.seconds:.2f} s"
            print(f"| {seconds} | {ratios[-1]:.2f} | {run.mebibytes:.0f} MiB |")
    print(f"\nThe median ratio is {statistics.median(ratios):.2f}, and the goal at most {GOAL}.")


if __name__ == "__main__":
    serve(ROWS, DELAY_MS)

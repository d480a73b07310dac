"""Inputs, servers and the timing of whole processes."""

import csv
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

LATIN = "abcdefghijklmnopqrstuvwxyz"


class Timing(NamedTuple):
    seconds: float
    mebibytes: float
    output: str


def write_cases(path, count, *, changed_share=0.0, size=450, columns=1, letters=LATIN):
    """Seeded rows of about `size` characters, with `columns` more columns than a case needs."""
    dice = random.Random(count)
    words = ["".join(dice.choices(letters, k=dice.randint(2, 8))) for _ in range(5000)]

    def text(length):
        return " ".join(dice.choices(words, k=max(1, length // 6)))

    changed = set(random.Random(0).sample(range(count), round(count * changed_share)))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["id", "question", "answer", "category", *(f"note{n}" for n in range(columns))]
        )
        for n in range(count):
            answer = text(size // 2) + (", revised" if n in changed else ".")
            notes = (text(size // 10 // columns) for _ in range(columns))
            writer.writerow([f"case-{n}", text(size * 3 // 8) + "?", answer, words[n % 20], *notes])
    return path


@contextmanager
def stand_in(delay_ms):
    """Give the environment in which `atlan:` and the SDK reach a new, empty stand-in."""
    command = [sys.executable, "-m", "benchmarks.stand_in", str(delay_ms)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {
                **os.environ,
                "ATLAN_BASE_URL": server.stdout.readline().strip(),
                "ATLAN_API_KEY": "benchmark-key",
                "ATLAN_WORKSPACE_ID": "workspace_benchmark",
            }
        finally:
            server.kill()


def timed(arguments, environment):
    """Run Python with these arguments, from its start to its exit."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed:\n{output[-2000:]}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Timing(time.perf_counter() - start, peak, output)

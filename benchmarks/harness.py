"""Inputs, servers and the timing of whole processes."""

import csv
import json
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

# Users run installed code, which is compiled once and not on every start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

LATIN = "abcdefghijklmnopqrstuvwxyz"


SHAPES = {
    "usual": {},
    "20 kB cases": {"size": 20_000},
    "200 columns": {"columns": 200},
    "Japanese": {"letters": "あいうえお日本語質問回答評価"},
}
# A process inherits its parent's peak memory, so each is started by a small one.
LAUNCHER = """import os, signal, sys, time
start = time.perf_counter()
child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(sys.argv[1]))
_, status, used = os.wait4(child, 0)
seconds, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
print(status, seconds, cpu, used.ru_maxrss, file=sys.stderr)"""


class Timing(NamedTuple):
    seconds: float
    mebibytes: float
    output: str
    cpu: float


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


def compile_sources():
    """Leave bytecode for caseport and all that it imports."""
    folders = {
        Path(find_spec(name).origin).parent.parent
        for name in ("caseport", "caseport_adapters", "httpx")
    }
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j0", *folders], check=False)


def usage(environment):
    """The stand-in's own CPU time."""
    with build_opener(ProxyHandler({})).open(
        environment["ATLAN_BASE_URL"] + "/eval/v1/usage"
    ) as reply:
        return json.load(reply)


def timed(arguments, environment, limit=0):
    """Run Python with these arguments, from its start to its exit. None if it passes `limit`."""
    command = [sys.executable, *map(str, arguments)]
    launch = [sys.executable, "-Sc", LAUNCHER, str(limit), *command]
    done = subprocess.run(launch, env=environment, capture_output=True, text=True)
    status, seconds, cpu, peak = map(float, done.stderr.splitlines()[-1].split())
    if status and 0 < limit <= seconds:
        return None
    if status:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return Timing(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout, cpu)

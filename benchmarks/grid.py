"""Timing one command through the command line and the Python API, as a table of sizes."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field

from benchmarks.harness import timed

API = """import caseport, json, sys
verb, addresses, options = json.loads(sys.argv[1])
result = getattr(caseport, verb)(*addresses, **options)
print(json.dumps({"cases": len(result.cases)} if verb == "preview" else result.counts))"""
WAYS = ("CLI", "API")


@dataclass
class Step:
    """A command, and the counts that it must give."""

    verb: str
    addresses: list
    wanted: dict
    options: dict = field(default_factory=dict)

    def run(self, way, environment, limit=0):
        addresses = list(map(str, self.addresses))
        if way == "API":
            command = ["-c", API, json.dumps([self.verb, addresses, self.options], default=str)]
        else:
            command = ["-m", "caseport", self.verb, *addresses, "--json"]
            for name, value in self.options.items():
                command += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
        if not (timing := timed(command, environment, limit)):
            return None
        is_lines = way == "CLI" and self.verb == "preview"
        found = {"cases": timing.output.count("\n")} if is_lines else json.loads(timing.output)
        if wrong := {name: found[name] for name, n in self.wanted.items() if found[name] != n}:
            raise SystemExit(f"{self}: gave {wrong}")
        return timing._replace(output="")


class Table:
    """Seconds by feature, delay and size."""

    def __init__(self, options):
        self._options = options
        self._cells = defaultdict(dict)

    def add(self, feature, delay, rows, way, timing):
        self._cells[feature, delay].setdefault(rows, {})[way] = timing

    def affords(self, feature, delay, rows):
        """Whether the largest run so far, scaled up, stays within the budget."""
        sizes = self._cells.get((feature, delay))
        if not sizes or max(sizes) >= rows:
            return True
        (smallest, least), *_, (largest, most) = [
            (n, sizes[n]["CLI"].seconds) for n in (min(sizes), max(sizes))
        ]
        fixed = least if smallest < largest else 1.0 + 10 * (delay or 0) / 1000
        return fixed + max(0, most - fixed) * math.ceil(rows / largest) <= self._options.budget

    def show(self):
        sizes = self._options.rows
        print(f"| Feature | Delay | {' | '.join(f'{n:,} rows' for n in sizes)} | Peak memory |")
        print("|---" * (len(sizes) + 3) + "|")
        features = [*dict.fromkeys(feature for feature, _ in self._cells)]
        for (feature, delay), found in sorted(
            self._cells.items(), key=lambda cell: features.index(cell[0][0])
        ):
            cells = [
                " / ".join(f"{t.seconds:.2f}" for t in found.get(n, {}).values()) or "-"
                for n in sizes
            ]
            peak = max(timing.mebibytes for timing in found[max(found)].values())
            wait = "" if delay is None else f"{delay} ms"
            print(f"| {feature} | {wait} | {' | '.join(cells)} | {peak:.0f} MiB |", flush=True)

"""Time every feature. Each cell is seconds for a whole process: command line / Python API."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import compile_sources

SECTIONS = ("peers", "local", "atlan", "tools", "adaline", "redaction")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}")
parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 100_000])
parser.add_argument("--delays", type=int, nargs="+", default=[0, 50, 200], help="ms a request")
parser.add_argument("--runs", type=int, default=3, help="for the medians of peers and adaline")
parser.add_argument(
    "--budget", type=float, default=40, help="skip a run that would take more seconds"
)
options = parser.parse_args()
if unknown := set(options.sections).difference(SECTIONS):
    parser.error(f"there is no section {unknown.pop()}")

compile_sources()
for section in options.sections or SECTIONS:
    print(f"\n## {section}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        import_module(f"benchmarks.{section}").measure(Path(folder), options)

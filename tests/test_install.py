"""The package works where users put it: outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.install


def call(*command, **settings):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **settings
    ).stdout


@pytest.fixture
def checkout(tmp_path):
    """A new repository with the project's files as they are now."""
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    path = shutil.copytree(ROOT, tmp_path / "checkout", ignore=ignored)
    git = ["git", "-C", path, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        call(*git, *step)
    return path


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_runs_when_installed(atlan, checkout, tmp_path, origin):
    call(sys.executable, "-m", "venv", "env")
    pip, caseport = tmp_path / "env/bin/pip", tmp_path / "env/bin/caseport"
    if origin == "wheel":
        call(pip, "wheel", "-q", "--no-deps", "-w", "dist", checkout)
        call(pip, "install", "-q", *Path("dist").glob("*.whl"))
    else:
        call(pip, "install", "-q", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)

    job, count = [ROOT / "examples/support.csv"], 6
    if data := os.environ.get("CASEPORT_TEST_DATA"):
        job, count = [f"{data}/truthfulqa/TruthfulQA.csv", "--expected", "Best Answer"], 790
    for outcome in ("created", "unchanged"):
        atlan.take_writes()
        assert json.loads(call(caseport, "sync", *job, "atlan:cases", "--json"))[outcome] == count
    assert (atlan.take_writes(), len(atlan.records())) == ([], count)


def test_the_readmes_first_command(checkout):
    command = next(line for line in (ROOT / "README.md").read_text().splitlines() if "venv" in line)
    assert "6 read: 6 created" in call("sh", "-c", command, cwd=checkout)

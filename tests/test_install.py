"""The package works where users put it: outside the checkout."""

import json
import os
import re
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


def pip_install(*requirements):
    """Into a new environment, `env`."""
    call(sys.executable, "-m", "venv", "env")
    call("env/bin/pip", "install", "-q", "--no-compile", *requirements)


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
    caseport = tmp_path / "env/bin/caseport"
    if origin == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", "dist", checkout)
        pip_install(*Path("dist").glob("*.whl"))
    else:
        pip_install(f"git+{checkout.as_uri()}")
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


def test_the_adapter_in_the_docs_installs_as_a_package_and_conforms(checkout, tmp_path):
    page = (ROOT / "docs/writing-an-adapter.md").read_text()
    package = tmp_path / "shelf"
    package.mkdir()
    for name, code in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        (package / name).write_text(code)
    pip_install(checkout, package, "pytest")
    (package / "caseport_shelf.py").unlink()
    assert "10 passed" in call("env/bin/pytest", "-q", package)
    environment = {**os.environ, "SHELF_FILE": "shelf.db"}
    job = ["sync", ROOT / "examples/support.csv", "shelf:support"]
    assert "6 created" in call("env/bin/caseport", *job, env=environment)

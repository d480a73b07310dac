import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import stamina
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from caseport.cli.commands import cli
from caseport.net import http, retry, throttle
from tests.support.registry import API_KEY, WORKSPACE, FakeAtlan
from tests.support.sockets import served

TOOL_VARIABLES = (
    *("ADALINE_", "ATLAN_", "BRAINTRUST_", "CASEPORT_SANDBOX", "GH_", "GITHUB_", "INTERCOM_"),
    *("JIRA_", "LANGCHAIN_", "LANGFUSE_", "LANGSMITH_", "MLFLOW_", "PHOENIX_", "ZENDESK_"),
)

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test can reach a real account or the user's sandbox, or waits between retries."""
    for name in list(os.environ):
        if name.startswith(TOOL_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ATLAN_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("CASEPORT_SANDBOX", str(tmp_path / "sandbox.db"))
    monkeypatch.chdir(tmp_path)
    with stamina.set_testing(True, attempts=25):
        yield


@pytest.fixture
def atlan(monkeypatch):
    """A registry on a real socket, which `atlan:` points at."""
    fake = FakeAtlan()
    with served(fake.handle) as fake.url:
        monkeypatch.setenv("ATLAN_BASE_URL", fake.url)
        monkeypatch.setenv("ATLAN_API_KEY", API_KEY)
        monkeypatch.setenv("ATLAN_WORKSPACE_ID", WORKSPACE)
        yield fake


@pytest.fixture
def run():
    """Runs the command line in this process."""

    def invoke(*args, stdin=None):
        return CliRunner().invoke(cli, list(map(str, args)), input=stdin, catch_exceptions=False)

    return invoke


@pytest.fixture
def spawn():
    """Starts the command line as a process of its own."""
    started = []

    def start(*args, **settings):
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **settings}
        started.append(
            subprocess.Popen([sys.executable, "-m", "caseport", *map(str, args)], **settings)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def data():
    """The folder of public datasets."""
    if not (folder := os.environ.get("CASEPORT_TEST_DATA")):
        pytest.skip("CASEPORT_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def clock(monkeypatch):
    """Waiting moves it at once."""
    now = SimpleNamespace(seconds=0.0)

    def sleep(seconds):
        now.seconds += seconds

    fake = SimpleNamespace(monotonic=lambda: now.seconds, time=time.time)
    for module in (http, retry, throttle):
        monkeypatch.setattr(module, "time", fake)
    monkeypatch.setattr(time, "sleep", sleep)
    monkeypatch.setattr("threading.Condition.wait", lambda self, seconds: sleep(seconds))
    with stamina.set_testing(False):
        yield now

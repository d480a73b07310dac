"""The real Phoenix server that .ci/servers starts."""

import json
import os
import subprocess
from contextlib import contextmanager

import httpx
import pytest

_PRELUDE = "import json; from phoenix.client import Client; client = Client()\n"


class Phoenix:
    def __init__(self, url, key, http):
        self.url, self.key, self.http = url, key, http

    def upload(self, name, action="append", **lists):
        """Write as another tool would, and give the dataset's ID."""
        body = {"action": action, "name": name, **lists}
        reply = self.http.post("/v1/datasets/upload?sync=true", json=body)
        return reply.raise_for_status().json()["data"]["dataset_id"]

    def dataset_id(self, name):
        found = self.http.get("/v1/datasets", params={"name": name}).json()["data"]
        return found[0]["id"] if found else None

    def examples(self, name):
        export = self.http.get(f"/v1/datasets/{self.dataset_id(name)}/jsonl").raise_for_status()
        return [json.loads(line) for line in export.content.splitlines()]

    def versions(self, name):
        reply = self.http.get(f"/v1/datasets/{self.dataset_id(name)}/versions?limit=100")
        return [version["version_id"] for version in reply.json()["data"]]

    def with_client(self, code):
        """Run code that has Phoenix's own `client` and prints JSON."""
        done = subprocess.run(
            [os.environ["CASEPORT_TEST_PHOENIX_PYTHON"], "-c", _PRELUDE + code],
            env={
                "PHOENIX_ENDPOINT": self.url,
                "PHOENIX_API_KEY": self.key,
                "PHOENIX_TELEMETRY_ENABLED": "false",
            },
            stdout=subprocess.PIPE,
            check=True,
        )
        return json.loads(done.stdout)


@contextmanager
def running(monkeypatch):
    """Point `phoenix:` at the server. Tests share it, so each needs dataset names of its own."""
    if not (url := os.environ.get("CASEPORT_TEST_PHOENIX_URL")):
        pytest.fail("This needs Phoenix. Run: .ci/servers pytest -m servers", pytrace=False)
    key = os.environ["CASEPORT_TEST_PHOENIX_KEY"]
    monkeypatch.setenv("PHOENIX_ENDPOINT", url)
    monkeypatch.setenv("PHOENIX_API_KEY", key)
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as http:
        yield Phoenix(url, key, http)

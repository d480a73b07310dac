"""The real MLflow server that .ci/servers starts."""

import json
import os
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from caseport.kit import batched
from caseport_adapters.mlflow.records import KEY_TAG, PACKER


class Mlflow:
    def __init__(self, url, http):
        self.url, self.http = url, http

    def create(self, name, records=(), **members):
        """Make a dataset of MLflow's own records, and give its ID."""
        reply = self.http.post("create", json={"name": name, **members}).raise_for_status()
        dataset_id = reply.json()["dataset"]["dataset_id"]
        for batch in batched(records, 1000):
            self.merge(dataset_id, batch)
        return dataset_id

    def merge(self, dataset_id, records):
        body = {"records": json.dumps(records)}
        self.http.post(f"{dataset_id}/records", json=body).raise_for_status()

    def seed(self, name, cases):
        """Make a dataset that reads as these cases. Their inputs must differ."""
        return self.create(name, [_record(case) for case in cases])

    def with_client(self, code):
        """Run code with MLflow's own client."""
        subprocess.run(
            [os.environ["CASEPORT_TEST_MLFLOW_PYTHON"], "-c", code],
            env={
                "MLFLOW_TRACKING_URI": self.url,
                "MLFLOW_DISABLE_TELEMETRY": "true",
                "DO_NOT_TRACK": "true",
                "MLFLOW_MODEL_CATALOG_URI": "",
            },
            check=True,
        )


def _record(case):
    inputs, expected, tags, _ = PACKER.pack(case.fields(), None, "question")
    return {"inputs": inputs, "expectations": expected or {}, "tags": {**tags, KEY_TAG: case.key}}


@contextmanager
def running(monkeypatch):
    """Point `mlflow:` at the server. Tests share it, so each needs dataset names of its own."""
    if not (url := os.environ.get("CASEPORT_TEST_MLFLOW_URL")):
        pytest.fail("This needs MLflow. Run: .ci/servers pytest -m servers", pytrace=False)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
    datasets = f"{url}/api/3.0/mlflow/datasets"
    with httpx.Client(base_url=datasets, timeout=120, trust_env=False) as http:
        yield Mlflow(url, http)

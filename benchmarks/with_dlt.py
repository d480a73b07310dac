"""The fastest alternative: dlt with a custom destination. It takes a CSV file and a dataset name.

It only appends, so it can stand in for a first import alone.
"""

import csv
import os
import sys
import tempfile

os.environ.update(
    RUNTIME__DLTHUB_TELEMETRY="false",
    LOAD__WORKERS="16",
    NORMALIZE__DATA_WRITER__FILE_MAX_ITEMS="500",
    DATA_WRITER__BUFFER_MAX_ITEMS="500",
)

import dlt
import httpx

path, name = sys.argv[1:]
workspace = os.environ["ATLAN_WORKSPACE_ID"]
client = httpx.Client(
    base_url=os.environ["ATLAN_BASE_URL"] + "/eval/v1",
    headers={"Authorization": f"Bearer {os.environ['ATLAN_API_KEY']}"},
    limits=httpx.Limits(max_connections=16, max_keepalive_connections=16),
)
dataset = client.post("/datasets", json={"workspace_id": workspace, "name": name}).json()["id"]
created = []


@dlt.destination(batch_size=100, loader_file_format="typed-jsonl", skip_dlt_columns_and_tables=True)
def atlan(items, table):
    records = [
        {
            "workspace_id": workspace,
            "name": row.pop("id"),
            "input": {"question": row.pop("question")},
            "expected": {"value": row.pop("answer")},
            "categories": [row.pop("category")],
            "extra": row,
        }
        for row in items
    ]
    reply = client.post(f"/datasets/{dataset}/records/bulk", json={"items": records})
    created.extend(slot for slot in reply.json()["items"] if slot["status_code"] == 201)


with tempfile.TemporaryDirectory() as folder, open(path, newline="", encoding="utf-8") as file:  # noqa: PTH123
    pipeline = dlt.pipeline("cases", destination=atlan, pipelines_dir=folder)
    pipeline.run(list(csv.DictReader(file)), table_name="cases")
print(len(created), 0, 0)

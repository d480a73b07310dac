"""The alternative: pandas and the official SDK. Its arguments are a CSV file and a dataset name."""

import os
import sys

import atlanai
import pandas as pd

path, name = sys.argv[1:]
records = [
    {
        "name": row.pop("id"),
        "input": {"question": row.pop("question")},
        "expected": {"value": row.pop("answer")},
        "categories": [row.pop("category")],
        "extra": row,
    }
    for row in pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")
]
client = atlanai.AtlanClient(
    os.environ["ATLAN_BASE_URL"],
    bearer_token=os.environ["ATLAN_API_KEY"],
    workspace=os.environ["ATLAN_WORKSPACE_ID"],
)
pushed = atlanai.push_dataset(client, name, records)
print(*(len(pushed.by_action(action)) for action in ("created", "updated", "unchanged")))

"""An in-memory stand-in for the Atlan routes that a sync uses, with a fixed delay on each request.

The sandbox validates and writes to disk, so it would be what a benchmark measures. This does as
little as it can: `python -m benchmarks.stand_in MILLISECONDS` prints its address and serves.
"""

import asyncio
import hashlib
import itertools
import sys
import time
from urllib.parse import parse_qsl

from pydantic_core import from_json, to_json

NOW = "2027-01-01T00:00:00.000000Z"
ENVELOPE = {
    "artifact_status": "active",
    "is_latest": True,
    "source_type": "atlan",
    "content_hash_hex": "0" * 64,
    **dict.fromkeys(("commit_ts", "created_at", "updated_at"), NOW),
    **dict.fromkeys(("created_by", "updated_by", "owner_id"), "user_" + "0" * 26),
}


class Registry:
    def __init__(self):
        self.ids = itertools.count()
        self.datasets = {}
        self.records = {}
        self.file = b""

    def view(self, kind, body):
        id = f"{kind}_{next(self.ids):026}"
        return id, to_json(
            {**ENVELOPE, "id": id, "kind": kind, "version_ordinal": 1, "etag": "1", **body}
        )

    def answer(self, method, path, query, body):
        match method, path.split("/")[3:]:
            case "GET", ["datasets"]:
                return 200, page(self.datasets, query)
            case "POST", ["datasets"]:
                id, view = self.view("dataset", self.with_file(from_json(body)))
                self.datasets[id], self.records[id] = view, {}
                return 201, view
            case "GET", ["datasets", id]:
                return 200, self.datasets[id]
            case "PATCH", ["datasets", id]:
                return 200, patch(self.datasets, id, body)
            case "GET", ["datasets", id, "records"]:
                return 200, page(self.records[id], query)
            case "POST", ["datasets", id, "records", "bulk"]:
                return 207, self.create(id, from_json(body)["items"])
            case "GET", ["datasets", id, "records", record]:
                return 200, self.records[id][record]
            case "PATCH", ["datasets", id, "records", record]:
                return 200, patch(self.records[id], record, body)
            case "POST", ["datasets", id, "records", record, "archive"]:
                return 200, self.records[id].pop(record)
            case "POST", ["files", "uploads"]:
                return 201, to_json({"upload_key": "upload", "is_presigned": False})
            case "PUT", ["files", "uploads", _]:
                self.file = body
                return 200, b""
            case "GET", ["datasets", _, "versions", _, "content"]:
                return 200, self.file
            case "GET", ["usage"]:
                return 200, to_json({"cpu": time.process_time()})
        return 404, b"{}"

    def with_file(self, dataset):
        if "upload_key" not in dataset:
            return dataset
        return {**dataset, "file_id": "file", "file_digest": hashlib.sha256(self.file).hexdigest()}

    def create(self, dataset, items):
        slots = []
        for index, item in enumerate(items):
            shown = next(iter(item["input"].values()))
            id, view = self.view(
                "dataset_record", {**item, "dataset_id": dataset, "display_input": shown}
            )
            self.records[dataset][id] = view
            slots.append(b'{"index":%d,"status_code":201,"record":%s}' % (index, view))
        return b'{"items":[%s]}' % b",".join(slots)


def page(views, query):
    limit, offset = min(int(query.get("limit", 50)), 500), int(query.get("offset", 0))
    items = b",".join(itertools.islice(views.values(), offset, offset + limit))
    window = to_json({"limit": limit, "offset": offset, "total": len(views)})
    return b'{"items":[%s],"page":%s}' % (items, window)


def patch(views, id, body):
    view = from_json(views[id])
    version = view["version_ordinal"] + 1
    views[id] = to_json(
        {**view, **from_json(body), "version_ordinal": version, "etag": str(version)}
    )
    return views[id]


async def serve(delay):
    registry = Registry()

    async def converse(reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                due = time.monotonic() + delay
                headers = dict(line.lower().split(": ", 1) for line in lines)
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                method, target, _ = first.split()
                path, _, query = target.partition("?")
                status, reply = registry.answer(method, path, dict(parse_qsl(query)), body)
                await asyncio.sleep(due - time.monotonic())
                head = (
                    b"HTTP/1.1 %d \r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
                )
                writer.write(head % (status, len(reply)) + reply)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", 0, limit=2**22)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]) / 1000))

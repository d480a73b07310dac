"""Every other remote source and target, against the tests' fakes or the real servers.

The fakes are written to be right and not quick, and they share the machine. So each run's own CPU
time is the figure to watch, and it is shown in a second table.
"""

import asyncio
import os
import re
import threading
import uuid
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import product

import pytest

import caseport
from benchmarks.grid import WAYS, Step, Table
from benchmarks.harness import write_cases

TARGETS = ["adaline", "braintrust", "langfuse", "langsmith"]
SOURCES = ["zendesk", "intercom", "jira", "github"]
if "CASEPORT_TEST_PHOENIX_URL" in os.environ:
    TARGETS.append("phoenix")
    SOURCES.append("mlflow")
# Filling MLflow with more would take minutes before each run.
LARGEST = {"mlflow": 10_000}


class Delay:
    """A loopback proxy that holds each request back, and counts them."""

    def __init__(self, port):
        self.seconds, self.requests, self._port = 0, 0, port
        self._loop = asyncio.new_event_loop()
        server = self._loop.run_until_complete(asyncio.start_server(self._join, "127.0.0.1", 0))
        self.port = server.sockets[0].getsockname()[1]
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _join(self, *client):
        server, answered = await asyncio.open_connection("127.0.0.1", self._port), True

        async def carry(reader, writer, is_reply):
            nonlocal answered
            with suppress(ConnectionError):
                while data := await reader.read(2**20):
                    begins_request, answered = answered and not is_reply, is_reply
                    if begins_request:
                        self.requests += 1
                        await asyncio.sleep(self.seconds)
                    writer.write(data)
            writer.close()

        await asyncio.gather(carry(client[0], server[1], False), carry(server[0], client[1], True))


@contextmanager
def reached(tool):
    """Give the tool's server, its delay, and the environment that goes through that."""
    with (
        pytest.MonkeyPatch.context() as patch,
        import_module(f"tests.support.{tool}").running(patch) as server,
    ):
        port = re.search(r":(\d+)", server.url)[1]
        delay = Delay(int(port))
        environment = {
            n: v.replace(f"127.0.0.1:{port}", f"127.0.0.1:{delay.port}")
            for n, v in os.environ.items()
        }
        yield server, delay, environment


def seeded(tool, server, name, cases):
    """Put cases into a tool that is no target, and give their address."""
    if tool not in ("jira", "github"):
        server.seed(name, cases)
        return f"{tool}:{name}"
    comment = import_module(f"tests.support.{tool}").comment
    for case in cases:
        if tool == "jira":
            server.add(case.input, [comment(case.expected)], name.upper(), summary="Help")
        else:
            server.issue(case.input, comments=[comment(case.expected)], repository=f"acme/{name}")
    return f"jira:{name}" if tool == "jira" else f"github:acme/{name}"


def measure(folder, options):
    wall, cpu = Table(options), Table(options)
    requests_per_row, given_up = {}, set()

    def affords(feature, delay_ms, rows):
        # Small runs hide the cost of requests, so their count is scaled up too.
        floor = requests_per_row.get(feature, 0) * rows * max(delay_ms, 20) / 1000 / 16
        is_in_reach = floor <= options.budget and wall.affords(feature, delay_ms, rows)
        return is_in_reach and feature not in given_up

    def time(feature, delay_ms, rows, way, step):
        delay.seconds, delay.requests = delay_ms / 1000, 0
        # A server can slow down with size in a way that no smaller run foretells.
        if not (timing := step.run(way, environment, limit=2 * options.budget)):
            given_up.add(feature)
            return False
        requests_per_row[feature] = max(0, delay.requests - 10) / rows
        wall.add(feature, delay_ms, rows, way, timing)
        cpu.add(feature, delay_ms, rows, way, timing._replace(seconds=timing.cpu))
        return True

    for tool, rows, delay_ms in product((*TARGETS, *SOURCES), options.rows, options.delays):
        if rows > LARGEST.get(tool, rows):
            continue
        write, read = f"{tool}, write", f"{tool}, read"
        for way in WAYS:
            if not affords(write if tool in TARGETS else read, delay_ms, rows):
                break
            path, name = write_cases(folder / "cases.csv", rows), f"b{uuid.uuid4().hex[:8]}"
            with reached(tool) as (server, delay, environment):
                if tool in TARGETS:
                    address = f"{tool}:{name}"
                    step = Step("sync", [path, address], {"created": rows})
                    if not time(write, delay_ms, rows, way, step):
                        break
                else:
                    address = seeded(tool, server, name, caseport.preview(path).cases)
                if affords(read, delay_ms, rows):
                    time(read, delay_ms, rows, way, Step("preview", [address], {"cases": rows}))
    wall.show()
    print("\nCPU seconds:\n")
    cpu.show()

"""Each check of the conformance suite fails for an adapter with the fault that it looks for."""

import json
import logging
import uuid
from collections import defaultdict

import httpx
import pytest

from caseport import plugins
from caseport.kit import (
    Adapter,
    Holdings,
    Http,
    Marker,
    Record,
    ServiceError,
    StoredSource,
    Target,
)
from caseport.testing import Conformance, Tool

KEY = "toy-key-51"
PAGE = 3


class Server:
    """Datasets of rows. Adding only appends. An absent dataset is listed as null."""

    def __init__(self):
        self.datasets = defaultdict(dict)

    def handle(self, request):
        name, _, id = request.url.path[1:].partition("/")
        if request.method == "GET":
            start = int(request.url.params["start"])
            rows = (
                [*self.datasets[name].items()][start : start + PAGE]
                if name in self.datasets
                else None
            )
            return httpx.Response(200, content=json.dumps(rows))
        if request.method == "DELETE":
            self.datasets[name].pop(id, None)
            return httpx.Response(204)
        rows = {id or uuid.uuid4().hex: row for row in json.loads(request.content)}
        self.datasets[name].update(rows)
        return httpx.Response(200, json=list(rows))


class Sound(Target):
    prunes = "delete"
    resends = False

    def __init__(self, http, name):
        self.http, self.name = http, name

    def page(self, start):
        return self.http.get(f"/{self.name}", start=start)

    def is_last(self, page):
        return len(page) < PAGE

    def read(self):
        rows = page = self.page(0)
        if rows is None:
            return Holdings()
        while not self.is_last(page):
            rows = rows + (page := self.page(len(rows)))
        records = [
            Record(id, note["key"], fields, Marker.from_json(note)) for id, (fields, note) in rows
        ]
        return Holdings(records, self.name)

    def put(self, id, rows):
        body = [[fields, marker.to_json()] for fields, marker in rows]
        return self.http.request(
            "POST", f"/{self.name}/{id}", body=body, safe_to_resend=self.resends
        ).data

    def prepare(self, cases, input_name):
        pass

    def create(self, batch):
        return self.put("", [(new.case.fields(), new.marker) for new in batch])

    def update(self, record, fields, marker):
        self.put(record.id, [(fields, marker)])

    def archive(self, record):
        self.http.request("DELETE", f"/{self.name}/{record.id}", safe_to_resend=True)


class RetypesValues(Sound):
    def put(self, id, rows):
        as_numbers = [({k: 0 if v is False else v for k, v in f.items()}, m) for f, m in rows]
        return super().put(id, as_numbers)


class ReadsOnePage(Sound):
    def is_last(self, page):
        return True


class TakesAnErrorForTheEnd(Sound):
    def page(self, start):
        try:
            return super().page(start)
        except ServiceError:
            return []


class LogsItsKey(Sound):
    def read(self):
        logging.getLogger("toy").debug("connecting with %s", KEY)
        return super().read()


class CreatesWhenItLooks(Sound):
    def read(self):
        self.put("", [])
        return super().read()


class ForgetsTheMarker(Sound):
    def create(self, batch):
        return self.put("", [(n.case.fields(), Marker("cases", n.case.key, {})) for n in batch])


class UpdatesByReplacing(Sound):
    def update(self, record, fields, marker):
        self.archive(record)
        self.put("", [(fields, marker)])


class TrustsItsOwnCopy(Sound):
    def update(self, record, fields, marker):
        self.put(
            record.id, [(fields, Marker.of(marker.source, marker.key, fields, self.stored_form))]
        )


class ResendsAnAppend(Sound):
    resends = True


class OnlyPretendsToPrune(Sound):
    def archive(self, record):
        pass


def install(monkeypatch, kind):
    transport = httpx.MockTransport(Server().handle)

    def target(name, context):
        return kind(
            Http("Toy", "http://localhost", headers={}, secrets=[KEY], transport=transport), name
        )

    adapter = Adapter(source=lambda n, c: StoredSource("toy", n, target(n, c)), target=target)
    monkeypatch.setattr(plugins, "load", lambda tool: adapter)
    return Tool("toy:{}", page_size=PAGE, secrets=[KEY])


class TestSoundAdapter(Conformance):
    @pytest.fixture
    def tool(self, monkeypatch):
        return install(monkeypatch, Sound)


CAUGHT_BY = {
    RetypesValues: "test_awkward_values_come_back_equal",
    ReadsOnePage: "test_paging_edges",
    TakesAnErrorForTheEnd: "test_a_read_that_fails_part_way_is_an_error",
    LogsItsKey: "test_secrets_stay_out_of_errors_and_logs",
    CreatesWhenItLooks: "test_looking_creates_nothing",
    ForgetsTheMarker: "test_a_second_run_writes_nothing",
    UpdatesByReplacing: "test_an_update_keeps_the_id_and_can_remove_fields",
    TrustsItsOwnCopy: "test_a_reviewers_edit_is_kept",
    ResendsAnAppend: "test_a_lost_reply_makes_no_duplicate",
    OnlyPretendsToPrune: "test_a_pruned_case_goes_and_can_return",
}


def test_every_check_has_a_broken_adapter():
    assert set(CAUGHT_BY.values()) == {
        name for name in vars(Conformance) if name.startswith("test")
    }


@pytest.mark.parametrize(("broken", "check"), CAUGHT_BY.items())
def test_a_check_can_fail(monkeypatch, caplog, capsys, broken, check):
    more = {ReadsOnePage: [1], LogsItsKey: [caplog, capsys]}.get(broken, [])
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        getattr(Conformance(), check)(install(monkeypatch, broken), *more)

import json
import uuid

import httpx
import pytest

import caseport
from caseport import Case, CaseportError, ServiceError, UsageError
from caseport.testing import CaseList, Conformance, Tool, plain_cases
from caseport.testing.wire import on_the_wire
from caseport_adapters.phoenix import server
from caseport_adapters.phoenix.target import Examples
from tests.support.phoenix import running
from tests.support.sockets import served


@pytest.fixture
def phoenix(monkeypatch):
    with running(monkeypatch) as real:
        yield real


@pytest.fixture
def name():
    return f"test-{uuid.uuid4().hex[:12]}"


def sync(cases, name, **options):
    return caseport.sync(CaseList(cases), f"phoenix:{name}", **options)


def content(address):
    return [(case.key, case.fields()) for case in caseport.preview(address).cases]


def before_the_upload(action):
    def fault(n, request, forward):
        if request.method == "POST":
            action()
        return forward()

    return on_the_wire(fault)


@pytest.mark.servers
class TestConformance(Conformance):
    @pytest.fixture
    def tool(self, phoenix, monkeypatch):
        # Reads have no pages, so the edges to try are those of a batch.
        monkeypatch.setattr(Examples, "batch_size", 10)
        return Tool("phoenix:{}", page_size=10, secrets=[phoenix.key])


@pytest.mark.servers
class TestRealServer:
    def test_gsm8k_goes_through_phoenix_unchanged(self, phoenix, name, data):
        file = data / "gsm8k/test.jsonl"
        rows = [json.loads(line) for line in file.read_bytes().splitlines()]
        assert caseport.sync(file, f"phoenix:{name}").created == len(rows) == 1319
        assert caseport.sync(f"phoenix:{name}", "sandbox:gsm8k").created == 1319

        seen = phoenix.with_client(
            f"dataset = client.datasets.get_dataset(dataset={name!r}, timeout=60)\n"
            "print(json.dumps([[e['input'], e['output']] for e in dataset.examples]))"
        )
        assert seen == [[{"question": r["question"]}, {"value": r["answer"]}] for r in rows]
        assert caseport.sync("sandbox:gsm8k", "gsm8k.jsonl").created == 1319
        assert list(content("gsm8k.jsonl")) == list(content(file))
        assert caseport.sync(file, f"phoenix:{name}").unchanged == 1319
        assert caseport.sync("sandbox:gsm8k", f"phoenix:{name}").unchanged == 1319
        assert len(phoenix.versions(name)) == 1

    def test_the_clients_dataset_goes_there_and_back(self, phoenix, name):
        version = phoenix.with_client(
            f"dataset = client.datasets.create_dataset(name={name!r}, timeout=60,"
            "  dataset_description='Audit', examples=["
            "  {'input': {'q': 'A?'}, 'output': {'a': 1}, 'metadata': {'m': 2}, 'splits': ['x']},"
            "  {'input': {'q': 'B?'}, 'output': {}, 'metadata': {}}])\n"
            "print(json.dumps(dataset.version_id))"
        )
        preview = caseport.preview(f"phoenix:{name}")
        assert [case.fields() for case in preview.cases] == [
            {"input": "A?", "expected": {"a": 1}, "categories": ["x"], "extra.m": 2},
            {"input": "B?"},
        ]
        assert preview.cases[0].provenance.details["version_id"] == version
        assert "description" in preview.notes[0]
        caseport.sync(f"phoenix:{name}", "sandbox:copy")
        assert caseport.sync("sandbox:copy", f"phoenix:{name}").unchanged == 2
        assert phoenix.versions(name) == [version]

    def test_a_copy_within_phoenix_keeps_spans_and_spares_the_original(self, phoenix, name):
        span_id, time = uuid.uuid4().hex[:16], "2026-01-01T00:00:00Z"
        span = {
            "name": "answer",
            "context": {"trace_id": uuid.uuid4().hex, "span_id": span_id},
            "span_kind": "LLM",
            "status_code": "OK",
            "start_time": time,
            "end_time": time,
        }
        spans = f"/v1/projects/{name}/spans"
        phoenix.http.post(spans, json={"data": [span]}).raise_for_status()
        # Spans are stored in the background.
        assert any(phoenix.http.get(spans).is_success for _ in range(5000))
        phoenix.upload(name, inputs=[{"q": "A?"}], span_ids=[span_id])
        [original] = phoenix.examples(name)

        assert caseport.sync(f"phoenix:{name}", f"phoenix:{name}-copy").created == 1
        assert caseport.sync(f"phoenix:{name}", f"phoenix:{name}-copy").unchanged == 1
        [copy] = caseport.preview(f"phoenix:{name}-copy").cases
        assert (copy.key, copy.provenance.details["span_id"]) == (original["node_id"], span_id)
        assert phoenix.examples(f"{name}-copy")[0]["input"] == {"q": "A?"}
        assert phoenix.examples(name) == [original]

    def test_a_copy_has_exactly_the_inputs_of_the_original(self, phoenix, name):
        inputs = [{"q": "a"}, {"q": "b"}, {"sql": "c"}, *({"q": "d", "n": n} for n in range(3))]
        phoenix.upload(name, inputs=inputs)
        assert caseport.sync(f"phoenix:{name}", f"phoenix:{name}-copy").created == 6
        assert [example["input"] for example in phoenix.examples(f"{name}-copy")] == inputs

    def test_a_duplicated_example_is_a_case_of_its_own(self, phoenix, name):
        sync(plain_cases(1), name)
        [original] = phoenix.examples(name)
        phoenix.upload(name, inputs=[{"question": "Mine?"}], metadata=[original["metadata"]])
        inputs = {key: fields["input"] for key, fields in content(f"phoenix:{name}")}
        assert inputs == {"k0": "Question 0?", phoenix.examples(name)[1]["id"]: "Mine?"}

    def test_no_run_removes_an_example(self, phoenix, name, monkeypatch):
        monkeypatch.setattr(Examples, "batch_size", 2)
        phoenix.upload(name, inputs=[{"q": "Theirs?"}], splits=[["theirs"]])
        [theirs], cases = phoenix.examples(name), plain_cases(5)
        assert sync(cases, name).created == 5
        assert sync([cases[0].model_copy(update={"expected": "New."})], name).updated == 1
        assert sync([], name).missing == 5
        with pytest.raises(UsageError, match="Leave out --prune"):
            sync(cases[:4], name, prune=True)
        held = phoenix.examples(name)
        assert (len(held), held[0]) == (6, theirs)

    def test_a_new_case_never_takes_the_id_of_another(self, phoenix, name):
        sync(plain_cases(1), name)
        [example] = phoenix.examples(name)
        example["metadata"]["_caseport"]["key"] = "moved"
        phoenix.upload(
            name, example_ids=["k0"], inputs=[{"q": "Mine?"}], metadata=[example["metadata"]]
        )
        assert sync(plain_cases(1), name).created == 1
        assert [(key, fields["input"]) for key, fields in content(f"phoenix:{name}")] == [
            ("moved", "Mine?"),
            ("k0", "Question 0?"),
        ]

    def test_an_update_does_not_bring_back_an_example_deleted_meanwhile(self, phoenix, name):
        sync(plain_cases(1), name)
        with before_the_upload(lambda: phoenix.upload(name, "update", inputs=[])):
            assert sync([Case(key="k0", input="Reworded?")], name).skipped == 1
        assert phoenix.examples(name) == []

    def test_a_reviewers_split_and_the_examples_variable_survive_an_update(self, phoenix, name):
        phoenix.upload(name, example_ids=["a", "b", "k"], inputs=[{"q": 1}, {"q": 2}, {"own": 3}])
        sync([Case(key="k", input="Old?", categories=["z", "easy"])], name, prefer="source")
        example = phoenix.examples(name)[2]
        assert example["splits"] == ["easy", "z"]
        phoenix.upload(
            name,
            example_ids=["k"],
            inputs=[example["input"]],
            metadata=[example["metadata"]],
            splits=[["hard"]],
        )
        cases = [Case(key="k", input="New?", categories=["z", "easy"]), Case(key="n", input="N?")]
        assert sync(cases, name).ok
        assert [(e["input"], e["splits"]) for e in phoenix.examples(name)[2:]] == [
            ({"own": "New?"}, ["hard"]),
            ({"q": "N?"}, []),
        ]

    def test_categories_that_are_no_set_of_names_come_back(self, phoenix, name):
        cases = [Case(key="k", input="Q?", categories=["b", " a ", "b", ""])]
        sync(cases, name)
        assert phoenix.examples(name)[0]["splits"] == ["a", "b"]
        assert content(f"phoenix:{name}") == [("k", cases[0].fields())]

    def test_a_huge_integer_does_not_sink_its_batch(self, phoenix, name):
        numbers = [-(2**63) - 1, -(2**63), 2**64 - 1, 2**64]
        report = sync([Case(key=str(n), input="Q?", extra={"n": [n]}) for n in numbers], name)
        assert (report.created, report.rejected) == (2, 2)
        assert [e["metadata"]["n"] for e in phoenix.examples(name)] == [[n] for n in numbers[1:3]]

    def test_a_read_keeps_to_one_version(self, phoenix, name):
        sync(plain_cases(1), name)

        def writing_meanwhile(n, request, forward):
            if request.url.path.endswith("/jsonl"):
                phoenix.upload(name, inputs=[{"q": "Late?"}])
            return forward()

        with on_the_wire(writing_meanwhile):
            assert [key for key, _ in content(f"phoenix:{name}")] == ["k0"]

    def test_ls_and_patterns_reach_every_page_and_odd_names(self, phoenix, name, monkeypatch):
        monkeypatch.setattr(server, "PAGE_SIZE", 2)
        names = [f"{name} {odd}" for odd in ("a&name=b", "b/../c?#", "日本")]
        for size, one in enumerate(names):
            phoenix.upload(one, inputs=[{"q": n} for n in range(size)])
        listed = caseport.ls(f"phoenix:{name}*")
        assert [(found.name, found.cases) for found in listed] == [
            *zip(names, range(3), strict=True)
        ]
        assert caseport.sync(f"phoenix:{name}*", "sandbox:").created == 3

    def test_the_key_is_checked_and_may_come_in_a_header(self, phoenix, name, monkeypatch):
        monkeypatch.setenv("PHOENIX_API_KEY", "not-the-key")
        with pytest.raises(ServiceError, match=r"401.*PHOENIX_API_KEY"):
            sync(plain_cases(1), name)
        assert phoenix.dataset_id(name) is None
        monkeypatch.setenv("PHOENIX_CLIENT_HEADERS", f"a=b, Authorization=Bearer%20{phoenix.key}")
        monkeypatch.delenv("PHOENIX_ENDPOINT")
        monkeypatch.setenv("PHOENIX_COLLECTOR_ENDPOINT", f"{phoenix.url}/v1/traces")
        assert sync(plain_cases(1), name).created == 1

    def test_a_wrong_path_is_not_an_empty_account(self, phoenix, monkeypatch):
        monkeypatch.setenv("PHOENIX_ENDPOINT", f"{phoenix.url}/projects")
        with pytest.raises(ServiceError, match=r"not JSON.*PHOENIX_ENDPOINT"):
            caseport.ls("phoenix:")


LISTING = {"data": [{"id": "D", "name": "d", "example_count": 1}], "next_cursor": None}


@pytest.mark.parametrize(
    ("listing", "version", "export", "said"),
    [
        (LISTING, "14.9.0", "", "Upgrade the server"),
        (LISTING, "20.0.0", "", "0 of 1 examples"),
        (LISTING, "20.0.0", "<html>", "not JSON Lines"),
        (LISTING, "20.0.0", '{"id": "k0"}', "lacks some of its parts"),
        ({"data": [], "next_cursor": "again"}, "20.0.0", "", "has no end"),
    ],
)
def test_a_reply_that_cannot_be_trusted_stops_the_run(monkeypatch, listing, version, export, said):
    def handle(request):
        if request.url.path.endswith("/jsonl"):
            return httpx.Response(200, text=export)
        return httpx.Response(200, json=listing, headers={"x-phoenix-server-version": version})

    with served(handle) as url, pytest.raises(CaseportError, match=said):
        monkeypatch.setenv("PHOENIX_ENDPOINT", url)
        sync(plain_cases(1), "d")


@pytest.mark.parametrize("variable", ["PHOENIX_API_KEY", "PHOENIX_CLIENT_HEADERS"])
def test_plain_http_is_only_for_a_server_without_credentials(monkeypatch, variable):
    monkeypatch.setenv("PHOENIX_ENDPOINT", "http://phoenix.invalid:6006")
    empty = {"data": [], "next_cursor": None}
    with on_the_wire(lambda n, request, _: httpx.Response(200, json=empty, request=request)):
        assert caseport.ls("phoenix:") == []
        monkeypatch.setenv(variable, "api_key=secret")
        with pytest.raises(UsageError, match="must use https"):
            caseport.ls("phoenix:")


def test_bad_headers_are_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("PHOENIX_ENDPOINT", "http://127.0.0.1:9")
    monkeypatch.setenv("PHOENIX_CLIENT_HEADERS", "api_key=hunter2%0Amore")
    with pytest.raises(UsageError, match="PHOENIX_CLIENT_HEADERS") as raised:
        caseport.ls("phoenix:")
    assert "hunter2" not in str(raised.value)

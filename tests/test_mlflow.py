import uuid

import httpx
import pytest

import caseport
from caseport import ServiceError, SourceError, UsageError
from caseport.testing import CaseList, Conformance, Tool, plain_cases
from caseport.testing.wire import on_the_wire
from caseport_adapters.mlflow import server
from tests.support.mlflow import running
from tests.support.sockets import served


@pytest.fixture
def mlflow(monkeypatch):
    with running(monkeypatch) as real:
        yield real


@pytest.fixture
def name():
    return f"test-{uuid.uuid4().hex[:12]}"


def before_the_first_page(action):
    pending = [action]

    def fault(n, request, forward):
        if request.url.path.endswith("/records") and pending:
            pending.pop()()
        return forward()

    return on_the_wire(fault)


@pytest.mark.servers
class TestConformance(Conformance):
    @pytest.fixture
    def tool(self, mlflow, monkeypatch):
        monkeypatch.setattr(server, "PAGE_SIZE", 10)
        monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "mlflow-test-token")
        return Tool("mlflow:{}", page_size=10, secrets=["mlflow-test-token"], seed=mlflow.seed)


@pytest.mark.servers
class TestRealServer:
    def test_only_the_usual_variable_is_the_input_itself(self, mlflow, name):
        inputs = [{"q": "a"}, {"q": "b"}, {"sql": "c"}, *({"q": "d", "n": n} for n in range(3))]
        mlflow.with_client(
            "from mlflow.genai.datasets import create_dataset\n"
            f"create_dataset({name!r}, '0').merge_records({[{'inputs': i} for i in inputs]!r})"
        )
        read = [case.input for case in caseport.preview(f"mlflow:{name}").cases]
        assert (len(read), [i for i in read if i not in ("a", "b", *inputs[2:])]) == (6, [])

    def test_the_clients_dataset_is_read_and_outputs_are_never_expected(self, mlflow, name):
        records = [
            {
                "inputs": {"q": "A?"},
                "expectations": {"expected_response": "Yes."},
                "outputs": {"said": "No."},
                "tags": {"topic": "returns"},
                "source": {"source_type": "TRACE", "source_data": {"trace_id": "tr-1"}},
            },
            {"inputs": {"q": "B?"}, "outputs": "A guess."},
        ]
        mlflow.with_client(
            "from mlflow.genai.datasets import create_dataset\n"
            f"create_dataset({name!r}, '0', {{'team': 'ops'}}).merge_records({records!r})"
        )
        preview = caseport.preview(f"mlflow:{name}")
        first, second = sorted(preview.cases, key=lambda case: case.input)
        assert first.fields() == {
            "input": "A?",
            "expected": {"expected_response": "Yes."},
            "extra.topic": "returns",
            "extra.outputs": {"said": "No."},
        }
        assert second.fields() == {"input": "B?", "extra.outputs": "A guess."}
        details = first.provenance.details
        assert first.key == details["dataset_record_id"]
        assert details["source"]["source_data"]["trace_id"] == "tr-1"
        assert preview.notes == ["The dataset's own tags (1) are not copied."]

    def test_an_expectation_and_a_tag_can_be_picked(self, mlflow, name):
        record = {"inputs": {"q": "A?"}, "expectations": {"expected_response": "Yes."}}
        mlflow.create(name, [{**record, "tags": {"topic": "gifts", "outputs": 1}, "outputs": 0}])
        [case] = caseport.preview(
            f"mlflow:{name}", expected="expected.expected_response", categories="extra.topic"
        ).cases
        assert (case.expected, case.categories) == ("Yes.", ["gifts"])
        assert (case.extra["outputs"], case.extra["mlflow.outputs"]) == (1, 0)

    def test_only_a_change_of_content_is_a_change_and_a_new_input_is_a_new_case(self, mlflow, name):
        def sync_after(record):
            mlflow.merge(dataset_id, [record])
            report = caseport.sync(f"mlflow:{name}", "sandbox:copy")
            return report.created, report.updated, report.unchanged

        dataset_id = mlflow.create(name)
        assert caseport.preview(f"mlflow:{name}").cases == []
        assert sync_after({"inputs": {"q": "A?"}, "tags": {"mlflow.user": "one"}}) == (1, 0, 0)
        assert sync_after({"inputs": {"q": "A?"}, "tags": {"mlflow.user": "two"}}) == (0, 0, 1)
        assert sync_after({"inputs": {"q": "A?"}, "expectations": {"a": 1}}) == (0, 1, 0)
        assert sync_after({"inputs": {"q": "A, reworded?"}}) == (1, 0, 1)

    def test_a_deleted_record_is_missing(self, mlflow, name):
        dataset_id = mlflow.seed(name, plain_cases(2))
        caseport.sync(f"mlflow:{name}", "sandbox:copy")
        gone = caseport.preview(f"mlflow:{name}").cases[0].provenance.details["dataset_record_id"]
        body = {"dataset_record_ids": [gone]}
        mlflow.http.request("DELETE", f"{dataset_id}/records", json=body).raise_for_status()
        report = caseport.sync(f"mlflow:{name}", "sandbox:copy")
        assert (report.unchanged, report.missing) == (1, 1)

    def test_a_dataset_deleted_during_the_read_is_not_an_empty_one(self, mlflow, name):
        dataset_id = mlflow.seed(name, plain_cases(2))
        with (
            before_the_first_page(lambda: mlflow.http.delete(dataset_id).raise_for_status()),
            pytest.raises(SourceError, match="does not exist"),
        ):
            caseport.preview(f"mlflow:{dataset_id}")

    def test_a_write_during_the_read_starts_it_again(self, mlflow, name):
        dataset_id = mlflow.create(name, [{"inputs": {"q": "A?"}}])
        edit = [{"inputs": {"q": "A?"}, "expectations": {"a": 1}}]
        with before_the_first_page(lambda: mlflow.merge(dataset_id, edit)) as requests:
            caseport.preview(f"mlflow:{name}")
        assert sum(request.endswith("/records") for request in requests) == 2

    def test_namesakes_are_told_apart_by_id(self, mlflow, name):
        ids = [mlflow.seed(name, plain_cases(size)) for size in (1, 2)]
        with pytest.raises(UsageError, match="Several datasets") as raised:
            caseport.preview(f"mlflow:{name}")
        assert all(id in str(raised.value) for id in ids)
        assert [len(caseport.preview(f"mlflow:{id}").cases) for id in ids] == [1, 2]

    def test_ls_and_patterns_reach_every_page_and_odd_names(self, mlflow, name, monkeypatch):
        monkeypatch.setattr(server, "PAGE_SIZE", 2)
        names = [f"{name} {odd}" for odd in ("a' AND name = \"b", "b%", "日本")]
        for size, one in enumerate(names):
            mlflow.seed(one, plain_cases(size))
        listed = caseport.ls(f"mlflow:{name}*")
        assert [(found.name, found.cases) for found in listed] == [
            *zip(names, range(3), strict=True)
        ]
        assert caseport.preview(f"mlflow:{names[0]}").cases == []
        assert caseport.sync(f"mlflow:{name}*", "sandbox:").created == 3

    def test_a_record_that_is_no_case_is_rejected_alone(self, mlflow, name):
        mlflow.create(name, [{"inputs": {"q": float("nan")}}, {"inputs": {}}, {"inputs": {"q": 1}}])
        report = caseport.sync(f"mlflow:{name}", "sandbox:copy")
        assert (report.created, report.rejected) == (1, 2)


def test_it_is_no_target():
    with pytest.raises(UsageError, match="mlflow"):
        caseport.sync(CaseList(plain_cases(1)), "mlflow:cases")


@pytest.mark.parametrize(
    ("variables", "header", "value"),
    [
        ({"TRACKING_TOKEN": "t0ken"}, "Authorization", "Bearer t0ken"),
        (
            {"TRACKING_TOKEN": "t0ken", "TRACKING_USERNAME": "u", "TRACKING_PASSWORD": "pä"},
            "Authorization",
            "Basic dTpww6Q=",
        ),
        ({"WORKSPACE": "ops"}, "X-MLFLOW-WORKSPACE", "ops"),
    ],
)
def test_the_usual_variables_become_headers(monkeypatch, variables, header, value):
    seen = []

    def handle(request):
        seen.append(request.headers.get(header))
        return httpx.Response(200, json={})

    with served(handle) as url:
        for variable, text in {"TRACKING_URI": url, **variables}.items():
            monkeypatch.setenv(f"MLFLOW_{variable}", text)
        caseport.ls("mlflow:")
    assert seen == [value]


def test_plain_http_is_only_for_a_server_without_credentials(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://mlflow.invalid:5000")
    with on_the_wire(lambda n, request, _: httpx.Response(200, json={}, request=request)):
        assert caseport.ls("mlflow:") == []
        monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "t0ken")
        with pytest.raises(UsageError, match="must use https"):
            caseport.ls("mlflow:")


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ({"records": "[]"}, "do not add up"),
        ({"records": "[]", "next_page_token": "again"}, "has no end"),
        ({"records": "[{}]"}, "without an ID"),
        ({}, "cannot be decoded"),
    ],
)
def test_a_reply_that_cannot_be_trusted_stops_the_run(monkeypatch, page, said):
    dataset = {
        "dataset_id": "D",
        "name": "d",
        "last_update_time": 1,
        "profile": '{"num_records":1}',
    }

    def handle(request):
        replies = {"search": {"datasets": [dataset]}, "D": {"dataset": dataset}, "records": page}
        return httpx.Response(200, json=replies[request.url.path.rpartition("/")[2]])

    with served(handle) as url, pytest.raises(ServiceError, match=said):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        caseport.preview("mlflow:d")

import logging
import uuid

import httpx
import pytest

import caseport
from caseport import Case
from caseport.errors import ServiceError, SourceError, Unsettled, UsageError
from caseport.testing import CaseList, Conformance, Tool, plain_cases
from caseport.testing.wire import on_the_wire
from tests.support.braintrust import API_KEY, SIGNATURE, running


@pytest.fixture
def fake(monkeypatch):
    with running(monkeypatch) as fake:
        yield fake


@pytest.fixture
def sdk(fake, monkeypatch, tmp_path):
    """Opens a dataset of the project `p`, as the SDK does."""
    monkeypatch.setenv("HOME", str(tmp_path))
    import braintrust
    from braintrust.logger import BraintrustState

    state = BraintrustState()
    state.login(app_url=fake.url, api_key=API_KEY)
    return lambda name, **more: braintrust.init_dataset(project="p", name=name, state=state, **more)


def insert(dataset, *events):
    api = dataset.state.api_client()
    api.datasets.post_dataset_id_insert(dataset.id, body={"events": list(events)})


def sync(cases, address="braintrust:p/qa", **options):
    return caseport.sync(CaseList(cases), address, **options)


def inputs(address="braintrust:p/qa", **options):
    return {case.key: case.input for case in caseport.preview(address, **options).cases}


def seeded(fake, *events):
    id = fake.add_dataset("p", "qa")["id"]
    fake.insert(id, *events)
    return id


def altering_pages(change):
    def fault(n, request, forward):
        response = forward()
        is_page = request.url.path.endswith("/fetch")
        return httpx.Response(200, json=change(response.json())) if is_page else response

    return on_the_wire(fault)


class TestBraintrust(Conformance):
    @pytest.fixture
    def tool(self, fake):
        fake.page_size = 100
        return Tool("braintrust:{}", page_size=100, secrets=[API_KEY])


def test_the_sdk_accepts_the_fake_and_meets_its_traps(fake, sdk):
    dataset = sdk("qa")
    insert(dataset, *({"id": id, "input": "old", "expected": 1, "tags": ["t"]} for id in "abc"))
    version = fake.rows(dataset.id)["a"]["_xact_id"]
    insert(dataset, {"id": "a", "input": "new", "expected": 2})
    insert(dataset, {"id": "b", "_object_delete": True})
    fake.redirect_above = 100

    def rows(opened):
        return [(row["id"], row["input"], row.get("tags")) for row in opened.fetch(batch_size=2)]

    assert rows(dataset) == [("a", "new", None), ("c", "old", ["t"]), ("a", "old", ["t"])]
    assert rows(sdk("qa", version=version)) == [(id, "old", ["t"]) for id in "cba"]
    assert dataset.summarize().data_summary.total_records == 2
    assert fake.storage_requests


def test_the_sdk_reads_what_caseport_writes(sdk):
    sync([Case(key="k", input="Q", categories=["test"], extra={"tier": 2})])
    [row] = sdk("qa").fetch()
    assert (row["id"], row["input"], row["expected"]) == ("k", {"question": "Q"}, None)
    assert (row["tags"], row["metadata"].keys()) == (["test"], {"tier", "_caseport"})


def test_the_sdks_row_goes_there_and_back_with_nothing_added(fake, sdk):
    sent = {"input": "Q", "expected": {"a": "A"}, "metadata": {"tier": 2}, "tags": ["z", "a"]}
    origin = {"object_type": "project_logs", "object_id": str(uuid.uuid4()), "id": "log-1"}
    insert(sdk("qa"), sent | {"origin": origin})
    assert caseport.sync("braintrust:qa", "sandbox:qa").created == 1
    fake.writes.clear()
    assert (caseport.sync("sandbox:qa", "braintrust:qa").unchanged, fake.writes) == (1, [])

    caseport.sync("braintrust:qa", "braintrust:p/copy")
    [copy] = sdk("copy").fetch()
    assert copy["metadata"].pop("_caseport")["from"]["details"]["origin"] == origin
    assert {name: copy[name] for name in sent} == sent


def test_an_update_keeps_what_is_not_part_of_the_case(fake):
    row = {"id": "k", "input": {"q": "Q"}, "output": "A", "origin": {"id": "log-1"}, "tags": ["t"]}
    id = seeded(fake, row)
    assert sync([Case(key="k", input="R", expected="A")], prefer="source").updated == 1
    assert {name: fake.rows(id)["k"][name] for name in row} == row | {"input": {"q": "R"}}


def test_the_newest_version_wins_and_edits_during_a_read_are_not_seen(fake):
    fake.page_size = 2
    id = seeded(fake, *({"id": key, "input": "first"} for key in "abc"))
    for input in ("second", "third"):
        fake.insert(id, {"id": "a", "input": input})

    def meddle(request):
        if b"cursor" in request.content:
            fake.insert(id, {"id": "b", "input": "meanwhile"})

    fake.before = meddle
    assert inputs() == {"a": "third", "b": "first", "c": "first"}


def test_a_source_can_be_read_at_a_version(fake):
    id = seeded(fake, {"id": "a", "input": "old"})
    version = fake.insert(id, {"id": "b", "input": "old"})
    fake.insert(id, {"id": "a", "input": "new"}, {"id": "b", "_object_delete": True})
    assert inputs() == {"a": "new"}
    assert inputs(set=[f"version={version}"]) == {"a": "old", "b": "old"}
    with pytest.raises(UsageError, match="all digits"):
        inputs(set=["version=latest"])


def test_a_short_or_endless_listing_is_an_error(fake):
    seeded(fake, {"id": "a", "input": "Q"}, {"id": "b", "input": "R"})
    first = {"events": [{"id": "a", "_xact_id": "1"}]}
    with altering_pages(lambda _: first), pytest.raises(Unsettled, match="listed 1 and counts 2"):
        inputs()
    endless = first | {"cursor": "1"}
    with altering_pages(lambda _: endless), pytest.raises(ServiceError, match="same cursor"):
        inputs()


@pytest.mark.parametrize("gzip_header", [True, False])
def test_a_large_page_comes_from_storage_without_the_key(fake, caplog, gzip_header):
    caplog.set_level(logging.DEBUG)
    seeded(fake, {"id": "a", "input": "Q"})
    fake.redirect_above, fake.gzip_header = 50, gzip_header
    preview = caseport.preview("braintrust:qa")
    assert [case.input for case in preview.cases] == ["Q"]
    [request] = fake.storage_requests
    assert API_KEY not in str(request.headers.raw)
    assert SIGNATURE not in caplog.text + repr(preview.cases)


def test_what_braintrust_refuses_comes_back_as_it_was(fake):
    case = Case(key="k" * 300, input="Q", categories=["a", "a"], extra={"model": {"name": "m"}})
    assert sync([case]).created == 1
    [held] = caseport.preview("braintrust:qa").cases
    assert (held.key, held.fields()) == (case.key, case.fields())
    fake.writes.clear()
    assert (sync([case]).unchanged, fake.writes) == (1, [])


def test_a_new_case_never_replaces_the_row_of_another(fake, tmp_path):
    id = seeded(fake, {"id": "k0", "input": "Q", "expected": "old"})
    keyless = tmp_path / "keyless.csv"
    keyless.write_text("input,expected\nQ,new\n")
    assert caseport.sync(keyless, "braintrust:qa", prefer="source").updated == 1
    assert [sync(plain_cases(1), merge=True).created for _ in range(2)] == [1, 0]
    assert [row["expected"] for row in fake.rows(id).values()] == ["new", "Answer 0."]


def test_a_row_that_a_person_deleted_cannot_be_told_from_a_new_case(fake):
    sync(plain_cases(2))
    fake.insert(*fake.datasets, {"id": "k0", "_object_delete": True})
    assert (sync(plain_cases(2)).created, len(inputs())) == (1, 2)


def test_a_batch_that_is_too_large_is_divided(fake):
    fake.most_bytes = 2_000
    assert sync(plain_cases(20)).created == len(inputs()) == 20


def test_attachments_comments_and_schemas_are_reported(fake):
    file = {"type": "braintrust_attachment", "filename": "a.png", "key": "1"}
    id = fake.add_dataset("p", "qa", metadata={"__schemas": {"input": {}}})["id"]
    fake.insert(id, {"id": "a", "input": [file]}, {"id": "b", "input": "Q", "comments": [{}]})
    notes = " ".join(caseport.sync("braintrust:qa", "sandbox:copy").notes)
    for said in ("1 of 2 rows refer to attachments", "1 of 2 rows have comments", "schemas"):
        assert said in notes
    assert inputs("sandbox:copy")["a"] == [file]


def test_a_lookup_never_creates(fake):
    for address in ("braintrust:typo", "braintrust:p/typo"):
        with pytest.raises(SourceError, match="does not exist"):
            caseport.sync(address, "braintrust:p/copy")
    with pytest.raises(UsageError, match="missing, or not allowed"):
        sync(plain_cases(1), f"braintrust:{uuid.uuid4()}")
    assert fake.writes == []


def test_a_name_in_several_projects_needs_its_project(fake, monkeypatch):
    for count, project in enumerate("pq", start=1):
        sync(plain_cases(count), f"braintrust:{project}/qa")
    with pytest.raises(UsageError, match="braintrust:p/qa, braintrust:q/qa"):
        inputs("braintrust:qa")
    monkeypatch.setenv("BRAINTRUST_DEFAULT_PROJECT", "q")
    assert (len(inputs("braintrust:qa")), len(inputs("braintrust:p/qa"))) == (2, 1)
    assert [dataset.address for dataset in caseport.ls("braintrust:")] == ["q/qa"]


def test_a_new_dataset_goes_to_the_default_project(fake, monkeypatch):
    sync(plain_cases(1), "braintrust:first")
    monkeypatch.setenv("BRAINTRUST_PROJECT", "mine")
    sync(plain_cases(1), "braintrust:second")
    monkeypatch.delenv("BRAINTRUST_PROJECT")
    assert [d.address for d in caseport.ls("braintrust:")] == ["caseport/first", "mine/second"]


def test_every_address_of_a_dataset_is_one_source(fake):
    id = seeded(fake, {"id": "a", "input": "Q"})
    sources = {caseport.preview(f"braintrust:{name}").source for name in ("qa", "p/qa", id)}
    assert sources == {"braintrust:p/qa"}


def test_ls_pages_and_globs_copy_each_match(fake):
    for n, project in enumerate(["p", "q", "with/slash"]):
        fake.insert(fake.add_dataset(project, f"qa/{n}")["id"], {"input": "Q"})
    assert caseport.sync("braintrust:qa*", "braintrust:").created == 3
    copies = caseport.ls("braintrust:qa-*")
    assert [dataset.address for dataset in copies] == [f"caseport/qa-{n}" for n in range(3)]


def test_a_self_hosted_address_and_an_organisation(fake, monkeypatch):
    fake.prefix = "/plane/v1"
    monkeypatch.setenv("BRAINTRUST_API_URL", f"{fake.url}/plane/")
    monkeypatch.setenv("BRAINTRUST_ORG_NAME", "acme")
    assert sync(plain_cases(1)).created == 1
    monkeypatch.setenv("BRAINTRUST_ORG_NAME", "another")
    with pytest.raises(ServiceError, match="Unknown organization"):
        inputs()


@pytest.mark.parametrize(
    "held", [[{"input": "a"}], [{"input": "a"}, "b", "c"], [{"q": "a"}, {"q": "b"}, "c", ["d"]]]
)
def test_a_copy_has_exactly_the_inputs_of_the_original(fake, held):
    original = seeded(fake, *({"id": str(n), "input": input} for n, input in enumerate(held)))
    assert caseport.sync("braintrust:p/qa", "braintrust:p/copy").created == len(held)
    [copy] = set(fake.datasets) - {original}
    assert [row["input"] for _, row in sorted(fake.rows(copy).items())] == held


def test_an_edit_after_a_create_whose_reply_is_lost_stands(fake):
    id = seeded(fake)
    edits = [{"id": "k0", "expected": "Reviewed.", "_is_merge": True}]

    def fault(n, request, forward):
        response = forward()
        if request.url.path.endswith("/insert") and edits:
            fake.insert(id, edits.pop())
            raise httpx.ReadError("reset", request=request)
        return response

    with on_the_wire(fault):
        assert sync(plain_cases(2)).created == 2
    assert fake.rows(id)["k0"]["expected"] == "Reviewed."

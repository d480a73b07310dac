import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest

import caseport
from caseport import Case
from caseport.errors import Denied, SourceError, Unsettled, UsageError
from caseport.testing import CaseList, Conformance, Tool, plain_cases
from caseport.testing.wire import on_the_wire
from tests.support.langfuse import PUBLIC_KEY, SECRET_KEY, SIGNATURE, TOKEN, Problem, running


@pytest.fixture
def fake(monkeypatch):
    with running(monkeypatch) as fake:
        yield fake


@pytest.fixture
def sdk(fake):
    from langfuse import Langfuse
    from langfuse._client.resource_manager import LangfuseResourceManager

    yield Langfuse(
        public_key=PUBLIC_KEY, secret_key=SECRET_KEY, base_url=fake.url, tracing_enabled=False
    )
    # The SDK keeps one client for each public key, with its address.
    LangfuseResourceManager.reset()


def sync(cases, address="langfuse:qa", **options):
    return caseport.sync(CaseList(cases), address, **options)


def item_of(fake, key):
    [item] = [i for i in fake.items() if i["metadata"]["_caseport"]["key"] == key]
    return item


class TestLangfuse(Conformance):
    @pytest.fixture
    def tool(self, fake):
        return Tool("langfuse:{}", page_size=100, secrets=[SECRET_KEY, TOKEN])


def test_the_sdk_accepts_the_fake_and_meets_its_traps(fake, sdk):
    from langfuse.api.core import ApiError

    sdk.create_dataset(name="a/b c")
    sdk.create_dataset(name="other")

    def put(id="one", dataset_name="a/b c", **sent):
        item = sdk.create_dataset_item(dataset_name=dataset_name, id=id, **sent)
        return item.input, item.expected_output

    assert put(input="42", expected_output="a\x01b") == (42, "ab")
    assert put(input='"42"') == ("42", "ab")
    assert put(expected_output="") == (42, None)
    put("two", input="Q")
    put("three", input="R")
    version = datetime.now(UTC)
    put("two", status="ARCHIVED")
    put("two", input="Still archived.")

    def ids(**pin):
        return [item.id for item in sdk.get_dataset("a/b c", fetch_items_page_size=2, **pin).items]

    assert (ids(), ids(version=version)) == (["three", "one"], ["three", "two", "one"])
    assert [d.name for d in sdk.api.datasets.list(page=1, limit=100).data] == ["other", "a/b c"]
    with pytest.raises(ApiError, match="another dataset"):
        put(dataset_name="other", input="Q")


def test_the_sdk_reads_what_caseport_writes(sdk):
    sync([Case(key="k", input="Q", expected="42", categories=["test"], extra={"tier": 2})])
    [item] = sdk.get_dataset("qa").items
    assert (item.input, item.expected_output) == ({"question": "Q"}, "42")
    assert item.metadata.pop("_caseport")["rest"] == {"categories": ["test"]}
    assert item.metadata == {"tier": 2}


def test_the_sdks_item_goes_there_and_back_with_nothing_added(fake, sdk):
    sdk.create_dataset(name="qa")
    sent = {"input": "Q", "expected_output": {"a": "A"}, "metadata": {"tier": 2}}
    sdk.create_dataset_item(dataset_name="qa", source_trace_id="trace-1", **sent)
    assert caseport.sync("langfuse:qa", "sandbox:qa").created == 1
    fake.writes.clear()
    assert (caseport.sync("sandbox:qa", "langfuse:qa").unchanged, fake.writes) == (1, [])

    caseport.sync("langfuse:qa", "langfuse:copy")
    [copy] = sdk.get_dataset("copy").items
    assert copy.metadata.pop("_caseport")["from"]["details"]["source_trace_id"] == "trace-1"
    assert (copy.input, copy.expected_output, copy.metadata) == tuple(sent.values())


@pytest.mark.parametrize("input", ["Q", {"input": "Q"}, {"prompt": "Q"}])
def test_writes_keep_the_datasets_shape_of_input_and_its_trace(fake, input):
    fake.put_dataset("qa")
    fake.put("qa", "own", input=input, sourceTraceId="trace-1")
    assert sync([Case(key="own", input="R"), Case(key="new", input="R")], prefer="source").ok
    reworded = json.loads(json.dumps(input).replace("Q", "R"))
    assert [item["input"] for item in fake.items()] == [reworded, reworded]
    assert item_of(fake, "own")["sourceTraceId"] == "trace-1"


def meddling(fake):
    def meddle(request):
        if request.url.params.get("page") == "2":
            fake.put("qa", fake.items()[-1]["id"], input="Edited.")

    fake.put_dataset("qa")
    for n in range(150):
        fake.put("qa", f"k{n}", input=f"Q{n}")
    fake.before, fake.ahead = meddle, timedelta(minutes=1)


def test_a_read_is_pinned_while_others_write(fake):
    meddling(fake)
    inputs = [case.input for case in caseport.preview("langfuse:qa").cases]
    assert inputs == [f"Q{n}" for n in range(150)]


def test_a_server_that_ignores_the_pin_never_gives_a_short_read(fake):
    meddling(fake)
    fake.old = True
    with pytest.raises(Unsettled, match="listed 149 and counts 150"):
        caseport.preview("langfuse:qa")


@pytest.mark.parametrize("text", ["42", " true ", "null", '"quoted"', "NaN", "", "[1", "1e999"])
def test_text_that_looks_like_json_stays_text_through_an_update_and_a_prune(fake, text):
    other = Case(key="other", input="Q")
    for label in ("first", "second"):
        assert sync([Case(key="k", input="Q", expected=text, label=label), other]).ok
        assert item_of(fake, "k")["expectedOutput"] == text
    assert sync([other], prune=True).archived == 1
    assert item_of(fake, "k")["expectedOutput"] == text


def test_altered_values_are_neither_written_again_nor_taken_for_edits(fake):
    fake.doubles = True
    case = Case(key="k", input="a\x01b", expected="4\x7f2", label="\x85x", extra={"n": 2**62 + 1})
    sync([case])
    [held] = caseport.preview("langfuse:qa").cases
    assert (held.input, held.expected, held.extra) == ("ab", "42", {"n": 4611686018427388000})
    fake.writes.clear()
    assert (sync([case]).unchanged, fake.writes) == (1, [])
    assert sync([case.model_copy(update={"input": "c", "extra": {}})]).updated == 1


def test_a_key_that_would_be_altered_is_rejected(fake):
    assert (sync([Case(key="a\x01b", input="Q")]).rejected, fake.writes) == (1, [])


@pytest.mark.parametrize("old", [False, True])
def test_an_item_that_a_person_archived_stays_so_and_untouched(fake, old):
    fake.old, cases = old, plain_cases(3)
    sync(cases[:2])
    fake.put("qa", item_of(fake, "k0")["id"], status="ARCHIVED")
    fake.put("qa", "k2", input="Made in Langfuse.", status="ARCHIVED")
    fake.put("qa", "another", input="Made in Langfuse.")
    fake.writes.clear()
    assert (sync(cases).skipped, fake.writes) == (2, [])


def test_an_item_that_a_person_deleted_cannot_be_told_from_a_new_case(fake):
    sync(plain_cases(2))
    fake.delete(item_of(fake, "k0")["id"])
    assert (sync(plain_cases(2)).created, len(fake.items())) == (1, 2)


def test_a_case_that_returned_from_a_prune_can_be_archived_for_good(fake):
    cases = plain_cases(2)
    sync(cases)
    sync(cases[:1], prune=True)
    assert sync(cases).created == 1
    fake.put("qa", item_of(fake, "k1")["id"], status="ARCHIVED")
    assert sync(cases).skipped == 1


def test_a_key_that_is_another_datasets_id_leaves_that_item_alone(fake):
    for name in ("qa", "other"):
        fake.put_dataset(name)
    theirs = fake.put("other", "k0", input="Theirs.", status="ARCHIVED")
    assert sync(plain_cases(1)).created == 1
    assert fake.items("other") == [theirs]


def test_a_new_dataset_costs_one_request_for_each_case(fake):
    with on_the_wire() as requests:
        sync(plain_cases(5))
    assert len(requests) == 2 + 5


def test_a_concurrent_modification_is_tried_again(fake):
    def once(request):
        if request.url.path.endswith("/dataset-items"):
            fake.before = lambda request: None
            raise Problem(409, "Dataset item was modified concurrently")

    fake.before = once
    assert sync(plain_cases(1)).created == 1


def test_a_datasets_schema_stays_and_rejects_only_the_case_at_fault(fake):
    fake.put_dataset("qa", inputSchema={"required": ["a"]})
    report = sync([Case(key="fits", input={"a": 1, "b": 2}), Case(key="lacks", input={"b": 2})])
    assert (report.created, report.rejected) == (1, 1)
    assert fake.datasets["qa"]["inputSchema"] == {"required": ["a"]}


def test_media_and_schemas_are_reported_without_signed_urls(fake, run):
    fake.put_dataset("qa", expectedOutputSchema={"type": "string"})
    fake.put("qa", input={"scan": ["@@@langfuseMedia:type=image/png|id=m1|source=bytes@@@"]})
    fake.put("qa", input="Q", metadata=["not", "an object"])
    result = run("sync", "langfuse:qa", "sandbox:copy", "--json")
    assert "1 of 2 items refer to media" in result.output
    assert "output schema" in result.output
    assert SIGNATURE not in result.output + repr(caseport.preview("langfuse:qa").cases)


def test_a_lookup_never_creates(fake):
    with pytest.raises(SourceError, match="does not exist"):
        caseport.sync("langfuse:typo", "langfuse:copy")
    assert fake.writes == []


@pytest.mark.parametrize("name", ["a%20b", "a/b c", "..", "50%?#"])
def test_an_awkward_name_finds_its_own_dataset(fake, name):
    sync(plain_cases(3), "langfuse:a b")
    assert [sync(plain_cases(1), f"langfuse:{name}").created for _ in range(2)] == [1, 0]
    assert (len(fake.items(name)), len(fake.items("a b"))) == (1, 3)


def test_an_illegal_name_is_refused_with_a_legal_one(fake):
    with pytest.raises(UsageError, match=r"Try 'a/\(b\)'"):
        sync(plain_cases(1), "langfuse:/a//<b>")


def test_ls_pages_and_globs_copy_each_match(fake):
    sync(plain_cases(2))
    for n in range(101):
        fake.put_dataset(f"empty-{n}")
    assert len(caseport.ls("langfuse:")) == 102
    assert caseport.sync("langfuse:q*", "sandbox:").created == 2


def test_a_self_hosted_address_under_the_older_variable(fake, monkeypatch):
    fake.prefix = "/fuse/api/public"
    monkeypatch.delenv("LANGFUSE_BASE_URL")
    monkeypatch.setenv("LANGFUSE_HOST", f"{fake.url}/fuse/")
    assert sync(plain_cases(1)).created == 1


def test_wrong_keys_point_to_the_region(fake, monkeypatch):
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", "another")
    with pytest.raises(Denied, match="LANGFUSE_BASE_URL is in their region"):
        sync(plain_cases(1))


@pytest.mark.parametrize("status", ["ACTIVE", "ARCHIVED"])
def test_an_edit_after_a_create_whose_reply_is_lost_stands(fake, status):
    writes = []

    def fault(n, request, forward):
        response = forward()
        if request.method == "POST" and request.url.path.endswith("/dataset-items"):
            writes.append(json.loads(request.content)["id"])
            if len(writes) == 1:
                fake.put("qa", id=writes[0], status=status, expectedOutput="Reviewed.")
                raise httpx.ReadError("reset", request=request)
        return response

    with on_the_wire(fault):
        assert sync(plain_cases(1)).ok
    assert (len(writes), item_of(fake, "k0")["expectedOutput"]) == (1, "Reviewed.")

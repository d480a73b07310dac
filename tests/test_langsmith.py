import json
import uuid

import pytest

import caseport
from caseport import Case
from caseport.errors import Denied, SourceError, UsageError
from caseport.testing import CaseList, Conformance, Tool, plain_cases
from tests.support.langsmith import API_KEY, SIGNATURE, running

RESTORE = {"set": ["deleted=restore"]}


@pytest.fixture
def fake(monkeypatch):
    with running(monkeypatch) as fake:
        yield fake


@pytest.fixture
def sdk(fake, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    from langsmith import Client

    return Client(api_url=f"{fake.url}/api/v1", api_key=API_KEY, auto_batch_tracing=False)


def sync(cases, address="langsmith:qa", **options):
    return caseport.sync(CaseList(cases), address, **options)


def example_of(fake, key):
    [example] = [e for e in fake.examples() if e["metadata"]["_caseport"]["key"] == key]
    return example


class TestLangSmith(Conformance):
    @pytest.fixture
    def tool(self, fake):
        return Tool("langsmith:{}", page_size=100, secrets=[API_KEY])


class TestLangSmithWithoutMultipart(Conformance):
    @pytest.fixture
    def tool(self, fake):
        fake.multipart = False
        return Tool("langsmith:{}", page_size=100, secrets=[API_KEY])


@pytest.mark.parametrize("multipart", [True, False])
def test_the_sdk_accepts_the_fake_and_meets_its_traps(fake, sdk, multipart):
    from langsmith.utils import LangSmithConflictError

    fake.multipart = multipart
    dataset, other = sdk.create_dataset("qa"), sdk.create_dataset("other")
    ids = [str(uuid.uuid4()) for _ in range(101)]
    examples = [{"id": id, "inputs": {"n": n}, "split": "test"} for n, id in enumerate(ids)]
    sdk.create_examples(dataset_id=dataset.id, examples=examples)
    as_of = sdk.read_dataset_version(dataset_id=dataset.id, tag="latest").as_of
    sdk.update_examples(dataset_id=dataset.id, updates=[{"id": ids[0], "outputs": {"a": 1}}])
    sdk.delete_examples([ids[1]])

    pinned = list(sdk.list_examples(dataset_id=dataset.id, as_of=as_of, order="id"))
    assert [(str(e.id), e.outputs) for e in pinned] == [(id, None) for id in sorted(ids)]
    edited, *rest = sdk.list_examples(dataset_id=dataset.id)
    assert (edited.outputs, edited.metadata, len(rest)) == (
        {"a": 1},
        {"dataset_split": ["test"]},
        99,
    )
    assert sdk.read_dataset(dataset_name="qa").example_count == 100
    for dataset_id, example in ((dataset.id, examples[1]), (other.id, examples[2])):
        with pytest.raises(LangSmithConflictError):
            sdk.create_examples(dataset_id=dataset_id, examples=[example])


def test_the_sdk_reads_what_caseport_writes(sdk):
    sync([Case(key="k", input="Q", expected="A", categories=["test"], extra={"tier": 2})])
    [example] = sdk.list_examples(dataset_name="qa")
    assert (example.inputs, example.outputs) == ({"question": "Q"}, {"value": "A"})
    assert example.metadata.pop("_caseport")["key"] == "k"
    assert example.metadata == {"tier": 2, "dataset_split": ["test"]}


def test_the_sdks_example_goes_there_and_back_with_nothing_added(fake, sdk):
    run_id = str(uuid.uuid4())
    example = {"inputs": {"q": "Q"}, "reference_outputs": {"a": "A"}, "metadata": {"tier": 2}}
    example |= {"split": ["test", "hard"], "source_run_id": run_id}
    sdk.create_examples(dataset_id=sdk.create_dataset("qa").id, examples=[example])
    assert caseport.sync("langsmith:qa", "sandbox:qa").created == 1
    fake.writes.clear()
    assert (caseport.sync("sandbox:qa", "langsmith:qa").unchanged, fake.writes) == (1, [])

    caseport.sync("langsmith:qa", "langsmith:copy")
    [copy] = sdk.list_examples(dataset_name="copy")
    assert (copy.inputs, copy.outputs) == ({"q": "Q"}, {"a": "A"})
    assert copy.metadata.pop("_caseport")["from"]["details"]["source_run_id"] == run_id
    assert copy.metadata == {"tier": 2, "dataset_split": ["hard", "test"]}


def test_an_update_keeps_the_variable_and_the_splits(fake):
    example = {"inputs": {"input": "Q"}, "split": ["base", "test"]}
    id = fake.add(fake.add_dataset("qa")["id"], example)
    assert sync([Case(key=id, input="R"), Case(key="new", input="S")], prefer="source").ok
    assert example_of(fake, id)["inputs"] == {"input": "R"}
    assert example_of(fake, id)["metadata"]["dataset_split"] == ["base", "test"]
    assert example_of(fake, "new")["inputs"] == {"input": "S"}


@pytest.mark.parametrize("by_way_of", [None, "sandbox:qa", "qa.jsonl"])
def test_a_copy_has_exactly_the_inputs_of_the_original(fake, by_way_of):
    inputs = [{"question": value} for value in ("a", "b", "", " ", None)]
    inputs += [{"sql": "c"}, *({"question": "d", "n": n} for n in range(3))]
    id = fake.add_dataset("qa")["id"]
    for input in inputs:
        fake.add(id, {"inputs": input})
    if by_way_of:
        caseport.sync("langsmith:qa", by_way_of)
    for outcome in ("created", "unchanged"):
        assert getattr(caseport.sync(by_way_of or "langsmith:qa", "langsmith:copy"), outcome) == 9
    copies = [e["inputs"] for e in fake.examples() if "_caseport" in e["metadata"]]
    assert sorted(copies, key=json.dumps) == sorted(inputs, key=json.dumps)


def test_what_caseport_wrote_reads_back_when_another_variable_takes_over(fake):
    sync(plain_cases(1))
    for sql in "ab":
        fake.add(next(iter(fake.datasets)), {"inputs": {"sql": sql}})
    inputs = [case.input for case in caseport.preview("langsmith:qa").cases]
    assert inputs == [{"sql": "a"}, {"sql": "b"}, "Question 0?"]


def test_a_duplicated_example_is_a_case_of_its_own(fake):
    sync(plain_cases(1))
    copy = {"inputs": {"question": "Mine?"}, "metadata": example_of(fake, "k0")["metadata"]}
    id = fake.add(next(iter(fake.datasets)), copy)
    inputs = {case.key: case.input for case in caseport.preview("langsmith:qa").cases}
    assert inputs == {"k0": "Question 0?", id: "Mine?"}


def test_a_deleted_example_costs_one_refused_write(fake):
    sync(plain_cases(2))
    fake.delete(example_of(fake, "k0")["id"])
    fake.writes.clear()
    assert (sync(plain_cases(2)).skipped, len(fake.writes)) == (1, 1)


def test_a_read_is_pinned_while_others_write(fake):
    cases = plain_cases(250)
    sync(cases)

    def meddle(request):
        if request.url.path.endswith("/examples"):
            first, second, *_ = fake.examples()[::-1]
            fake.delete(first["id"])
            fake.edit(second["id"], inputs={"question": "Edited."})

    fake.before = meddle
    assert [c.fields() for c in caseport.preview("langsmith:qa").cases] == [
        c.fields() for c in cases
    ]


def test_what_langsmith_reserves_comes_back_as_it_was(fake):
    categories, extra = ["z", "base", "a"], {"dataset_split": 7}
    case = Case(key="k", input="Q", categories=categories, extra=extra)
    sync([case])
    assert caseport.preview("langsmith:qa").cases[0].fields() == case.fields()
    fake.edit(example_of(fake, "k")["id"], split="held out")
    assert caseport.preview("langsmith:qa").cases[0].categories == ["held out"]


def test_a_transformed_example_is_not_written_again(fake):
    fake.transform = lambda example: example | {"inputs": {"question": "Rewritten."}}
    sync(plain_cases(1))
    fake.writes.clear()
    assert (sync(plain_cases(1)).kept, fake.writes) == (1, [])


@pytest.mark.parametrize("atomic", [True, False])
def test_a_deleted_example_stays_deleted_and_its_batch_lands(fake, atomic):
    fake.atomic, cases = atomic, plain_cases(6)
    sync(cases[2:4])
    fake.delete(example_of(fake, "k2")["id"])
    report = sync(cases)
    assert (report.ok, report.created, report.skipped, len(fake.examples())) == (True, 4, 1, 5)
    assert (sync(cases).skipped, len(fake.examples())) == (1, 5)


def test_pruning_needs_deleted_examples_to_be_restorable(fake):
    cases = plain_cases(3)
    sync(cases)
    with pytest.raises(UsageError, match="--set deleted=restore"):
        sync(cases[:2], prune=True)
    for _ in range(2):
        assert (sync(cases[:2], prune=True, **RESTORE).archived, len(fake.examples())) == (1, 2)
        assert (sync(cases, **RESTORE).created, len(fake.examples())) == (1, 3)
    assert sync(cases).unchanged == 3


def test_one_key_can_be_in_two_datasets(fake):
    assert [sync(plain_cases(1), f"langsmith:{name}").created for name in "ab"] == [1, 1]


def test_an_example_whose_metadata_was_wiped_is_still_found(fake):
    sync(plain_cases(1))
    fake.edit(example_of(fake, "k0")["id"], metadata={})
    assert (sync(plain_cases(1)).conflicts, len(fake.examples())) == (1, 1)


def test_attachments_and_schemas_are_reported_without_signed_urls(fake, sdk, run):
    dataset = sdk.create_dataset("qa", inputs_schema={"type": "object"})
    attached = {"inputs": {"q": "Q"}, "attachments": {"scan": ("image/png", b"png")}}
    sdk.create_examples(dataset_id=dataset.id, examples=[attached, {"inputs": {"q": "R"}}])
    result = run("sync", "langsmith:qa", "langsmith:copy", "--json")
    assert "1 of 2 examples have attachments" in result.output
    assert "input schema" in result.output
    copies = json.dumps([e["metadata"] for e in fake.examples()])
    assert '{"scan": "image/png"}' in copies
    assert SIGNATURE not in result.output + copies


def test_a_lookup_never_creates(fake):
    with pytest.raises(SourceError, match="does not exist"):
        caseport.sync("langsmith:typo", "langsmith:copy")
    with pytest.raises(UsageError, match="No dataset has the ID"):
        sync(plain_cases(1), f"langsmith:{uuid.uuid4()}")
    assert fake.writes == []


def test_namesakes_are_told_apart_by_id(fake):
    first, second = fake.add_dataset("qa"), fake.add_dataset("qa")
    with pytest.raises(UsageError, match=f"{first['id']}, {second['id']}"):
        sync(plain_cases(1))
    sync(plain_cases(1), f"langsmith:{second['id']}")
    assert len(fake.examples(second["id"])) == 1


def test_ls_pages_and_globs_copy_each_match(fake):
    for n in range(101):
        fake.add_dataset(f"empty-{n}")
    sync(plain_cases(2))
    assert len(caseport.ls("langsmith:")) == 102
    assert [(d.name, d.cases) for d in caseport.ls("langsmith:q*")] == [("qa", 2)]
    assert caseport.sync("langsmith:q*", "sandbox:").created == 2


def test_large_examples_go_in_smaller_batches(fake):
    cases = [Case(key=f"k{n}", input=str(n) * 3_000_000) for n in range(4)]
    assert sync(cases).created == 4
    assert sum(write.endswith("/examples") for write in fake.writes) == 2


@pytest.mark.parametrize("ending", ["", "/", "/api", "/api/v1/"])
def test_a_self_hosted_address_under_the_older_variables(fake, monkeypatch, ending):
    fake.prefix = "/smith/api/v1"
    monkeypatch.delenv("LANGSMITH_API_KEY")
    monkeypatch.delenv("LANGSMITH_ENDPOINT")
    monkeypatch.setenv("LANGCHAIN_API_KEY", API_KEY)
    monkeypatch.setenv("LANGCHAIN_ENDPOINT", f"{fake.url}/smith{ending}")
    assert sync(plain_cases(1)).created == 1


def test_an_organisations_key_needs_its_workspace(fake, monkeypatch):
    fake.workspace = "workspace-1"
    with pytest.raises(Denied, match="LANGSMITH_WORKSPACE_ID"):
        sync(plain_cases(1))
    monkeypatch.setenv("LANGSMITH_WORKSPACE_ID", fake.workspace)
    assert sync(plain_cases(1)).created == 1

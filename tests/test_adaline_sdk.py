"""The official SDK accepts the fake, and it and caseport read what the other wrote."""

import asyncio

import pytest
from adaline.main import Adaline
from adaline_api import models

import caseport
from caseport.testing import AWKWARD, CaseList
from tests.support.adaline import API_KEY, running
from tests.test_adaline import API_COLUMN, FAILED, IMAGE, INLINE, NOT_RUN, PDF


@pytest.fixture
def adaline(monkeypatch):
    with running(monkeypatch) as fake:
        yield fake


def with_sdk(fake, use):
    async def session():
        sdk = Adaline(api_key=API_KEY, host=fake.url)
        try:
            return await use(sdk)
        finally:
            await sdk.client.close()

    return asyncio.run(session())


def test_caseport_reads_what_the_sdk_writes(adaline):
    def values(question):
        return {"values": {"question": {"value": question}, "answer": {"value": "A"}}}

    async def write(sdk):
        [project] = (await sdk.projects.list()).projects
        request = models.CreateDatasetRequest(project_id=project.id, title="Made")
        where = {"dataset_id": (await sdk.datasets.create(dataset=request)).id}
        column = models.AddDatasetColumnsRequestColumnsInner.from_dict
        columns = [column({"name": name, "type": "static"}) for name in ("question", "answer")]
        assert len((await sdk.datasets.columns.create(**where, columns=columns)).columns) == 2
        rows = [models.DatasetRowInput.from_dict(values(text)) for text in ("One", "Two")]
        made = await sdk.datasets.rows.create(**where, rows=rows, values_by="columnName")
        first, second = made.rows
        patch = models.DatasetRowInput.from_dict(values("Uno"))
        updated = await sdk.datasets.rows.update(
            **where, row_id=first.id, row=patch, values_by="columnName"
        )
        await sdk.datasets.rows.delete(**where, row_id=second.id)
        return updated.id

    id = with_sdk(adaline, write)
    [case] = caseport.preview("adaline:Made").cases
    assert (case.key, case.input, case.expected) == (id, "Uno", "A")


def test_the_sdk_reads_what_caseport_writes_and_every_kind_of_cell(adaline):
    caseport.sync(CaseList(AWKWARD), "adaline:Ours")
    odd = [[cell] for cell in (IMAGE, INLINE, PDF, NOT_RUN, FAILED)]
    adaline.add_dataset("Odd", [API_COLUMN], odd)

    async def read(sdk):
        found = {}
        for summary in (await sdk.datasets.list(project_id=adaline.project)).datasets:
            dataset = await sdk.datasets.get(dataset_id=summary.id)
            page = await sdk.datasets.rows.list(dataset_id=summary.id, sort="createdAt:asc")
            first = dataset.columns[0].to_dict()["id"]
            found[summary.title] = [row.to_dict()["values"].get(first) for row in page.rows]
        return found

    found = with_sdk(adaline, read)
    assert len(found["Ours"]) == len(AWKWARD)
    assert found["Ours"][0] == {"modality": "text", "value": AWKWARD[0].input}
    assert [cell["modality"] for cell in found["Odd"]] == ["image", "image", "pdf", "api", "error"]

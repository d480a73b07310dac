"""What every adapter must do."""

import json
import logging
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import pytest
import stamina

import caseport
from caseport import plugins
from caseport.adapter import Context
from caseport.case import Case
from caseport.errors import CaseportError
from caseport.options import SyncOptions
from caseport.reporting.report import Report
from caseport.stored import read_holdings
from caseport.target import Record, Store, Target, WholeTarget
from caseport.testing.samples import AWKWARD, CaseList, plain_cases
from caseport.testing.wire import failing_from, losing_reply, on_the_wire

_PARTS = ("key", "input", "expected", "categories", "label", "description", "extra", "beside_input")


@dataclass(frozen=True)
class Tool:
    """How the suite reaches an adapter, whose server and variables are set up already."""

    address: str
    """With `{}` for a dataset's name."""
    page_size: int = 100
    """The most rows that one request reads."""
    secrets: Sequence[str] = ()
    seed: Callable[[str, Sequence[Case]], None] | None = None
    """For a source that is no target: put these cases into the tool under this name."""
    parts: Sequence[str] = _PARTS
    """The parts of a case that `seed` can put there."""
    cannot_hold: Collection[str] = ()
    """Keys of `AWKWARD` cases that the adapter's page says do not carry over."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Options for reading."""
    writing: Mapping[str, Any] = field(default_factory=dict)
    """Options for writing."""


class Conformance:
    """Subclass it as `TestSomething`, and give it a fixture named `tool`."""

    @pytest.fixture(autouse=True)
    def _retry_without_waiting(self) -> Iterator[None]:
        with stamina.set_testing(True, attempts=4):
            yield

    def test_awkward_values_come_back_equal(self, tool: Tool) -> None:
        cases = [case for case in AWKWARD if case.key not in tool.cannot_hold]
        _assert_holds(tool, _filled(tool, cases), cases)

    @pytest.mark.parametrize("past_a_page", [-1, 0, 1])
    def test_paging_edges(self, tool: Tool, past_a_page: int) -> None:
        cases = plain_cases(tool.page_size + past_a_page)
        _assert_holds(tool, _filled(tool, cases), cases)

    def test_a_read_that_fails_part_way_is_an_error(self, tool: Tool) -> None:
        cases = plain_cases(tool.page_size + 1)
        address = _filled(tool, cases)
        total = _requests(lambda: caseport.preview(address, **tool.options))
        for number in sorted({*range(min(total, 4)), total - 1}):
            with on_the_wire(failing_from(number, 500)), pytest.raises(CaseportError):
                caseport.preview(address, **tool.options)

    def test_secrets_stay_out_of_errors_and_logs(
        self, tool: Tool, caplog: pytest.LogCaptureFixture, capsys: pytest.CaptureFixture[str]
    ) -> None:
        caplog.set_level(logging.DEBUG)
        address = _filled(tool, plain_cases(2))
        preview = caseport.preview(address, **tool.options)
        said = [repr([preview.cases, preview.notes])]
        for status in (400, 401, 500):
            with on_the_wire(failing_from(0, status, " ".join(tool.secrets))):
                try:
                    caseport.preview(address, **tool.options)
                except CaseportError as error:
                    said.append(str(error))
        everything = "".join([*said, caplog.text, *capsys.readouterr()])
        assert [secret for secret in tool.secrets if secret in everything] == []

    def test_looking_creates_nothing(self, tool: Tool) -> None:
        address = _fresh(tool)
        assert _sync(tool, plain_cases(1), address, dry_run=True).created == 1
        for _ in range(2):
            with pytest.raises(CaseportError):
                caseport.preview(address)

    def test_a_second_run_writes_nothing(self, tool: Tool) -> None:
        cases, address = (
            [case for case in AWKWARD if case.key not in tool.cannot_hold],
            _fresh(tool),
        )
        _sync(tool, cases, address)
        with on_the_wire() as reads:
            assert caseport.verify(CaseList(cases), address, **tool.writing).ok
        with on_the_wire() as requests:
            assert _sync(tool, cases, address).unchanged == len(cases)
        assert sorted(requests) == sorted(reads)

    def test_an_update_keeps_the_id_and_can_remove_fields(self, tool: Tool) -> None:
        address = _fresh(tool)
        before = Case(
            key="k",
            input="Q",
            expected={"a": 1, "b": 2},
            categories=["c"],
            label="l",
            extra={"x": 1},
        )
        _sync(tool, [before], address)
        [first] = _records(address)
        for after in (
            Case(key="k", input="R", expected={"a": 1}),
            Case(key="k", input={"v": "R", "w": 1}),
        ):
            assert _sync(tool, [after], address).updated == 1
            assert _sync(tool, [after], address).unchanged == 1
            _assert_holds(tool, address, [after])
        assert [record.id for record in _records(address)] == [first.id]

    def test_a_reviewers_edit_is_kept(self, tool: Tool) -> None:
        [case], address = plain_cases(1), _fresh(tool)
        _sync(tool, [case], address)
        with ExitStack() as cleanup:
            _edit(_open(address, cleanup), expected="Corrected.")
        assert _sync(tool, [case], address).kept == 1
        assert _sync(tool, [case.model_copy(update={"input": "Reworded?"})], address).updated == 1
        _assert_holds(tool, address, [Case(key=case.key, input="Reworded?", expected="Corrected.")])

    def test_a_lost_reply_makes_no_duplicate(self, tool: Tool) -> None:
        first = plain_cases(2)
        second = [case.model_copy(update={"expected": "Revised."}) for case in plain_cases(3)]

        def two_runs(address: str) -> list[int]:
            reports = [_sync(tool, first, address), _sync(tool, second, address)]
            return [count for report in reports for count in (report.created, report.updated)]

        for number in range(_requests(lambda: two_runs(_fresh(tool)))):
            address = _fresh(tool)
            with on_the_wire(losing_reply(number)):
                assert two_runs(address) == [2, 0, 1, 2]
            assert len(_records(address)) == 3
            _assert_holds(tool, address, second)

    def test_a_pruned_case_goes_and_can_return(self, tool: Tool) -> None:
        cases, address = plain_cases(3), _fresh(tool)
        _sync(tool, cases, address)
        with ExitStack() as cleanup:
            if not _open(address, cleanup).prunes:
                pytest.skip("this target can neither archive nor delete")
        for _ in range(2):
            assert _sync(tool, cases[:2], address, prune=True).archived == 1
            _assert_holds(tool, address, cases[:2])
            assert _sync(tool, cases, address).created == 1
            _assert_holds(tool, address, cases)


def _name() -> str:
    return f"suite-{uuid.uuid4().hex[:12]}"


def _fresh(tool: Tool) -> str:
    if tool.seed:
        pytest.skip("this adapter is a source only")
    return tool.address.format(_name())


def _filled(tool: Tool, cases: Sequence[Case]) -> str:
    name = _name()
    if tool.seed:
        tool.seed(name, cases)
    else:
        assert _sync(tool, cases, tool.address.format(name)).created == len(cases)
    return tool.address.format(name)


def _sync(tool: Tool, cases: Sequence[Case], address: str, **options: object) -> Report:
    report = caseport.sync(CaseList(cases), address, **tool.writing, **options)
    assert report.ok, report.to_dict()
    return report


def _assert_holds(tool: Tool, address: str, cases: Sequence[Case]) -> None:
    def spelled(found: Sequence[Case]) -> list[str]:
        # As JSON text, since Python takes 0 for false.
        parts = ({part: getattr(case, part) for part in tool.parts} for case in found)
        return sorted(json.dumps(one, sort_keys=True, ensure_ascii=False) for one in parts)

    preview = caseport.preview(address, **tool.options)
    assert [(entry.place, entry.reason) for entry in preview.entries] == []
    assert spelled(preview.cases) == spelled(cases)


def _requests(action: Callable[[], object]) -> int:
    with on_the_wire() as requests:
        action()
    if not requests:
        pytest.skip("this adapter makes no request through caseport's Http")
    return len(requests)


def _open(address: str, cleanup: ExitStack) -> Store:
    return plugins.open_target(address, Context(SyncOptions(), cleanup))


def _records(address: str) -> Sequence[Record]:
    with ExitStack() as cleanup:
        return read_holdings(_open(address, cleanup)).records


def _edit(store: Store, **fields: object) -> None:
    """Change the only record as a person would: its content, and not its marker."""
    holdings = read_holdings(store)
    [record] = holdings.records
    edited = replace(record, fields=record.fields | fields)
    if isinstance(store, WholeTarget):
        store.replace(store.render([edited], holdings.input_name))
    elif isinstance(store, Target):
        store.prepare([Case(key=record.key, **edited.fields)], holdings.input_name)
        store.update(record, edited.fields, record.marker)

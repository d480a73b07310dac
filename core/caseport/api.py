"""The Python API: the command line's verbs, with its options as keyword arguments."""

from caseport.accounts import list_datasets, run_all
from caseport.adapter import AnySource, AnyTarget, Dataset
from caseport.engine import Job, run_preview
from caseport.options import ReadOptions, SyncOptions, VerifyOptions
from caseport.report import Preview, Report


def sync(source: AnySource, target: AnyTarget, **options: object) -> Report:
    """Copy cases from `source` to `target`. Running it again is always safe.

    `source` is an address, a path or an open file. Options are the command line's, as in
    `expected="Best Answer", dry_run=True`. Where the command would exit with 2, having written
    nothing, this raises a `CaseportError`; otherwise check the report's `ok`.
    """
    return run_all(Job(source, target, SyncOptions.parse(options)))


def verify(source: AnySource, target: AnyTarget, **options: object) -> Report:
    """Compare both sides and write nothing. The report is `ok` if a sync has nothing to do."""
    return run_all(Job(source, target, VerifyOptions.parse(options)))


def preview(source: AnySource, **options: object) -> Preview:
    """Read `source` into cases, as a task and a scorer would get them."""
    return run_preview(source, ReadOptions.parse(options))


def ls(tool: str) -> list[Dataset]:
    """List the datasets of a tool, as in `ls("atlan:")`."""
    return list_datasets(tool)

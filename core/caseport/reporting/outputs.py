"""The files that a run writes beside its target."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from caseport.errors import UsageError
from caseport.options import VerifyOptions
from caseport.reporting.rejects import is_rejects_file, write_rejects
from caseport.reporting.report import Report


def check_outputs(options: VerifyOptions, *addresses: object) -> None:
    """Refuse, before any write, a path that would fail or that holds something else."""
    if options.rejects:
        check_output("--rejects", options.rejects, is_rejects_file, *addresses)
    if options.report:
        from caseport.reporting.page import SIGNATURE

        start = SIGNATURE.encode()
        others = (*addresses, options.rejects)
        check_output("--report", options.report, lambda f: f.read(len(start)) == start, *others)


def check_output(
    option: str, path: Path, is_ours: Callable[[BinaryIO], bool], *addresses: object
) -> None:
    """Only a file that an earlier run wrote for this option may be replaced."""
    try:
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UsageError(f"{option} {path}: name a file in a folder that can be written to.")
        named = [os.path.realpath(one) for one in addresses if isinstance(one, str | Path)]
        is_taken = os.path.realpath(path) in named
        if not is_taken and path.is_file() and path.stat().st_size:
            with path.open("rb") as existing:
                is_taken = not is_ours(existing)
    except (OSError, ValueError) as error:
        raise UsageError(f"{option} {path}: {getattr(error, 'strerror', error)}.") from None
    if is_taken:
        raise UsageError(
            f"{option} {path}: it holds something else and would be overwritten. Name another."
        )


def write_outputs(options: VerifyOptions, report: Report) -> None:
    """A file that cannot be written is an error in the report."""
    try:
        if options.rejects:
            write_rejects(options.rejects, report)
        if options.report:
            from caseport.reporting.page import write_page

            write_page(options.report, report)
    except OSError as error:
        report.errors.append(f"{error.filename or 'A report'} was not written: {error.strerror}.")

"""The files that a run writes beside its target."""

from caseport.options import VerifyOptions
from caseport.rejects import check_rejects_path, write_rejects
from caseport.report import Report


def check_outputs(options: VerifyOptions) -> None:
    """Refuse, before any write, a path that would fail."""
    if options.rejects:
        check_rejects_path(options.rejects)


def write_outputs(options: VerifyOptions, report: Report) -> None:
    """A file that cannot be written is an error in the report."""
    if options.rejects:
        try:
            write_rejects(options.rejects, report)
        except OSError as error:
            report.errors.append(f"--rejects {options.rejects}: {error.strerror}.")

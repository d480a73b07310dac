"""What a spreadsheet does to the cells of a CSV file: it runs formulas, and retypes numbers."""

import re
from decimal import Decimal

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(
    r"[-+]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,3})?"
)
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")
_ALWAYS_SHOWN = 9
_ISO_DATE = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
_LOCAL_DATE = re.compile(r"([0-9]{1,4})[./]([0-9]{1,2})[./]([0-9]{1,4})")


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet might run this cell."""
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def fragility(cell: str) -> str | None:
    """Why a spreadsheet may save this cell in another spelling. It treats each kind alike."""
    if _NUMBER.fullmatch(cell):
        if not _PLAIN_NUMBER.fullmatch(cell):
            return "exponent" if "e" in cell.lower() else "padding"
        return f"{len(cell)} places" if len(cell) > _ALWAYS_SHOWN else None
    if cell.lower() in ("true", "false") and not cell.isupper():
        return "truth"
    return "date" if _ISO_DATE.fullmatch(cell) else None


def is_respelled(written: str, cell: str) -> bool:
    """Whether `cell` is what a spreadsheet makes of `written`, as `7` is of `007`."""
    if cell == written or not fragility(written):
        return False
    if date := _ISO_DATE.fullmatch(written):
        local = _LOCAL_DATE.fullmatch(cell)
        return local is not None and _numbers(local) == _numbers(date)
    if not _NUMBER.fullmatch(written):
        return cell == written.upper()
    cell = cell.replace(",", ".")
    if not _NUMBER.fullmatch(cell):
        return False
    before, after = Decimal(written), Decimal(cell)
    if "E" in cell:
        return Decimal(f"{before:.{len(after.as_tuple().digits) - 1}E}") == after
    return after in (before, *(Decimal(f"{before:.{digits}G}") for digits in (9, 10, 15)))


def _numbers(date: re.Match[str]) -> list[int]:
    return sorted(int(part) % 100 for part in date.groups())

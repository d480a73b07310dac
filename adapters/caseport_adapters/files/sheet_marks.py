"""What calamine leaves out of a sheet: its errors, how its numbers are shown, and its extent."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from caseport_adapters.files.limits import check_grid, check_size

Cell = tuple[int, int]

_BUILT_IN = {"2": "0.00", "9": "0%", "10": "0.00%"}
_SHOWN_AS = re.compile(r"0{2,20}|0\.0{1,15}|0(\.0{1,15})?%")
_LOOKS = re.compile(r"_.|\[[A-Za-z]+ ?[0-9]*\]|\\? ")
"""Padding, colours and spaces."""
_PERCENT = re.compile(r"\+?[#,0]+(?:(\.0+)#*|\.#*)?%")
_FILLED = re.compile(rb'<(?:\w+:)?c\s([^<>]*?\br="([A-Z]{1,3})([0-9]{1,7})"[^<>]*)(?<!/)>')
_SHARED = re.compile(rb't="s"[^<>]{0,99}><v>([0-9]{1,9})<')
_STYLE = re.compile(rb'\bs="([0-9]{1,9})"')
_FORMULA_ALONE = re.compile(
    rb"\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v\s*/>|<v></v>)?\s*</"
)


@dataclass
class Marks:
    """By row and column, from 0."""

    faults: dict[Cell, str] = field(default_factory=dict)
    formats: dict[Cell, str] = field(default_factory=dict)


def read_marks(package: ZipFile, sheet: str, name: str) -> Marks:
    """Refuse a sheet that is too wide to lay out, since that would end the process."""
    xml, formats = package.read(_part(package, sheet)), _number_formats(package)
    _check_shared_text(package, xml, name)
    marks, columns, last_row = Marks(), dict[bytes, int](), 0
    for cell in _FILLED.finditer(xml):
        attributes, letters, row = cell[1], cell[2], int(cell[3])
        last_row = max(last_row, row)
        if letters not in columns:
            columns[letters] = sum((c - 64) * 26**n for n, c in enumerate(reversed(letters)))
        where = row - 1, columns[letters] - 1
        if b't="s"' in attributes:
            continue
        if b't="e"' in attributes:
            marks.faults[where] = "shows an error, such as #N/A. Mend it, or clear it"
        elif b't="str"' not in attributes and _FORMULA_ALONE.match(xml, cell.end()):
            marks.faults[where] = "is a formula with no saved result. Save the file from Excel"
        elif formats and (style := _STYLE.search(attributes)) and int(style[1]) in formats:
            marks.formats[where] = formats[int(style[1])]
    check_grid(last_row, max(columns.values(), default=0), name)
    return marks


def _check_shared_text(package: ZipFile, xml: bytes, name: str) -> None:
    """A workbook holds a text once, however many cells show it."""
    if "xl/sharedStrings.xml" in package.namelist():
        sizes = dict(enumerate(map(len, package.read("xl/sharedStrings.xml").split(b"</si>"))))
        size = sum(sizes.get(int(index), 0) for index in _SHARED.findall(xml))
        check_size(size, name, unpacked=True)


def _part(package: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(package.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    [attributes] = [one.attrib for one in sheets if one.get("name") == sheet]
    [link] = [value for name, value in attributes.items() if name.endswith("}id")]
    links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    [target] = [one.attrib["Target"] for one in links if one.get("Id") == link]
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _number_formats(package: ZipFile) -> dict[int, str]:
    """The styles that pad a number with zeros, or show it as a percentage."""
    if "xl/styles.xml" not in package.namelist():
        return {}
    styles = ElementTree.fromstring(package.read("xl/styles.xml"))
    codes = _BUILT_IN | {
        one.get("numFmtId", ""): one.get("formatCode", "")
        for one in styles.iterfind("{*}numFmts/*")
    }
    used = (codes.get(one.get("numFmtId", ""), "") for one in styles.iterfind("{*}cellXfs/*"))
    return {n: code for n, code in enumerate(map(_bare, used)) if _SHOWN_AS.fullmatch(code)}


def _bare(code: str) -> str:
    """A format's section for positive numbers, without what only changes their looks."""
    code = _LOOKS.sub("", code.partition(";")[0])
    percent = _PERCENT.fullmatch(code)
    return f"0{percent[1] or ''}%" if percent else code

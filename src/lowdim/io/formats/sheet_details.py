"""What calamine does not report of a sheet: what is hidden, number formats, and merges in ODS."""

import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any
from xml.etree import ElementTree

from lowdim.io.originals import NumberFormat, is_zero_padded
from lowdim.io.source import Source

Place = tuple[int, int]  # a row and a column, from 0
MOST_COLUMNS = 2**14


@dataclass
class SheetDetails:
    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: int = 0
    formats: dict[Place, NumberFormat] = field(default_factory=dict)
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # first and last cell
    uncalculated: list[Place] = field(default_factory=list)  # formulas with no stored value


def details_of(source: Source, sheet: str, all_formats: bool) -> SheetDetails:
    """One sheet's details. Without `all_formats`, formats are read only if one pads zeros."""
    if not source.start.startswith(b"PK"):
        return _of_xls(source, sheet)
    with source.open() as file, zipfile.ZipFile(file) as archive:
        if "content.xml" in archive.namelist():
            return _of_ods(archive.read("content.xml"), sheet)
        book = _related(archive, "")["officeDocument"]
        if book.endswith(".bin"):
            return _of_xlsb(archive, book, sheet)
        return _of_xlsx(archive, book, sheet, all_formats)


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Any) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


def _related(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts that this one refers to, by their ids and by their kinds."""
    folder, name = posixpath.split(part)
    spelled = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    found = {}
    listing = archive.read(spelled[posixpath.join(folder, "_rels", f"{name}.rels").lower()])
    for each in ElementTree.fromstring(listing):
        target = posixpath.normpath(posixpath.join("/", folder, each.attrib["Target"]))[1:]
        if target.lower() in spelled:
            kind = each.attrib["Type"].rpartition("/")[2]
            found[each.attrib["Id"]] = found[kind] = spelled[target.lower()]
    return found


def _of_xlsx(archive: zipfile.ZipFile, book: str, sheet: str, all_formats: bool) -> SheetDetails:
    parts, details = _related(archive, book), SheetDetails()
    entries = map(_attributes, ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet"))
    xml = archive.read(parts[{entry["name"]: entry["id"] for entry in entries}[sheet]])
    if b"hidden" in xml:
        details.hidden_rows = len(re.findall(rb"""row [^<>]{0,200}?hidden=["'](?:1|true)""", xml))
    details.uncalculated = _uncalculated(xml, b"fullCalcOnLoad" in archive.read(book))
    styles = _number_formats(archive.read(parts["styles"])) if "styles" in parts else {}
    wants_formats = (
        any(styles.values()) if all_formats else any(map(is_zero_padded, styles.values()))
    )
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        tag = _local(element.tag)
        if tag == "col" and (element.get("hidden") in ("1", "true") or element.get("width") == "0"):
            last = min(int(element.attrib["max"]), MOST_COLUMNS)
            details.hidden_columns.update(range(int(element.attrib["min"]) - 1, last))
        elif tag == "row" and not wants_formats:
            break
        elif tag == "row":
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_number(letters.encode()) - 1 if letters else column + 1
                if number_format := styles.get(cell.get("s", "0")):
                    details.formats[row, column] = number_format
            element.clear()
    return details


def _uncalculated(xml: bytes, is_stale: bool) -> list[Place]:
    """Programs that write formulas store no value, or store 0 and ask for a new calculation."""
    pattern = rb'<c r="([A-Z]+)(\d+)"([^<>]*+)><f[^<>]*+>(?:[^<>]*+</f>)?(?:<v>([^<>]*+)</v>)?'
    found = re.findall(pattern, xml) if b"<f" in xml else []
    are_zeros = is_stale and all(value in (b"", b"0") for *_, value in found)
    return [
        (int(row) - 1, column_number(letters) - 1)
        for letters, row, kind, value in found
        if are_zeros or not (value or b'"str"' in kind)
    ]


def column_number(letters: bytes) -> int:
    """The number of a column such as "AB", where "A" is 1."""
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _number_formats(xml: bytes) -> dict[str, NumberFormat]:
    """The number format of each cell style, by the style's number."""
    root = ElementTree.fromstring(xml)
    codes = {x.get("numFmtId"): x.get("formatCode") for x in root.iterfind("{*}numFmts/{*}numFmt")}
    ids = (style.get("numFmtId", "0") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(at): codes.get(id_) or int(id_) for at, id_ in enumerate(ids)}


def _of_xlsb(archive: zipfile.ZipFile, book: str, sheet: str) -> SheetDetails:
    sheet_entry, column_info, rows_begin = 156, 60, 145  # kinds of record
    ids, details = {}, SheetDetails()
    for kind, data in _records(archive.read(book)):
        if kind == sheet_entry:
            id_end = 12 + 2 * struct.unpack_from("<I", data, 8)[0]
            name_end = id_end + 4 + 2 * struct.unpack_from("<I", data, id_end)[0]
            ids[data[id_end + 4 : name_end].decode("utf-16-le")] = data[12:id_end].decode(
                "utf-16-le"
            )
    for kind, data in _records(archive.read(_related(archive, book)[ids[sheet]])):
        if kind == rows_begin:
            break
        if kind == column_info:
            first, last, width, _, flags = struct.unpack_from("<IIIIH", data)
            if flags & 1 or not width:
                details.hidden_columns.update(range(first, min(last + 1, MOST_COLUMNS)))
    return details


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The kind and the content of each binary record. Kinds and lengths are varints."""
    file = io.BytesIO(data)

    def number() -> int:
        value = 0
        for shift in range(0, 28, 7):
            value |= ((byte := file.read(1)[0]) & 0x7F) << shift
            if byte < 0x80:
                break
        return value

    while file.tell() < len(data):
        yield number(), file.read(number())


def _of_ods(xml: bytes, sheet: str) -> SheetDetails:
    details = SheetDetails()
    if not re.search(rb"visibility=|rows-spanned=|<text:p>0\d+<", xml):
        return details
    is_wanted, row, column, described = False, 0, 0, 0
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        tag = _local(element.tag)
        if (
            event == "end"
            and tag == "p"
            and is_wanted
            and re.fullmatch(r"0\d+", element.text or "")
        ):
            # The cell that has just begun holds its value as it is shown.
            details.formats[row, column - 1] = "0" * len(element.text)
        if event == "end" and tag != "table-row":
            continue
        given = _attributes(element)
        is_hidden = given.get("visibility", "visible") != "visible"
        repeats = int(given.get("number-columns-repeated", given.get("number-rows-repeated", 1)))
        if tag == "table":
            is_wanted = given.get("name") == sheet
        elif event == "end":
            row, column = row + repeats * is_wanted, 0
            details.hidden_rows += repeats if is_wanted and is_hidden else 0
            element.clear()
        elif is_wanted and tag == "table-column":
            if is_hidden:
                details.hidden_columns.update(
                    range(described, min(described + repeats, MOST_COLUMNS))
                )
            described += repeats
        elif is_wanted and tag in ("table-cell", "covered-table-cell"):
            if (height := int(given.get("number-rows-spanned", 1))) > 1:
                details.merged.append(((row, column), (row + height - 1, column)))
            column += repeats
    return details


def _of_xls(source: Source, name: str) -> SheetDetails:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=source.data[:], formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    sheet = book.sheet_by_name(name)
    codes = [getattr(book.format_map.get(x.format_key), "format_str", None) for x in book.xf_list]
    return SheetDetails(
        {at for at, column in sheet.colinfo_map.items() if column.hidden or not column.width},
        sum(bool(row.hidden) for row in sheet.rowinfo_map.values()),
        {
            (row, column): code
            for row in range(sheet.nrows)
            for column in range(sheet.ncols)
            if (code := codes[sheet.cell_xf_index(row, column)]) not in (None, "General")
        },
    )

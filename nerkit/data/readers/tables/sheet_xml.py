"""What calamine does not tell of a sheet of an .xlsx file: its extent, and how some cells are shown."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,9})(\d{1,10})"[^>]*(?<!/)>')
_STYLE = re.compile(rb'\bs="(\d+)"')
_WHOLE_NUMBER = re.compile(rb"<(?:\w+:)?v>(-?\d{1,40})<")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_VALUE = re.compile(rb"<(?:\w+:)?(?:v>[^<]|is>)")
_TYPE = re.compile(rb'\bt="(\w+)"')
_END_OF_CELL = re.compile(rb"</(?:\w+:)?c>")
_LONG_NUMBER = re.compile(rb"v>-?\d{16}")
_LONGEST_CELL = 1 << 18
# The pieces of a number format: text in quotes, an escaped character, or any other character.
_FORMAT_PIECE = re.compile(r'"([^"]*)"|\\(.)|(.)')

Position = tuple[int, int]
"""A cell's row and column, both counted from 1."""


@dataclass
class SheetFacts:
    """What one pass over a sheet's XML shows.

    Attributes:
        last_row: The last row that holds anything.
        last_column: The last such column.
        filled_count: The number of cells that hold anything.
        exact: The cells whose float would mislead: numbers shown with leading zeros, and long integers.
        uncomputed: The formulas that were saved without a value.
    """

    last_row: int = 0
    last_column: int = 0
    filled_count: int = 0
    exact: dict[Position, str | int] = field(default_factory=dict)
    uncomputed: set[Position] = field(default_factory=set)


def facts_of(archive: zipfile.ZipFile, sheet: str) -> SheetFacts:
    """The facts of the named sheet. There are none in a zip file of another kind, such as OpenDocument."""
    facts = SheetFacts()
    member = _member_of(archive, sheet)
    if member is None:
        return facts
    padded_styles = _padded_styles(archive)
    for xml in _whole_cells(archive, member):
        addresses = _CELL.findall(xml)
        facts.filled_count += len(addresses)
        facts.last_row = max([facts.last_row, *(int(row) for _, row in addresses)])
        columns = map(_column_number, {letters for letters, _ in addresses})
        facts.last_column = max([facts.last_column, *columns])
        if padded_styles or _FORMULA.search(xml) or _LONG_NUMBER.search(xml):
            _note_special_cells(xml, padded_styles, facts)
    return facts


def _note_special_cells(xml: bytes, padded_styles: dict[int, str], facts: SheetFacts) -> None:
    for cell in _END_OF_CELL.split(xml):
        opening = _CELL.search(cell)
        if opening is None:
            continue
        position = int(opening[2]), _column_number(opening[1])
        kind = declared[1] if (declared := _TYPE.search(opening[0])) else b"n"
        number = _WHOLE_NUMBER.search(cell) if kind == b"n" else None
        style = int(styled[1]) if (styled := _STYLE.search(opening[0])) else 0
        if number and style in padded_styles and number[1].isdigit():
            facts.exact[position] = _padded(number[1].decode(), padded_styles[style])
        elif number and _LONG_NUMBER.search(cell):
            facts.exact[position] = int(number[1])
        # A formula that gave empty text has no value either, but has the type of text.
        elif kind == b"n" and _FORMULA.search(cell) and not _VALUE.search(cell):
            facts.uncomputed.add(position)


def _whole_cells(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """The sheet's XML in pieces, each of which ends with a cell."""
    with archive.open(member) as stream:
        rest = b""
        while chunk := stream.read(1 << 20):
            xml = rest + chunk
            end = max(xml.rfind(b"/c>"), xml.rfind(b":c>"), len(xml) - _LONGEST_CELL, 0) + len(b"/c>")
            yield xml[:end]
            rest = xml[end:]
        yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _elements(archive: zipfile.ZipFile, member: str, path: str) -> list[Element]:
    if member not in archive.namelist():
        return []
    return list(ElementTree.fromstring(archive.read(member)).iterfind(path))


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "{*}Relationship")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    members = {name.lower(): name for name in archive.namelist()}
    for element in _elements(archive, "xl/workbook.xml", "{*}sheets/{*}sheet"):
        if element.get("name") == sheet:
            link_id = next((value for key, value in element.items() if key.endswith("}id")), None)
            below_xl = targets.get(link_id, "").removeprefix("/").removeprefix("xl/")
            return members.get(f"xl/{below_xl}".lower())
    return None


def _padded_styles(archive: zipfile.ZipFile) -> dict[int, str]:
    """The number formats that make an id of a number, such as ``00000`` or ``"P-"000``, by their styles."""
    formats = {}
    for element in _elements(archive, "xl/styles.xml", "{*}numFmts/{*}numFmt"):
        code = element.get("formatCode", "").removesuffix(";@")
        bare = "".join(character for _, _, character in _FORMAT_PIECE.findall(code))
        if bare.count("0") > 1 and set(bare) <= set("0- ()"):
            formats[element.get("numFmtId")] = code
    styles = [style.get("numFmtId") for style in _elements(archive, "xl/styles.xml", "{*}cellXfs/{*}xf")]
    return {index: formats[number] for index, number in enumerate(styles) if number in formats}


def _padded(digits: str, code: str) -> str:
    """A number as the format shows it. Each 0 takes a digit, and the first also takes those left over."""
    pieces = _FORMAT_PIECE.findall(code)
    slot_count = sum(bare == "0" for _, _, bare in pieces)
    digits = digits.zfill(slot_count)
    first_length = len(digits) - slot_count + 1
    slots = iter([digits[:first_length], *digits[first_length:]])
    return "".join(
        next(slots) if bare == "0" else quoted + escaped + bare for quoted, escaped, bare in pieces
    )

"""Blocks as terminal text."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

lazy from tabulate import tabulate

from kubectl_units.output.report import Block, Styled, Table, Text
from kubectl_units.output.safe import printable

_COLOURS = {"good": "32", "bad": "1;31", "warn": "33", "bold": "1"}
_GUTTER = 2
_NARROWEST_PROSE = 30


class Screen(NamedTuple):
    width: int | None  # what tables should fit; None leaves them whole
    terminal: bool = False  # prose is wrapped only there, so that a pipe gets one sentence a line
    colour: bool = False

    def paint(self, text: str, like: str) -> str:
        return f"\x1b[{_COLOURS[like.tone]}m{text}\x1b[0m" if self.colour and isinstance(like, Styled) else text


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, max(width, _NARROWEST_PROSE), break_long_words=False, break_on_hyphens=False)


def _fit(table: Table, cells: list[Sequence[str]], width: int | None) -> tuple[dict[int, str], int]:
    """The columns to show, with their headers, and the width that remains for the last one."""
    headers = {index: column.header for index, column in enumerate(table.columns)}
    if width is None:
        return headers, 0
    widths = [max(map(len, column), default=0) for column in cells]
    if table.wrap_last:
        widths[-1] = min(widths[-1], _NARROWEST_PROSE)

    def excess() -> int:
        used = sum(max(widths[index], len(header)) + _GUTTER for index, header in headers.items())
        return table.indent + used - _GUTTER - width

    if excess() > 0:
        headers = {index: column.short or column.header for index, column in enumerate(table.columns)}
    for index in sorted(headers, key=lambda index: -table.columns[index].spare):
        if table.columns[index].spare and excess() > 0:
            del headers[index]
    return headers, widths[-1] - excess()


def table_lines(table: Table, screen: Screen, *, with_headers: bool = True) -> Iterator[str]:
    if not table.rows:
        return
    original = list(zip(*table.rows, strict=True))
    cells: list[Sequence[str]] = [c if "".join(c).isprintable() else [printable(cell) for cell in c] for c in original]
    headers, room = _fit(table, cells, screen.width)
    if screen.colour:
        cells = [list(map(screen.paint, safe, raw, strict=True)) for safe, raw in zip(cells, original, strict=True)]
    rows: list[Sequence[str]] = list(zip(*(cells[index] for index in headers), strict=True))
    if table.wrap_last and screen.width is not None:
        rows = [
            [*(row[:-1] if not number else [""] * (len(row) - 1)), piece]
            for row in rows
            for number, piece in enumerate(_wrap(row[-1], room) or [""])
        ]
    # Headers go in as a row: tabulate would pad real ones by two more columns each.
    if with_headers and any(headers.values()):
        rows.insert(0, list(headers.values()))
    align = ["right" if table.columns[index].right else "left" for index in headers]
    text = tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=align)
    yield textwrap.indent(text, " " * table.indent) if table.indent else text
    if hidden := [column.header for index, column in enumerate(table.columns) if index not in headers]:
        yield from _text_lines(Text(f"Left out to fit: {', '.join(hidden)} (see -o wide).", table.indent), screen)


def _text_lines(block: Text, screen: Screen) -> Iterator[str]:
    text, margin = printable(block.text), block.indent + 2 * block.bullet
    pieces = _wrap(text, screen.width - margin) if screen.terminal and screen.width else [text]
    for number, piece in enumerate(pieces or [""]):
        lead = "- " if block.bullet and not number else ""
        yield (lead.rjust(margin) + screen.paint(piece, block.text)).rstrip()


def lines(blocks: Iterable[Block], screen: Screen, *, wide: bool) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Table):
            yield from table_lines(block, screen._replace(width=None) if wide else screen)
        elif isinstance(block, Text):
            yield from _text_lines(block, screen)
        else:
            yield from (" " * block.indent + screen.paint(printable(line), line) for line in block.lines)

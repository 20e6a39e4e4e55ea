"""A report in the format that `-o` names."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import msgspec

from kubectl_units.output import safe
from kubectl_units.output import screen as terminal
from kubectl_units.output.report import Block, Report, Table, Text

_RUN = 8
_PLAIN_YAML = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z][A-Za-z0-9_./-]*")
# JSON may carry these raw, but terminals act on some and YAML forbids others.
_UNSAFE = re.compile("[\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


def _escaped(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _parts(value: Any) -> list[Any]:
    """A long list in short runs: `why -A` has every node for every pod, which can come to hundreds of megabytes."""
    if not (isinstance(value, list) and value):
        return [value]
    return [value[start : start + _RUN] for start in range(0, len(value), _RUN)]


@cache
def _yaml_text(text: str) -> str:
    return text if _PLAIN_YAML.fullmatch(text) else _escaped(json.dumps(text, ensure_ascii=False))


def _yaml(value: Any, margin: str) -> str:
    """What follows a key's colon. PyYAML's dumper needs ten times as long for a large cluster."""
    kind = type(value)
    if kind is int:
        return f" {value}"
    if isinstance(value, str):
        return " " + _yaml_text(value)
    if not value or kind is bool or kind is float:
        return " " + json.dumps(value)
    inner = margin + "  "
    if kind is dict:
        return "".join([f"{margin}{_yaml_text(key)}:{_yaml(item, inner)}" for key, item in value.items()])
    return "".join([f"{margin}- {_yaml(item, inner).lstrip()}" for item in value])


def _yaml_pieces(data: dict[str, Any]) -> Iterator[str]:
    for key, value in data.items():
        yield f"{key}:"
        yield from (_yaml(part, "\n  ") for part in _parts(value))
        yield "\n"


def _json_pieces(data: dict[str, Any]) -> Iterator[str]:
    for position, (key, value) in enumerate(data.items()):
        yield f'{"," if position else "{"}\n  "{key}": '
        parts = _parts(value)
        for number, part in enumerate(parts, 1):
            # Formatted inside a list, to get the indentation of its place.
            text = _escaped(msgspec.json.format(msgspec.json.encode([part])).decode())[len("[\n  ") : -len("\n]")]
            if number > 1:
                text = "," + text.removeprefix("[")
            yield text.removesuffix("\n  ]") if number < len(parts) else text
    yield "\n}\n"


def _csv(table: Table, with_headers: bool) -> str:
    text, cell = io.StringIO(), cache(safe.spreadsheet)
    writer = csv.writer(text, lineterminator="\n")
    if with_headers:
        writer.writerow(cell(column.header) for column in table.columns)
    writer.writerows(map(cell, row) for row in table.rows)
    return text.getvalue().removesuffix("\n")


def _markdown(blocks: Iterable[Block]) -> Iterator[str]:
    cell = cache(safe.markdown)
    for block in blocks:
        if isinstance(block, Table):
            if block.rows:
                rule = ["---:" if column.right else "---" for column in block.columns]
                rows = [[cell(column.header) for column in block.columns], rule]
                rows += [list(map(cell, row)) for row in block.rows]
                yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
        elif isinstance(block, Text):
            if block.text:
                yield "- " * block.bullet + cell(block.text)
        else:
            text = "\n".join(map(safe.printable, block.lines))
            fence = "```" + max(re.findall("`+", text), default="")
            yield f"{fence}\n{text}\n{fence}"


def _text(report: Report, form: str, screen: terminal.Screen, headers: bool) -> str:
    if form == "csv":
        return _csv(report.records(), headers)
    if form == "markdown":
        return "\n\n".join(_markdown(report.blocks()))
    if not headers:
        return "\n".join(terminal.table_lines(report.records(), screen._replace(width=None), with_headers=False))
    return "\n".join(terminal.lines(report.blocks(), screen, wide=form == "wide"))


def render(report: Report, form: str, warnings: list[str], screen: terminal.Screen, *, headers: bool) -> Iterable[str]:
    """Pieces to write in turn. Whatever can fail has done so before the first, so no answer stops half-way."""
    if form in ("json", "yaml"):
        data = {**report.data(), "warnings": warnings}
        return _json_pieces(data) if form == "json" else _yaml_pieces(data)
    text = _text(report, form, screen, headers)
    return (text, "\n") if text else ()

"""What a command hands over for printing."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct

FORMATS = ("table", "wide", "json", "yaml", "csv", "markdown")


class Styled(str):
    """Text with a tone, shown as colour on a terminal."""

    tone: str


def styled(text: str, tone: str) -> str:
    """`tone` is good, bad, warn, bold or empty."""
    if not tone:
        return text
    result = Styled(text)
    result.tone = tone
    return result


class Column(Struct):
    header: str
    right: bool = False
    # When a table is too wide, headers shorten; then columns are left out, the highest `spare` first.
    short: str = ""
    spare: int = 0


class Table(Struct):
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    indent: int = 0
    wrap_last: bool = False  # the last column is prose, and may take several lines


class Text(Struct):
    text: str
    indent: int = 0
    bullet: bool = False


class Verbatim(Struct):
    """Lines that are never wrapped: something to paste, or a bar."""

    lines: Sequence[str]
    indent: int = 0


Block = Table | Text | Verbatim
GAP = Text("")


def headline(text: str, tone: str = "bold") -> Text:
    return Text(styled(text, tone))


class Report(Struct):
    """Each form is built only if it is asked for."""

    data: Callable[[], dict[str, Any]]  # JSON and YAML
    blocks: Callable[[], Iterable[Block]]  # table, wide and Markdown
    records: Callable[[], Table]  # CSV and --no-headers: one table, with no row collapsed
    status: int = 0

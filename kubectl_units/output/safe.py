"""Keeping text from a cluster or a file as text, wherever it is written."""

import re

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])|^[#=+-](?![0-9])|(?<=:)/(?=/)|(?<=www)\.")
_FORMULA = re.compile(r"\s*[=+@-]")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?|-")


def printable(text: str) -> str:
    """Escape sequences, line breaks and direction marks become visible escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a cell from being run as a formula."""
    text = printable(text)
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

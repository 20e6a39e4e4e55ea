"""The failures that a user sees as one line, never as a traceback."""

from collections.abc import Iterable
lazy import difflib


class UnitsError(Exception):
    """No answer can be given. The message names the cause."""


class Unavailable(UnitsError):
    """One kind of data cannot be had (forbidden, not served, not saved); the rest may still answer."""


class BadFile(UnitsError):
    def __init__(self, file: str, problem: str, line: int | None = None) -> None:
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")
        self.file, self.problem, self.line = file, problem, line


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suffix for an error message that offers the nearest known word, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f' (did you mean "{close[0]}"?)' if close else ""

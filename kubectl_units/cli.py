"""The entry points: pick a command, print its report, and turn every failure into one line."""

import gc
import os
import shutil
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from kubectl_units import __version__, commands
from kubectl_units.errors import UnitsError
from kubectl_units.output.safe import printable
from kubectl_units.quantity import InvalidQuantity
lazy from kubectl_units.commands.session import Session
lazy from kubectl_units.output import formats
lazy from kubectl_units.output.report import Report
lazy from kubectl_units.output.screen import Screen

NO_ANSWER = 2
PIPED_WIDTH = 120


def _tell(kind: str, message: str) -> None:
    print(f"{kind}: {printable(message)}", file=sys.stderr)


def _answer(argv: Sequence[str]) -> int:
    for position, word in enumerate(argv, 1):
        if word != word.encode(errors="replace").decode():
            raise UnitsError(f"argument {position} is not UTF-8 text")
    if argv and argv[0] == "__complete":
        print("\n".join(commands.load("completion").candidates(list(argv[1:]))))
        return 0
    name, rest = commands.split(argv)
    if name is None:
        print(f"kubectl units {__version__}" if "--version" in rest else commands.OVERVIEW)
        return 0

    command = commands.load(name)
    args = commands.parser_for(name).parse_intermixed_args(rest)
    with Session(args) as session:
        try:
            report: Report = command.run(session)
            terminal = sys.stdout.isatty()
            colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
            screen = Screen(shutil.get_terminal_size().columns if terminal else PIPED_WIDTH, terminal, colour)
            pieces = formats.render(report, args.output, session.warnings, screen, headers=not args.no_headers)
        except InvalidQuantity as error:
            raise UnitsError(f"{session.origin}{error}") from None
    sys.stdout.writelines(pieces)
    sys.stdout.flush()
    for warning in session.warnings:
        _tell("warning", warning)
    return report.status


def run(argv: Sequence[str]) -> int:
    try:
        return _answer(argv)
    except UnitsError as error:
        _tell("error", str(error))
        return NO_ANSWER
    except SystemExit as leaving:  # --help, and SIGTERM
        return int(leaving.code or 0)


def _terminate(number: int, frame: FrameType | None) -> NoReturn:
    """Unwind, so that whatever is being held (a temporary key file, a login plugin) is let go."""
    raise SystemExit(128 + number)


def main() -> NoReturn:
    # Nothing here makes cycles worth collecting, and the collector would walk every pod again and again.
    gc.disable()
    signal.signal(signal.SIGTERM, _terminate)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = 141  # as if killed by SIGPIPE
    except OSError as error:
        _tell("error", f"cannot write the answer: {error.strerror}")
        status = NO_ANSWER
    with suppress(OSError):
        sys.stderr.flush()
    # Skip freeing a cluster's worth of objects, and waiting for reads that are no longer wanted.
    os._exit(status)


def complete() -> NoReturn:
    """`kubectl_complete-units`, which kubectl runs for shell completion."""
    sys.argv.insert(1, "__complete")
    main()

"""The examples in the manual. `python -m tests.support.manual` renews their output, and the picture."""

import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from html import escape

from tests.support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PICTURE = ROOT / "docs" / "why.svg"
_EXAMPLE = re.compile(r"^\$ kubectl units (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
_COLOURS = {"1;31": 'fill="#ff7b72" font-weight="bold"', "1": 'font-weight="bold"'}
_PLUGIN = (sys.executable, "-m", "kubectl_units")


def on_terminal(words, **env):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    shown = b""
    with subprocess.Popen([*_PLUGIN, *words.split()], stdout=theirs, env=env):
        os.close(theirs)
        with suppress(OSError):  # Linux reports the end of a terminal as an error
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def _timeless(text):
    return re.sub(r"said \d+[smhd] ago", "said 5m ago", text)


def renewed(page):
    """An example that ends in "..." keeps its number of lines."""

    def run(example):
        words, shown = example[1], example[2].splitlines()
        done = subprocess.run([*_PLUGIN, *shlex.split(words)], capture_output=True, text=True)
        lines = _timeless(done.stdout + done.stderr).splitlines()
        if shown[-1:] == ["..."]:
            lines = [*lines[: len(shown) - 1], "..."]
        return "\n".join([f"$ kubectl units {words}", *lines, ""])

    return _EXAMPLE.sub(run, page.read_text())


def picture():
    words = "why report-7d9 --demo"
    output = on_terminal(words, COLUMNS="112").partition("\nThe scheduler said")[0]
    lines = escape(f"$ kubectl units {words}\n{output}", quote=False).splitlines()
    text = "".join(f'<text x="16" y="{28 + 19 * row}">{line}</text>\n' for row, line in enumerate(lines))
    text = re.sub("\x1b\\[([\\d;]+)m(.*?)\x1b\\[0m", lambda span: f"<tspan {_COLOURS[span[1]]}>{span[2]}</tspan>", text)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="980" height="{28 + 19 * len(lines)}" xml:space="preserve"\n'
        ' font-family="Menlo, DejaVu Sans Mono, monospace" font-size="14" fill="#e6edf3">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#161b22"/>\n{text}</svg>\n'
    )


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(renewed(path))
    PICTURE.write_text(picture())

"""A line on the terminal while a read is slow."""

import sys
import threading
import time

DELAY_SECONDS = 1.0


class Progress:
    """Silent unless standard error is a terminal and reading has taken over a second."""

    def __init__(self) -> None:
        self._text = ""
        self._done = threading.Event()
        self._thread: threading.Thread | None = None

    def __call__(self, what: str, count: int) -> None:
        self._text = f"reading {what}: {count:,}" if count else f"waiting for {what}"
        if self._thread is None and sys.stderr.isatty():
            self._thread = threading.Thread(target=self._show, daemon=True)
            self._thread.start()

    def _show(self) -> None:
        began = time.monotonic()
        if self._done.wait(DELAY_SECONDS):
            return
        while not self._done.is_set():
            print(f"\r{self._text} ({time.monotonic() - began:.0f} s)\x1b[K", end="", file=sys.stderr, flush=True)
            self._done.wait(0.2)
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        self._done.set()
        if self._thread:
            self._thread.join()

"""Real programs from conda-forge, installed once under .cache, and the handling of their processes."""

import asyncio
import os
import socket
import subprocess
import time
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
KUBERNETES = os.environ.get("UNITS_KUBERNETES", "1.34.3")


@cache
def install(name, *specs):
    """The bin folder of an environment that holds these packages."""
    prefix = ROOT / ".cache" / name
    if not (prefix / "complete").exists():
        from rattler import VirtualPackage, solve
        from rattler import install as link

        async def fetch():
            records = await solve(["conda-forge"], list(specs), virtual_packages=VirtualPackage.detect())
            await link(records, target_prefix=prefix, show_progress=False)

        asyncio.run(fetch())
        (prefix / "complete").touch()
    return prefix / "bin"


def kubernetes():
    specs = (f"kubernetes-server={KUBERNETES}", f"kubernetes-client={KUBERNETES}", "etcd")
    return install(f"kubernetes-{KUBERNETES}", *specs)


def python(version):
    return install(f"python-{version}", f"python={version}", "pip") / "python3"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(check, what, seconds=60):
    """The first truthy result of `check`."""
    deadline, pause = time.monotonic() + seconds, 0.005
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


class Processes:
    """Daemons that log into one folder and end with the block."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._running = {}

    def __enter__(self):
        return self

    def __exit__(self, *details):
        for name in reversed(list(self._running)):
            self.stop(name)

    def start(self, program, *args, env=None):
        name = Path(program).name
        with open(self.folder / f"{name}.log", "ab") as log:
            self._running[name] = subprocess.Popen(
                [program, *map(str, args)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **(env or {})},
            )

    def stop(self, name):
        process = self._running.pop(name)
        process.kill()
        process.wait()

    def wait_for(self, check, what, seconds=60):
        def alive_and_done():
            for name, process in self._running.items():
                if process.poll() is not None:
                    raise RuntimeError(f"{name} exited:\n{(self.folder / f'{name}.log').read_text()[-3000:]}")
            return check()

        return wait_for(alive_and_done, what, seconds)

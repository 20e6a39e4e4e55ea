"""Timing whole processes, and a slow link to time them through."""

import asyncio
import statistics
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from typing import NamedTuple

# A child's peak memory starts from its parent's, so a bare interpreter does the starting.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)
print(time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
_RSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Timing(NamedTuple):
    seconds: float
    mebibytes: float


def _once(command, env, settle):
    settle()
    done = subprocess.run([sys.executable, "-IS", "-c", _LAUNCHER, *map(str, command)], env=env, capture_output=True)
    seconds, peak, status = done.stdout.split()
    # 1 is an answer that is bad news; a traceback exits with it too.
    if int(status) not in (0, 1) or b"Traceback" in done.stderr:
        raise RuntimeError(f"{command[:3]} failed: {done.stderr.decode()}")
    return Timing(float(seconds), int(peak) / _RSS_PER_MIB)


def interleaved(commands, env, rounds, settle):
    """The median time and the highest memory of each command, run in turn so that noise falls on all alike."""
    runs = [{name: _once(command, env, settle) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Timing(statistics.median(run[name].seconds for run in runs), max(run[name].mebibytes for run in runs))
        for name in commands
    }


@contextmanager
def slow_link(port, round_trip):
    """A loopback port that relays to another, with half the delay each way."""
    loop = asyncio.new_event_loop()

    async def carry(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 20):
                loop.call_later(round_trip / 2, lambda data=data: writer.is_closing() or writer.write(data))
        loop.call_later(round_trip / 2, writer.close)

    async def relay(reader, writer):
        await asyncio.sleep(round_trip)  # the TCP handshake
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield server.sockets[0].getsockname()[1]
    loop.call_soon_threadsafe(server.close)

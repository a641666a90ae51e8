"""Runs wrk, with live counters so that rates can be taken over a window after the ramp-up."""

import math
import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.client import Client, Request
from harness.outcome import Outcome, Window, read_report
from harness.program import MeasurementError, cpu_seconds, stop

SCRIPT = Path(__file__).with_name("wrk.lua")
START_SECONDS = 30
TIMEOUT_SECONDS = 30
# The layout of the board, as in wrk.lua.
ROW, MEASURING, ALL_STARTED = 8, 0, 1
STARTED, REPLIES, SUCCESSES = 0, 1, 2


@dataclass(frozen=True)
class Load:
    """`requests` are sent in a cycle. With a thread for each connection, each is timed singly.

    Without `by_status`, wrk keeps up with large replies, but counts errors only at its end.
    """

    requests: Sequence[Request]
    connections: int
    threads: int
    by_status: bool = True


class Run:
    """A running wrk."""

    def __init__(self, folder: Path, load: Load, distinct: list[Request]) -> None:
        self._folder, self._distinct = folder, distinct
        self._board = np.memmap(folder / "board", np.float64, "w+", shape=(load.threads + 1, ROW))
        self._window = Window()
        self.process: subprocess.Popen[bytes]

    def total(self, column: int) -> int:
        return int(self._board[1:, column].sum())

    @contextmanager
    def window(self) -> Iterator[None]:
        """Rates are taken from the replies that arrive inside this block."""
        began, replies, successes = time.monotonic(), self.total(REPLIES), self.total(SUCCESSES)
        cpu = cpu_seconds(self.process.pid)
        self._board[0, MEASURING] = 1
        yield
        self._board[0, MEASURING] = 0
        elapsed = time.monotonic() - began
        replies, successes = self.total(REPLIES) - replies, self.total(SUCCESSES) - successes
        busy = (cpu_seconds(self.process.pid) - cpu) / elapsed / (len(self._board) - 1)
        self._window = Window(elapsed, replies, successes, busy)

    def await_threads(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._board[1:, STARTED].all():
            self.check_alive()
            if time.monotonic() > deadline:
                raise MeasurementError(f"wrk did not start within {START_SECONDS} s")
            time.sleep(0.005)
        self._board[0, ALL_STARTED] = 1

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise MeasurementError(f"wrk ended early: {(self._folder / 'log').read_text().strip()}")

    def finish(self) -> Outcome:
        self.check_alive()
        stop(self.process, signal.SIGINT)
        report = self._folder / "report"
        if not report.exists():
            raise MeasurementError(f"wrk left no report (exit status {self.process.returncode})")
        return read_report(report.read_text(), self._distinct, self._window)


def require() -> None:
    if not shutil.which("wrk"):
        raise MeasurementError("wrk is not on PATH (Debian and Ubuntu: apt install wrk)")


@contextmanager
def start(client: Client, load: Load, seconds: float) -> Iterator[Run]:
    """Start wrk for about `seconds` of use. It ends by itself some time later if abandoned."""
    threads = min(load.threads, load.connections)
    load = replace(load, threads=threads)
    _allow_files(load.connections + 2 * threads + 64)
    ids = {request: n for n, request in enumerate(dict.fromkeys(load.requests))}
    with tempfile.TemporaryDirectory(prefix="pantograph-wrk-") as name:
        folder = Path(name)
        for request, n in ids.items():
            (folder / f"{n}.http").write_bytes(client.encode(request))
        (folder / "order").write_text(" ".join(str(ids[request]) for request in load.requests))
        run = Run(folder, load, list(ids))
        command = ["wrk", f"-t{threads}", f"-c{load.connections}", f"-s{SCRIPT}"]
        command += [f"-d{math.ceil(seconds) + START_SECONDS}", f"--timeout={TIMEOUT_SECONDS}"]
        modes = {
            "WRK_ONE_CONNECTION_A_THREAD": str(int(threads == load.connections)),
            "WRK_BY_STATUS": str(int(load.by_status)),
        }
        with (folder / "log").open("wb") as log:
            run.process = subprocess.Popen(
                [*command, client.url, "--", name], stdout=log, stderr=log, env=os.environ | modes
            )
        try:
            run.await_threads()
            yield run
        finally:
            stop(run.process, signal.SIGKILL)


def measure(client: Client, load: Load, ramp: float, seconds: float) -> Outcome:
    with start(client, load, ramp + seconds) as run:
        time.sleep(ramp)
        with run.window():
            time.sleep(seconds)
        return run.finish()


def _allow_files(needed: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if needed > hard:
        raise MeasurementError(f"wrk needs {needed} open files, and `ulimit -Hn` is {hard}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, needed), hard))

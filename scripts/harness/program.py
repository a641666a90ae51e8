"""Command-line plumbing: argument types, output, errors and the end of child processes."""

import argparse
import math
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


class MeasurementError(Exception):
    """A measurement could not be made; the message says why."""


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def duration(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a number of seconds above 0")
    return float(text)


def say(line: str) -> None:
    print(line, flush=True)


def exit_status(work: Callable[[], list[str]]) -> int:
    """Run `work`, which returns its failures: 0 for none, 1 for some, 2 if it could not run."""
    # SIGTERM unwinds like Ctrl-C, so that child processes are stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        failures = work()
    except (MeasurementError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    for failure in failures:
        say(f"FAILED: {failure}")
    return 1 if failures else 0


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def stop(process: subprocess.Popen[bytes], request: signal.Signals) -> None:
    """Ask a child to end, and kill it if it does not."""
    process.send_signal(request)
    try:
        process.wait(timeout=15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()

"""Times programs that end by themselves, and reads their peak memory from /proc."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from harness.program import MeasurementError

POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mib: float  # the sum of each process's own peak
    output: str


def run_together(commands: Sequence[Sequence[str | Path]]) -> Timed:
    """Start all at once, and wait for the last. Each must succeed."""
    with tempfile.TemporaryFile() as log, ExitStack() as started:
        began = time.monotonic()
        processes = []
        for command in commands:
            process = started.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            started.callback(process.kill)
            processes.append(process)
        peaks: dict[int, float] = {}
        while running := [process.pid for process in processes if process.poll() is None]:
            peaks |= {pid: max(peaks.get(pid, 0), _peak_mib(pid)) for pid in running}
            time.sleep(POLL_SECONDS)
        seconds = time.monotonic() - began
        log.seek(0)
        output = log.read().decode(errors="replace").strip()
    if any(process.returncode for process in processes):
        raise MeasurementError(f"{commands[0][0]} failed: {output[-2000:]}")
    return Timed(seconds, sum(peaks.values()), output)


def _peak_mib(pid: int) -> float:
    """0 for a process that has just ended. Some kernels state only the present size."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    sizes = [int(line.split()[1]) for line in lines if line.startswith(("VmHWM:", "VmRSS:"))]
    return max(sizes, default=0) / 2**10

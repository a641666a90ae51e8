"""Starts and stops the binary, and reads its use of CPU and memory from /proc."""

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from harness.client import Client, Request
from harness.program import MeasurementError, cpu_seconds, stop

READY_SECONDS = 120


class Server:
    """A ready server on a free loopback port. `settings` maps `section.key` to a value."""

    def __init__(self, binary: Path, device: str, settings: Mapping[str, str]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        variables = {
            f"PANTOGRAPH_{name.replace('.', '__').upper()}": value
            for name, value in settings.items()
        }
        self.client = Client(f"http://{address}")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the server)
        began = time.monotonic()
        self._process = subprocess.Popen(
            [binary.resolve(), "serve", "--listen", address, "--device", device],
            env=os.environ | variables,
            stdout=self._log,
            stderr=self._log,
        )
        try:
            self.devices = self._await_ready(began + READY_SECONDS)
        except BaseException:
            self.close()
            raise
        self.ready_seconds = time.monotonic() - began

    def close(self) -> None:
        stop(self._process, signal.SIGTERM)
        self._log.close()

    def epitaph(self) -> str | None:
        """The exit status and the end of the log, if the server has ended."""
        if self._process.poll() is None:
            return None
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), 2000, max(0, size - 2000)).decode(errors="replace")
        return f"the server ended with status {self._process.returncode}: {tail.strip()}"

    def cpu_seconds(self) -> float:
        return cpu_seconds(self._process.pid)

    def rss_mib(self) -> float:
        return int(self._proc("statm").split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def peak_rss_mib(self) -> float:
        return int(self._proc("status").partition("VmHWM:")[2].split()[0]) / 2**10

    def settle(self) -> None:
        """Wait, for 3 s at most, until jobs left over from a load no longer use the CPU."""
        for _ in range(60):
            before = self.cpu_seconds()
            time.sleep(0.05)
            if self.cpu_seconds() - before < 0.015:
                return

    def _proc(self, name: str) -> str:
        if self._process.poll() is not None:
            raise MeasurementError("the server is gone")
        return Path(f"/proc/{self._process.pid}/{name}").read_text()

    def _await_ready(self, deadline: float) -> list[str]:
        while time.monotonic() < deadline:
            if epitaph := self.epitaph():
                raise MeasurementError(epitaph)
            with suppress(MeasurementError):
                ready = json.loads(self.client.expect_ok(Request("/readyz"), timeout=2).body)
                return [f"{d['name']} ({d['kind']}, {d['state']})" for d in ready["devices"]]
            time.sleep(0.01)
        raise MeasurementError(f"the server was not ready within {READY_SECONDS} s")

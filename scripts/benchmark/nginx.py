"""Runs nginx on a loopback port, with a configuration of its own, to serve one folder."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.client import Client, Request
from harness.program import CORES, MeasurementError, stop

READY_SECONDS = 10
# Debian's defaults for serving files, but that a connection is never closed for its age.
CONFIGURATION = """
daemon off;
{user}
worker_processes {workers};
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    sendfile on;
    tcp_nopush on;
    keepalive_requests 1000000000;
    default_type image/jpeg;
    access_log {access_log};
    client_body_temp_path temporary;
    fastcgi_temp_path temporary;
    proxy_temp_path temporary;
    scgi_temp_path temporary;
    uwsgi_temp_path temporary;
    server {{ listen {address} reuseport; root files; location = / {{ return 204; }} }}
}}
"""


def find() -> str:
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if program is None:
        raise MeasurementError("nginx is not on PATH (Debian and Ubuntu: apt install nginx-light)")
    return program


@contextmanager
def serving(folder: Path, logs_requests: bool) -> Iterator[Client]:
    """Serve what lies in `folder`/files. All that nginx writes lies in `folder` too."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    configuration = CONFIGURATION.format(
        # Under root its workers would be nobody, who cannot enter a temporary folder.
        user="user root;" if os.geteuid() == 0 else "",
        workers=CORES,
        access_log="access.log" if logs_requests else "off",
        address=address,
    )
    (folder / "nginx.conf").write_text(configuration)
    client = Client(f"http://{address}")
    process = subprocess.Popen([find(), "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        _await_ready(process, client)
        yield client
    finally:
        stop(process, signal.SIGTERM)


def _await_ready(process: subprocess.Popen[bytes], client: Client) -> None:
    deadline = time.monotonic() + READY_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(MeasurementError):
            client.send(Request("/"), timeout=2)
            return
        time.sleep(0.02)
    raise MeasurementError("nginx did not start")

"""Runs the program under test, and talks to it."""

import http.client
import json
import os
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("PANTOGRAPH_BINARY", ROOT / "target/release/pantograph")).resolve()
DEVICES = os.environ.get("PANTOGRAPH_TEST_DEVICES", "cpu,opencl").replace(",", " ").split()
HOST = "127.0.0.1"
# Seconds. PoCL compiles the kernels when a server first starts, and again on their first use.
PATIENCE = 180


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def environment(extra=None):
    """Our environment without its Pantograph settings, plus `extra`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PANTOGRAPH_")}
    return kept | (extra or {})


def run(*arguments, env=None):
    """Runs a command of the program that ends by itself, and returns the `CompletedProcess`."""
    return subprocess.run(
        [BINARY, *arguments],
        env=environment(env),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def __repr__(self):
        return f"<Reply {self.status} {self.headers['Content-Type']} {self.body[:300]!r}>"

    def json(self):
        return json.loads(self.body)

    @property
    def size(self):
        return int(self.headers["Image-Width"]), int(self.headers["Image-Height"])

    @property
    def route(self):
        """Where each stage ran, as `{"decode": "host", "resize": "device", "encode": "host"}`."""
        return dict(stage.split("=") for stage in self.headers["Pantograph-Route"].split(", "))

    def problem(self, status, code):
        """Asserts that this is the given error, and returns its `detail`."""
        assert self.status == status, self
        assert self.headers["Content-Type"] == "application/problem+json", self
        problem = self.json()
        assert (problem["status"], problem["code"]) == (status, code), self
        return problem["detail"]


class Server:
    """One process, on a free loopback port. Its settings and log lie in `folder`, where it runs."""

    def __init__(self, folder, settings="", *, device="cpu", env=None, arguments=()):
        self.folder = folder
        self.device = device
        self.port = free_port()
        self.address = (HOST, self.port)
        self.url = f"http://{HOST}:{self.port}"
        self.config = folder / "settings.toml"
        self.config.write_text(settings)
        self._log = folder / "server.log"
        flags = ["--listen", f"{HOST}:{self.port}", "--device", device, "--config", self.config]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [BINARY, *flags, *arguments],
                cwd=folder,
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        """What it has written so far. Lines can lag behind replies until it has stopped."""
        return self._log.read_text(errors="replace")

    def wait_until_ready(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.get("/readyz").status == 200:
                    return self
            except ConnectionError:
                pass
            time.sleep(0.02)
        raise RuntimeError(f"The server did not become ready. Its log:\n{self.log}")

    def stop(self):
        """Ends the process with SIGTERM, or failing that SIGKILL, and returns its exit status."""
        self.process.terminate()
        try:
            return self.process.wait(timeout=20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

    def connect(self):
        return http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE)

    def request(self, method, path, body=None, headers=None, **options):
        """Sends one request on a new connection. `options` are added to the query."""
        if options:
            path += ("&" if "?" in path else "?") + urlencode(options)
        connection = self.connect()
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, headers=None, **options):
        return self.request("GET", path, None, headers, **options)

    def post(self, path, body, headers=None, **options):
        return self.request("POST", path, body, headers, **options)

    def resize(self, body, headers=None, **options):
        return self.post("/resize", body, headers, **options)

"""Docker containers, and steady traffic to them in which every request is accounted for."""

import itertools
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.client import Client, Reply, Request
from harness.program import MeasurementError

ROOT = Path(__file__).resolve().parents[2]


def output(*command: str, env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise MeasurementError(f"{' '.join(command)}: {done.stderr.strip()}")
    return done.stdout.strip()


def wait_until(what: str, condition: Callable[[], bool], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise MeasurementError(f"gave up waiting for {what}")
        time.sleep(0.3)


@dataclass(frozen=True)
class Container:
    id: str

    def docker(self, verb: str, *arguments: str) -> str:
        return output("docker", verb, self.id, *arguments)

    def state(self, field: str) -> str:
        return self.docker("inspect", "--format", f"{{{{.State.{field}}}}}")

    def client(self) -> Client:
        return Client(f"http://{self.docker('port', '8080')}")

    def log(self) -> str:
        command = ["docker", "logs", self.id]
        return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)

    def wait_until_healthy(self) -> None:
        def healthy() -> bool:
            if self.state("Running") != "true":
                raise MeasurementError(f"the container has ended:\n{self.log()}")
            return self.state("Health.Status") == "healthy"

        wait_until("the health check to pass", healthy)


@contextmanager
def traffic(
    client: Client, requests: Sequence[Request], connections: int, judge: Callable[[Reply], str]
) -> Iterator[Counter[str]]:
    """Send `requests` in turn during the block, and count what `judge` calls the replies.

    The count is complete once the block has ended. Nothing is sent a second time.
    """
    seen: Counter[str] = Counter()
    counting, enough = threading.Lock(), threading.Event()

    def send(first: int) -> None:
        for request in itertools.islice(itertools.cycle(requests), first, None):
            if enough.is_set():
                return
            try:
                verdict = judge(client.send(request, timeout=100))
            except MeasurementError as error:
                verdict = str(error)
                enough.wait(0.1)
            with counting:
                seen[verdict] += 1

    senders = [threading.Thread(target=send, args=(n,)) for n in range(connections)]
    for sender in senders:
        sender.start()
    try:
        yield seen
    finally:
        enough.set()
        for sender in senders:
            sender.join()

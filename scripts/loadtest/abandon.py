"""Clients that leave, in the middle of the upload or before the reply. wrk cannot do either."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from random import Random

from harness.client import Client, Request

THREADS = 4


class Leavers:
    def __init__(self, client: Client, requests: Sequence[Request]) -> None:
        self._client = client
        self._requests = [client.encode(request) for request in requests]
        self._sent = [0] * THREADS
        self._errors = [0] * THREADS

    @property
    def sent(self) -> int:
        return sum(self._sent)

    @property
    def errors(self) -> int:
        return sum(self._errors)

    @contextmanager
    def keeping_up_with(self, due: Callable[[], int], deadline: float) -> Iterator[None]:
        """Abandon requests in the background, whenever fewer than `due()` have been."""
        ended = threading.Event()

        def work(thread: int) -> None:
            random = Random(thread)
            while not ended.is_set() and time.monotonic() < deadline:
                if self.sent + self.errors >= due():
                    ended.wait(0.005)
                    continue
                try:
                    self._abandon_one(random)
                    self._sent[thread] += 1
                except OSError:
                    self._errors[thread] += 1

        with ThreadPoolExecutor(THREADS) as pool:
            workers = [pool.submit(work, thread) for thread in range(THREADS)]
            try:
                yield
            finally:
                ended.set()
            for worker in workers:
                worker.result()

    def _abandon_one(self, random: Random) -> None:
        raw = random.choice(self._requests)
        if random.random() < 0.5:
            raw = raw[: random.randrange(raw.index(b"\r\n\r\n") + 4, len(raw))]
        with closing(self._client.connect(timeout=5)) as connection:
            connection.send(raw)
            # Varies the stage that the job has reached when its client goes.
            time.sleep(random.uniform(0, 0.002))

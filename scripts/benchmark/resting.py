"""The rows that measure the server with no load."""

import time

from benchmark.results import Row
from benchmark.session import Session


def startup(session: Session, row: Row) -> None:
    """The first start fills the kernel cache; the second is timed."""
    session.server()
    session.close()
    row["figures"] = {"seconds to ready": session.server().ready_seconds}


def idle(session: Session, row: Row) -> None:
    server = session.server()
    server.settle()
    began, cpu = time.monotonic(), server.cpu_seconds()
    time.sleep(session.seconds)
    share = (server.cpu_seconds() - cpu) / (time.monotonic() - began)
    row["figures"] = {"% of a core": 100 * share, "MiB resident": server.rss_mib()}

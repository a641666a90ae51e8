"""The rows that measure the server with no load."""

import time

from benchmark.results import Row
from benchmark.rig import Rig


def startup(rig: Rig, row: Row) -> None:
    """The first start fills the kernel cache; the second is timed."""
    rig.server()
    rig.close()
    row["figures"] = {"seconds to ready": rig.server().ready_seconds}


def idle(rig: Rig, row: Row) -> None:
    server = rig.server()
    server.settle()
    began, cpu = time.monotonic(), server.cpu_seconds()
    time.sleep(rig.seconds)
    share = (server.cpu_seconds() - cpu) / (time.monotonic() - began)
    row["figures"] = {"% of a core": 100 * share, "MiB resident": server.rss_mib()}

import os
from contextlib import ExitStack

import pytest

from service import Server

from .wire import Wire

CRAMPED = """
server.header_timeout = "10m"
limits.idle_timeout = "10m"
limits.admission_wait = "20s"
limits.device_memory_bytes = "32 MiB"
gpu.pinned_bytes = "8 MiB"
"""


@pytest.fixture(scope="session")
def cramped_opencl(tmp_path_factory):
    """A server with little device and pinned memory. It is shared, since each start self-tests."""
    with Server(tmp_path_factory.mktemp("cramped"), CRAMPED, device="opencl") as shared:
        yield shared.wait_until_ready()


@pytest.fixture
def start_on_one_core(start):
    """As `start`. Such a server runs one slow job at a time, so two fill a queue on any machine."""

    def start_server(settings=""):
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {max(cores)})
        try:
            server = start(settings, wait=False)
        finally:
            os.sched_setaffinity(0, cores)
        return server.wait_until_ready()

    return start_server


@pytest.fixture
def dial(start):
    """Opens a `Wire` to a server. It is closed before the test's servers are stopped."""
    with ExitStack() as wires:
        yield lambda server: wires.enter_context(Wire(server))


@pytest.fixture
def no_opencl(tmp_path):
    """Variables under which the OpenCL loader finds no driver, whatever the machine has."""
    (tmp_path / "vendors").mkdir()
    return {"OCL_ICD_VENDORS": str(tmp_path / "vendors"), "OCL_ICD_FILENAMES": ""}

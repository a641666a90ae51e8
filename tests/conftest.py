"""Servers for the black-box tests.

PANTOGRAPH_BINARY names the program, and PANTOGRAPH_TEST_DEVICES lists the devices to try it on.
"""

from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("service")

from service import DEVICES, Server  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "not_on_the_cpu: means nothing when `device` is cpu")


def pytest_collection_modifyitems(items):
    def is_pointless(item):
        return item.get_closest_marker("not_on_the_cpu") and item.callspec.params["device"] == "cpu"

    items[:] = [item for item in items if not is_pointless(item)]


@pytest.fixture(scope="session", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="session")
def server(device, tmp_path_factory):
    """A server with the default settings, shared by all tests, on each device in turn."""
    with Server(tmp_path_factory.mktemp(device), device=device) as shared:
        yield shared.wait_until_ready()


@pytest.fixture(scope="session")
def cpu(tmp_path_factory):
    """A shared server with the default settings, on the native engine."""
    with Server(tmp_path_factory.mktemp("cpu")) as shared:
        yield shared.wait_until_ready()


@pytest.fixture
def start(tmp_path_factory):
    """Starts servers that last for one test: `start(toml, device=..., env=..., arguments=...)`."""
    with ExitStack() as running:

        def start_server(settings="", *, wait=True, **how):
            own = running.enter_context(Server(tmp_path_factory.mktemp("server"), settings, **how))
            return own.wait_until_ready() if wait else own

        yield start_server

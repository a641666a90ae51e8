import pytest

pytest.register_assert_rewrite("pictures.checks")

from service import Server  # noqa: E402


@pytest.fixture(scope="session")
def native(tmp_path_factory):
    """A server on the CPU engine, for comparisons and for what ends before any device is used."""
    with Server(tmp_path_factory.mktemp("native")) as shared:
        yield shared.wait_until_ready()

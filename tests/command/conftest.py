import pytest

pytest.register_assert_rewrite("command.running")

from .running import Command  # noqa: E402


@pytest.fixture
def resize(tmp_path):
    """The command on the native engine, for what no device has a part in."""
    return Command(tmp_path, "cpu")


@pytest.fixture
def resize_on_each(tmp_path, device):
    return Command(tmp_path, device)


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    return folder


@pytest.fixture
def web(tmp_path):
    return tmp_path / "web"

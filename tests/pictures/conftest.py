import pytest

pytest.register_assert_rewrite("pictures.checks")

from .exiftool import Exiftool  # noqa: E402


@pytest.fixture(scope="session")
def exiftool(tmp_path_factory):
    with Exiftool(tmp_path_factory.mktemp("exiftool")) as running:
        yield running

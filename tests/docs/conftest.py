import pytest
from PIL import Image

from service import Server


@pytest.fixture(scope="session")
def cpu(tmp_path_factory):
    """A shared server with the default settings, on the native engine."""
    with Server(tmp_path_factory.mktemp("docs")) as shared:
        yield shared.wait_until_ready()


@pytest.fixture(scope="session")
def photo(tmp_path_factory):
    """The 1200x800 JPEG that the pages speak of."""
    path = tmp_path_factory.mktemp("photo") / "photo.jpg"
    Image.radial_gradient("L").resize((1200, 800)).convert("RGB").save(path)
    return path.read_bytes()

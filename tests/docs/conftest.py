import pytest
from PIL import Image


@pytest.fixture(scope="session")
def photo(tmp_path_factory):
    """The 1200x800 JPEG that the pages speak of."""
    path = tmp_path_factory.mktemp("photo") / "photo.jpg"
    Image.radial_gradient("L").resize((1200, 800)).convert("RGB").save(path)
    return path.read_bytes()

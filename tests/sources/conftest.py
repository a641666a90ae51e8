import os
import uuid

import numpy as np
import pytest
from PIL import Image

from service import Server

from . import s3_server, samples, stored
from .origin import Origin, answer
from .published import Published
from .samples import MAP, RED, WHITE, flat, padded, save

HIDDEN = ("AWS_", "AZURE_", "GOOGLE_", "IMGPROXY_")


@pytest.fixture(scope="package", autouse=True)
def nothing_but_loopback():
    """Hides the machine's proxies, clouds and imgproxy settings from the servers and clients."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(HIDDEN) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture
def origin():
    with Origin() as listener:
        listener.routes["/base/map.png"] = answer(samples.PNG)
        listener.routes["/secret.png"] = answer(samples.PNG)
        yield listener


@pytest.fixture
def elsewhere():
    """A second listener, which no source names and nothing may ask."""
    with Origin() as listener:
        listener.routes["/base/map.png"] = answer(samples.PNG)
        yield listener
        assert listener.requests == []


@pytest.fixture
def start_web(start, origin):
    """Starts a server with the source `web`. `settings` continue that source's table."""
    return lambda settings="": start(f'[sources.web]\nlocation = "{origin.url}/base/"\n{settings}')


@pytest.fixture
def start_imgproxy(start, local):
    """Starts a server with the source `local`. `settings` continue the table `[imgproxy]`."""
    return lambda settings: start(f"{local}[imgproxy]\nenabled = true\n{settings}")


@pytest.fixture
def start_as(start, folder):
    """Starts a server as imgproxy on `folder`. The variables' names lack their prefix."""

    def start_server(settings="", env=None, **variables):
        variables = {"LOCAL_FILESYSTEM_ROOT": folder} | variables
        prefixed = {f"IMGPROXY_{name}": str(value) for name, value in variables.items()}
        return start(settings, env=prefixed | (env or {}), arguments=["serve", "--as", "imgproxy"])

    return start_server


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """Pictures that no test changes. `secret.png` lies beside the folder."""
    folder = tmp_path_factory.mktemp("site") / "pictures"
    folder.mkdir()
    (folder.parent / "secret.png").write_bytes(samples.PNG)
    for name, content in {
        "map.png": samples.PNG,
        "a b+c@é.png": samples.PNG,
        "map.jpg": samples.JPEG,
        "map.webp": save(MAP, "WEBP"),
        "sideways.jpg": samples.SIDEWAYS,
        "clear.png": samples.CLEAR,
        "noise.png": save(samples.noise()),
        "detail.png": save(samples.detail_on_the_right()),
        "step.png": save(np.hstack([flat((64,) * 3, 60), flat((192,) * 3, 60)])),
        "framed.png": save(padded(MAP, 5, 10, 15, 20, WHITE)),
        "mark.png": save(flat(RED, 10, 10)),
        "moving.gif": save(MAP, "GIF", save_all=True, append_images=[Image.fromarray(flat(RED))]),
        "cut.png": samples.PNG[: len(samples.PNG) // 2],
        "map.pdf": save(MAP, "PDF"),
        "words.txt": b"These are only words.",
    }.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="package")
def local(folder):
    """Settings with `folder` as the source `local`, whose table comes last."""
    return f'[sources.local]\nlocation = "{folder}"\n'


@pytest.fixture(scope="package")
def site(device, folder, local, tmp_path_factory, nothing_but_loopback):
    """An open server with both other APIs and no cache, on each device in turn."""
    settings = f"""{local}
        [cache]
        bytes = 0
        [watermarks]
        mark = {{ file = "{folder}/mark.png" }}
        [imaginary]
        enabled = true
        [imgproxy]
        enabled = true
        watermark = "mark"
        [imgproxy.presets]
        small = "rs:fill:30:30"
        lossy = "pr:small/f:webp"
    """
    with Server(tmp_path_factory.mktemp(device), settings, device=device) as shared:
        yield shared.wait_until_ready()


@pytest.fixture
def photo(origin):
    """The file `photo.png` of the source `web`."""
    origin.routes["/base/photo.png"] = Published()
    return origin.routes["/base/photo.png"]


@pytest.fixture
def start_cached(start, origin, elsewhere):
    """Starts a replica with the public source `web`. `settings` continue the table `cache`."""

    def start_server(store=None, settings="", *, time_to_live="1h", source=""):
        whole = f"""
            [auth]
            api_keys = ["api-key"]
            [sources.web]
            location = "{origin.url}/base/"
            public = true
            {source}
            [cache]
            time_to_live = "{time_to_live}"
            {store.settings if store else ""}
            {settings}
        """
        env = {
            "AWS_ACCESS_KEY_ID": s3_server.KEY,
            "AWS_SECRET_ACCESS_KEY": s3_server.SECRET,
            "AWS_METADATA_ENDPOINT": elsewhere.url,
        }
        return start(whole, env=env)

    return start_server


@pytest.fixture(scope="package")
def s3_client(tmp_path_factory, nothing_but_loopback):
    with s3_server.running(tmp_path_factory.mktemp("s3")) as client:
        yield client


@pytest.fixture
def bucket_store(s3_client):
    name = uuid.uuid4().hex
    s3_client.create_bucket(Bucket=name)
    return stored.Bucket(s3_client, name)


@pytest.fixture
def folder_store(tmp_path):
    return stored.Folder(tmp_path / "store")


@pytest.fixture(params=["folder", "bucket"])
def store(request):
    """An empty store of each kind in turn."""
    return request.getfixturevalue(f"{request.param}_store")

"""An S3 server on loopback: MinIO if `minio` is on the PATH, and otherwise moto's."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.request import urlopen

import boto3
from moto.server import ThreadedMotoServer

from service import HOST, free_port
from watching import eventually

KEY, SECRET, REGION = "test-key", "test-secret", "us-east-1"


def answers(url):
    try:
        with urlopen(url, timeout=5):
            return True
    except OSError:
        return False


@contextmanager
def minio(folder):
    address = f"{HOST}:{free_port()}"
    command = ["minio", "server", "--quiet", "--address", address, folder / "data"]
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        # It would look for updates, and open a console on every interface.
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    log = folder / "minio.log"
    with log.open("wb") as out, subprocess.Popen(command, env=env, stdout=out, stderr=out) as child:
        try:
            is_ready = eventually(lambda: answers(f"http://{address}/minio/health/cluster"))
            assert is_ready, log.read_text()
            yield f"http://{address}"
        finally:
            child.kill()


@contextmanager
def moto():
    server = ThreadedMotoServer(HOST, 0, verbose=False)
    server.start()
    try:
        yield f"http://{HOST}:{server.get_host_and_port()[1]}"
    finally:
        server.stop()


@contextmanager
def running(folder):
    """Yields a client of the server."""
    with minio(folder) if shutil.which("minio") else moto() as endpoint:
        yield boto3.client(
            "s3",
            endpoint_url=endpoint,
            region_name=REGION,
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
        )

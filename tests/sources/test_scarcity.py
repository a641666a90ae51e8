"""Sources when the server is short of descriptors or memory."""

import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from watching import eventually, metric

from .origin import answer, held
from .samples import PNG, noise, save


def status_of(connection, path):
    connection.request("GET", path)
    response = connection.getresponse()
    response.read()
    return response.status


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
@pytest.mark.parametrize("source", ["local", "web", "bucket"])
def test_a_lack_of_descriptors_is_overload(start, origin, elsewhere, local, source):
    origin.routes["/photos/map.png"] = answer(PNG)
    server = start(
        f'{local}[sources.web]\nlocation = "{origin.url}/base/"\n'
        f'[sources.bucket]\nlocation = "s3://photos"\nendpoint = "{origin.url}"',
        env={
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_METADATA_ENDPOINT": elsewhere.url,
        },
    )
    path = f"/image/{source}/map.png"
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    with closing(server.connect()) as connection:
        assert status_of(connection, "/readyz") == 200
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
        status = status_of(connection, path)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, usual)
    assert status == 503
    assert server.get(path).status == 200


def test_a_small_budget_reads_few_downloads_at_once(start_web, origin):
    """Each download that is read books its whole file, which is smaller than the first share."""
    turns = 32
    requests = 40
    small = save(noise(40, 40))
    origin.routes["/base/held.png"] = held(small)
    server = start_web('[limits]\nmemory_bytes = "64 MiB"')
    with ThreadPoolExecutor(requests) as pool:
        replies = [pool.submit(server.get, "/image/web/held.png", v=it) for it in range(requests)]
        eventually(lambda: len(origin.requests) == requests)
        eventually(lambda: metric(server, "memory_reserved_bytes") >= turns * len(small))
        booked = metric(server, "memory_reserved_bytes")
        origin.released.set()
    assert booked == turns * len(small)
    assert {reply.result().status for reply in replies} == {200}

"""More work than there is room for, and work that nobody waits for."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from watching import eventually, metric

from .samples import PHOTO, SLOW, animation, form, noise, part
from .wire import MIB, comes_to_rest, has_jobs, reserved

# Minutes of work, a frame at a time. The budget is only booked, not used.
ENDLESS = "/resize?width=1500&enlarge=true&blur=100", animation(1000)
ROOMY = 'limits.result_megapixels = 2000\nlimits.memory_bytes = "64 GiB"\n'
PATIENT = 'limits.processing_timeout = "10m"\nlimits.queue_timeout = "10m"\n'


@pytest.mark.parametrize("scarce", ['memory_bytes = "18 MiB"', "queue_jobs = 1"])
def test_a_flood_gets_only_results_and_503s(start_on_one_core, scarce):
    server = start_on_one_core(f'[limits]\nadmission_wait = "5ms"\n{scarce}')
    picture = noise((600, 400))
    uploads = [(picture,), ([picture],), form(part("image", picture, "in.png"))] * 32
    with ThreadPoolExecutor(24) as clients:
        replies = clients.map(lambda upload: server.resize(*upload, format="webp"), uploads)
        assert (server.get("/healthz").status, server.get("/readyz").status) == (200, 200)
        replies = list(replies)
    assert {reply.status for reply in replies} == {200, 503}
    for reply in replies:
        if reply.status == 503:
            assert "limits." in reply.problem(503, "overloaded")
            assert int(reply.headers["Retry-After"]) >= 1
    assert comes_to_rest(server)
    assert server.resize(picture).status == 200


def test_cheap_jobs_pass_a_full_queue_of_slow_ones(start_on_one_core, dial):
    server = start_on_one_core(PATIENT + 'limits.queue_jobs = 3\nlimits.admission_wait = "50ms"')
    # One runs and three wait. Any of the five may be the last to reach the queue.
    slow = [dial(server).post(SLOW, PHOTO) for _ in range(5)]
    [refused] = eventually(lambda: [wire for wire in slow if wire.has_news()])
    assert "limits.queue_jobs" in refused.reply().problem(503, "overloaded")
    assert [server.resize(PHOTO, width=60).status for _ in range(5)] == [200] * 5
    assert server.post("/info", PHOTO).status == 200
    assert metric(server, "queue_depth") >= 3


def test_a_job_whose_turn_does_not_come_gets_503(start_on_one_core, dial):
    server = start_on_one_core(ROOMY + 'limits.queue_timeout = "200ms"')
    dial(server).post(*ENDLESS)
    assert eventually(lambda: reserved(server) > 100 * MIB)
    assert "limits.queue_timeout" in server.post(SLOW, PHOTO).problem(503, "overloaded")


def test_abandoned_jobs_are_dropped_whether_queued_or_running(start_on_one_core, dial):
    server = start_on_one_core(ROOMY + PATIENT)
    running = dial(server).post(*ENDLESS)
    assert eventually(lambda: reserved(server) > 100 * MIB)
    queued = [dial(server).post(*ENDLESS) for _ in range(3)]
    assert has_jobs(server, 4)
    for wire in queued:
        wire.close()
    assert has_jobs(server, 1)
    running.close()
    assert comes_to_rest(server)


def test_an_abandoned_upload_returns_its_memory(start, dial):
    server = start('limits.idle_timeout = "10m"')
    wire = dial(server).announce("/resize", 2 * MIB)
    wire.send(bytes(MIB))
    assert eventually(lambda: reserved(server) >= MIB)
    wire.close()
    assert comes_to_rest(server)


def test_a_job_that_overruns_gets_504_and_is_dropped(start):
    server = start(ROOMY + 'limits.processing_timeout = "300ms"')
    assert "limits.processing_timeout" in server.post(*ENDLESS).problem(504, "timeout")
    assert comes_to_rest(server)

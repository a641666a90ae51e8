"""Decoders that run in a helper process."""

import json
import os
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from service import BINARY, PATIENCE
from watching import eventually

from .drawing import animate, moving_square, photo, save
from .files import avif, heic, patched, svg

NOISE = '<filter id="f"><feTurbulence baseFrequency="0.1" numOctaves="20"/></filter>'
SLOW = svg(NOISE + '<rect width="48" height="32" filter="url(#f)"/>' * 2000)
PATIENT = 'limits.svg_time = "100s"'


def helpers(server):
    """The ids of the server's child processes, with their command lines."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"PPid:\t{server.process.pid}\n" in (process / "status").read_text():
                found[int(process.name)] = (process / "cmdline").read_bytes()
        except OSError:
            pass
    return found


def drawing_helper(server):
    drawing = eventually(lambda: [id for id, line in helpers(server).items() if b"window" in line])
    assert len(drawing) == 1
    return drawing[0]


def peak_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) >> 10


def page_faults_of_ended_helpers(server):
    """The field `cminflt` of proc(5). No process runs without a page fault."""
    after_the_name = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2]
    return int(after_the_name.split()[8])


def test_a_helper_has_none_of_the_servers_secrets(start):
    secrets = {
        "PANTOGRAPH_AUTH__API_KEYS": "made-up-api-key",
        "PANTOGRAPH_AUTH__SIGNING_KEYS": "made-up-signing-key",
        "AWS_SECRET_ACCESS_KEY": "made-up-bucket-key",
        "SOME_OTHER_PROGRAMS_PASSWORD": "made-up-password",
    }
    server = start(PATIENT, env=secrets)

    def known_to(process):
        variables = Path(f"/proc/{process}/environ").read_bytes()
        return {name for name, secret in secrets.items() if secret.encode() in variables}

    with closing(server.connect()) as connection:
        key = {"Authorization": "Bearer made-up-api-key"}
        connection.request("POST", "/resize?width=600", SLOW, key)
        assert known_to(server.process.pid) == set(secrets)
        assert known_to(drawing_helper(server)) == set()


@pytest.mark.parametrize(
    "write",
    [lambda: heic(photo()), lambda: avif(photo()), lambda: animate(moving_square(), "AVIF")],
    ids=["heic", "avif", "animated avif"],
)
def test_the_header_is_read_in_a_helper(start, write):
    server = start()
    before = page_faults_of_ended_helpers(server)
    assert server.post("/info", save(photo(), "PNG")).status == 200
    assert page_faults_of_ended_helpers(server) == before
    assert server.post("/info", write()).status == 200
    assert eventually(lambda: page_faults_of_ended_helpers(server) > before, bound=5)
    assert "libavif" not in Path(f"/proc/{server.process.pid}/maps").read_text()


def test_a_picture_far_larger_than_its_container_states_is_stopped(start):
    file = save(np.full((6000, 6000, 3), (200, 30, 30), np.uint8), "AVIF", speed=10)
    file = patched(file, file.index(b"ispe") + 8, ">II", 64, 64)
    server = start()
    before = peak_mib(server)
    server.resize(file).problem(422, "broken_image")
    assert peak_mib(server) - before < 30
    assert helpers(server) == {}


def test_a_helper_reports_what_it_uses_beyond_its_booking():
    file = heic(np.full((2000, 3000, 3), (200, 30, 30), np.uint8))

    def reports(booked):
        task = {"format": "heic", "most_frames": 1, "part": {"Frames": "Srgb"}}
        errand = json.dumps({"task": task, "allowance": {"bytes": 1 << 30, "booked": booked}})
        command = [BINARY, "helper", "heic", errand]
        said = subprocess.run(command, input=file, capture_output=True, timeout=PATIENCE).stdout
        before, _ = said.split(b'{"Answer"')
        return [json.loads(line)["Overdrawn"] for line in before.splitlines()]

    assert reports(1 << 30) == []
    assert max(reports(1 << 20)) > 3000 * 2000


def test_memory_past_the_allowance_is_refused(cpu, start):
    file = svg('<g opacity="0.9"><rect width="48" height="32"/>' * 60 + "</g>" * 60)
    assert "limits.svg_memory_bytes" in cpu.resize(file, width=1500).problem(413, "too_large")
    roomy = start(PATIENT + '\nlimits.svg_memory_bytes = "512 MiB"')
    assert roomy.resize(file, width=1500).size == (1500, 1000)


def test_a_crash_costs_one_request(start):
    server = start(PATIENT)
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(server.resize, SLOW, width=600)
        os.kill(drawing_helper(server), signal.SIGABRT)
        assert "gave up" in reply.result().problem(422, "broken_image")
    assert server.resize(heic(photo())).status == 200


def test_a_helper_ends_when_its_client_leaves(start):
    server = start(PATIENT)
    connection = server.connect()
    connection.request("POST", "/resize?width=600", SLOW)
    drawing_helper(server)
    connection.close()
    assert eventually(lambda: not helpers(server), bound=15)


def test_a_helper_that_the_system_kills_is_not_blamed_on_the_file(start):
    server = start(PATIENT)
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(server.resize, SLOW, width=600)
        os.kill(drawing_helper(server), signal.SIGKILL)
        assert "memory" in reply.result().problem(503, "overloaded")


@pytest.mark.parametrize("write", [lambda: svg(""), lambda: heic(photo())], ids=["svg", "heic"])
def test_no_descriptors_for_a_helper_is_overload(start, write):
    server = start()
    file = write()
    with closing(server.connect()) as connection:
        connection.request("GET", "/readyz")
        connection.getresponse().read()
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
        connection.request("POST", "/resize", file)
        reply = connection.getresponse()
        assert reply.status == 503
        assert "file descriptors" in json.load(reply)["detail"]
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, usual)
    assert server.resize(file).status == 200


def test_work_is_finished_when_all_processes_are_told_to_stop(start):
    server = start(PATIENT)
    file = svg(NOISE + '<rect width="48" height="32" filter="url(#f)"/>' * 5)
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(server.resize, file, width=600)
        helper = drawing_helper(server)
        assert eventually(lambda: len(list(Path(f"/proc/{helper}/task").iterdir())) > 1)
        os.kill(helper, signal.SIGTERM)
        server.process.terminate()
        assert reply.result().size == (600, 400)

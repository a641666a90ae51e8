"""Starting, stopping, and the commands that look at a server or its devices."""

import signal

import pytest

from service import HOST, free_port, run
from watching import eventually

from .samples import PHOTO
from .wire import BOUND

NATIVE = [("cpu", "ready")]


def devices(server):
    return [(each["kind"], each["state"]) for each in server.get("/readyz").json()["devices"]]


def health(port, env=None):
    return run("health", "--listen", f"{HOST}:{port}", env=env)


def refuses_connections(server):
    try:
        server.get("/healthz")
    except ConnectionError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_stopping_finishes_the_work_in_flight(start, dial, how):
    server = start('server.header_timeout = "10m"\nlimits.idle_timeout = "10m"')
    silent, kept_alive = dial(server), dial(server)
    assert kept_alive.post("/info", PHOTO).reply().status == 200
    uploading = dial(server).announce("/resize?width=60", len(PHOTO), "Expect: 100-continue")
    assert uploading.peek_status() == 100
    server.process.send_signal(how)
    assert eventually(lambda: refuses_connections(server))
    assert silent.until_closed() == kept_alive.until_closed() == b""
    uploading.send(PHOTO)
    assert uploading.reply().size == (60, 40)
    assert server.process.wait(BOUND) == 0


def test_a_draining_server_is_not_ready_but_serves(start):
    server = start('server.drain_delay = "10m"')
    server.process.terminate()
    try:
        assert eventually(lambda: server.get("/readyz").status == 503)
        assert server.get("/healthz").status == 200
        assert server.resize(PHOTO).status == 200
        assert health(server.port).returncode == 1
    finally:
        server.process.kill()


def test_the_drain_delay_ends(start):
    assert start('server.drain_delay = "300ms"').stop() == 0


def test_the_health_command(cpu):
    assert health(cpu.port).returncode == 0
    assert run("health", env={"PANTOGRAPH_SERVER__LISTEN": f"0.0.0.0:{cpu.port}"}).returncode == 0
    absent = health(free_port())
    assert absent.returncode == 1
    assert "not ready" in absent.stderr


def test_the_health_command_uses_no_proxy(cpu):
    closed = f"http://{HOST}:{free_port()}"
    proxies = dict.fromkeys(["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"], closed)
    done = health(cpu.port, proxies | {"NO_PROXY": "", "no_proxy": ""})
    assert done.returncode == 0, done.stderr


def test_the_health_command_needs_no_certificates(cpu, tmp_path):
    (tmp_path / "none.pem").touch()
    nowhere = {"SSL_CERT_FILE": str(tmp_path / "none.pem"), "SSL_CERT_DIR": str(tmp_path)}
    done = health(cpu.port, nowhere)
    assert done.returncode == 0, done.stderr


def test_a_taken_port_is_named(cpu):
    done = run("--device", "cpu", "--listen", f"{HOST}:{cpu.port}")
    assert done.returncode == 1
    assert f"server.listen: cannot listen on {HOST}:{cpu.port}" in done.stderr


@pytest.fixture(scope="module")
def device_report():
    done = run("devices")
    assert done.returncode == 0
    return done.stdout


def test_the_devices_command_self_tests(device_report):
    assert "passed the self-test" in device_report


def test_the_devices_command_says_what_to_mend(no_opencl):
    assert "lists no GPU" in run("devices", env=no_opencl).stdout


@pytest.mark.parametrize("choice", ["gpu", "opencl"])
def test_a_device_that_is_demanded_must_be_there(start, no_opencl, choice):
    server = start(device=choice, env=no_opencl, wait=False)
    assert server.process.wait(BOUND) == 1
    assert f"--device {choice}" in server.log


def test_auto_falls_back_to_the_native_engine_and_says_why(start, no_opencl):
    server = start(device="auto", env=no_opencl)
    assert devices(server) == NATIVE
    assert server.resize(PHOTO).status == 200
    assert eventually(lambda: "no GPU is usable" in server.log)


def test_only_opencl_takes_an_opencl_cpu_device(start, cpu, cramped_opencl, device_report):
    has_gpu = "(gpu," in device_report
    servers = [cpu, start(device="auto"), cramped_opencl]
    taken = {server.device: devices(server)[0][0] for server in servers}
    without_gpu = {"cpu": "cpu", "auto": "cpu", "opencl": "opencl-cpu"}
    assert taken == without_gpu | ({"auto": "gpu", "opencl": "gpu"} if has_gpu else {})

"""Where settings come from, and the mistakes that stop start-up."""

import pytest

from service import HOST, ROOT, free_port, run
from watching import eventually, metric

from .samples import PHOTO
from .wire import MIB


def budget(server):
    return metric(server, "memory_budget_bytes")


def refusal(start, settings="", **how):
    """What a server says as it refuses to start."""
    server = start(settings, wait=False, **how)
    eventually(lambda: server.process.poll() is not None or "serving" in server.log)
    assert server.process.poll() == 1, server.log
    return server.log


def test_variables_win_over_the_file(start):
    settings = 'limits.memory_bytes = "100 MiB"'
    assert budget(start(settings)) == 100 * MIB
    assert budget(start(settings, env={"PANTOGRAPH_LIMITS__MEMORY_BYTES": "200MiB"})) == 200 * MIB
    assert budget(start(settings, env={"PANTOGRAPH_LIMITS__MEMORY_BYTES": "5000000"})) == 5e6


def test_flags_win_over_variables(start):
    env = {"PANTOGRAPH_SERVER__LISTEN": f"{HOST}:{free_port()}", "PANTOGRAPH_SERVER__DEVICE": "gpu"}
    server = start(env=env, device="cpu")
    assert server.get("/readyz").json()["devices"][0]["kind"] == "cpu"


def test_variables_without_two_underscores_are_ignored(start):
    injected = {"PANTOGRAPH_PORT": "tcp://127.0.0.1:80", "PANTOGRAPH_LIMITS_UPLOAD_BYTES": "1"}
    assert start(env=injected).resize(PHOTO).status == 200


def test_a_copy_of_the_defaults_is_a_valid_file(start):
    assert start((ROOT / "config/default.toml").read_text()).resize(PHOTO).status == 200


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    mark = "\ufeff" if encoding.startswith("utf-16") else ""
    file = tmp_path / "settings.toml"
    file.write_bytes(f'{mark}[auth]\r\n# Clés\r\nsigning_keys = ["clé"]\r\n'.encode(encoding))
    expected = run("sign", "/info", env={"PANTOGRAPH_AUTH__SIGNING_KEYS": "clé"})
    done = run("sign", "/info", "--config", file)
    assert (done.returncode, done.stdout) == (0, expected.stdout), done.stderr


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("limits.upload_byte", "1"),
        ("limitz", "{ frames = 1 }"),
        ("limits.upload_bytes", '"lots"'),
        ("limits.upload_bytes", "0"),
        ("limits.memory_bytes", "0"),
        ("limits.frames", "-1"),
        ("limits.source_megapixels", "-1"),
        ("limits.result_megapixels", "nan"),
        ("limits.idle_timeout", "10"),
        ("limits.processing_timeout", '"0s"'),
        ("limits.input_formats", '["psd"]'),
        ("server.connections", "0"),
        ("server.header_timeout", '"0s"'),
        ("server.metrics_listen", '"9090"'),
        ("log.format", '"xml"'),
        ("cors.origins", '["shop.example"]'),
        ("auth.api_keys", '[""]'),
        ("auth.api_keys_file", '"absent"'),
        ("auth.api_keys_file", '"/dev/null"'),
        ("presets.thumb", "{ widht = 1 }"),
        ("presets.thumb", '{ fit = "squash" }'),
        ("presets.thumb", '{ widths = ["wide"] }'),
        ("watermarks.logo", '{ file = "absent.png" }'),
    ],
)
def test_a_mistake_in_the_file_is_named(start, key, value):
    assert key in refusal(start, f"{key} = {value}")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PANTOGRAPH_LIMITS__UPLOAD_BYTE", "1"),
        ("PANTOGRAPH_LIMITS__FRAMES", "many"),
        ("PANTOGRAPH_LIMITZ__FRAMES", "1"),
        # An unset variable in a Compose file, which must not leave the server open.
        ("PANTOGRAPH_AUTH__API_KEYS", ""),
        ("PANTOGRAPH_AUTH__API_KEYS", ","),
        ("PANTOGRAPH_AUTH__SIGNING_KEYS", "[]"),
    ],
)
def test_a_mistake_in_a_variable_is_named(start, name, value):
    assert name in refusal(start, env={name: value})


@pytest.mark.parametrize(
    "line",
    ['api_keys = "sesame"', "api_keys = [sesame]", 'api_keys = ["sesame', 'apikey = "sesame"'],
)
def test_a_mistake_near_a_secret_does_not_print_it(start, line):
    message = refusal(start, f"[auth]\n{line}")
    assert "settings.toml" in message
    assert "sesame" not in message


def test_a_missing_file_is_named(tmp_path):
    done = run("sign", "/info", "--config", tmp_path / "absent.toml")
    assert done.returncode == 1
    assert "absent.toml" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[auth]\nsigning_keys = []".encode("utf-16-le"), "UTF-16"),
        (b"[auth]\rsigning_keys = []\r", "carriage return"),
        ("[auth]\nsigning_keys = [\u201csesame\u201d]".encode(), "curly quote"),
        ("[auth]\nsigning_keys\u00a0= []".encode(), "unusual space"),
        ("[auth]\n\ufeff[log]".encode(), "byte-order mark"),
        ('[auth]\nsigning_keys = ["s\u00e9same"]'.encode("cp1252"), "not UTF-8"),
        (b'[auth]\nsigning_keys_file = "C:\\Users\\keys"', "single quotes"),
        (b'[limits]\nupload_bytes = "1,5 MiB"', "1.5 MiB"),
    ],
)
def test_what_an_editor_did_to_the_file_is_named(tmp_path, content, cause):
    (tmp_path / "settings.toml").write_bytes(content)
    done = run("sign", "/info", "--config", tmp_path / "settings.toml")
    assert done.returncode == 1
    assert cause in done.stderr
    assert "same" not in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# Keys\nsesame\n", "line 1 has a comment"),
        (b"\nsesame # ours\n", "line 2 has a comment"),
        (b'"sesame" \r\n', "quotes"),
        ("\u201csesame\u201d".encode(), "curly quote"),
        ("sesame\u200b".encode(), "invisible"),
        (b"sesame\rother\r", "carriage return"),
        (b"sesame\r\n" + "other\r\n".encode("utf-16-le"), "UTF-16"),
        ("s\u00e9same".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_line_that_may_not_be_the_key_meant_is_refused(tmp_path, content, cause):
    (tmp_path / "keys").write_bytes(content)
    done = run("sign", "/info", env={"PANTOGRAPH_AUTH__SIGNING_KEYS_FILE": str(tmp_path / "keys")})
    assert done.returncode == 1
    assert cause in done.stderr
    assert "same" not in done.stderr


@pytest.mark.parametrize(
    ("line", "choices"),
    [('log.format = "xml"', "`text` or `json`"), ("log.colour = true", "`format` or `level`")],
)
def test_choices_are_quoted_once(start, line, choices):
    assert refusal(start, line).endswith(f"expected {choices}\n")

"""The server does what /openapi.json says."""

import pytest
import schemathesis
from hypothesis import HealthCheck, assume, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import load_all_checks

from .samples import PHOTO

load_all_checks()
UPLOADS = ["/resize", "/variants", "/info"]
PROBES = ["/healthz", "/readyz", "/metrics"]
BOUNDED = settings(max_examples=40, deadline=None, database=None, suppress_health_check=HealthCheck)
CHECKS = {
    # The schema cannot say that the bytes must be a picture (400 if empty, 415, 422), that the
    # result must be within the limits (413), that options must suit the picture and each other
    # (400), or that `expires` must lie ahead (403).
    "positive_data_acceptance": {"expected-statuses": [200, 400, 403, 413, 415, 422]},
}


@pytest.fixture
def schema(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    # Small limits keep generated requests cheap.
    server = start("limits.result_megapixels = 0.1")
    config = schemathesis.Config.from_dict({"checks": CHECKS})
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json", config=config)


def test_the_document_is_valid_and_lists_the_routes(schema):
    schema.validate()
    assert set(schema) >= {*UPLOADS, *PROBES}


@pytest.mark.parametrize("path", PROBES)
def test_probes(schema, path):
    assert schema[path]["GET"].Case().call_and_validate().status_code == 200


@pytest.mark.parametrize("mode", GenerationMode)
@pytest.mark.parametrize("path", UPLOADS)
def test_generated_requests(schema, path, mode):
    @seed(1)
    @BOUNDED
    @given(schema[path]["POST"].as_strategy(generation_mode=mode))
    def check(case):
        # An empty value breaks an option's schema, but by design it means "not given".
        assume(mode == GenerationMode.POSITIVE or "" not in (case.query or {}).values())
        case.call_and_validate()

    check()


@pytest.mark.parametrize("path", UPLOADS)
def test_generated_options_on_a_real_picture(schema, path):
    """Random bytes never get as far as a result, so here they give way to a picture."""
    operation, statuses = schema[path]["POST"], set()
    free_text = {
        each["name"]
        for each in operation.definition.raw["parameters"]
        if each["schema"]["type"] == "string" and "enum" not in each["schema"]
    }

    @seed(1)
    @BOUNDED
    @given(operation.as_strategy())
    def check(case):
        # The picture has one page, and the server no model of faces.
        left_out = free_text | {"expires", "page", "faces"}
        query = {name: value for name, value in (case.query or {}).items() if name not in left_out}
        if path == "/variants":
            query["widths"] = str(query.pop("width", 30))
        real = operation.Case(query=query, body=PHOTO, media_type="application/octet-stream")
        statuses.add(real.call_and_validate().status_code)

    check()
    assert 200 in statuses
    assert statuses <= {200, 413}

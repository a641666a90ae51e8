"""The tables of docs/api.md against the OpenAPI document and the server's replies."""

import re

import pytest

from service import run

from .pages import API, blocks, quoted, rows, sections

SECTIONS = sections(API)
# The maximum of an option that only its type bounds.
UNBOUNDED = 2**31 - 1


@pytest.fixture(scope="module")
def operations(cpu):
    paths = cpu.get("/openapi.json").json()["paths"]
    return {path: operation for path, methods in paths.items() for operation in methods.values()}


def options(*titles):
    found = [row for title in titles for row in rows(SECTIONS[title], "Option")]
    return {quoted(row["Option"])[0]: row for row in found}


@pytest.mark.parametrize(
    ("path", "titles"),
    [
        ("/resize", ["POST /resize"]),
        ("/variants", ["POST /resize", "POST /variants"]),
        ("/info", ["POST /info"]),
        ("/image/{source}/{path}", ["POST /resize", "GET /image"]),
    ],
)
def test_options(operations, path, titles):
    documented = options(*titles, "Access")
    real = {each["name"]: each for each in operations[path]["parameters"] if each["in"] == "query"}
    assert set(documented) == set(real)
    for name, row in documented.items():
        schema, values = real[name]["schema"], row["Values"]
        aliases = re.findall(r"Also written (\w+)", real[name]["description"])
        assert quoted(row["Option"])[1:] == aliases, name
        assert (values == "boolean") == (schema["type"] == "boolean"), name
        if "enum" in schema:
            assert quoted(values) == schema["enum"], name
        if schema.get("maximum") == UNBOUNDED:
            assert values == f"from {schema['minimum']}", name
        elif "maximum" in schema:
            assert values == f"{schema['minimum']:g} to {schema['maximum']:g}", name


def test_giving_an_option_its_default_changes_nothing(cpu, photo):
    box = {"width": 150, "height": 150}
    plain = cpu.resize(photo, **box)
    assert plain.status == 200, plain
    defaults = {
        name: stated[1] or stated[2]
        for name, row in options("POST /resize").items()
        if (stated := re.match(r"`(\w+)`|(\d+)", row["Default"]))
    }
    assert {"fit", "quality"} <= set(defaults)
    for name, default in defaults.items():
        assert cpu.resize(photo, **box, **{name: default}).body == plain.body, name


def test_errors(operations):
    documented = {(row["Status"], *quoted(row["Code"])) for row in rows(API.read_text(), "Status")}
    assert documented == {
        (status, code)
        for operation in operations.values()
        for status, reply in operation["responses"].items()
        if int(status) >= 400
        for code in reply["description"].split(", ")
    }


def test_sizes(cpu, photo):
    for row in rows(API.read_text(), "`fit`"):
        [fit] = quoted(row["`fit`"])
        for column, wanted in list(row.items())[2:]:
            width, height = re.findall(r"\d+", column)
            enlarge = "enlarge" in column
            reply = cpu.resize(photo, width=width, height=height, fit=fit, enlarge=enlarge)
            assert "{}x{}".format(*reply.size) == wanted, (fit, column)


def test_reply_headers(cpu, photo):
    documented = {name for row in rows(API.read_text(), "Header") for name in quoted(row["Header"])}
    sent = {name.title() for name in cpu.resize(photo, width=9, format="auto").headers}
    assert documented == sent - {"Content-Length", "Date", "X-Content-Type-Options"}


def test_the_signing_function_agrees_with_the_program():
    [code], names = blocks(SECTIONS["Access"], "python"), {}
    exec(code, names)
    for path in ["/image/photos/a%20b.jpg", "/resize?width=800&expires=1"]:
        signed = run("sign", path, env={"PANTOGRAPH_AUTH__SIGNING_KEYS": "clé"})
        assert signed.stdout.strip() == names["sign"]("clé", path)

"""The tables of docs/settings.md against config/default.toml and the keys that are accepted."""

import re
import tomllib

from service import ROOT, run

from .pages import quoted, rows

DEFAULTS = (ROOT / "config/default.toml").read_text()
DOCUMENTED = {
    quoted(row["Setting"])[0]: row["Default"]
    for row in rows((ROOT / "docs/settings.md").read_text(), "Setting")
}
# Tables whose entries the operator names.
NAMED = {"presets", "watermarks", "sources", "imgproxy.presets"}
# Entries that hold a request's options or a library's, and not settings.
FREE = {"presets.<name>", "imgproxy.presets.<name>", "sources.<name>.cloud"}


def flattened(table, path=""):
    for key, value in table.items():
        name = f"{path}.{'<name>' if path in NAMED else key}".lstrip(".")
        if isinstance(value, dict) and name not in FREE:
            yield from flattened(value, name)
        else:
            yield name, value


def accepted(tmp_path, table=""):
    """The keys that the program says it expects in `table`, when it meets an unknown one."""
    settings = tmp_path / "settings.toml"
    settings.write_text(f"{table.replace('<name>', 'any')}._unknown = 1".lstrip("."))
    refusal = run("sign", "/", "--config", settings).stderr
    assert "unknown field" in refusal
    return set(re.findall(r"\w+", refusal.partition("expected")[2])) - {"one", "of", "or"}


def test_defaults():
    """A default that stands in backticks is a TOML value from the file."""
    documented = {
        name: tomllib.loads(f"value = {quoted(cell)[0]}")["value"]
        for name, cell in DOCUMENTED.items()
        if quoted(cell)
    }
    assert documented == dict(flattened(tomllib.loads(DEFAULTS)))


def test_the_file_has_the_same_keys_with_those_commented_out():
    uncommented = re.sub(r"^# (?=\w+ = |\[[\w.]+\]$)", "", DEFAULTS, flags=re.MULTILINE)
    shown = dict(flattened(tomllib.loads(uncommented)))
    # The file forms of some secrets are only mentioned in a comment.
    mentioned = {
        name
        for name in DOCUMENTED
        if name.endswith("_file") and re.search(rf"\b{name.rpartition('.')[2]}\b", DEFAULTS)
    }
    assert set(DOCUMENTED) == set(shown) | mentioned


def test_the_program_accepts_the_same_keys(tmp_path):
    def keys(name):
        if name in NAMED:
            entry = f"{name}.<name>"
            return {entry} if entry in FREE else keys(entry)
        inside = {f"{name}.{key}" for key in accepted(tmp_path, name)}
        return (inside - NAMED).union(*map(keys, inside & NAMED))

    assert set(DOCUMENTED) == set().union(*map(keys, accepted(tmp_path)))

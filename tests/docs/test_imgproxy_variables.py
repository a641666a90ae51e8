"""The tables of docs/imgproxy.md against the program's table of variables."""

import re
from fnmatch import fnmatch

from service import ROOT

from .pages import quoted, rows

PAGE = (ROOT / "docs/imgproxy.md").read_text()
TABLE = (ROOT / "src/config/imgproxy/table.rs").read_text()
NAMED_TREATMENTS = dict(re.findall(r"const (\w+): Treatment = (\w+)", TABLE))
TREATMENTS = {
    name: NAMED_TREATMENTS.get(treatment, treatment)
    for name, treatment in re.findall(r'\(\s*"(\w+)",\s+([A-Z]\w+)', TABLE)
}


def documented(second_heading):
    table = rows(PAGE, "Variable", second_heading)
    return {name for row in table for name in quoted(row["Variable"])}


def treated(*ways):
    return {name for name, treatment in TREATMENTS.items() if treatment in ways}


def test_each_variable_is_in_its_table():
    assert documented("Becomes") == treated("Sets", "Combined")
    assert documented("What to do") == treated("Refuses")
    assert documented("Instead") == treated("Warns", "WarnsUnless")
    patterns = documented("Why")
    for name in treated("Needless"):
        assert any(fnmatch(name, pattern) for pattern in patterns), name


def test_each_becomes_the_setting_that_is_named():
    settings = rows((ROOT / "docs/settings.md").read_text(), "Setting")
    becomes = {
        name: quoted(row["Becomes"])[0]
        for row in rows(PAGE, "Variable", "Becomes")
        for name in quoted(row["Variable"])
    }
    assert set(becomes.values()) <= {quoted(row["Setting"])[0] for row in settings}
    assert dict(re.findall(r'"(\w+)", Sets\("([\w.]+)"', TABLE)).items() <= becomes.items()

"""The tables of metrics and of fallback reasons against the source."""

import re

from service import ROOT

from .pages import quoted, rows


def test_metrics():
    documented = {
        (row["Type"], name.partition("{")[0])
        for row in rows((ROOT / "docs/deployment.md").read_text(), "Metric")
        for name in quoted(row["Metric"])
    }
    observe = (ROOT / "src/server/metrics.rs").read_text()
    assert documented == set(re.findall(r'describe_(\w+)!\(\s*"pantograph_(\w+)"', observe))
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.rs"))
    assert documented == set(re.findall(r'metrics::(\w+)!\(\s*"pantograph_(\w+)"', source))


def test_fallback_reasons():
    table = rows((ROOT / "docs/architecture.md").read_text(), "Reason")
    documented = {quoted(row["Reason"])[0].title().replace("_", "") for row in table}
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.rs"))
    [variants] = re.findall(r"pub enum Declined \{(.*?)\n\}", source, re.DOTALL)
    assert documented == set(re.findall(r"^ +(\w+),$", variants, re.MULTILINE))

"""The Grafana dashboard against the table of metrics, which another test holds to the source."""

import json
import re

import pytest

from service import ROOT

from .pages import quoted, rows

DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())
PANELS = [panel for row in DASHBOARD["panels"] for panel in [row, *row.get("panels", [])]]
CHARTS = [panel for panel in PANELS if panel["type"] != "row"]
VARIABLES = DASHBOARD["templating"]["list"]
SCRAPE_LABELS = {"job", "instance"}


def documented():
    """The labels of each series, by its name."""
    series = {}
    for row in rows((ROOT / "docs/deployment.md").read_text(), "Metric"):
        for metric in quoted(row["Metric"]):
            name, *own = re.findall(r"\w+", metric)
            labels = SCRAPE_LABELS | set(own)
            if row["Type"] == "histogram":
                series[f"{name}_bucket"] = labels | {"le"}
                series[f"{name}_sum"] = labels
                series[f"{name}_count"] = labels
            else:
                series[name] = labels
    return series


def labels_in(target):
    matched = re.findall(r'(\w+)(?:=~|!~|!=|=)"', target["expr"])
    grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", target["expr"])))
    shown = re.findall(r"\{\{(\w+)\}\}", target["legendFormat"])
    return {*matched, *grouped, *shown}


@pytest.mark.parametrize("panel", CHARTS, ids=lambda panel: panel["title"])
def test_a_panel_names_only_documented_metrics_and_labels(panel):
    series = documented()
    assert panel["targets"]
    for target in panel["targets"]:
        names = re.findall(r"pantograph_(\w+)", target["expr"])
        assert names
        for name in names:
            assert name in series
            assert labels_in(target) <= series[name]


def test_the_variables_are_defined_and_come_from_documented_metrics():
    used = set(re.findall(r"\$\{?([a-z]\w*)", json.dumps(DASHBOARD)))
    assert used == {variable["name"] for variable in VARIABLES}
    assert set(re.findall(r"pantograph_(\w+)", json.dumps(VARIABLES))) <= set(documented())

"""Reads the Markdown pages."""

import re

from service import ROOT

README = ROOT / "README.md"
API = ROOT / "docs/api.md"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def prose(text):
    return FENCED.sub("", text)


def blocks(text, language):
    return [body for marked, body in FENCED.findall(text) if marked == language]


def sections(page):
    """The text under each second-level heading, by its title; that before the first under ""."""
    _, *parts = re.split(r"^## (.*)\n", "## \n" + page.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(text, *headings):
    """The rows of every table whose first columns have these headings, as dictionaries."""
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", prose(text), re.MULTILINE):
        head, _, *body = (
            [cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        if tuple(head[: len(headings)]) == headings:
            found += [dict(zip(head, cells, strict=True)) for cells in body]
    assert found, f"There is no table that begins with {headings}."
    return found


def quoted(cell):
    """Whatever stands in backticks."""
    return re.findall(r"`([^`]+)`", cell)

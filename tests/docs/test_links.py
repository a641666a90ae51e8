"""Every relative link leads to a file, and to a heading if it names one."""

import re

import pytest

from .pages import PAGES, prose


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r'(?:\]\(|(?:src|href)=")([^)"\s]+)', prose(page.read_text()))
    relative = [link for link in links if not re.match(r"\w+:", link)]
    assert [link for link in relative if not resolves(page, link)] == []

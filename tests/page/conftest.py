import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = shutil.which(os.environ.get("PANTOGRAPH_TEST_BROWSER", "chromium"))
    assert program, "Install Chromium, or name it in PANTOGRAPH_TEST_BROWSER."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)

"""What a visitor does on the page."""

# ruff: noqa: RUF001 (the page writes sizes with a multiplication sign)

import io
import os
import subprocess

from PIL import Image
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=30_000)


def page_maker(browser):
    """Yields a maker of pages. A script that throws, opens a dialog or breaks the policy fails."""
    faults = []

    def make(**how):
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"], **how)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        return page

    yield make
    for context in browser.contexts:
        context.close()
    assert not faults


def visit(page, url):
    page.goto(url)
    expect_result(page, "JPEG · 480 × 320")
    return page


def expect_result(page, facts):
    expect(page.locator("#after p")).to_contain_text(facts)
    expect_rest(page)


def expect_rest(page):
    expect(page.locator("#output")).to_have_attribute("aria-busy", "false")


def picture(size, kind="PNG"):
    file = io.BytesIO()
    Image.new("RGB", size, "teal").save(file, kind)
    return file.getvalue()


def choose(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})


def reveal(page, label):
    """The field with this label, after opening its group."""
    field = page.get_by_label(label, exact=True)
    if not field.is_visible():
        page.locator("details", has=field).locator("summary").click()
    return field


def enter(page, label, text, key="Enter"):
    field = reveal(page, label)
    field.fill(text)
    field.press(key)


def pick(page, label, choice):
    reveal(page, label).select_option(choice)


def compare(page):
    page.get_by_label("Compare JPEG, WebP and AVIF").check()


def saved(page, figure="#after"):
    """The bytes that the figure's link saves, once the page is at rest."""
    expect_rest(page)
    with page.expect_download() as download:
        page.locator(f"{figure} a").click()
    return download.value.path().read_bytes()


def opened(content):
    return Image.open(io.BytesIO(content))


def drawn_size(page, figure):
    script = "image => image.decode().then(() => [image.naturalWidth, image.naturalHeight])"
    return tuple(page.locator(f"{figure} img").evaluate(script))


def run_copied_command(page, folder, **env):
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    subprocess.run(["sh", "-c", command], cwd=folder, env=os.environ | env, check=True, timeout=60)
    return command

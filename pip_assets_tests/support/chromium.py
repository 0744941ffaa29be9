"""A page in the Chromium that is on PATH.

with chromium_page() as page:
    page.goto(report.as_uri())
"""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


def find_chromium():
    """Skips the test when there is none."""
    pytest.importorskip("playwright")
    return next(filter(None, map(shutil.which, _NAMES)), None) or pytest.skip("Chromium is not on PATH")


@contextmanager
def chromium_page(width=1440, height=900, **context_options):
    """The page reaches files and 127.0.0.1 only."""
    executable = find_chromium()
    from playwright.sync_api import sync_playwright

    # Chromium refuses to start its sandbox as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, chromium_sandbox=not is_root)
        try:
            page = browser.new_page(viewport={"width": width, "height": height}, **context_options)
            page.route(_is_remote, lambda route: route.abort())
            yield page
        finally:
            browser.close()


def _is_remote(url):
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and parts.hostname != "127.0.0.1"

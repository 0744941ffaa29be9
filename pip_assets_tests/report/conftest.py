import pytest

from pip_assets import Workspace
from pip_assets_tests.report.mishaps import Mishaps
from pip_assets_tests.report.story import Story
from pip_assets_tests.support.chromium import chromium_page


@pytest.fixture(scope="package")
def story(tmp_path_factory):
    story = Story(tmp_path_factory.mktemp("report") / "the workspace")
    story.report = Workspace(story.root).report()
    return story


@pytest.fixture(scope="package")
def mishaps(tmp_path_factory):
    mishaps = Mishaps(tmp_path_factory.mktemp("report") / "mishaps")
    mishaps.report = Workspace(mishaps.root).report()
    return mishaps


@pytest.fixture(scope="module")
def browser_page():
    with chromium_page() as page:
        yield page


@pytest.fixture
def page(browser_page, story):
    yield from opened(browser_page, story.report)


@pytest.fixture
def alarming(browser_page, mishaps):
    yield from opened(browser_page, mishaps.report)


def opened(browser_page, report):
    """Any error in the page's script or breach of its policy fails the test."""
    errors = []
    listeners = dict.fromkeys(("pageerror", "console"), lambda event: errors.append(str(event)))
    for event, listener in listeners.items():
        browser_page.on(event, listener)
    browser_page.goto("about:blank")
    browser_page.set_viewport_size({"width": 1280, "height": 900})
    browser_page.emulate_media(media="screen", forced_colors="none")
    browser_page.goto(report.as_uri())
    yield browser_page
    for event, listener in listeners.items():
        browser_page.remove_listener(event, listener)
    assert errors == []

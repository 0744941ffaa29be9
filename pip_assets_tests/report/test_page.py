"""The page is safe to open and to publish."""

import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

from pip_assets import Workspace
from pip_assets.inventories.run_log import latest_attempts
from pip_assets.model.outcomes import Failure
from pip_assets.report import rendering
from pip_assets.steps import open_project
from pip_assets_tests.report.story import HEAVIEST, HOUSEHOLD, MARKUP, RICHEST, survey
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder


def test_markup_in_a_name_a_question_or_a_waiver_stays_text(page):
    text = page.inner_text("main")
    for start in ("Named", "Asked", "Waived"):
        assert f"{start} {MARKUP}" in text
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 1
    assert page.evaluate("window.hacked") is None
    assert page.get_attribute("tr[data-in=XAB] td[title]", "title").startswith(f"Named {MARKUP} 2015")


def test_it_asks_for_nothing_and_its_policy_refuses_what_is_added(browser_page, story):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=story.root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            browser_page.goto(f"http://127.0.0.1:{server.server_port}/report.html")
            outcomes = browser_page.evaluate("""async () => {
                const script = Object.assign(document.createElement('script'), {text: 'window.ran = 1'});
                document.body.append(script);
                const image = Object.assign(new Image(), {src: '/image.png'});
                const tried = await Promise.allSettled([fetch('/pip-assets.yml'), image.decode()]);
                return [window.ran, ...tried.map((each) => each.status)];
            }""")
        finally:
            server.shutdown()
    assert outcomes == [None, "rejected", "rejected"]
    assert asked == ["/report.html"]
    links = re.findall(r'\b(?:href|src)="([^"]*)"', story.report.read_text("utf-8"))
    assert {link for link in links if not link.startswith("#")} == {"data:,"}


def test_it_holds_no_households_values(story):
    html = story.report.read_text("utf-8").replace(",", "")
    records = Workspace(story.root).load("XAA_2010_HBS_CON_GPWG")
    dollars = records.filter(like="welfare_ppp_2017").iloc[:, 0]
    marks = [HOUSEHOLD, f"{RICHEST:.0f}", f"{HEAVIEST:.0f}", f"{RICHEST / 365:.1f}", f"${dollars.max():.1f}"]
    assert [mark for mark in marks if mark in html] == []
    assert "median" not in html.lower()


def test_a_survey_of_one_record_gets_no_figures(tmp_path):
    builder = WorkspaceBuilder(tmp_path)
    builder.set_config("workers", 0)
    builder.set_config("estimates.min_households", 2)
    [alone], [many] = builder.add_survey(survey("XAA_2010"), rows=1), builder.add_survey(survey("XAB_2010"))
    workspace = Workspace(tmp_path)
    workspace.run()
    html = workspace.report().read_text("utf-8")
    assert "2 of 2" in html
    assert f"${builder.expected_mean_ppp(many):.1f}0" in html  # Of five households, so it is rounded.
    assert f"${builder.expected_mean_ppp(alone):.1f}" not in html


def test_it_holds_no_absolute_path(story, tmp_path, monkeypatch):
    shown = {
        f"{story.root}/surveys/a.dta": "surveys/a.dta",
        "/mnt/share/team/b.dta": "…/b.dta",
        r"D:\Users\analyst\c.dta": "…/c.dta",
        r"\\server\share\d.dta": "…/d.dta",
        "urban/rural in auxiliary/cpi.csv": "urban/rural in auxiliary/cpi.csv",
    }
    attempts = latest_attempts(open_project(story.root).store, ["clean", "deflate"])
    attempts[0].failures.extend(Failure(None, "lease", "store", f"Cannot read {path}.") for path in shown)
    monkeypatch.setattr(rendering, "latest_attempts", lambda *_: attempts)
    html = Workspace(story.root).report(tmp_path).read_text("utf-8")
    assert [text for text in shown.values() if f"Cannot read {text}." not in html] == []
    assert story.root.parent.name not in html

"""Thousands of findings."""

from msgspec.structs import replace

from pip_assets.model.release_check import GateFinding
from pip_assets.release.review import review_release
from pip_assets.report import Report
from pip_assets.report.findings import MOST_LISTED
from pip_assets.steps import open_project


def test_a_flood_of_one_kind_is_cut_says_so_and_hides_no_other(page, story, tmp_path):
    project = open_project(story.root)
    review = review_release(project)
    flood = [
        GateFinding("warning", "flood", f"Number {n}.", gate="plausibility", subject=f"XAA_{n:05}")
        for n in range(MOST_LISTED + 1000)
    ]
    check = replace(review.check, findings=[*flood, *review.check.findings])
    others = page.locator("#findings li").count()
    (tmp_path / "flood.html").write_text(
        Report(project, check, review.snapshot, review.previous).page(), "utf-8"
    )
    page.goto((tmp_path / "flood.html").as_uri())

    group = page.locator("#findings .group", has_text="Flood")
    assert f"the first {MOST_LISTED - others:,} of {len(flood):,}" in group.inner_text()
    assert page.locator("#findings li").count() == MOST_LISTED
    page.fill("#search", "XAA_001")
    group.locator("summary").click()
    assert group.locator("li:not([hidden])").count() == 20
    group.get_by_role("button", name="Show all").click()
    assert group.locator("li:not([hidden])").count() == 100

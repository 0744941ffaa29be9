"""A profile as one offline HTML page."""

from pip_assets.analysis.poverty_profile.contents import PovertyProfile
from pip_assets.report.page import fill_page
from pip_assets.report.poverty_profile import charts, names
from pip_assets.report.poverty_profile.wording import PERCENT, SHARE, WHOLE, Wording
from pip_assets.surveys.project import Project


def profile_page(project: Project, profile: PovertyProfile, creator: str) -> str:
    return fill_page(
        project,
        "profile.html",
        styles=["profile.css"],
        scripts=["profile.js"],
        profile=profile,
        creator=creator,
        words=Wording(profile),
        charts=charts,
        names=names,
        PERCENT=PERCENT,
        SHARE=SHARE,
        WHOLE=WHOLE,
    )

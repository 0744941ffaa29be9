from pathlib import Path

from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.reporting import countries_in


def test_a_release_whose_estimates_have_no_names_still_names_its_countries():
    release = ReleaseSnapshot(Path(__file__).parent / "format_1" / "20220909_2017_TEST")
    codes = {pip_id[:3] for pip_id in release.outputs}
    assert not any(row.country_name for rows in release.published.values() for row in rows)
    names = {code: country.name for code, country in countries_in(release).items()}
    assert names.items() >= {code: f"Synthetic {code}" for code in codes}.items()

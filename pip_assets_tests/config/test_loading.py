import pytest

from pip_assets import Workspace
from pip_assets.config.loading import check_settings
from pip_assets.model.errors import ConfigError


def check(tmp_path, text):
    (tmp_path / "pip-assets.yml").write_text(text, encoding="utf-8")
    return check_settings(tmp_path)


@pytest.mark.parametrize("text", ["", "# Nothing yet.\n"])
def test_an_empty_file_is_all_defaults_with_a_warning_and_run_asks_for_more(tmp_path, text):
    settings, [finding] = check(tmp_path, text)
    assert (settings.ppp_year, finding.severity, finding.code) == (2017, "warning", "empty_config")
    with pytest.raises(ConfigError, match="does not set release or identity"):
        Workspace(tmp_path).run()


@pytest.mark.parametrize("release", ["20220909", '"20220909"', "2022-09-09"])
def test_values_are_read_as_people_type_them(tmp_path, release):
    settings, findings = check(tmp_path, f"release: {release}\nidentity: test\nadmit_invalid: no\nstore:\n")
    assert (settings.release_name, settings.admit_invalid, settings.store) == (
        "20220909_TEST",
        False,
        "store",
    )
    assert findings == []


def test_every_mistake_is_found_at_once_with_its_line(tmp_path):
    lines = ["release: 20221341", "identity: PRD", "workers: true", "ppp_yaer: 2011", 'store: "data\\new"']
    settings, findings = check(tmp_path, "\n".join([*lines, "retries: 2", "source: {url: 'http://x'}"]))
    assert settings is None
    assert [(f.line, f.severity, f.key) for f in findings] == [
        (1, "error", "release"),
        (2, "error", "identity"),
        (3, "error", "workers"),
        (4, "warning", "ppp_yaer"),
        (5, "error", "store"),
        (6, "warning", "retries"),
        (7, "warning", "source.url"),
    ]
    endings = {1: "Did you mean PROD?", 3: "Did you mean ppp_year?", 5: "Move retries under source."}
    assert all(findings[index].message.endswith(ending) for index, ending in endings.items())

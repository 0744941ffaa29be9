import shutil

from pip_assets import Workspace
from pip_assets_tests.release.gates.released import OTHERS, V1, Released
from pip_assets_tests.support.world_builder import small_world


def standings(site, code):
    site.workspace.run()
    return [f.in_last_release for f in site.workspace.check_release().findings if f.code == code]


def test_a_warning_is_new_until_it_has_been_released_and_again_with_a_new_file(released_once, tmp_path):
    site = released_once.copy(tmp_path)

    def make_heavy(name, factor):
        site.replace_survey(name, site.surveys[name].assign(weight=lambda table: table.weight * factor))

    def warned():
        site.workspace.run()
        findings = site.workspace.check_release().findings
        return [(f.subject[4:8], f.in_last_release) for f in findings if f.code == "weights_miss_population"]

    make_heavy(OTHERS[0], 100)
    assert warned() == [("2014", False)]
    site.release("20240101")
    make_heavy(V1, 100)
    site.set_cpi(OTHERS[0], 1.01 * site.cpi(OTHERS[0]))
    assert warned() == [("2018", False), ("2014", True)]
    shown = site.command("release", "check").out
    assert "XAA_2018_HBS_CON_GPWG: the weights" in shown and "XAA_2014_HBS_CON_GPWG: the weights" not in shown
    assert "XAA_2014_HBS_CON_GPWG: the weights" in site.command("release", "check", "--all").out
    make_heavy(OTHERS[0], 10)
    assert warned() == [("2014", False), ("2018", False)]


def test_a_countrys_warning_is_new_when_it_covers_more_years(tmp_path):
    site = small_world(tmp_path)
    site.set_config("workers", 0)
    site.workspace = Workspace(tmp_path)
    site.set_gdp("XAB", 2016, None)
    Released.release(site, "20230101")
    assert standings(site, "missing_national_accounts") == [True]
    site.set_gdp("XAB", 2010, None)
    assert standings(site, "missing_national_accounts") == [False]


def test_a_jump_is_new_when_it_has_grown_or_cannot_be_compared(released_once, tmp_path):
    site = released_once.copy(tmp_path)
    cpi = site.cpi(V1)
    site.set_cpi(V1, cpi / 1.9)
    site.release("20240101")
    assert standings(site, "mean_jump") == [True]
    site.set_cpi(V1, cpi / 1.91)
    assert standings(site, "mean_jump") == [True]
    site.set_cpi(V1, cpi / 2.3)
    assert standings(site, "mean_jump") == [False]
    site.set_cpi(V1, cpi / 1.9)
    (microdata,) = tmp_path.glob("releases/20230101_*/microdata")
    shutil.rmtree(microdata)
    assert standings(site, "mean_jump") == [False]

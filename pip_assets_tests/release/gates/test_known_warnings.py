from pip_assets_tests.release.gates.released import OTHERS, V1, Released


def test_a_warning_is_new_until_it_has_been_released_and_again_with_a_new_file(tmp_path):
    site = Released(tmp_path)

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

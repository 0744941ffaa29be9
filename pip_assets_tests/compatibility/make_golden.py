"""Makes the workspaces in rules_N.zip and misread_N.zip, with the code of an earlier commit:

    git archive COMMIT pip_assets pip_assets_tests | tar -x -C OLD
    PYTHONPATH=OLD python -P make_golden.py N

N is 1 for commit 1ed47a7, and 2 for c56abed. Never make those files again: put further cases in a new one.
"""

import ast
import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import pip_assets
from pip_assets import Workspace
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

MISREAD, SOUND = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG", "XAB_2018_HBS_V01_M_V01_A_GMD_GPWG"


def halves(first, second):
    return [first] * 10 + [second] * 10


def without(*names):
    return lambda table: table.drop(columns=list(names))


def having(**columns):
    return lambda table: table.assign(**columns)


def first_rows(**columns):
    return lambda table: table.assign(
        **{name: [*values, *table[name][len(values) :]] for name, values in columns.items()}
    )


# Each is an edit of the builder's table, the options of `add_survey`, and fields of the price framework.
BY_AREA, IMPUTED = {"urban_rural": True}, {"use_imputed": 1}
MICRODATA = [
    (having(), {}, {}),
    (having(welfare_type="CONS"), {"two_measures": True, **BY_AREA}, {}),
    (without("welfareother"), {"two_measures": True}, {}),
    (without("welfare"), {}, {}),
    (without("year", "urban", "hhid", "pid", "age", "male"), {}, {}),
    (lambda table: table[["welfare", "weight"]], {}, {}),
    (lambda table: table[:0], {}, {}),
    (without("weight"), {}, {}),
    (having(weight=np.nan, weight_p=2.0), {}, {}),
    (having(year=1950), {}, {}),
    (having(year=lambda table: table.year.astype(str)), {}, {}),
    (having(Age=1), {}, {}),
    (lambda table: table.rename(columns={"age": "Age"}), {}, {}),
    (lambda table: table.rename(columns={"age": "Age"}).assign(AGE=1), {}, {}),
    (first_rows(welfare=[np.nan, -1, 0, 5, 5, 5], weight=[1, 1, 1, np.nan, 0, -1]), {}, {}),
    (first_rows(welfare=[-1]), {}, {}),
    (having(welfare=[700.0, 300.0, 500.0, 300.0] * 5), {}, {}),
    (having(welfare=np.nan), {}, {}),
    (having(weight=8e307), {}, {}),
    (having(welfare=lambda table: table.welfare.astype(str)), {}, {}),
    (having(welfare="1,234"), {}, {}),
    (having(age=halves("30", "old"), educy=halves(7.5, 99.0)), {}, {}),
    (having(urban=["2 - Rural", "Urban", "national", "1", "7", "", "hills", "0", "NA", "."] * 2), {}, {}),
    (having(urban=halves(1.0, np.nan), male=halves(1.0, 3.0)), {}, {}),
    (having(urban=np.nan, area=halves("urban", "rural")), {}, {}),
    (having(lstatus=np.int8([1, 2, 3, 9] * 5), industrycat10=np.arange(20, dtype="int8") % 12), {}, {}),
    (having(educat7=np.arange(20, dtype="int16") % 9, subnatid=halves("East", "West")), {}, {}),
    (having(), {}, {"survey_coverage": "urban"}),
    (first_rows(urban=[np.nan]), BY_AREA, {}),
    (having(sim=halves(1, 2)), BY_AREA, IMPUTED),
    (having(sim=halves(" a", "b ")), {}, IMPUTED),
    (having(sim=halves(1, np.nan)), {}, IMPUTED),
    (having(sim=halves(1, 2), urban=[1] * 10 + [0, 1] * 5), BY_AREA, IMPUTED),
    (having(), {}, IMPUTED),
    (having(sim=halves(1, 2)), {}, {}),
]
T01, T02 = {"gd_type": "T01"}, {"gd_type": "T02"}
GROUPED = [
    (having(), {}, {}),
    (having(), T01, {}),
    (having(), {**T02, **BY_AREA}, {}),
    (having(), BY_AREA, {"pop_domain": 1}),
    (having(urban=7), {}, {}),
    (first_rows(urban=[np.nan]), BY_AREA, {"cpi_domain": 1, "ppp_domain": 1, "pop_domain": 1}),
    (first_rows(weight=[0]), {}, {}),
    (first_rows(weight=[-1]), {}, {}),
    (without("gd_type"), {}, {}),
    (without("weight"), {}, {}),
    (first_rows(gd_type=["T02"]), {}, {}),
    (having(gd_type="T03"), {}, {}),
    (having(welfare=0.0), {}, {}),
    (having(gd_type="T02"), T01, {}),
    (having(gd_type="T05"), T01, {}),
    (first_rows(weight=[0.2]), T01, {}),
    (having(welfare=lambda table: table.weight**0.5), T01, {}),
    (lambda table: table[:-1], T01, {}),
]
# Each is an edit of the auxiliary tables, given the builder, the survey_id and its country.
PRICES = [
    (lambda site, name, _: site.remove_cpi(name), "GPWG", {}),
    (lambda site, name, _: site.set_cpi(name, None, base_year=2011), "GPWG", {}),
    (lambda site, name, _: site.set_cpi(name, None, base_year=2017), "GPWG", {}),
    (lambda site, name, _: site.set_cpi(name, None, base_year=2011, level="urban"), "GPWG", BY_AREA),
    (lambda site, name, _: site.remove_cpi(name, level="urban"), "GPWG", BY_AREA),
    (lambda site, name, _: site.set_pfw(name, ref_year=2010.5), "GPWG", {}),
    (lambda site, _, code: site.set_pop(code, 2010, None, level="rural"), "GPWG", BY_AREA),
    (lambda site, name, _: site.set_grouped_mean(name, None), "GROUP", {}),
    (lambda site, name, _: site.set_grouped_mean(name, None), "GROUP", T02),
    (
        lambda site, name, code: (site.set_cpi(name, None, base_year=2011), site.set_ppp(code, None)),
        "GPWG",
        {},
    ),
]


def rules(site, number):
    """A survey for each branch of cleaning, metadata and deflation. Many of them fail, as they should."""
    if number == 2:
        site.set_config("ppp_versions", "release")
    for module, cases in (("GPWG", MICRODATA), ("GROUP", GROUPED)) if number == 1 else ():
        for year, (edit, options, fields) in enumerate(cases, 1980):
            name = f"XAA_{year}_{module[:2]}_V01_M_V01_A_GMD_{module}"
            site.add_survey(name, edit(survey_table(name, **options)), **options)
            site.set_pfw(name, **fields)
    for letter, (edit, module, options) in zip("ABCDEFGHIJ", PRICES, strict=True):
        site.add_survey(name := f"XB{letter}_2010_HBS_V01_M_V01_A_GMD_{module}", **options)
        edit(site, name, name[:3])
    (site.root / "datasets").mkdir()
    rows = pd.DataFrame({"id": range(12), "wgt": 50, "size": 2, "income": np.arange(12) * 100 - 150})
    rows.assign(gain=rows.income + 200, note="x").to_csv(site.root / "datasets/budget.csv", index=False)
    scale = {"scale": {"column": "size"}}
    choices = [{}, {"negative": "keep"}, {"negative": "zero"}, {"negative": "keep", "column": "gain"}, scale]
    for year, choice in enumerate(choices[: 1 if number == 1 else None], 2000):
        described = {
            "survey_id": f"XAA_{year}_OWN_V01_M_V01_A_GMD_GPWG",
            "current_file": "datasets/budget.csv",
            "welfare": {"column": "income" if "negative" in choice else "gain", "period": "month"}
            | {"per": "household", **choice},
            "weight": {"column": "wgt", "per": "household"},
            "household_size": "size",
            "framework": {"welfare_type": "income", "survey_year": year},
            "cpi": {2017: 1.0},
        }
        (site.root / f"datasets/own{year}.yml").write_text(yaml.safe_dump(described), "utf-8")
    site.add_survey("XAA_2018_HBS_V01_M_V01_A_GMD_BIN")
    Workspace(site.root).run()
    for folder in ("artifacts", "inventories", "logs"):  # The manifest has the hash of each output.
        shutil.rmtree(site.root / "store" / folder)
    constants = {
        target.id: ast.unparse(statement.value)
        for path in sorted(Path(pip_assets.__file__).with_name("stages").glob("*.py"))
        for statement in ast.parse(path.read_bytes()).body
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        for target in ast.walk(statement.targets[0] if hasattr(statement, "targets") else statement.target)
        if isinstance(target, ast.Name) and target.id.isupper()
    }
    (site.root / "constants.json").write_text(json.dumps(constants, indent=1), "utf-8")


def misread(site, number):
    """A promoted release with a survey whose welfare holds a code for "Refused".

    For the second, commit c56abed goes on with the first, in which it took that survey as valid.
    """
    if number == 1:
        for name in (MISREAD, SOUND):
            site.add_survey(name, rows=80)
        table = first_rows(welfare=[999999.0])(site.surveys[MISREAD])
        table.to_stata(site.paths[MISREAD], write_index=False, value_labels={"welfare": {999999: "Refused"}})
        site.touch_survey(MISREAD)
    else:
        shutil.rmtree(site.root)
        shutil.unpack_archive(Path(__file__).with_name("misread_1.zip"), site.root)
        settings = site.root / "pip-assets.yml"
        settings.write_text(settings.read_text("utf-8").replace("20220909", "20230328"), "utf-8")
    workspace = Workspace(site.root)
    assert workspace.run().outcome == "success"
    assert set(workspace.inventory("validation").status) == {"valid"}
    workspace.freeze_release()
    workspace.promote_release()


if __name__ == "__main__":
    for fill in (rules, misread):
        with tempfile.TemporaryDirectory() as folder:
            site = WorkspaceBuilder(Path(folder) / "workspace")
            site.set_config("workers", 0)
            fill(site, int(sys.argv[1]))
            shutil.rmtree(site.root / ".pip-assets", ignore_errors=True)  # It holds this machine's paths.
            target = Path(__file__).with_name(f"{fill.__name__}_{sys.argv[1]}.zip")
            with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
                for path in sorted(path for path in site.root.rglob("*") if path.is_file()):
                    assert folder.encode() not in path.read_bytes(), path
                    archive.write(path, path.relative_to(site.root))

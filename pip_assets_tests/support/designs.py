"""A dataset with a sample design, in a workspace of its own."""

import yaml

from pip_assets_tests.support.command import command

SURVEY_ID = "XAA_2020_HBS_V01_M_V01_A_GMD_GPWG"


def described(root, table, design=None, min_households=1, **keys):
    """`table` has hhid, size, wt and income per head. With a column `sim` it is imputed."""
    (root / "datasets").mkdir(parents=True, exist_ok=True)
    if not (settings := root / "pip-assets.yml").exists():
        own = {"estimates": {"min_households": min_households}}
        settings.write_text(yaml.safe_dump({"release": "20260401", "identity": "TEST", "workers": 0, **own}))
    table.to_csv(root / "data.csv", index=False)
    values = {
        "survey_id": SURVEY_ID,
        "current_file": "data.csv",
        "welfare": {"column": "income", "period": "year", "per": "person"},
        "weight": {"column": "wt", "per": "household"},
        "household_size": "size",
        "columns": {"hhid": "hhid", **({"imputation_id": "sim"} if "sim" in table else {})},
        "design": design,
        **({"poverty_line": {"column": "z", "period": "year", "per": "person"}} if "z" in table else {}),
        **keys,
    }
    text = yaml.safe_dump({key: value for key, value in values.items() if value is not None})
    (root / "datasets" / "d.yml").write_text(text, "utf-8")
    return root


def built(root, table, design=None, **keys):
    ended = command(described(root, table, design, **keys), "run")
    assert ended.status == 0, ended.out + ended.err
    return root


def estimated(root, *arguments):
    ended = command(root, "estimates", "--se", "--json", *arguments)
    assert ended.status == 0, ended.err
    return ended.json

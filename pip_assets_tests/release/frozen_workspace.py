"""The surveys of two releases, and the means to alter a frozen one."""

import hashlib
import json

import pyarrow.parquet as pq

from pip_assets_tests.support.two_surveys import FIRST, two_surveys
from pip_assets_tests.support.workspace_builder import survey_table

OLD, NEW = "20220909_2017_TEST", "20230328_2017_TEST"
GROUPED, GROUPED_OUTPUT = "XAC_2012_HIES_V01_M_V01_A_GMD_GROUP", "XAC_2012_HIES_CON_GROUP"
RICHEST, HOUSEHOLD = 918_273.0, "house-31337"


def three_surveys(root):
    builder = two_surveys(root)
    table = survey_table(FIRST).assign(own_column=1)
    table.loc[0, ["welfare", "hhid"]] = RICHEST, HOUSEHOLD
    table.loc[1, "subnatid1"] = "NA"
    builder.replace_survey(FIRST, table)
    builder.add_survey(GROUPED, urban_rural=True)
    return builder


def revise(builder):
    """Takes a fifth off the first survey's welfare."""
    builder.set_config("release", NEW[:8])
    builder.set_cpi(FIRST, builder.cpi(FIRST) * 1.25)


def records_file(folder, pip_id):
    return next((folder / "microdata").rglob(f"{pip_id}.parquet"))


def manifest_of(folder):
    return json.loads((folder / "public" / "manifest.json").read_bytes())


def reseal(folder, **changes):
    """As if the release had been frozen the way that it is now."""
    manifest = manifest_of(folder) | changes
    for name, file in manifest["files"].items():
        if (path := folder / name).is_file():
            file["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    (folder / "public" / "manifest.json").write_bytes(data := json.dumps(manifest).encode())
    (folder / "public" / "manifest.sha256").write_bytes(
        f"{hashlib.sha256(data).hexdigest()}  manifest.json\n".encode()
    )


def rewrite(path, change):
    table = pq.ParquetFile(path).read()
    pq.write_table(
        table.from_pandas(change(table.to_pandas()), preserve_index=False).cast(table.schema), path
    )


def files_of(root, name):
    """A release's public files, by their paths from the folder of releases."""
    return {
        f"{name}/public/{path.name}": path.read_bytes()
        for path in (root / "releases" / name / "public").iterdir()
    }

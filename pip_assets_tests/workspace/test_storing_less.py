"""One PPP version, compressed deliveries, and surveys that are larger than `memory_gb`."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pip_assets.estimates import measure
from pip_assets.release.frozen import record_check
from pip_assets_tests.support.intake import A, in_folder
from pip_assets_tests.support.workspace_builder import survey_table

site = pytest.fixture(in_folder)
PIP_ID = "XAA_2018_HBS_CON_GPWG"


def welfare_stored(site):
    path = site.workspace.inventory().set_index("pip_id").path_deflated[PIP_ID]
    return [name for name in pd.read_parquet(path) if name.startswith("welfare_ppp")]


def test_one_version_is_stored_and_the_others_are_given_on_request(site, tmp_path):
    site.set_config("ppp_versions", "all")
    site.workspace.run()
    every, in_2011 = site.workspace.load(PIP_ID), site.workspace.estimates(ppp_year=2011, lines=[1.9])
    exported = pd.read_parquet(site.workspace.export(PIP_ID, out=tmp_path / "every.parquet"))
    assert len(welfare_stored(site)) > 1

    site.set_config("ppp_versions", None)
    assert site.workspace.run().outcome == "no_work"
    site.workspace.run(only="deflate,estimates", force=True)
    assert site.workspace.run().outcome == "no_work"

    assert welfare_stored(site) == ["welfare_ppp_2017_01_02"]
    pd.testing.assert_frame_equal(site.workspace.load(PIP_ID), every, check_exact=True, check_like=True)
    pd.testing.assert_frame_equal(site.workspace.estimates(ppp_year=2011, lines=[1.9]), in_2011)
    again = pd.read_parquet(site.workspace.export(PIP_ID, out=tmp_path / "one.parquet"))
    pd.testing.assert_frame_equal(again, exported, check_like=True)


def test_a_table_of_every_version_is_replaced_once_any_of_its_prices_changes(site):
    site.set_config("ppp_versions", "all")
    site.workspace.run()
    site.set_config("ppp_versions", None)
    site.set_cpi(A, 7.5, base_year=2011)
    (node,) = (node for node in site.workspace.plan().nodes if node.stage == "deflate")
    assert [(reason.reason, reason.new) for reason in node.reasons] == [("aux_cpi_changed", 7.5)]
    site.workspace.run()
    assert welfare_stored(site) == ["welfare_ppp_2017_01_02"]
    expected = site.expected_mean_ppp(PIP_ID, ppp_year=2011)
    assert site.workspace.estimates(A, ppp_year=2011, lines=[1.9]).mean_ppp[0] == pytest.approx(expected)
    assert site.workspace.run().outcome == "no_work"

    site.set_config("ppp_versions", "all")
    site.workspace.run()
    assert len(welfare_stored(site)) > 1


def test_a_price_of_another_version_is_used_at_once_and_a_new_ppp_year_is_stored(site):
    site.workspace.run()
    site.set_cpi(A, 7.5, base_year=2011)
    site.workspace.run()
    expected = site.expected_mean_ppp(PIP_ID, ppp_year=2011)
    assert site.workspace.estimates(A, ppp_year=2011, lines=[1.9]).mean_ppp[0] == pytest.approx(expected)
    site.set_config("ppp_year", 2011)
    assert site.workspace.run().outcome == "success"
    assert [name[:16] for name in welfare_stored(site)] == ["welfare_ppp_2011"]
    assert site.workspace.estimates(A).mean_ppp[0] == pytest.approx(expected)


def test_a_compressed_delivery_comes_back_byte_for_byte(site):
    site.workspace.run()
    (path,) = (site.root / "store").rglob(f"{A}*.dta.zst")
    with pa.input_stream(str(path)) as stream:
        assert stream.read() == site.paths[A].read_bytes()
    if shutil.which("zstd"):
        assert subprocess.check_output(["zstd", "-dc", path]) == site.paths[A].read_bytes()
    assert site.command("store", "verify").status == 0

    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert site.workspace.run(force=True).outcome == "success"
    assert site.command("store", "verify").status == 0


def test_a_survey_larger_than_memory_gives_the_same_outputs(site):
    rows = site.surveys[A]
    copies = (
        rows.assign(hhid=rows.hhid + f"-{n}", welfare=rows.welfare + n) for n in range(25_000 // len(rows))
    )
    site.replace_survey(A, pd.concat(copies, ignore_index=True))
    found = []
    for memory_gb in (100, 0.0001):
        site.set_config("memory_gb", memory_gb)
        assert site.workspace.run(force=True, workers=0).outcome == "success"
        found.append((site.workspace.inventory().filter(like="content_hash"), site.workspace.estimates()))
    for whole, sliced in zip(*found, strict=True):
        pd.testing.assert_frame_equal(whole, sliced, check_exact=True)
    assert found[1][1].mean_ppp[0] == pytest.approx(site.expected_mean_ppp(PIP_ID))


def test_a_lack_of_memory_is_reported_as_that(site, monkeypatch):
    def run_out(*_, **__):
        raise MemoryError

    site.workspace.run()
    site.workspace.freeze_release()
    monkeypatch.setattr(measure, "_floats", run_out)
    monkeypatch.setattr(record_check, "open_parquet", run_out)
    assert {failure.error_type for failure in site.workspace.run(force=True, workers=0).failures} == {
        "out_of_memory"
    }
    ended = site.command("release", "test", "20220909_2017_TEST", "--json")
    assert (ended.status, ended.json["error_type"]) == (1, "out_of_memory")


def test_a_delivery_that_hardly_shrinks_is_stored_as_it_is(site):
    rows, rng = survey_table(A, rows=2000), np.random.default_rng(0)
    site.replace_survey(A, rows.assign(**{f"item{n}": rng.random(len(rows)) for n in range(50)}))
    site.workspace.run()
    (path,) = (site.root / "store/artifacts/raw").glob(f"{A}*")
    assert path.read_bytes() == site.paths[A].read_bytes()

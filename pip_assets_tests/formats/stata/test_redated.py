from datetime import datetime

import pandas as pd
import pytest

from pip_assets.formats.deliveries.read import read_delivery
from pip_assets.formats.stata.redated import redated
from pip_assets_tests.support.stata import read_stata


@pytest.mark.parametrize("version", [114, 117, 118])
def test_a_file_dated_1960_is_read_with_its_labels(tmp_path, version):
    path, label = tmp_path / "old.dta", "Born 01 Jan 1960 or later"
    frame = pd.DataFrame({"x": [1.5, 2.5] * 5000})
    options = {"time_stamp": datetime(1960, 1, 1), "variable_labels": {"x": label}, "write_index": False}
    frame.to_stata(path, version=version, **options)
    data = path.read_bytes()

    assert read_stata(data, "old.dta", reader="pyreadstat")["x"].to_pylist() == frame.x.tolist()
    assert read_delivery(path).column_labels == {"x": label}
    with path.open("rb") as file:
        shown = redated(file)
        shown.seek(0)
        assert shown.read() == data.replace(b"01 Jan 1960 00:00", b"01 Jan 2000 00:00") != data

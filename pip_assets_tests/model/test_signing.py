from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from pip_assets.model.errors import UsageError
from pip_assets.model.signing import end_date, own_words

TODAY, DAY = date(2026, 4, 1), date(2030, 1, 1)


@pytest.mark.parametrize("text", ["...", " … ", '"..."', "-", "<reason>", "REASON", "WHO", "todo", "", None])
def test_a_placeholder_is_refused(text):
    with pytest.raises(UsageError, match="--reason"):
        own_words(text, "--reason")


@pytest.mark.parametrize("text", ["Late...", "李", "Who knows", "T-12"])
def test_own_words_are_kept(text):
    assert own_words(f" {text} ", "--reason") == text


@pytest.mark.parametrize(
    "given", [DAY, "2030-01-01", " 20300101", datetime(2030, 1, 1, 9), pd.Timestamp(DAY), np.datetime64(DAY)]
)
def test_a_date_may_be_text(given):
    assert end_date(given, "--until", TODAY) == DAY


@pytest.mark.parametrize("given", ["", "01/02/2030", "soon", 2030, pd.NaT, "2026-04-01"])
def test_an_unclear_or_past_date_is_refused(given):
    with pytest.raises(UsageError, match="--until"):
        end_date(given, "--until", TODAY)

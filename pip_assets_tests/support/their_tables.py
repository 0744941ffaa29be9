"""Tables as PIP's tools would save them for `small_world`, with figures worked out by hand."""

import pandas as pd

# Dollars a day are spread evenly from 0 to `top`, so the mean is top / 2, and 2 / top are below $2.
_SURVEYS = [("XAA", 2010, 4, 1e6), ("XAA", 2016, 8, 1e6), ("XAB", 2014, 10, 3e6), ("XAD", 2011, 20, 2e6)]


def survey_reply(line=2.0):
    return pd.DataFrame(
        {
            "region_code": "STH" if code == "XAD" else "NTH",
            "country_code": code,
            "reporting_year": year,
            "reporting_level": "national",
            "survey_acronym": "HBS",
            "survey_year": float(year),
            "welfare_type": "consumption",
            "poverty_line": line,
            "headcount": line / top,
            "poverty_gap": line / top / 2,
            "mean": top / 2,
            "median": top / 2,
            "gini": (1 - 100**-2) / 3,
            "cpi": 1.0,
            "ppp": 1.0,
            "reporting_pop": people,
            "is_interpolated": False,
        }
        for code, year, top, people in _SURVEYS
    )


def saved(table, folder, name="theirs.csv"):
    table.to_csv(folder / name, index=False)
    return folder / name


def causes(found):
    return {(d.country_code, d.reporting_year, d.measure): d.likely_cause for d in found.differing}

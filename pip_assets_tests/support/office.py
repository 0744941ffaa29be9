"""An office with two surveys and no auxiliary table, whose figures can be worked out by hand."""

from pip_assets_tests.support.own_survey import OwnSurvey

LINE = 4050
LABELS = ("=1+1", "<script>alert(1)</script>", "@SUM(A1)\x07", "Plain")


def office_rows(factor=lambda n: 1):
    """200 households of two, weighing 10 each. The nth has 100n + 7 a head, so the first 40 are poor."""
    return [
        {
            "hhid": n,
            "zone": "Urban" if n > 150 or n <= 10 else "Rural",
            "hhsize": 2,
            "wgt": 10,
            "income": 2 * (100 * n + 7) * factor(n),
            "cluster": n % 20,
            "district": "Tiny" if n <= 3 else "Small" if n <= 23 else "North" if n <= 100 else "South",
            "island": "A" if n <= 2 else "B" if n <= 4 else "Near" if n <= 60 else "Far",
            "rooms": 77 if n == 200 else 1 + n % 3,
            "family": f"Name {n % 40}",
            "label": LABELS[n % 4],
            "own_line": 2 * (2050 if n % 2 else 6050),
        }
        for n in range(1, 201)
    ]


def add_dataset(office, name, year, rows, **welfare):
    office.deliver(rows, f"{name}.csv")
    office.describe(
        name,
        survey_id=f"XTU_{year}_BUDGET_V01_M_V01_A_GMD_GPWG",
        current_file=f"deliveries/{name}.csv",
        welfare={"column": "income", "period": "year", "per": "household", **welfare},
        columns={"urban": "zone"},
        design={"psu": "cluster"},
    )


def two_surveys(root):
    """From 2020 to 2024 prices doubled, and the poorer half's real welfare grew by 10% a year."""
    office = OwnSurvey(root)
    add_dataset(office, "old", 2020, office_rows(lambda n: 0.5 if n > 100 else 0.5 / 1.1**4))
    add_dataset(office, "new", 2024, office_rows())
    office.workspace.run()
    return office

"""The validation report for people: by survey, the worst first."""

from collections import defaultdict
from functools import partial

from pip_assets.cli.printing import print_findings, print_list, say
from pip_assets.cli.screenful import MOST_LINES
from pip_assets.inventories.tables import Row
from pip_assets.model.findings import WORST_FIRST, Finding
from pip_assets.model.wording import counted

_SHOWN_OF_A_SURVEY = 8


def print_report(rows: list[Row], show_all: bool) -> None:
    if not rows:
        return say("Nothing has been validated yet. `pip-assets run` does that.")
    by_survey: defaultdict[str, list[Finding]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: WORST_FIRST.index(row["type"])):
        if show_all or row["type"] != "success":
            by_survey[row["table_name"]].append(
                Finding(row["type"], "", row["message"] or row["description"])
            )

    def show(survey_id: str, most: int = MOST_LINES) -> None:
        say(survey_id, "bold")
        print_findings(by_survey[survey_id], most=most)
        say()

    if len(by_survey) == 1:
        show(next(iter(by_survey)))
    else:
        each = partial(show, most=_SHOWN_OF_A_SURVEY)
        print_list(list(by_survey), each, what="surveys", advice="Name a survey, or add --all.")
    surveys = counted(len({row["table_name"] for row in rows}), "survey")
    errors, warnings, passes = (sum(r["type"] == t for r in rows) for t in ("error", "warning", "success"))
    return say(
        f"{surveys}: {counted(errors, 'error')}, {counted(warnings, 'warning')}, "
        f"{counted(passes, 'check')} passed."
    )

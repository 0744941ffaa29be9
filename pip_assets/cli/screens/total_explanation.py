"""The explanation of a total, or of a country in a reference year, for people."""

from pip_assets.analysis.world.explain import Level, Part, TotalExplanation
from pip_assets.cli.printing import print_figures, print_list, say
from pip_assets.cli.screens.explanation import place_of
from pip_assets.cli.screens.world import meanings, print_gaps
from pip_assets.lineup.methods import Method
from pip_assets.model.wording import MEANINGS, counted, in_millions, line_name, some_of

_COUNTRIES_SHOWN = 12
_NAME_WIDTH = 27
_SERIES = {"gdp": "GDP", "pce": "PCE", "index": "accounts"}


def print_total_explanation(story: TotalExplanation) -> None:
    subject, year = story.subject, story.reporting_year
    marks = [mark for mark in (subject.estimate_type, "modelled" * subject.is_modelled) if mark in MEANINGS]
    figure = "no figure"
    if subject.poor is not None:
        figure = f"{in_millions(subject.poor)} below {line_name(story.poverty_line)}, {subject.headcount:.2%}"
    say(f"{subject.name}, {year}: {figure}{''.join(f' [{mark}]' for mark in marks)}", "bold")
    people = (
        "People are lacking" if subject.population is None else f"{in_millions(subject.population)} people"
    )
    say(
        f"{people}, {subject.coverage:.1f}% covered by a survey. "
        f"Method {story.method.name}, {story.ppp_year} PPPs."
    )
    if story.regions:
        _print_parts("region", story.regions, subject)
    if story.countries:
        _print_parts("country", story.countries, subject)
        if modelled := [each for each in story.countries if each.is_modelled]:
            say(
                f"{counted(len(modelled), 'modelled economy', 'modelled economies')}: "
                f"{in_millions(sum(each.poor or 0 for each in modelled))} poor."
            )
        if lacking := [each for each in story.countries if not each.has_data]:
            say(
                f"{counted(len(lacking), 'economy', 'economies')} without data, given their region's rate: "
                f"{in_millions(sum(each.poor or 0 for each in lacking))} poor."
            )
        say()
        kinds = [each.estimate_type for each in story.regions]
        for meaning in meanings([*marks, *kinds, "modelled" * bool(modelled)]):
            say(meaning, "dim")
        say(f"`explain {story.countries[0].code} --year {year}` goes on to a country's surveys.", "dim")
    else:
        _print_country(story)
    print_gaps(story.findings)


def _print_parts(title: str, parts: list[Part], whole: Part) -> None:
    def remark(part: Part) -> str:
        if title == "region":
            kind = part.estimate_type or "no figure"
            return "" if kind == "actual" else kind
        years = " & ".join(dict.fromkeys(pip_id.split("_")[1] for pip_id in part.surveys))
        return "modelled" if part.is_modelled else years if part.has_data else "no data"

    rows = [
        (
            f"{each.code} {each.name}"[: _NAME_WIDTH + 4],
            "" if each.poor is None else f"{each.poor / 1e6:,.2f}",
            f"{(each.poor or 0) / whole.poor:.1%}" if whole.poor else "",
            "" if each.headcount is None else f"{each.headcount:.2%}",
            f"{each.coverage:.0f}%",
            remark(each),
        )
        for each in parts
    ]
    headers = (title, "poor (m)", "share", "rate", "covered", "surveys" * (title == "country"))
    what = "countries" if title == "country" else "regions"
    print_figures(headers, rows, 1, what=what, title="", most=_COUNTRIES_SHOWN)


def _print_country(story: TotalExplanation) -> None:
    groups = {"Region": story.region, "Income group": story.income_group}
    say(" ".join(f"{name} {group}." for name, group in groups.items() if group))
    if not story.subject.has_data:
        say(
            "It is not lined up in this year"
            + (f", so it gets the rate of {story.region}." if story.region else ".")
        )
    print_list(story.levels, lambda level: _print_level(level, story.method), what="levels")
    levels = [level.reporting_level for level in story.levels]
    is_whole = story.method.urban_is_whole and any(
        level.population == story.subject.population for level in story.levels
    )
    if story.subject.has_data and levels == ["urban"] and is_whole:
        say("\nIts urban figure stands for all of its people.")
    elif story.subject.has_data and levels in (["urban"], ["rural"]):
        say(f"\nIts other people get the rate of {story.region}.")
    if story.withheld_surveys:
        say(f"\nWithheld, and so not used: {some_of(story.withheld_surveys, 12)}", "yellow")
    notes = meanings(["modelled" * story.subject.is_modelled, "nowcast" * story.projected])
    if story.subject.estimate_type == "projection":
        notes.insert(0, "projection: the country has no survey of this year.")
    if surveys := next((level.surveys for level in story.levels if level.surveys), None):
        notes.append(f"`explain {surveys[-1].pip_id}` goes on to a survey's file and prices.")
    if notes:
        say("\n".join(["", *notes]), "dim")


def _print_level(level: Level, method: Method) -> None:
    say(
        f"\n{level.reporting_level.capitalize()}: {level.headcount:.2%} poor, mean ${level.mean_ppp:,.4f} "
        f"({level.welfare_type}, {level.estimation_type}){'' if level.in_totals else ', not in the totals'}",
        "bold",
    )
    if level.surveys:
        _print_surveys(level, method)
    else:
        say("  At the rank p, welfare is exp(comp1 + qf * ln(p / (1 - p))).")
    for each in level.values:
        say(
            f"  {each.name}: {each.value:,.10g} ({place_of(each.source) or 'since changed in its table'})",
            "dim",
        )


def _print_surveys(level: Level, method: Method) -> None:
    series = _SERIES.get(level.follows or "", "")
    rows = [
        (
            each.pip_id,
            f"{each.survey_year:g}",
            f"{each.weight:.3f}",
            f"{each.survey_mean_ppp:,.4f}",
            f"{level.accounts / each.accounts - 1:+.2%}" if level.accounts and each.accounts else "",
            f"{each.predicted_mean_ppp:,.4f}",
        )
        for each in level.surveys
    ]
    print_figures(("survey", "year", "weight", "mean", series, "predicted"), rows, 1)
    if len(level.surveys) == 2 and len({each.predicted_mean_ppp for each in level.surveys}) == 1:
        say("  The means move with national accounts, so both are taken to one mean between them.")
    if level.follows and (share := method.pass_through(level.welfare_type)) != 1:
        say(f"  {share:.0%} of the growth in national accounts passes through to {level.welfare_type}.")

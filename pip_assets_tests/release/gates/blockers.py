"""A way to provoke each kind of blocker. Each harms a workspace that has a promoted release."""

from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pip_assets.inventories.invariants import table_copies
from pip_assets.store.receipts import Changes
from pip_assets.store.writer import writing
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets_tests.release.gates.released import OTHERS, OUTPUT, V1, V2, V3, Released
from pip_assets_tests.support.held_file import held
from pip_assets_tests.support.own_survey import OwnSurvey, households, write_rows
from pip_assets_tests.support.world_builder import YEARS, even_records, survey_id

NEW, RIVAL = "XAB_2019_HBS_V01_M_V01_A_GMD_GPWG", V1.replace("HBS", "LFS")
XAD = survey_id("XAD", 2011)
LATER = date.today() + timedelta(30)


class Case(NamedTuple):
    gate: str
    code: str
    offers: list[str]  # A part of each command that it must offer, in order.
    provoke: object  # It may be a generator, whose cause passes when it ends.
    in_world: bool
    runs: bool  # Whether a run follows the harm.

    @property
    def name(self):
        return f"{self.code}-{getattr(self.provoke, 'func', self.provoke).__name__}"


CASES = []


def case(kind, *offers, world=False, run=True, waivable=True):
    def add(provoke):
        CASES.append(Case(*kind.split(), [*offers, *["release waive"] * waivable], provoke, world, run))
        return provoke

    return add


def add_dataset(site, in_release=True, **keys):
    dataset = OwnSurvey(site.root)
    site.set_config("workers", 0)  # The dataset brought a settings file of its own.
    site.set_ppp("XTU", 2.0)
    site.set_pop("XTU", 2024, 22_000)
    dataset.describe(
        framework={"welfare_type": "income", "survey_year": 2024},
        cpi={2017: 1.3},
        in_release=in_release,
        **keys,
    )
    return dataset


# settings


@case("settings ignored_key")
def misspelt_setting(site):
    site.set_config("estimates.min_household", 30)


@case("settings ignored_key")
def misspelt_dataset_key(site):
    add_dataset(site, in_release=None, in_relase=True)


# current


@case("current source_unread", run=False)
def source_lost(site):
    (site.root / "surveys").rename(site.root / "elsewhere")


@case("current stale", "run", run=False)
def revised_cpi(site):
    site.set_cpi(V1, 1.5)


@case("current stale", "run", world=True, run=False)
def other_pass_through(site):
    site.set_config("lineup.pass_through_income", 0.5)


@case("current still_copying", "run", run=False)
def held_open(site):
    site.replace_survey(V1)
    with held(site.paths[V1], readable=False):
        yield


@case("current to_retire", "run", run=False)
def file_removed(site):
    site.remove_survey(V1)


@case("current to_retire", "run --allow-retirements", run=False)
def all_deselected(site):
    for name in (V1, *OTHERS):
        site.set_pfw(name, inpovcal=0)
    site.add_survey(NEW)


@case("current failed", f"{V1} use", f"{V3} withhold")
@case("controls below_threshold", f"{V1} use", f"{V3} withhold")
@case("continuity gone", f"{V1} use", f"{V3} withhold")
def corrupt_after_an_invalid_version(site):
    site.add_invalid(V2)
    site.add_survey(V3)
    site.corrupt_survey(V3)


@case("current failed", f"{V2} withhold")
@case("continuity gone", f"{V2} withhold")
def new_version_without_any_cpi(site):
    site.add_survey(V2)
    site.remove_cpi(V2)


@case("current failed", world=True)
@case("complete no_totals", world=True)
def two_rows_of_gdp(site):
    gdp = site.root / "auxiliary" / "gdp.csv"
    row = next(row for row in gdp.read_text().splitlines() if row.startswith("XAD"))
    gdp.write_text(f"{gdp.read_text()}{row.replace('1000', '5')}\n")


@case("current dataset_failed", run=False)
def nameless_dataset(site):
    add_dataset(site).file.write_text("survey_id: [")


@case("current manifest_damaged", "run", run=False, waivable=False)
def manifest_damaged(site):
    site.set_cpi(V1, 1.5)
    site.workspace.run()
    max((site.root / "store" / "manifest").glob("0*")).write_bytes(b"torn")


# inventories and keys


def edited_copy(name, edit, site):
    project = site.workspace.project()
    path = project.store.root / table_copies(project)[name].path
    pq.write_table(edit(pq.read_table(pa.BufferReader(path.read_bytes()))), path)


def with_other_checksum(table):
    return table.set_column(table.column_names.index("Checksum"), "Checksum", [["other"] * len(table)])


for kind, name, edit in (
    ("inventories schema", "pip_inventory", lambda table: table.drop_columns("pip_id")),
    ("inventories matches_manifest", "pip_inventory", lambda table: table[1:]),
    ("keys unique_keys", "pip_inventory", lambda table: pa.concat_tables([table, table])),
    ("inventories covers_inventory", "validation_inventory", lambda table: table[1:]),
    ("inventories current_acquisitions", "validation_inventory", with_other_checksum),
    (
        "inventories one_checksum_per_file",
        "acquisition_inventory",
        lambda table: pa.concat_tables([table, with_other_checksum(table).cast(table.schema)]),
    ),
):
    case(kind, "run", run=False)(partial(edited_copy, name, edit))


@case("inventories receipts_resolve", "run", run=False)
def clean_table_deleted(site):
    store = site.workspace.project().store
    (store.root / CLEANINGS.of(store.read())[V1].files[OUTPUT].path).unlink()


@case("keys repeated_estimate", f"{RIVAL} withhold", f"{V1} withhold")
def second_survey_of_a_year(site):
    site.add_survey(RIVAL)


# complete


@case("complete missing")
def framework_row_without_a_file(site):
    site.set_pfw(NEW)


@case("complete not_built", "run", run=False)
def survey_arrives(site):
    site.add_survey(NEW)


@case("complete unreadable")
def unreadable_framework_row(site):
    site.set_pfw(NEW, datatype="X")


@case("complete empty", "run", run=False, waivable=False)
def new_store(site):
    site.set_config("store", "another")


@case("complete empty", "admit", waivable=False)
def only_invalid_surveys(site):
    for name in (V1, *OTHERS):
        site.add_mislabelled(name)


# admissible


@case("admissible unknown_survey", "withhold --undo")
def misspelt_embargo(site):
    row = f"{V1.replace('HBS', 'HSB')},withhold,Embargo,ana,"
    (site.root / "decisions.csv").write_text(f"survey_id,decision,reason,author,until\n{row}\n")


@case("admissible unsigned_decision", f"{V1} withhold --until {LATER}", waivable=False)
def placeholder_in_a_row(site):
    row = f"{V1},withhold,...,ana,{LATER}"
    (site.root / "decisions.csv").write_text(f"survey_id,decision,reason,author,until\n{row}\n")


@case("admissible embargoed", f"_ALL withhold --until {LATER}")
def other_module_of_an_embargo(site):
    site.workspace.decide(V1, "withhold", reason="Embargo", until=LATER)
    site.add_survey(V1.replace("GPWG", "ALL"), site.surveys[V1])


@case("admissible single_record", f"{V1} use", f"{V2} withhold")
def one_record(site):
    site.add_survey(V2, site.surveys[V1][:1].assign(weight=1e7))


@case("admissible dominant_household", f"{V1} use", f"{V2} withhold")
def one_household_with_most_welfare(site):
    site.set_config("estimates.min_households", 2)
    table = site.surveys[V1]
    site.add_survey(V2, table.assign(welfare=table.welfare.mask(table.hhid == table.hhid[0], 200_000)))


@case("admissible open_blocker", "withhold")
def open_question(site):
    question = {"id": "q1", "priority": "blocker", "status": "open", "label": "Is income net of tax?"}
    write_rows(add_dataset(site).questions_file, [question])


@case("admissible questions_unread", "withhold")
def unreadable_questions(site):
    question = {"id": "q1", "priority": "urgent", "status": "open", "label": "Is income net of tax?"}
    write_rows(add_dataset(site).questions_file, [question])


@case("admissible dataset_invalid", "withhold")
def repeated_household(site):
    add_dataset(site).deliver([*households(), households()[0]])


# links


@case("links surveys-cpi", f"{V1} withhold")
def no_cpi_of_the_round(site):
    site.set_cpi(V1, None)


@case("links surveys-ppp", f"{NEW} withhold")
def no_ppp_of_the_round(site):
    site.add_survey(NEW)
    site.set_ppp("XAB", None)


def forget(stage, site):
    with writing(site.workspace.project().store, "a test") as writer:
        writer.commit(
            Changes(
                receipts={key: None for key in writer.state.receipts if key.startswith(stage) and V1 in key}
            )
        )


case("links validation-acquisition", "run", run=False)(partial(forget, "acquire"))
case("complete not_built", "run", run=False)(partial(forget, "validate"))


@case("links surveys-estimates", "run", f"{V1} withhold", run=False)
def records_lost_at_a_new_line(site):
    site.set_config("estimates.lines", [9.0])
    next((site.root / "store/artifacts/deflated").glob(f"{OUTPUT}*")).unlink()


# continuity


@case("continuity gone", f"{V1} withhold")
def dropped_by_the_framework(site):
    site.set_pfw(V1, inpovcal=0)


@case("continuity gone", f"{V1} withhold")
def dropped_by_the_framework_and_the_source(site):
    site.remove_pfw(V1)
    site.remove_survey(V1)


@case("continuity gone", f"{V1} use", f"{V1} withhold")
def dropped_by_the_source(site):
    site.remove_survey(V1)


@case("continuity gone", f"{V1} use", f"{V2} withhold")
def invalid_version(site):
    site.add_invalid(V2)


@case("continuity gone", f"{V1} use", f"{V2} withhold", f"{V2} admit")
def mislabelled_version(site):
    site.add_mislabelled(V2)


@case("continuity gone", "run", f"{V1} withhold", run=False)
def back_in_the_framework(site):
    site.set_pfw(V1, inpovcal=0)
    site.workspace.run()
    site.set_pfw(V1, inpovcal=1)


@case("continuity gone")
def other_welfare_type(site):
    site.set_pfw(V1, datatype="I")


@case("continuity gone")
def renamed_in_the_framework_alone(site):
    site.remove_pfw(V1)
    site.set_pfw(RIVAL)


@case("continuity figure_gone")
def other_reporting_year(site):
    site.set_pfw(V1, rep_year=2019)
    site.set_pop("XAA", 2019, 1e7)


@case("continuity figure_gone", f"{V1} use")
def version_of_one_household(site):
    site.set_config("estimates.min_households", 3)
    site.add_survey(V2, site.surveys[V1].assign(hhid="1", pid=list(map(str, range(20)))))


@case("continuity older_version", f"{V2} use", f"{V1} use")
def released_version_removed(site):
    site.add_survey(V2)
    site.release("20240101")
    site.remove_survey(V2)


@case("continuity last_release_unread", run=False)
def release_damaged(site):
    next((site.root / "releases").glob("*/public/manifest.json")).write_text("{")


@case("continuity total_moved", world=True)
def poorer_country(site):
    site.replace_survey(XAD, even_records(XAD, 12))


@case("continuity total_gone", world=True)
def fewer_years(site):
    site.set_config("lineup.years", "2012-2016")


@case("continuity totals_gone", world=True)
def no_country_list(site):
    (site.root / "auxiliary" / "country_list.csv").unlink()


@case("continuity last_totals_unread", world=True)
def released_lineup_damaged(site):
    site.set_config("estimates.lines", {2017: [3.0]})
    next((site.root / "releases").glob("*/microdata/_lineup/XAD.pq")).unlink()


@case("continuity economy_gone", world=True)
@case("complete not_in_country_list", world=True)
def unlisted_country(site):
    del site.regions["XAA"]
    site.write_countries()


@case("continuity own_figure_gone", world=True)
def gap_in_gdp(site):
    site.set_gdp("XAA", 2013, None)


@case("continuity model_gone", world=True)
def model_left_out(site):
    site.set_config("lineup.method", "pip-2025")
    site.write_models({("XAC", year): (1.6, 0.5) for year in YEARS})
    site.workspace.run()
    site.workspace.waive("continuity", reason="The method has changed", who="A tester")
    Released.release(site, "20230601")
    site.write_models({("XAC", year): (1.6, 0.5) for year in YEARS[1:]})


@case("continuity accounts_gone", world=True)
def gap_in_gdp_that_pce_fills(site):
    for year in YEARS:
        site.set_pce("XAD", year, 600)
    site.set_gdp("XAD", 2013, None)


@case("continuity value_gone", world=True)
def older_ppp_stands_in(site):
    site.set_ppp("XAD", 1.0, version="ppp_2017_v1_v1")
    site.set_ppp("XAD", None)


@case("complete no_national_accounts", world=True)
def no_gdp(site):
    for year in YEARS:
        site.set_gdp("XAD", year, None)


@case("complete stale_totals", "withhold", world=True)
def new_survey_fails(site):
    site.remove_cpi(site.add_even_survey("XAD", 2015, 21))


@case("complete no_totals", f"{XAD} use", "withhold", world=True)
def new_version_fails(site):
    site.corrupt_survey(site.add_even_survey("XAD", 2011, 21, version=2))


@case("complete no_totals", "run", world=True, run=False)
def withheld_since_the_run(site):
    site.workspace.decide(XAD, "withhold", reason="Embargo")


# plausibility

BACK = f"{V1} use", f"{V2} withhold"


def new_version(edit, site, strict=False):
    site.set_config("releases.block_on_plausibility", strict)
    site.add_survey(V2, edit(site.surveys[V1]))


def times(column, factor):
    return lambda table: table.assign(**{column: table[column] * factor})


for code, edit in {
    **{f"mean_off_by_{unit}": times("welfare", unit) for unit in (12, 52, 100, 365, 1000)},
    "mean_off": times("welfare", 1e5),
    "household_weights": times("weight", 1 / 4),
}.items():
    case(f"plausibility {code}", *BACK)(partial(new_version, edit))

for code, edit in {
    "weights_miss_population": times("weight", 100),
    "mean_jump": times("welfare", 2.5),
    "gini_jump": lambda table: table.assign(welfare=table.welfare.mean() + table.index),
    "weight_dropped": lambda table: table.assign(
        weight=table.weight * 1.1, welfare=table.welfare.mask(table.index < 2, -1)
    ),
}.items():
    case(f"plausibility {code}", *BACK)(partial(new_version, edit, strict=True))


def other_currency(factor, site):
    new_version(lambda table: table.assign(welfare=table.welfare * factor), site, strict=factor < 1.5)
    for name in OTHERS:  # Neighbours that agree closely, so that a small factor shows.
        mean = site.expected_mean_ppp(OUTPUT) / factor / site.expected_mean_ppp(*site.pip_ids(name))
        site.replace_survey(name, times("welfare", mean)(site.surveys[name]))
    cpi = site.root / "auxiliary/cpi.csv"
    pd.read_csv(cpi).assign(cur_adj=[1, 1, 1 / factor]).to_csv(cpi, index=False)


case("plausibility mean_off_by_currency", *BACK)(partial(other_currency, 30.1))
case("plausibility mean_near_currency", *BACK)(partial(other_currency, 1.4))


@case("plausibility not_screened", f"{V1} withhold", run=False)
def records_lost(site):
    site.set_config("releases.block_on_plausibility", True)
    site.set_pop("XAA", 2018, 1.1e7)
    site.workspace.run(only="metadata,deflate")
    clean_table_deleted(site)


@case("plausibility mean_off_by_100", f"{V2} withhold")
def new_version_and_a_cpi_of_100(site):
    site.add_survey(V2)
    site.set_cpi(V2, 100 * site.cpi(V2))


@case("plausibility duplicate_data", *BACK)
def copy_of_another_year(site):
    site.add_survey(V2, site.surveys[OTHERS[0]].assign(year=site.surveys[V1].year))


@case("plausibility mean_off_other_module", "_ALL withhold")
def monthly_module(site):
    site.add_survey(V1.replace("GPWG", "ALL"), times("welfare", 1 / 12)(site.surveys[V1]))


@case("plausibility mean_off_last_release", f"{NEW} use", "withhold")
def monthly_version_of_a_lone_survey(site):
    site.add_survey(NEW)
    site.set_gdp("XAB", 2019, None)
    site.set_pce("XAB", 2019, None)
    site.release("20240101")
    site.add_survey(NEW.replace("V01_A", "V02_A"), times("welfare", 1 / 12)(site.surveys[NEW]))
    site.set_gdp("XAB", 2019, None)
    site.set_pce("XAB", 2019, None)


# probe


@case("probe not_passed", "store probe")
def production(site):
    site.set_config("identity", "PROD")

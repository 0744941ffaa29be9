from math import inf

import pytest

from pip_assets.ingest.dataset_file.checks import checked_dataset
from pip_assets.ingest.dictionary import Dictionary, load_dictionary, share_staged_fields, shared_path
from pip_assets.model.errors import ConfigError
from pip_assets.stages.recode import RECODE_SOURCES
from pip_assets_tests.support.own_survey import read_rows, write_rows

LAND = {"type": "number", "unit": "hectares", "min": 0, "max": 1.125, "synonyms": ["plot_area"]}


def parsed(own, name):
    return checked_dataset(own.root, name).parsed


def share(root, text):
    shared_path(root).parent.mkdir(exist_ok=True)
    shared_path(root).write_text(text, "utf-8")


def stage(own, name="budget", in_release=False, **land):
    own.describe(name, fields={"land": LAND | land}, columns={"land": "age"}, in_release=in_release)


def test_every_column_that_cleaning_recodes_is_a_bounded_field():
    dictionary = Dictionary()
    assert RECODE_SOURCES - {"area", "gender"} <= set(dictionary)
    numeric = [field for field in dictionary.values() if field.is_numeric]
    assert all(field.codes or None not in (field.min, field.max) for field in numeric)


def test_no_synonym_points_to_two_fields():
    dictionary = Dictionary()
    assert all(dictionary.match(word) is field for field in dictionary.values() for word in field.synonyms)
    assert dictionary.match("Family.Size").name == "hsize"


def test_a_workspace_adds_fields_and_synonyms(own):
    share(
        own.root,
        "Name;Type;Min;Max;Codes;Synonyms\nLand;Number;0,5;unbounded;;plot\n"
        "roof;code;;;1=tin, 2=straw;\nage;;;;;q7\n",
    )
    dictionary = load_dictionary(own.root)
    assert (dictionary["land"].min, dictionary["land"].max) == (0.5, inf)
    assert dictionary["roof"].codes == {1: "tin", 2: "straw"}
    assert (dictionary.match("Q7").name, dictionary.match("Q7").max) == ("age", 125)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("land,numbr,,,", "Did you mean number"),
        ("land area,number,,,", "not a field name"),
        ("land,number,5,1,", "above its max"),
        ("land,number,0,1.500,", "could be 1500"),
        ("roof,code,,,tin", "0=no; 1=yes"),
        ("age,number,0,99,", "already a standard field, and its max differs"),
    ],
)
def test_a_faulty_row_is_named(own, row, words):
    share(own.root, f"name,type,min,max,codes\n{row}\n")
    with pytest.raises(ConfigError, match=f"row 2: .*{words}"):
        load_dictionary(own.root)


def test_fields_stay_staged_until_the_dataset_is_in_the_release(own):
    stage(own)
    assert own.workspace.validate_dataset("budget").shared_fields == []
    assert load_dictionary(own.root, parsed(own, "budget"))["land"].origin == "staged"
    assert "land" not in load_dictionary(own.root)

    stage(own, in_release=True)
    assert own.workspace.validate_dataset("budget").shared_fields == ["land"]
    land = load_dictionary(own.root).match("plot_area")
    assert (land.name, land.unit, land.max, land.origin) == ("land", "hectares", 1.125, "shared")
    assert share_staged_fields(own.root, parsed(own, "budget")) == []


def test_only_the_dataset_that_shared_a_field_may_change_it(own):
    stage(own, in_release=True)
    share_staged_fields(own.root, parsed(own, "budget"))
    write_rows(
        shared_path(own.root), [row | {"synonyms": "acreage"} for row in read_rows(shared_path(own.root))]
    )
    stage(own, in_release=True, max=500)
    assert share_staged_fields(own.root, parsed(own, "budget")) == ["land"]
    (row,) = read_rows(shared_path(own.root))
    assert (row["max"], row["synonyms"]) == ("500", "acreage; plot_area")

    stage(own, "other", unit="acres", max=500)
    with pytest.raises(
        ConfigError, match=r"other\.yml: land is already a shared field, and its unit differs"
    ):
        load_dictionary(own.root, parsed(own, "other"))

import pyarrow as pa
import pytest

from pip_assets.quality.validation.labels import check_labels
from pip_assets.stages.recode_spec import CODED_IN, LABELS


def findings(name, labels, values=None):
    return list(check_labels(pa.table({name: values or list(labels)}), {name: labels}))


@pytest.mark.parametrize("field", LABELS)
def test_the_standard_labels_pass_and_fail_under_any_other_code(field):
    name, standard = CODED_IN.get(field, field), LABELS[field]
    assert findings(name, standard) == []
    for code, label in standard.items():
        for other in standard.keys() - {code}:
            # "Other" says too little, and post-secondary schooling may be called tertiary.
            if not label.startswith("Other") and {code, other} != {6, 7}:
                assert findings(name, {other: label}), (other, label)


@pytest.mark.parametrize(
    ("name", "one", "zero"),
    [
        *(("urban", *pair.split("/")) for pair in (
            "1. URBAIN/Milieu rural", "Área urbana/Área rural", "Город/Село", "حضر/ريف",
            "Perkotaan/Perdesaan", "城镇/农村", "Thành thị/Nông thôn", "Yes/No",
        )),
        *(("male", *pair.split("/")) for pair in (
            "Masculin/Féminin", "Hombre/Mujer", "Homem/Mulher", "Мужской/Женский", "ذكر/أنثى",
            "Laki-laki/Perempuan",
        )),
        ("literacy", "Sabe leer", "No sabe leer"),
        ("electricity", "Sí", "Não"),
    ],
)  # fmt: skip
def test_labels_are_understood_in_the_usual_languages(name, one, zero):
    assert findings(name, {1: one, 0: zero}) == []
    (found,) = findings(name, {0: one, 1: zero})
    assert (found.severity, found.count) == ("error", 2)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("urban", {0: "Non-urban", 1: "Capital", 2: "National", 9: "Don't know"}),
        ("male", {0: "Not male"}),
        ("educat4", {1: "Less than primary", 2: "Primary (complete or incomplete)"}),
        ("educat7", {6: "Higher than secondary but not university", 7: "University incomplete or complete"}),
        ("lstatus", {2: "Not employed, looking", 3: "Non-LF"}),
        ("empstat", {2: "Unpaid family worker", 5: "Not specified"}),
        ("industrycat4", {4: "Other services"}),
        ("age", {0: "Under one year", 98: "98 and over", 999: "Don't know"}),
        ("welfare", {0: "No income"}),
        ("welfaretype", {1: "Consumption"}),
    ],
)
def test_labels_that_do_not_contradict_pass(name, labels):
    assert findings(name, labels) == []


@pytest.mark.parametrize(
    ("name", "code", "label", "severity"),
    [
        ("welfare", 999999, "Refused", "error"),
        ("weight_h", 9999, "Hakuna jibu", "error"),
        ("age", 98, "Ne sait pas", "error"),
        ("lstatus", 3, "No sabe", "error"),
        ("welfare", -9, "Refused", "warning"),
    ],
)
def test_a_code_for_no_answer_counts_only_if_a_row_holds_it(name, code, label, severity):
    (found,) = findings(name, {code: label}, [1.0, code, code, None])
    assert (found.severity, found.count) == (severity, 2)
    assert f'{code} "{label}"' in found.message
    assert findings(name, {code: label}, [1.0, 2.0]) == []


def test_encoded_amounts_are_an_error_that_shows_none():
    (found,) = findings("welfare", {1: "1234.5", 2: "987"})
    assert "encode" in found.message and "1234" not in found.message

"""What a standard field is, and the fields that every workspace has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal

from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.stages.recode_spec import LABELS

FieldType = Literal["number", "integer", "code", "text", "date", "id"]


@dataclass(frozen=True)
class Field:
    """A standard column. Its bounds are what is physically possible, not what some survey showed.

    A value must be among `codes` if there are any, and a `code` is a whole number that has them.
    An `id` keeps the type that the provider gave it.
    A bound of None is undeclared, which is a finding; infinity declares that there is no limit.
    """

    name: str
    type: FieldType
    description: str = ""
    unit: str = ""
    synonyms: tuple[str, ...] = ()
    min: float | None = None
    max: float | None = None
    codes: Mapping[int | float | str, str] = field(default_factory=dict)
    origin: Literal["standard", "shared", "staged"] = "standard"

    @property
    def is_numeric(self) -> bool:
        return self.type in ("number", "integer", "code")


_SYNONYMS = {
    "welfare": "income consumption expenditure exp cons inc exppc pcexp pce pccons conspc pcinc incpc "
    "hhexp hhinc hhincome hhcons totexp totcons totinc total_expenditure total_consumption total_income "
    "dtot pcexp_total depense depenses revenu ingreso gasto consumo ipcf renda",
    "weight": "wt wgt weights hhweight hhwt hhwgt popwt popweight pweight sample_weight sampling_weight "
    "weight_h weight_p wta_hh wta_pop pond pondera ponderation poids factor fexp expansion_factor peso",
    "hsize": "size hhsize household_size family_size famsize hh_members members taille miembros",
    "hhid": "household_id household hid idh hh id_hh idmen menage id_menage hogar id_hogar folio",
    "pid": "person_id individual_id indid idp member_id line_number numind id_persona",
    "psu": "cluster cluster_id ea enumeration_area grappe upm conglomerado",
    "strata": "stratum strate estrato",
    "year": "survey_year annee anio ano",
    "urban": "urbanity urban_rural rururb urbrur rural area zone residence milieu zona",
    "subnatid1": "region province state admin1 departamento subnatid",
    "subnatid2": "district county admin2 municipio",
    "subnatid3": "admin3 commune ward",
    "age": "age_years edad idade",
    "male": "sex gender female sexe sexo",
    "educy": "years_of_schooling years_of_education school_years yrsedu aedu",
    "literacy": "literate can_read alfabeto",
    "school": "attends_school in_school enrolled asiste",
    "lstatus": "labor_status labour_status labor_force_status",
    "empstat": "employment_status status_in_employment",
    "imp_wat_rec": "improved_water",
    "imp_san_rec": "improved_sanitation",
    "electricity": "elec has_electricity electricite electricidad",
    "imputation_id": "sim",
}

_CODED = {
    "educat": "Highest level of education",
    "literacy": "Can read and write",
    "school": "Attends school",
    "imp_wat_rec": "Has improved water",
    "imp_san_rec": "Has improved sanitation",
    "electricity": "Has electricity",
    "lstatus": "Labour force status",
    "empstat": "Status in employment",
    "industrycat": "Industry of the job",
}


def _codes(name: str) -> dict[int | float | str, str]:
    return dict(LABELS[name].items())


_FIELDS = [
    Field("welfare", "number", "Income or consumption", "local currency per person per year", (), 0, inf),
    Field("weight", "number", "Persons whom the row stands for", "persons", (), 0, inf),
    Field(
        "hsize", "number", "Members of the household, or their mean over the period", "persons", (), 1, 200
    ),
    Field("hhid", "id", "Household identifier"),
    Field("pid", "id", "Person identifier, within the household"),
    Field("psu", "id", "Primary sampling unit"),
    Field("strata", "id", "Sampling stratum"),
    Field("imputation_id", "integer", "Draw of an imputed survey", "", (), 0, inf),
    Field("year", "integer", "Year of the survey", "calendar year", (), 1900, 2100),
    Field("urban", "code", "Lives in an urban area", codes=_codes("area")),
    *(Field(f"subnatid{level}", "text", f"Subnational unit, level {level}") for level in (1, 2, 3)),
    Field("age", "number", "Age", "years", (), 0, 125),
    Field("male", "code", "Is male", codes=_codes("gender")),
    Field("educy", "number", "Completed education", "years", (), 0, 50),
    *(
        Field(name, "code", description, codes=_codes(name))
        for name in LABELS
        for prefix, description in _CODED.items()
        if name.startswith(prefix)
    ),
]

STANDARD_FIELDS = tuple(
    replace(each, synonyms=tuple(_SYNONYMS.get(each.name, "").split())) for each in _FIELDS
)

STACKED_FILE_FIELD = Field(
    STACKED_FILE, "integer", "Which of the delivered files the row is from", min=1, max=inf
)

# What these say is true of one person, so on a household's row they describe its head.
PERSONAL_FIELDS = re.compile(r"age|male|educy|educat\d|literacy|school|lstatus.*|empstat.*|industrycat.*")

# Made from `welfare.scale` and `welfare.negative`. They are not in the dictionary, as no column maps to them.
OWN_WELFARE_FIELDS = {
    each.name: each
    for each in (
        Field(
            "welfare_own",
            "number",
            "Welfare by the dataset's own equivalence scale and choice for negative values",
            "local currency per equivalent adult per year",
            min=-inf,
            max=inf,
        ),
        Field("equivalent_size", "number", "Equivalent adults in the household", "adults", (), 0, inf),
        Field("welfare_negative", "code", "Welfare was negative as delivered", codes={0: "no", 1: "yes"}),
    )
}

"""What a reader who has not seen the file calls a breakdown and its groups."""

import re

from pip_assets.analysis.poverty_profile.contents import Breakdown, Group
from pip_assets.stages.recode_spec import FLAGS, LABELS, QUANTILES

# Of the standard columns.
_SUBJECTS = {
    "area": "area of residence",
    "gender": "sex",
    "subnatid1": "region",
    "subnatid2": "subregion",
    "subnatid[3-9]": "local area",
    "strata": "sampling stratum",
    "psu": "sampling unit",
    "age_group2?": "age group",
    "hsize(_group)?": "household size",
    "educy": "years of education",
    r"educat\d": "level of education",
    "age": "age",
    "literacy": "literacy",
    "school": "school attendance",
    "imp_wat_rec": "access to improved water",
    "imp_san_rec": "access to improved sanitation",
    "electricity": "access to electricity",
    "lstatus": "labour force status",
    "empstat": "status in employment",
    r"industrycat\d+": "industry",
    "wquintile": "fifth of the population, poorest first",
    "youth": "whether aged 15 to 24",
    "prime_work_age": "whether aged 25 to 54",
    "elderly": "whether aged 65 or over",
    "employed": "whether employed",
    "unemployed": "whether unemployed",
    "in_labor_force": "whether in the labour force",
    "paid_emp": "whether a paid employee",
    "employer": "whether an employer",
    "self_emp": "whether self-employed",
    "inf_emp": "whether in informal employment",
    "emp_agri": "whether working in agriculture",
    "emp_indu": "whether working in industry",
    "emp_serv": "whether working in services",
    "emp_others": "whether working in another sector",
}


def subject(table: Breakdown) -> str:
    """To follow "Poverty by"."""
    if label := table.label:
        is_plain = label.split()[0][1:].islower() and not any(word.istitle() for word in label.split()[1:])
        return label[0].lower() + label[1:] if is_plain else label
    return _standard(table.column) or table.column.rpartition(".")[2].replace("_", " ")


def is_named(table: Breakdown) -> bool:
    return bool(table.label or _standard(table.column))


def heading(table: Breakdown) -> str:
    """Of the column of groups."""
    return table.label or capital(subject(table))


def group_name(table: Breakdown, group: Group) -> str:
    """A file's own labels stay as they are."""
    if group.label == "(missing)":
        return "Not stated"
    if group.note and (rare := re.fullmatch(r"\(([\d,]+) rare value(s?)\)", group.label)):
        return f"{rare[1]} small group{rare[2]}"
    if table.column in FLAGS and not table.label:
        return {"0": "No", "1": "Yes"}.get(group.label, group.label)
    if table.column in QUANTILES:
        return group.label.replace("quintile", "Quintile ")
    return capital(group.label) if table.column in LABELS else group.label


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _standard(column: str) -> str | None:
    for pattern, name in _SUBJECTS.items():
        if found := re.fullmatch(f"{pattern}(?P<second>_2)?(?P<year>_year)?", column):
            return name + ", second job" * bool(found["second"]) + ", last 12 months" * bool(found["year"])
    return None

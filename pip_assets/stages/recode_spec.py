"""The recodes of microdata, as data. `recode.py` applies them.

Each table is keyed by its output. A recode is skipped when its source is absent, and a value that
it does not list becomes missing. Codes and limits are whole numbers from 0 to 254.
"""

# Kept from the first limit to the second, both included.
RANGES = {"educy": (0, 50), "age": (0, 110), "hsize": (1, 100)}

_YES_NO = {0: "no", 1: "yes"}
_LABOR_STATUS = {1: "Employed", 2: "Unemployed", 3: "Not-in-labor force"}
_EMPLOYMENT = {
    1: "Paid Employee",
    2: "Non-Paid Employee",
    3: "Employer",
    4: "Self-employed",
    5: "Other workers not classifiable by status",
}
_SECTOR = {1: "Agriculture", 2: "Industry", 3: "Services", 4: "Other"}
_INDUSTRY = {
    1: "Agriculture, Hunting, Fishing, etc.",
    2: "Mining",
    3: "Manufacturing",
    4: "Public Utility Services",
    5: "Construction",
    6: "Commerce",
    7: "Transport and Communications",
    8: "Financial and Business Services",
    9: "Public Administration",
    10: "Other Services, Unspecified",
}

LABELS = {
    "area": {0: "rural", 1: "urban"},
    "gender": {0: "female", 1: "male"},
    "educat4": {1: "No education", 2: "Primary", 3: "Secondary", 4: "Tertiary"},
    "educat5": {
        1: "No education",
        2: "Primary incomplete",
        3: "Primary complete but secondary incomplete",
        4: "Secondary complete",
        5: "Some tertiary/post-secondary",
    },
    "educat7": {
        1: "No education",
        2: "Primary incomplete",
        3: "Primary complete",
        4: "Secondary incomplete",
        5: "Secondary complete",
        6: "Post-secondary",
        7: "Tertiary",
    },
    "literacy": _YES_NO,
    "school": _YES_NO,
    "imp_wat_rec": _YES_NO,
    "imp_san_rec": _YES_NO,
    "electricity": _YES_NO,
    "lstatus": _LABOR_STATUS,
    "lstatus_year": _LABOR_STATUS,
    "empstat": _EMPLOYMENT,
    "empstat_2": _EMPLOYMENT,
    "empstat_year": _EMPLOYMENT,
    "empstat_2_year": _EMPLOYMENT,
    "industrycat4": _SECTOR,
    "industrycat4_2": _SECTOR,
    "industrycat4_year": _SECTOR,
    "industrycat4_2_year": _SECTOR,
    "industrycat10": _INDUSTRY,
    "industrycat10_2": _INDUSTRY,
    "industrycat10_year": _INDUSTRY,
    "industrycat10_2_year": _INDUSTRY,
}

# Labels whose codes come from a column of another name, which they replace.
CODED_IN = {"area": "urban", "gender": "male"}

# A range, and where each group starts. A group runs up to the next start, so 14.5 is a child.
GROUPS = {
    "age_group": ("age", {0: "0-14", 15: "15-24", 25: "25-64", 65: "65+"}),
    "age_group2": (
        "age",
        {0: "0-14", 15: "15-24", 25: "25-34", 35: "35-44", 45: "45-54", 55: "55-64", 65: "65+"},
    ),
    "hsize_group": ("hsize", {1: "1 person", 2: "2-3 persons", 4: "4-6 persons", 7: "7+ persons"}),
}

# A range or label, and the codes (for a range, the whole parts) that give 1.
FLAGS = {
    "youth": ("age", range(15, 25)),
    "prime_work_age": ("age", range(25, 55)),
    "elderly": ("age", range(65, 111)),
    "employed": ("lstatus", (1,)),
    "unemployed": ("lstatus", (2,)),
    "in_labor_force": ("lstatus", (1, 2)),
    "paid_emp": ("empstat", (1,)),
    "employer": ("empstat", (3,)),
    "self_emp": ("empstat", (4,)),
    "inf_emp": ("empstat", (2, 4, 5)),
    "emp_agri": ("industrycat4", (1,)),
    "emp_indu": ("industrycat4", (2,)),
    "emp_serv": ("industrycat4", (3,)),
    "emp_others": ("industrycat4", (4,)),
}

# Equal shares of the weight, from the lowest welfare up.
QUANTILES = {"wquintile": ("quintile1", "quintile2", "quintile3", "quintile4", "quintile5")}

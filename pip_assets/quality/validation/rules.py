"""Which checks each module gets, as data. `*` in a column name stands for any text."""

from typing import NamedTuple

from pip_assets.model.findings import Severity


class Rule(NamedTuple):
    check: str
    columns: tuple[str, ...]
    severity: Severity = "warning"
    never: tuple[str, ...] = ()  # Columns that match but are not meant.
    beside: str | None = None  # Applies only when this column exists too.


def _required(*columns: str) -> list[Rule]:
    return [Rule("available", columns, "error")]


def _filled(severity: Severity, *columns: str, never: tuple[str, ...] = ()) -> list[Rule]:
    return [Rule("complete", columns, never=never), Rule("threshold", columns, severity, never)]


def _numbers(severity: Severity, *columns: str) -> list[Rule]:
    text = ("welfare*type", "weight*type")
    return [
        Rule("numeric", columns, never=text),
        Rule("positive", columns, never=(*text, "urban")),  # An urban of 0 means rural.
        *_filled(severity, *columns, never=text),
    ]


def _texts(severity: Severity, *columns: str) -> list[Rule]:
    return [Rule("text", columns), *_filled(severity, *columns)]


# A name such as welfareother must not pass for welfare, but weight_p does stand in for weight.
_WELFARE = [*_required("weight*", "welfare"), *_numbers("error", "welfare*", "weight*")]
_URBAN = Rule("urban", ("urban",))
_COUNTRY = Rule("text", ("countrycode",))
_IDS = [
    Rule("complete", ("hhid",)),
    Rule("complete", ("pid",), beside="hhid"),
    Rule("unique", ("pid",), beside="hhid"),
]

# Where two rules give a column the same check, the first decides its severity.
MODULE_RULES = {
    "GPWG": [
        *_WELFARE,
        *_numbers("warning", "year", "*hsize", "*welfshprosperity"),
        _COUNTRY,
        _URBAN,
        *_IDS,
    ],
    "GROUP": [
        *_WELFARE,
        *_texts("error", "*code*", "*type"),
        *_numbers("warning", "*urban*"),
        _URBAN,
        Rule("allowed", ("welfare_type",)),
    ],
    "BIN": [
        *_required("bins*"),
        *_WELFARE,
        *_numbers("warning", "year", "*share"),
        *_texts("warning", "*code", "*verm", "*vera", "region*", "country*"),
    ],
    "HIST": [
        *_WELFARE,
        *_texts("error", "*code", "*survname"),
        *_numbers("warning", "*urban", "year", "*hsize", "*datayear", "*type"),
        _URBAN,
    ],
    "ALL": [
        *_required("age*"),
        *_WELFARE,
        _URBAN,
        Rule("non_negative", ("age",)),
        Rule("age_range", ("age",)),
        Rule("gender", ("male",)),
        *_filled("error", "male*"),
        # Young children have no schooling to report, so these are often missing in a sound file.
        *_filled("warning", "educat*", "school*"),
    ],
    "ASPIRE": [
        *_required("hhweight*"),
        *_numbers("error", "*hhweight"),
        *_numbers("warning", "year", "*hsize"),
        _URBAN,
    ],
    "L": [
        *_required("lstatus*", "empstat*"),
        *_numbers("warning", "year", "*whours"),
        _COUNTRY,
        *_IDS,
    ],
}

# Harmonized files hold an empty column for a variable that the survey lacks. Such a column counts as
# absent when one of those that cleaning would use instead has values.
USED_INSTEAD = {"welfare*": ("welfare",), "weight*": ("weight", "weight_p", "weight_h")}

# These files can be so short that a tenth of their rows rounds to none.
ONE_MISSING_ALLOWED = ("GROUP", "BIN", "HIST")

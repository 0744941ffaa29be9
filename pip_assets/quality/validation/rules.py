"""The pandera schema of each module. `*` in a column name stands for any text."""

from collections.abc import Callable
from functools import cache

import pandera.pandas as pandera

from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Severity
from pip_assets.quality.validation import checks
from pip_assets.quality.validation.checks import COMPLETE, NUMERIC, POSITIVE, TEXT, MissingLimit
from pip_assets.quality.validation.schema import Schema, column


def _numbers(varlist: str, limit: MissingLimit, beyond_limit: Severity) -> pandera.Column:
    positive = checks.POSITIVE_BUT_URBAN if "urban" in varlist else POSITIVE
    return column(
        varlist, NUMERIC, positive, COMPLETE, limit.rule(beyond_limit), but="welfare*type weight*type"
    )


def _texts(varlist: str, limit: MissingLimit, beyond_limit: Severity) -> pandera.Column:
    return column(varlist, TEXT, COMPLETE, limit.rule(beyond_limit))


def _schema(module: str, required: str, *columns: pandera.Column) -> Schema:
    """A name such as welfareother does not pass for `welfare`, but weight_p does for `weight*`."""
    return Schema(
        {each.name: each for each in columns},
        [checks.NOT_EMPTY, *map(checks.has_column, required.split())],
        name=f"A file of module {module}",
        metadata={"required": required.split()},
    )


_URBAN = column("urban", checks.URBAN_OR_RURAL)
_COUNTRY = column("countrycode", TEXT)
_HHID = column("hhid", COMPLETE)
_PID = column("pid", checks.with_hhid(COMPLETE), checks.with_hhid(checks.ONE_ROW_EACH))


def _gpwg(share: float) -> Schema:
    limit = MissingLimit(share)
    return _schema(
        "GPWG",
        "weight* welfare",
        _numbers("welfare* weight*", limit, "error"),
        _numbers("year *hsize *welfshprosperity", limit, "warning"),
        _COUNTRY,
        _URBAN,
        _HHID,
        _PID,
    )


def _group(share: float) -> Schema:
    limit = MissingLimit(share, at_least=1)  # A tenth of so few rows may round to none.
    return _schema(
        "GROUP",
        "weight* welfare",
        _numbers("welfare* weight*", limit, "error"),
        _texts("*code* *type", limit, "error"),
        _numbers("*urban*", limit, "warning"),
        _URBAN,
        column("welfare_type", checks.WELFARE_TYPE),
    )


def _bin(share: float) -> Schema:
    limit = MissingLimit(share, at_least=1)
    return _schema(
        "BIN",
        "bins* weight* welfare",
        _numbers("welfare* weight*", limit, "error"),
        _numbers("year *share", limit, "warning"),
        _texts("*code *verm *vera region* country*", limit, "warning"),
    )


def _hist(share: float) -> Schema:
    limit = MissingLimit(share, at_least=1)
    return _schema(
        "HIST",
        "weight* welfare",
        _numbers("welfare* weight*", limit, "error"),
        _texts("*code *survname", limit, "error"),
        _numbers("*urban year *hsize *datayear *type", limit, "warning"),
        _URBAN,
    )


def _all(share: float) -> Schema:
    limit = MissingLimit(share)
    return _schema(
        "ALL",
        "age* weight* welfare",
        _numbers("welfare* weight*", limit, "error"),
        _URBAN,
        column("age", checks.NOT_NEGATIVE, checks.AGE),
        column("male", checks.MALE_OR_FEMALE),
        column("male*", COMPLETE, limit.rule("error")),
        # Young children have no schooling to report, so these are often missing in a sound file.
        column("educat* school*", COMPLETE, limit.rule("warning")),
    )


def _aspire(share: float) -> Schema:
    limit = MissingLimit(share, has_spares=False)
    return _schema(
        "ASPIRE",
        "hhweight*",
        _numbers("*hhweight", limit, "error"),
        _numbers("year *hsize", limit, "warning"),
        _URBAN,
    )


def _labour(share: float) -> Schema:
    limit = MissingLimit(share, has_spares=False)
    return _schema(
        "L", "lstatus* empstat*", _numbers("year *whours", limit, "warning"), _COUNTRY, _HHID, _PID
    )


_MODULES: dict[str, Callable[[float], Schema]] = {
    "GPWG": _gpwg,
    "GROUP": _group,
    "BIN": _bin,
    "HIST": _hist,
    "ALL": _all,
    "ASPIRE": _aspire,
    "L": _labour,
}
_OTHER = Schema(checks=[checks.HAS_ROWS], name="A file of another module", metadata={"required": []})


def survey_schema(module: str, max_missing_share: float = 0.10) -> Schema:
    """The pandera schema that a file of this module is validated with."""
    if module.upper() not in _MODULES:
        raise UsageError(f"Module {module} has no schema. Choose one of {', '.join(_MODULES)}.")
    if not 0 <= max_missing_share <= 1:
        raise UsageError(f"max_missing_share is {max_missing_share}. Give a share from 0 to 1, such as 0.1.")
    return _MODULES[module.upper()](max_missing_share)


@cache
def schema_of(module: str, max_missing_share: float = 0.10) -> Schema:
    """For a file of any module. Callers share it, so they must not change it."""
    return _MODULES[module](max_missing_share) if module in _MODULES else _OTHER

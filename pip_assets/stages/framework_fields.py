"""The `Framework` fields that cleaning reads. An edit to any other field re-cleans nothing."""

CLEAN_FRAMEWORK_FIELDS: tuple[str, ...] = (
    "welfare_type",
    "welfare_column",
    "survey_year",
    "reporting_year",
    "coverage",
    "imputed",
    "cpi_data_level",
    "ppp_data_level",
    "pop_data_level",
)

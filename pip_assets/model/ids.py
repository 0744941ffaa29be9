"""The names of surveys and of their outputs."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

WelfareType = Literal["income", "consumption"]

WELFARE_MODULES = ("GPWG", "HIST", "BIN", "GROUP", "ALL")
KNOWN_MODULES = (*WELFARE_MODULES, "ASPIRE", "L")
WELFARE_CODES: dict[WelfareType, str] = {"income": "INC", "consumption": "CON"}
ID_EXAMPLE = "PRY_2020_EPH_V01_M_V03_A_GMD_GPWG"

# Ids become file names in the store, so the grammar admits no separator, dot or long part.
_SURVEY_ID = re.compile(
    r"([A-Z]{3})_(\d{4})_([A-Z0-9-]{1,40})_(V\d{1,3})_M_(V\d{1,3})_A_([A-Z0-9-]{1,20})_([A-Z0-9-]{1,20})",
    re.ASCII | re.IGNORECASE,
)


class SurveyKey(NamedTuple):
    """The fields that identify a survey in the price framework."""

    country_code: str
    surveyid_year: int
    survey_acronym: str


@dataclass(frozen=True, slots=True)
class SurveyId:
    """A parsed `survey_id`. `text` keeps the spelling; versions are lower case, the rest upper."""

    text: str
    country_code: str
    surveyid_year: int
    survey_acronym: str
    vermast: str
    veralt: str
    collection: str
    module: str

    def __str__(self) -> str:
        return self.text

    @property
    def key(self) -> SurveyKey:
        return SurveyKey(self.country_code, self.surveyid_year, self.survey_acronym)

    @property
    def family(self) -> tuple[SurveyKey, str]:
        """The id shared by all versions of a survey, which produce the same `pip_id`s."""
        return self.key, self.module

    @property
    def version(self) -> tuple[int, int]:
        return int(self.vermast[1:]), int(self.veralt[1:])

    @property
    def tool(self) -> str:
        return "TB" if self.module == "ALL" else "PC"

    @property
    def is_grouped(self) -> bool:
        return self.module == "GROUP"

    def pip_id(self, welfare_type: WelfareType) -> str:
        code = WELFARE_CODES[welfare_type]
        return f"{self.country_code}_{self.surveyid_year}_{self.survey_acronym}_{code}_{self.module}"

    def possible_pip_ids(self) -> list[str]:
        return [self.pip_id(welfare_type) for welfare_type in WELFARE_CODES]

    def parts(self) -> dict[str, str | int]:
        """The identity columns of inventories and metadata."""
        return {
            "country_code": self.country_code,
            "surveyid_year": self.surveyid_year,
            "survey_acronym": self.survey_acronym,
            "vermast": self.vermast,
            "veralt": self.veralt,
            "collection": self.collection,
            "module": self.module,
            "tool": self.tool,
        }


def is_survey_id(text: str) -> bool:
    return _SURVEY_ID.fullmatch(text) is not None


@lru_cache(maxsize=65536)
def parse_survey_id(text: str) -> SurveyId:
    match = _SURVEY_ID.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r} is not a survey id such as {ID_EXAMPLE}")
    country, year, acronym, vermast, veralt, collection, module = map(str.upper, match.groups())
    return SurveyId(text, country, int(year), acronym, vermast.lower(), veralt.lower(), collection, module)

"""Deflates a clean table in memory, with today's rules and any values."""

from collections.abc import Collection

import pyarrow as pa
from msgspec.structs import replace

from pip_assets.engine.basis import Basis
from pip_assets.engine.measuring import measure
from pip_assets.estimates.question import Estimate, Question
from pip_assets.stages.deflate import deflate


def deflated(clean: pa.Table, basis: Basis, versions: Collection[str]) -> pa.Table:
    """In these PPP versions alone. Raises `SurveyError` where a run would fail."""
    deflators = basis.deflators
    ppp = {key: value for key, value in deflators.ppp.items() if key.rpartition("_")[0] in versions}
    return deflate(clean, replace(deflators, ppp=ppp), basis.survey, basis.framework.survey_year).table


def recomputed(clean: pa.Table, basis: Basis, question: Question) -> list[Estimate]:
    return measure(deflated(clean, basis, [basis.ppp_version(question.ppp_year)]), basis, question)

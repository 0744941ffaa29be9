"""What the line-up needs to know of an output, besides the shape of its distribution."""

from msgspec import Struct


class SurveyMean(Struct, frozen=True, kw_only=True, gc=False):
    """One reporting level of one output. A stored format: add fields with defaults, and rename none."""

    pip_id: str
    level: str
    welfare_type: str
    survey_year: float
    mean: float  # PPP dollars per person per day, with no floor.
    floor_adds: float = 0.0  # What the line-up's floor would add to that mean.
    is_grouped: bool = False
    households: int | None = None
    # The levels at which its national accounts are looked up.
    gdp_level: str = "national"
    pce_level: str = "national"

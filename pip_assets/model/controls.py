"""A quality control: how many things of one kind a run checked, and how they fared."""

from typing import Literal

from msgspec import Struct

Dimension = Literal["success", "failure", "warning"]


class Control(Struct, frozen=True, rename={"control_id": "controlId", "check_type": "checkType"}):
    """One control's counts. With nothing to check it is inactive, and has neither a rate nor a verdict."""

    control_id: str
    stage: Literal["download", "load", "process"]
    check_type: str
    state: Literal["active", "inactive"]
    success: int
    failure: int
    warning: int
    total: int
    success_rate: float | None
    threshold: float
    passed: bool | None
    concerns: dict[str, str] = {}  # By survey_id: why it was no success.

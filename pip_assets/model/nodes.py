"""The stages, and why a node of one has to run."""

from typing import Literal, get_args

from msgspec import Struct

Stage = Literal["acquire", "validate", "clean", "metadata", "deflate"]
STAGES: tuple[Stage, ...] = get_args(Stage)
# Their entities are pip_ids; those of the stages before them are survey_ids.
OUTPUT_STAGES: tuple[Stage, ...] = ("metadata", "deflate")
DURABLE_STAGES: tuple[Stage, ...] = ("clean", *OUTPUT_STAGES)

Value = str | bool | int | float | None
Fingerprint = dict[str, Value]


class Reason(Struct, frozen=True, gc=False):
    """One input that differs from what the node last consumed."""

    reason: str
    input: str
    old: Value = None
    new: Value = None


def node_key(stage: Stage, entity_id: str) -> str:
    return f"{stage}:{entity_id}"

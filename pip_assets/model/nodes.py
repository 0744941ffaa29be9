"""A node is one step's work on one survey, output or country. These are the values that describe it."""

import hashlib

import msgspec
from msgspec import Struct

Stage = str  # The name of a step.
Value = str | bool | int | float | None
Fingerprint = dict[str, Value]  # The inputs of a node, by name.


class Reason(Struct, frozen=True, gc=False):
    """One input that differs from what the node last used."""

    reason: str
    input: str
    old: Value = None
    new: Value = None


def node_key(stage: Stage, entity_id: str) -> str:
    return f"{stage}:{entity_id}"


def digest(value: object) -> str:
    """A short hash of any value that can be written as JSON."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]

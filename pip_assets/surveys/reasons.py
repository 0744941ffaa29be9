"""Turns the difference between two fingerprints into reasons that people can read."""

from collections.abc import Callable

from pip_assets.engine.step import Step
from pip_assets.model.catalog import DATASET_MARK
from pip_assets.model.nodes import Fingerprint, Reason

_CODES = {
    "checksum": "dlw_changed",
    "raw": "dlw_changed",
    "survey_id": "dlw_changed",
    "delivery": "delivery_changed",
    "crosswalk": "crosswalk_changed",
    "ingest": "ingest_code_changed",
    "mistakes": "dataset_file_changed",
    "pfw": "pfw_changed",
    "recode_spec": "recode_spec_changed",
    "decision": "decision_changed",
    "setting": "setting_changed",
}


def differences(step: Step, old: Fingerprint, new: Fingerprint, label: Callable[[str], str]) -> list[Reason]:
    """A part that only one of them has, such as a CPI row that came late, is None in the other."""
    old, new = _in_parts(old, new), _in_parts(new, old)
    return [
        Reason(_code(step, part), label(part), old.get(part), new.get(part))
        for part in {**old, **new}
        if old.get(part) != new.get(part)
    ]


def _in_parts(fingerprint: Fingerprint, other: Fingerprint) -> Fingerprint:
    """A dataset's checksum is made of named parts. While its file has mistakes, only they are known."""
    checksum, counterpart = str(fingerprint.get("checksum")), str(other.get("checksum"))
    if not (checksum.startswith(DATASET_MARK) and counterpart.startswith(DATASET_MARK)):
        return fingerprint
    parts = dict(part.split("=") for part in checksum.removeprefix(DATASET_MARK).split())
    if "mistakes=" in counterpart and "mistakes" not in parts:
        parts = {}
    return {
        **{name: value for name, value in fingerprint.items() if name not in ("checksum", "raw")},
        **parts,
    }


def _code(step: Step, part: str) -> str:
    kind = part.partition(".")[0]
    if kind in step.reads:
        return "upstream_output_changed"
    return f"{step.name}_code_changed" if kind == "code" else _CODES.get(kind, f"aux_{kind}_changed")

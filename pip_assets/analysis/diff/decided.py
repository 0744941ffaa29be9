"""Finds the decision that made an output appear, disappear or give way to another."""

from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance
from pip_assets.model.decisions import Decision

_DONE = {"use": "pinned", "admit": "admitted"}


def decision_behind(
    old: Snapshot, new: Snapshot, before: Provenance | None, after: Provenance | None
) -> str | None:
    """A sentence with its author and reason, if a decision or its end put `after` in the place of `before`.

    None stands for an output that the snapshot lacks or withholds.
    """
    if before and after and before.pip_id == after.pip_id:
        return _other_version(old, new, before, after)
    return (before and _gone(old, new, before)) or (after and _come(old, new, after)) or None


def _other_version(old: Snapshot, new: Snapshot, before: Provenance, after: Provenance) -> str | None:
    was, now = _pin_on(old, before), _pin_on(new, after)
    if before.survey.version == after.survey.version:
        return None
    # A later version is taken without any pin, unless one held it back.
    if now and (was or after.survey.version < before.survey.version):
        return str(now)
    return _ended(was, new) if was and not _pin_on(new, before) else None


def _gone(old: Snapshot, new: Snapshot, output: Provenance) -> str | None:
    held = new.withheld.get(output.pip_id)
    if held and held.reason != "invalid":
        return f"{held.survey_id} {held.message.removeprefix('It ')}"
    if output.pip_id in new.outputs and not held:
        return None
    if new.absence_codes.get(output.pip_id) == "not_selected":
        return None  # The price framework dropped it, and no decision would bring it back.
    if not held and (hold := new.decisions.hold(output.survey)):
        return str(hold)
    was, now = _pin_on(old, output), new.decisions.pin(output.survey)
    if now and now.survey.version != output.survey.version:
        return str(now)
    if was and not now and not (held and held.survey_id == output.survey_id):
        return _ended(was, new)
    admission = _admission(old, output)
    if admission and not _admission(new, output) and _status(admission, new) != "lapsed":
        return _ended(admission, new)
    return None


def _come(old: Snapshot, new: Snapshot, output: Provenance) -> str | None:
    held = old.withheld.get(output.pip_id)
    if not held and output.pip_id not in old.absent:
        return None  # The survey is new, or was there all along.
    if (hold := old.decisions.hold(output.survey)) and not new.decisions.hold(output.survey):
        pin = _pin_on(new, output)
        return str(pin) if pin and _status(hold, new) == "in force" else _ended(hold, new)
    if (admission := _admission(new, output)) and not _admission(old, output):
        return str(admission)
    was, now = old.decisions.pin(output.survey), _pin_on(new, output)
    if was and was.survey.version == output.survey.version:
        return None
    return str(now) if now else _ended(was, new) if was else None


def _pin_on(snapshot: Snapshot, output: Provenance) -> Decision | None:
    pin = snapshot.decisions.pin(output.survey)
    return pin if pin and pin.survey.version == output.survey.version else None


def _admission(snapshot: Snapshot, output: Provenance) -> Decision | None:
    return snapshot.decisions.admission(output.survey_id, output.raw_sha256)


def _status(decision: Decision, snapshot: Snapshot) -> str | None:
    return next((each.status for each in snapshot.decisions.all if each.key == decision.key), None)


def _ended(decision: Decision, new: Snapshot) -> str:
    how = "has expired" if _status(decision, new) == "expired" else "was undone"
    done = _DONE.get(decision.decision, "withheld")
    return f"{decision.survey_id} had been {done} {decision.signed}. That decision {how}."

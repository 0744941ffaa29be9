"""Compares what GraphQL shows with what `plan` and the store say. It uses none of the recording code."""

from pip_assets import Workspace
from pip_assets.analysis.plausibility import warnings_of
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.estimates.query import query_of
from pip_assets.inventories.invariants import check_invariants
from pip_assets.steps.failed_surveys import awaited_surveys
from pip_assets.surveys.receipts import CLEANINGS, VALIDATIONS, held_in
from pip_assets_tests.defs.site import LIST
from pip_assets_tests.support.receipts import receipts_of

# A survey's stages, each of which needs those before it.
_BEFORE = ("acquire", "validate", "clean", "metadata", "deflate", "estimates")
STAGES = dict(
    zip(("acquired", "validated", "clean", "metadata", "deflated", "estimates"), _BEFORE, strict=True)
)
_ABSENT_INPUTS = ("missing_", "alt_welf_issue", "gd_type_miss", "bad_auxiliary_row")


class Truth:
    def __init__(self, site):
        self.workspace = Workspace(site.builder.root)
        self.project = self.workspace.project()
        self.state, self.plan = self.project.store.read(), self.workspace.plan()
        self.planned = {(node.stage, node.survey_id or node.entity_id): node for node in self.plan.nodes}
        self.retiring = {each.survey_id for each in self.plan.retirements}
        self.failed = {
            (key.partition(":")[0], failure.survey_id or key.partition(":")[2]): failure
            for key, failure in self.state.failures.items()
        }
        self.held = held_in(self.state, self.project.settings.inventory)

    def receipts(self, stage, name):
        state = self.state
        if stage == "acquire":
            found = [held for held in [self.held.get(name)] if held and held.files]
        elif stage in ("validate", "clean", "lineup", "totals"):
            found = [receipts_of(stage, state).get(name)]
        else:
            found = list(
                map(receipts_of(stage, state).get, getattr(CLEANINGS.of(state).get(name), "files", ()))
            )
        return list(filter(None, found))

    def colours(self, stage, name):
        """Those that tell the truth. There are two only where earlier events decide between them."""
        if stage in _BEFORE:
            chain = _BEFORE[: _BEFORE.index(stage) + 1]
            is_left_out = (
                stage not in _BEFORE[:2] and name in self.state.skips and name not in CLEANINGS.of(self.state)
            )
            has_failed = not is_left_out and any((each, name) in self.failed for each in chain)
            # `plan` names a stage that is sure to fail, and not those that wait for it.
            waits = any(getattr(self.planned.get((each, name)), "expected_failure", None) for each in chain)
            waits |= stage not in _BEFORE[:2] and name in self.retiring
        else:
            is_left_out, countries = False, [node for node in self.plan.nodes if node.stage == "lineup"]
            has_failed = (stage, name) in self.failed
            has_failed |= stage == "totals" and any(each == "lineup" for each, _ in self.failed)
            waits = stage == "totals" and any(node.expected_failure for node in countries)
            decisions, country = self.project.decisions(self.state), name if stage == "lineup" else ""
            if not has_failed and awaited_surveys(self.project, self.state, decisions, country):
                # Never green while a survey of theirs has failed. They are red if a run asked for them.
                return {"unsynced", "red"} | (set() if self.receipts(stage, name) else {"missing"})
        if has_failed:
            return {"red"}
        if (stage, name) in self.planned:
            return {"unsynced"} if self.receipts(stage, name) else {"unsynced", "missing"}
        if self.receipts(stage, name):
            return {"unsynced" if waits else "green"}
        return (
            {"green", "missing", "unsynced"} if waits else {"green"} if is_left_out else {"green", "missing"}
        )

    def stale_surveys(self):
        """Those that `plan` lists, unless only for a failure that would be repeated, and what follows it."""
        names = set(self.retiring)
        for (stage, name), node in self.planned.items():
            chain = _BEFORE[1 : _BEFORE.index(stage) + 1] if node.survey_id else ()
            repeats = (
                self.failed[each, name].message == self.planned[each, name].expected_failure
                for each in chain
                if (each, name) in self.failed and (each, name) in self.planned
            )
            names |= {name} if node.survey_id and not any(repeats) else set()
        return names

    def checks(self, shown, after_a_look):
        """Whether each should pass. A command leaves plausibility and the invariants to the next look."""
        state, must = self.state, {}
        own = {"validated": ["is_valid"], "clean": ["output_check"], "estimates": ["is_plausible"]}
        own |= {"lineup": ["findings"], "totals": ["findings", "coverage"]}
        snapshot = StoreSnapshot("current", self.project, state)
        query = query_of(self.project.settings)
        snapshot.outputs = {p: o for p, o in snapshot.outputs.items() if snapshot.stored_estimates(o, query)}
        doubted = {warning.key for warning in warnings_of(snapshot)} if after_a_look else None
        for (asset, key), each in shown.items():
            receipts = self.receipts(STAGES.get(asset, asset), key or "world") if asset in own else ()
            findings = [f.severity for receipt in receipts for f in getattr(receipt, "findings", ())]
            for check in own.get(asset, ()):
                if each.colour == "red" or each.metadata.get("status") == "skipped":
                    must[asset, check, key] = each.colour != "red"
                elif not receipts:
                    continue
                elif check == "is_valid":
                    must[asset, check, key] = VALIDATIONS.of(state)[key].facts.status == "valid"
                elif check == "output_check":
                    files = receipts[0].artifacts()
                    must[asset, check, key] = all(self.project.store.path(file).is_file() for file in files)
                elif check == "findings":
                    must[asset, check, key] = not {"warning", "error"} & set(findings)
                elif check == "coverage":
                    must[asset, check, key] = any(not r.withheld for r in self._world_rows(receipts[0]))
                elif doubted is not None and set(CLEANINGS.of(state)[key].files) <= snapshot.outputs.keys():
                    must[asset, check, key] = not doubted & {None, *CLEANINGS.of(state)[key].files}
        kinds = {
            (stage, failure.error_type) for (stage, _), failure in self.failed.items() if failure.survey_id
        }
        processing = {kind for stage, kind in kinds if stage != "acquire" and kind != "corrupt_file"}
        must |= {
            ("validation_inventory", "corrupt_files", None): "corrupt_file" not in {k for _, k in kinds},
            ("validation_inventory", "bbox_match", None): True,
            ("acquisition_inventory", "third_party_outage", None): True,
            ("pip_inventory", "process_files", None): not processing,
            ("pip_inventory", "required_inputs", None): not any(
                k.startswith(_ABSENT_INPUTS) for k in processing
            ),
            (LIST, "up_to_date", None): shown[LIST, None].colour == "green",
        }
        invariants = check_invariants(self.project) if after_a_look else ()
        return must | {(f.key, f.code, None): f.severity == "success" for f in invariants}

    def _world_rows(self, receipt):
        return [row for row in receipt.facts.rows if row.group == "WLD"]


def assert_agreement(site, api, *, refused=(), mistyped=(), after_a_look=True):
    """`refused` are the partitions that a run has just failed to build, which are red until the next look.

    `mistyped` are the surveys for which a run has ever failed at its start. Dagster has no way back to
    "missing", so such a partition stays red until it is first built.
    """
    truth, shown, wrong = Truth(site), api.partitions(), []
    unbuilt = {
        (asset, key)
        for (asset, key), each in shown.items()
        if key in mistyped and each.colour == "red" and "missing" in truth.colours(STAGES[asset], key)
    }
    surveys = {key for asset, key in shown if asset == "acquired"}
    assert surveys >= {node.survey_id for node in truth.plan.nodes if node.survey_id} | truth.held.keys()
    for (asset, key), each in shown.items():
        stage, name = STAGES.get(asset, asset), key or "world"
        if asset not in (*STAGES, "lineup", "totals") or (asset, key) in unbuilt:
            continue
        allowed = truth.colours(stage, name)
        if each.colour not in allowed | ({"red"} if (asset, key) in refused else set()):
            wrong.append(f"{asset} {name} is {each.colour}, and should be {' or '.join(allowed)}")
        versions = {text for label, text in each.metadata.items() if label.startswith("version_id")}
        stored = {receipt.version_id for receipt in truth.receipts(stage, name)}
        if each.colour == "green" and versions != stored:
            wrong.append(f"{asset} {name} shows the versions {versions}, and the store has {stored}")
        if each.colour == "green" and not stored and not each.metadata.get("reason"):
            wrong.append(f"{asset} {name} is green without a result or a reason")

    listed = {row["name"] for row in shown[LIST, None].metadata["stale"]}
    if listed & surveys != truth.stale_surveys():
        wrong.append(f"The list has {sorted(listed)}, and `plan` {sorted(truth.stale_surveys())}")
    if not listed - surveys <= {name for _, name in truth.planned}:
        wrong.append(f"The list has {sorted(listed - surveys)}, and `plan` does not")
    if shown[LIST, None].colour != ("unsynced" if listed else "green"):
        wrong.append(f"The list has {len(listed)} names, and is {shown[LIST, None].colour}")

    results, must = api.checks(), truth.checks(shown, after_a_look)
    wrong += [
        f"The check {place} shows {results.get(place)}, and should show {passed}"
        for place, passed in must.items()
        if results.get(place) != passed and place[::2] not in unbuilt
    ]
    assert not wrong, "\n".join(wrong)

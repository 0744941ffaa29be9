"""Which output a profile describes, and which earlier one it is compared with."""

from collections.abc import Iterator, Mapping

from pip_assets.analysis.filters import choose
from pip_assets.analysis.series import spell_of
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.estimates.provenance import Provenance, preferred
from pip_assets.model.decisions import NOT_IN_RELEASE
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.model.ids import SurveyKey
from pip_assets.model.wording import some_of

Comparability = Mapping[SurveyKey, str]


def output_named(snapshot: StoreSnapshot, name: str | None) -> Provenance:
    """By its pip_id, its survey's id or its dataset's name. Without a name, the only one."""
    files = snapshot.project.dataset_files
    datasets = {each.name.lower(): survey_id for survey_id, each in files.by_survey.items()} if files else {}
    survey_id = datasets.get(name.lower()) if name else None
    if survey_id and survey_id not in {output.survey_id for output in _outputs(snapshot)}:
        raise NotBuiltError(f"Dataset {name} has no output. `pip-assets run` builds it, or says why not.")
    found = choose(snapshot, survey_id or name, undeflated=snapshot.undeflated)
    if not found:
        raise NotBuiltError("There is no output to describe. `pip-assets run` builds them.")
    if len(found) > 1:
        listed = some_of(sorted(output.pip_id for output in found))
        raise UsageError(f"A profile describes one output. Name one of {listed}.")
    return found[0]


def earlier_output(
    snapshot: StoreSnapshot, output: Provenance, name: str | None, comparability: Comparability
) -> Provenance | None:
    """The one named, or else the latest before `output` in its comparable spell that is not withheld."""
    year = output.framework.survey_year
    if name is not None:
        earlier = output_named(snapshot, name)
        if earlier.survey.country_code != output.survey.country_code:
            raise UsageError(f"--against: {earlier.pip_id} is of another country than {output.pip_id}.")
        if earlier.framework.survey_year >= year:
            raise UsageError(f"--against: {earlier.pip_id} is not earlier than {output.pip_id}.")
        return earlier
    comparable = (
        other
        for other in _outputs(snapshot)
        if other.framework.survey_year < year
        and not _is_in_doubt(snapshot, other)
        and spell_of(other, comparability) == spell_of(output, comparability)
        and other.framework.coverage == output.framework.coverage
    )
    return max(
        preferred(comparable).values(), key=lambda o: (o.framework.survey_year, o.pip_id), default=None
    )


def survey_name(output: Provenance) -> str:
    return f"{output.survey.survey_acronym} survey of {output.framework.reporting_year}"


def cautions_about(
    snapshot: StoreSnapshot, output: Provenance, earlier: Provenance | None, comparability: Comparability
) -> Iterator[str]:
    """For the profile's readers."""
    for each in (output, earlier):
        if each and _is_in_doubt(snapshot, each):
            yield f"The {survey_name(each)} has not been cleared for publication."
    if earlier is None:
        return
    name = f"The {survey_name(earlier)}"
    if (kind := earlier.framework.welfare_type) != output.framework.welfare_type:
        yield f"{name} measures {kind}, so growth since then mixes two kinds of welfare."
    elif spell_of(earlier, comparability) != spell_of(output, comparability):
        yield f"{name} is not marked as comparable, so growth may reflect a change of method."
    if earlier.framework.coverage != output.framework.coverage:
        yield f"{name} has another coverage, so growth compares two different populations."


def _is_in_doubt(snapshot: StoreSnapshot, output: Provenance) -> bool:
    """Withheld as invalid or by a decision. A dataset that is merely not meant for releases is not."""
    withheld = snapshot.withheld.get(output.pip_id)
    return withheld is not None and withheld.reason != NOT_IN_RELEASE


def _outputs(snapshot: StoreSnapshot) -> list[Provenance]:
    return [*snapshot.outputs.values(), *snapshot.undeflated.values()]

"""Gathers what the plausibility checks need from the store, and runs them."""

from pip_assets.engine.basis import Basis, preferred
from pip_assets.engine.code_versions import version_of
from pip_assets.engine.estimate_cache import Cache
from pip_assets.engine.estimating import Progress, estimate_side, finding_of, in_parallel
from pip_assets.engine.project import Project
from pip_assets.engine.sides import StoredSide
from pip_assets.estimates.question import Estimate, Question
from pip_assets.model.errors import SurveyError, TableError
from pip_assets.model.findings import Finding
from pip_assets.quality.plausibility.background import Background, read_background
from pip_assets.quality.plausibility.check import check_plausibility
from pip_assets.quality.plausibility.subject import Profile, Subject


def screen(
    project: Project, side: StoredSide, question: Question, progress: Progress | None = None
) -> list[Finding]:
    """Warnings whose `key` is a pip_id, or None for one that says what could not be checked."""
    if not side.bases:
        return []
    background, gaps = Background(), []
    try:
        background = read_background(project.path(project.settings.auxiliary))
    except TableError as error:
        gaps.append(Finding("warning", "not_screened", f"Spells and currency changes are unknown. {error}"))
    subjects, unread = subjects_of(project, side, question, background, progress)
    return [
        *gaps,
        *unread,
        *check_plausibility(subjects, background.conversions, project.settings.plausibility),
    ]


def subjects_of(
    project: Project,
    side: StoredSide,
    question: Question,
    background: Background,
    progress: Progress | None = None,
) -> tuple[list[Subject], list[Finding]]:
    """Those that can be read, and a warning for each of the others."""
    bases, first_choices = list(side.bases.values()), preferred(side.bases.values())
    chosen = [basis.pip_id for basis in first_choices.values()]
    estimates = estimate_side(side, question, project.store, chosen, progress)
    widest: dict[str, Estimate] = {row.pip_id: row for row in reversed(estimates.rows)}
    unread = {finding.key: finding for finding in estimates.findings if finding.severity == "error"}
    subjects = []
    for basis, profile in zip(bases, _profiles(project, side, bases), strict=True):
        if isinstance(profile, Finding):
            unread[basis.pip_id] = profile
            continue
        row = widest.get(basis.pip_id)
        is_one_area = basis.framework.pop_data_level == "area" and len(basis.areas) == 1
        subjects.append(
            Subject(
                pip_id=basis.pip_id,
                survey=basis.survey,
                framework=basis.framework,
                values=basis.values,
                facts=side.outputs[basis.pip_id].clean.facts,
                profile=profile,
                preferred=first_choices[basis.slot] is basis,
                level=basis.areas[0] if is_one_area else "national",
                mean=row.mean_ppp if row else None,
                gini=row.gini if row else None,
                spell=background.spells.get(basis.survey.key, basis.survey.survey_acronym),
            )
        )
    return subjects, [
        Finding("warning", "not_screened", f"{pip_id} was not checked: {finding.message}", key=pip_id)
        for pip_id, finding in unread.items()
    ]


def _profiles(project: Project, side: StoredSide, bases: list[Basis]) -> list[Profile | Finding]:
    cache = Cache(project.store.storage, "profiles", version_of("quality.plausibility.profile"), Profile)

    def profile(basis: Basis) -> Profile | Finding:
        clean = side.outputs[basis.pip_id].clean
        key = f"{basis.clean_hash}-{clean.facts.distribution_type}"
        if known := cache.get(basis.pip_id, key):
            return known
        from pip_assets.formats.parquet import from_parquet
        from pip_assets.quality.plausibility.profile import profile_columns, profile_of

        try:
            table = from_parquet(side.artifacts.read(clean.artifact), profile_columns(clean.facts))
        except SurveyError as error:
            return finding_of(error, basis)
        cache.put(basis.pip_id, key, found := profile_of(table, clean.facts))
        return found

    try:
        return list(in_parallel(profile, bases))
    finally:
        cache.save()

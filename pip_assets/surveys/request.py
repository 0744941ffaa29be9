"""What a run is asked to do."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pip_assets.config.settings import inventory_name
from pip_assets.engine.step import Step
from pip_assets.model.errors import UsageError
from pip_assets.model.nodes import Stage
from pip_assets.model.wording import did_you_mean
from pip_assets.surveys.project import Project

Names = str | Iterable[str] | None
MAX_WORKERS = 256


@dataclass(frozen=True)
class Request:
    """None selects everything, and an empty tuple nothing."""

    stages: tuple[Stage, ...] | None = None
    surveys: tuple[str, ...] | None = None
    countries: tuple[str, ...] | None = None
    force: bool = False
    force_surveys: tuple[str, ...] = ()
    bootstrap: bool = False
    bootstrap_entities: tuple[str, ...] | None = None
    check_missing: bool = True
    rehash: bool = False
    allow_retirements: bool = False
    inventory: str | None = None
    checkpoint_size: int = 25
    checkpoint_seconds: float = 60
    workers: int | None = None
    wait_seconds: float = field(default=0, compare=False)  # For another writer's lease.

    @classmethod
    def of(cls, only: Names = None, force_surveys: Names = None, **options: Any) -> "Request":
        """From the arguments of `run`, in which names may be a list or text with commas."""
        for option in {"surveys", "countries", "bootstrap_entities"} & options.keys():
            options[option] = names(options[option], f"--{option.replace('_', '-')}")
        forced = names(force_surveys, "--force-surveys") or ()
        return cls(names(only, "--only"), force_surveys=forced, **options)

    def __post_init__(self) -> None:
        for name in ("force", "bootstrap", "check_missing", "rehash", "allow_retirements"):
            if not isinstance(getattr(self, name), bool):
                raise UsageError(f"{name} should be True or False.")
        if self.force and self.force_surveys:
            raise UsageError(
                "--force rebuilds everything selected, so it excludes --force-surveys. Give one."
            )
        if self.bootstrap_entities is not None and not self.bootstrap:
            raise UsageError("--bootstrap-entities only narrows --bootstrap. Give both.")
        if not _is_whole(self.checkpoint_size) or self.checkpoint_size < 1:
            raise UsageError("--checkpoint-size should be a whole number, 1 or more.")
        if not isinstance(self.checkpoint_seconds, int | float) or not self.checkpoint_seconds > 0:
            raise UsageError("--checkpoint-seconds should be a number above 0, or inf.")
        if self.workers is not None and not (_is_whole(self.workers) and 0 <= self.workers <= MAX_WORKERS):
            raise UsageError(f"--workers should be a whole number from 0 to {MAX_WORKERS}.")
        if self.inventory is not None:
            try:
                inventory_name(self.inventory)
            except (TypeError, ValueError) as error:
                raise UsageError(f"The inventory's name {error}.") from None

    @property
    def is_for_everything(self) -> bool:
        """Whether it asks for all that is out of date, and nothing else."""
        narrows = any(each is not None for each in (self.stages, self.surveys, self.countries))
        return not (narrows or self.force or self.force_surveys or self.bootstrap or self.rehash)

    def selected(self, project: Project) -> tuple[Step, ...]:
        """The steps that it names, in the order of the list."""
        if self.stages is None:
            return project.steps
        known = {step.name: step for step in project.all_steps}
        for name in (wanted := [name.lower() for name in self.stages]):
            if name not in known:
                hint = f"{did_you_mean(name, known)} They are {', '.join(known)}."
                raise UsageError(f"{name} is not a stage.{hint}")
            if why := known[name].why_disabled(project):
                raise UsageError(why)
        return tuple(step for step in project.steps if step.name in wanted)


def names(given: Names, option: str) -> tuple[str, ...] | None:
    """From a list, or from text with commas."""
    if given is None:
        return None
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(item, str) for item in items):
        raise UsageError(f"{option} should be names, as text.")
    found = tuple(dict.fromkeys(name for item in items for name in item.replace(",", " ").split()))
    if items and not found:
        raise UsageError(f"{option} is blank. Name something, or leave it out.")
    return found


def _is_whole(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)

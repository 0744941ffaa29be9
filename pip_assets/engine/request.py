"""What a run is asked to do."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pip_assets.config.settings import inventory_name
from pip_assets.model.errors import UsageError
from pip_assets.model.nodes import DURABLE_STAGES, STAGES, Stage
from pip_assets.model.wording import did_you_mean

Names = str | Iterable[str] | None
MAX_WORKERS = 256


@dataclass(frozen=True)
class Request:
    """None selects everything, and an empty tuple nothing."""

    stages: tuple[Stage, ...] = STAGES
    surveys: tuple[str, ...] | None = None
    countries: tuple[str, ...] | None = None
    force: bool = False
    force_surveys: tuple[str, ...] = ()
    bootstrap: bool = False
    bootstrap_entities: tuple[str, ...] | None = None
    check_missing: bool = True
    rehash: bool = False
    inventory: str | None = None
    checkpoint_size: int = 25
    checkpoint_seconds: float = 60
    workers: int | None = None
    wait_seconds: float = field(default=0, compare=False)  # For another writer's lease.

    def __post_init__(self) -> None:
        for name in ("force", "bootstrap", "check_missing", "rehash"):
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
    def builds(self) -> bool:
        """Whether it goes beyond validation, and so needs the auxiliary tables."""
        return any(stage in self.stages for stage in DURABLE_STAGES)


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


def stages_named(given: Names) -> tuple[Stage, ...]:
    if (wanted := names(given, "--only")) is None:
        return STAGES
    lowered = [name.lower() for name in wanted]
    for name in lowered:
        if name not in STAGES:
            raise UsageError(
                f"{name} is not a stage.{did_you_mean(name, STAGES)} They are {', '.join(STAGES)}."
            )
    return tuple(stage for stage in STAGES if stage in lowered)


def _is_whole(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)

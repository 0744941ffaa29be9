"""The rules of the disclosure policy. docs/methods/confidentiality.md says why they are enough."""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pip_assets.estimates.exposure import Households, Slicing

# No household may have more of a group's people, or of its welfare.
MAX_SHARE = 0.5
# A figure is rounded until it hides a change of this much in any one household's welfare.
HIDDEN_CHANGE = 0.01
DIGITS = (1,)  # The multiples of a power of ten that a figure is rounded to.
FINE = (1, 2, 5)  # Where a whole digit would be too much to lose.

Cell = TypeVar("Cell", bound=Hashable)


@dataclass(frozen=True)
class Policy:
    """A minimum of 1 allows single households to be shown, so nothing is then blank or rounded."""

    min_households: int

    @property
    def is_on(self) -> bool:
        return self.min_households > 1

    def are_too_few(self, households: float | None) -> bool:
        """None stands for grouped and binned data, which hold no household."""
        return households is not None and 0 < households < self.min_households

    def is_dominant(self, share: float) -> bool:
        """Whether a household with this share of a group's people or welfare would show through its sums."""
        return self.is_on and share > MAX_SHARE

    def is_exposed(self, group: Households) -> bool:
        """Whether the sum of the group's welfare says too much about one household."""
        return self.are_too_few(group.count) or self.is_dominant(group.largest_share)

    def may_slice(self, slices: Slicing) -> bool:
        """Whether deciles, or the slices of a curve, may be shown."""
        return not (self.are_too_few(slices.fewest or 1) or self.is_dominant(slices.largest_share))

    def step(self, largest_part: float, multiples: Sequence[int] = DIGITS) -> float:
        """What to round a figure to, given the most that one household adds to it. 0 leaves it exact."""
        if not (self.is_on and largest_part > 0):
            return 0.0
        least = HIDDEN_CHANGE * largest_part * (1 - 1e-6)  # Shares come in single precision.
        power = math.floor(math.log10(least))
        return next(step for m in (*multiples, 10) if (step := float(f"{m}e{power}")) >= least)

    def quantile(self, value: float, sharing: int = 0) -> float:
        """A quantile is one household's welfare. It keeps three digits if enough are `sharing` them."""
        if self.is_on and sharing >= self.min_households:
            return float(f"{value:.3g}")
        return rounded(value, self.step(abs(value), FINE))

    def further_blanks(
        self,
        blank: Collection[Cell],
        sums: Iterable[tuple[Cell, Sequence[Cell]]],
        is_exposed: Callable[[Sequence[Cell]], bool],
    ) -> set[Cell]:
        """The cells that must also be blank, so that subtraction gives no blank one back.

        `sums` has each total with its parts, the smallest part first. `is_exposed` judges parts together.
        """
        sums, hidden, before = list(sums), set(blank), -1
        while before != (before := len(hidden)):
            for whole, parts in sums:
                own = [cell for cell in parts if cell in hidden]
                is_given = not own if whole in hidden else len(own) == 1 or (bool(own) and is_exposed(own))
                if is_given:
                    hidden.add(next((cell for cell in parts if cell not in hidden), whole))
        return hidden - set(blank)


def one_digit(value: float) -> float:
    return float(f"{value:.1g}")


def rounded(value: float, step: float) -> float:
    return float(f"{round(value / step) * step:.15g}") if step else value

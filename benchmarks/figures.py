"""Prints costs, and ratios of costs that were taken in the same turn."""

from collections.abc import Sequence
from statistics import median

from benchmarks.measuring import Cost


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def line(label: str, text: str) -> None:
    print(f"  {label:<45} {text}", flush=True)


def times(label: str, costs: Sequence[Cost]) -> None:
    line(
        label, f"CPU {_spread([c.cpu for c in costs], ' s'):<28}wall {_spread([c.wall for c in costs], ' s')}"
    )


def ratios(label: str, above: Sequence[Cost], below: Sequence[Cost]) -> None:
    turns = list(zip(above, below, strict=True))
    cpu, wall = ([getattr(a, clock) / getattr(b, clock) for a, b in turns] for clock in ("cpu", "wall"))
    line(label, f"CPU {_spread(cpu, 'x'):<28}wall {_spread(wall, 'x')}")


def memory(label: str, peaks: Sequence[int]) -> None:
    line(label, f"{max(peaks) / 1e6:,.0f} MB")


def _spread(values: Sequence[float], unit: str) -> str:
    extremes = f" ({min(values):.2f}-{max(values):.2f})" if len(values) > 1 else ""
    return f"{median(values):.2f}{unit}{extremes}"

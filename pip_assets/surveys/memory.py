"""How much memory there is to use, and how much a survey takes."""

import psutil

from pip_assets.config.settings import Settings

_SHARE_OF_FREE_MEMORY = 0.7
PROCESS_BYTES = 200_000_000  # Python with its libraries.
BYTES_PER_ROW = 70  # The few columns that are in memory at once.


def memory_limit(settings: Settings | None) -> float:
    if settings and settings.memory_gb:
        return settings.memory_gb * 1e9
    return float(psutil.virtual_memory().available * _SHARE_OF_FREE_MEMORY)


def surveys_at_once(settings: Settings | None, most_rows: int) -> int:
    """How many surveys of this size one process can work on together."""
    return max(int((memory_limit(settings) - PROCESS_BYTES) // max(most_rows * BYTES_PER_ROW, 1)), 1)

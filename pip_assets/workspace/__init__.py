"""The Python API. Each module here holds the methods for one kind of work."""

from pip_assets.workspace.agreement import Agreements
from pip_assets.workspace.configuration import Configuration
from pip_assets.workspace.contents import Contents
from pip_assets.workspace.datasets import Datasets
from pip_assets.workspace.deciding import Deciding
from pip_assets.workspace.exports import Exports
from pip_assets.workspace.figures import Figures
from pip_assets.workspace.poverty_profiles import PovertyProfiles
from pip_assets.workspace.releases import Releases
from pip_assets.workspace.running import Running
from pip_assets.workspace.scenarios import Scenarios
from pip_assets.workspace.upkeep import Upkeep
from pip_assets.workspace.world import WorldFigures


class Workspace(
    Running,
    Contents,
    Exports,
    Upkeep,
    Configuration,
    Datasets,
    Deciding,
    Figures,
    PovertyProfiles,
    WorldFigures,
    Scenarios,
    Agreements,
    Releases,
):
    """A folder with pip-assets.yml, and everything that can be done in it."""

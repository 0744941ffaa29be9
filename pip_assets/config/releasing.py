"""The settings of releases."""

from pydantic import Field

from pip_assets.config.section import Section


class Releasing(Section):
    folder: str = Field("releases", min_length=1, description="The folder that holds frozen releases.")
    waivers: str = Field("waivers.csv", min_length=1, description="The file of waivers.")
    block_on_plausibility: bool = Field(
        False, description="Whether a plausibility warning blocks a release until it is waived."
    )
    stata: bool = Field(False, description="Whether a release also holds its records as Stata files.")

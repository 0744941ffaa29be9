"""Turning a delivery into the standard table: joins, units and the crosswalk."""

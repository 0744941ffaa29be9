"""Makes Dagster show what the store holds and the planner finds stale. It builds nothing.

Dagster is not imported here, except by `home` to create an instance or reach a storage other than ours.
"""

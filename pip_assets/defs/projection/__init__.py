"""Makes Dagster show what the manifest holds. Nothing here imports Dagster or builds anything."""

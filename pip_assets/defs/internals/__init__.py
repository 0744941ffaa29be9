"""All that relies on Dagster's stored formats or private classes. Contract tests hold it to Dagster's own.

Through Dagster's API an event costs 5 to 47 ms and the import seconds, which is more than the work being
recorded. So events are written as rows, in batches, and only `instance` imports Dagster.
"""

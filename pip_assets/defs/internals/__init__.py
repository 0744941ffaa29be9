"""All that relies on Dagster's tables or private classes. Contract tests hold it to Dagster's own.

A Dagster run yields its own results. Rows are written directly only to show work done elsewhere: a command's
run, a colleague's, or a lost database's history. That is events, checks, partitions, a finished run to hold
them, and a cursor. Through the API an event takes 2.2 ms of CPU, after 0.8 s to import Dagster, against
0.06 ms as a row: 46 s against 1.2 s for the 20,700 events of 2,070 surveys. The latest events are read as
rows too, at 0.03 ms against 0.26 ms. `python -m benchmarks.dagster_events` measures these.

Only `instance` imports Dagster.
"""

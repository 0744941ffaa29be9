# Dagster's settings for pip-assets. Its state is kept in SQLite beside this file, so use a local disk.
instance_class:
  module: pip_assets.defs.internals.instance
  class: Instance

# The store has one writer, so runs that write to it wait in the queue.
concurrency:
  pools:
    granularity: run
    default_limit: 1

# Or every tick of a sensor prints lines of DEBUG.
python_logs:
  python_log_level: INFO

telemetry:
  enabled: false

nux:
  enabled: false

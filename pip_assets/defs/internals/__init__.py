"""`instance` is the one module that imports from `dagster._*`."""

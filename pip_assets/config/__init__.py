"""The YAML vocabulary and its checks."""

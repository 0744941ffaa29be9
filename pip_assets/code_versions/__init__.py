"""The version of each step's code, which is a part of its fingerprint."""

"""Marks for tests that cannot run everywhere."""

import os

import pytest

needs_symlinks = pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")

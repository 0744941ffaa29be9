"""The files that go into a release."""

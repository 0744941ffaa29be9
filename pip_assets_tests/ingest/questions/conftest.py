import pytest


@pytest.fixture
def sent(own):
    """A dataset whose workbook has been pushed."""
    own.explore()
    own.workspace.scaffold_dataset("budget")
    own.workspace.push_questions(apply=True)
    return own

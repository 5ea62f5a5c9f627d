import pytest


@pytest.fixture(autouse=True)
def _in_an_empty_folder(empty_folder):
    """Inputs and profiles are saved under short names."""

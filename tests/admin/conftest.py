import pytest

from .staff import Staff


@pytest.fixture
def ada(db, shop):
    """A superuser."""
    return Staff("ada")


@pytest.fixture
def bob(db, shop):
    """Another superuser."""
    return Staff("bob")


@pytest.fixture
def writer(db, shop):
    return Staff("wes", "Prompt writers")

"""Programs that some tests need and pip cannot install."""

import os

import pytest


def missing(program):
    """Skip the test for want of ``program``, or fail it in CI, where nothing may be left out."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{program} is not installed, and CI must run every test.")
    pytest.skip(f"{program} is not installed.")

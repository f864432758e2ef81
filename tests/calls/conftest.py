import pytest

from flows_cms.publishing import publish


@pytest.fixture
def live(flow):
    publish(flow)
    return flow
